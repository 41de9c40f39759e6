package disruption

import (
	"cmp"
	"slices"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// nodesToScore is how many of the emptiest nodes a replacement tries before it takes
// any that fits. The scheduler too scores only a sample of a large cluster.
const nodesToScore = 100

// landing finds nodes for a drain's replacements.
type landing struct {
	drained map[string]bool
	nodes   map[string]*workload.Node
	// layout is nil if the nodes that would take the pods are not known.
	layout *capacity.Layout
	// open holds the nodes that take pods, emptiest first.
	open []openNode
}

type openNode struct {
	name string
	// load is the requested share of CPU plus that of memory, which the scheduler's
	// default score keeps low. pods decides between nodes of equal load.
	load float64
	pods int32
}

func emptiestFirst(a, b openNode) int {
	return cmp.Or(cmp.Compare(a.load, b.load), cmp.Compare(a.pods, b.pods), cmp.Compare(a.name, b.name))
}

func newLanding(names []string, cluster *workload.Cluster) (*landing, error) {
	l := &landing{drained: map[string]bool{}, nodes: map[string]*workload.Node{}}
	for _, name := range names {
		l.drained[name] = true
	}
	nodeStays := false
	for i := range cluster.Nodes {
		node := &cluster.Nodes[i]
		l.nodes[node.Name], nodeStays = node, nodeStays || !l.drained[node.Name]
	}
	unlisted := map[string]bool{}
	for i := range cluster.Pods {
		if name := cluster.Pods[i].Node; name != "" && l.nodes[name] == nil {
			unlisted[name] = true
		}
	}
	for _, name := range names {
		if l.nodes[name] == nil && !unlisted[name] {
			return nil, invalid.Field("nodes", "%q is not a node of the cluster, and no pod is on it", name)
		}
	}
	if !nodeStays && len(unlisted) > 0 {
		return l, nil
	}
	return l, l.layOut(cluster)
}

func (l *landing) layOut(cluster *workload.Cluster) (err error) {
	cordoned := *cluster
	cordoned.Nodes = slices.Clone(cluster.Nodes)
	for i := range cordoned.Nodes {
		if node := &cordoned.Nodes[i]; l.drained[node.Name] {
			node.Cordoned, node.Taints = true, withTaint(node, "node.kubernetes.io/unschedulable")
		} else if node.NotReady {
			node.Taints = withTaint(node, "node.kubernetes.io/not-ready")
		}
	}
	if l.layout, err = capacity.NewLayout(&cordoned); err != nil {
		return err
	}
	for i := range cordoned.Nodes {
		node := &cordoned.Nodes[i]
		if l.drained[node.Name] || node.NotReady {
			err = l.layout.SetClosed(node.Name, true)
		} else {
			err = l.reweigh(node.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// withTaint adds a taint as the node controller would.
func withTaint(node *workload.Node, key string) []workload.Taint {
	return append(slices.Clip(node.Taints), workload.Taint{Key: key, Effect: workload.NoSchedule})
}

// reweigh puts a node that is not in open at its place there.
func (l *landing) reweigh(name string) error {
	room, err := l.layout.Room(name)
	node := openNode{name: name, pods: room.Pods}
	for _, resource := range [...]workload.ResourceName{workload.CPU, workload.Memory} {
		node.load += float64(room.Requested.Get(resource)) / float64(max(1, room.Allocatable.Get(resource)))
	}
	at, _ := slices.BinarySearchFunc(l.open, node, emptiestFirst)
	l.open = slices.Insert(l.open, at, node)
	return err
}

func (l *landing) leave(pod *workload.Pod) error {
	if l.layout == nil || l.nodes[pod.Node] == nil || pod.Phase.Terminal() {
		return nil
	}
	return l.layout.RemovePod(pod, pod.Node)
}

// land starts the replacement if a node takes it.
func (l *landing) land(r replacement) error {
	if l.layout == nil {
		r.eviction.Fate = Unplaced
		l.start(r)
		return nil
	}
	verdict, err := l.choose(r.pod)
	if verdict.Node == "" || err != nil {
		return err
	}
	r.eviction.Fate, r.eviction.To, r.eviction.Unchecked = Moved, verdict.Node, verdict.Unchecked
	l.start(r)
	l.open = slices.DeleteFunc(l.open, func(n openNode) bool { return n.name == verdict.Node })
	return cmp.Or(l.layout.AddPod(r.pod, verdict.Node), l.reweigh(verdict.Node))
}

// start expects no better of a replacement than of a pod that was failing on a
// healthy node.
func (l *landing) start(r replacement) {
	old, node := r.eviction.Pod, l.nodes[r.eviction.Pod.Node]
	r.pod.Node, r.pod.Phase = r.eviction.To, workload.Running
	r.pod.Ready = old.Ready || old.Terminating() || old.Phase.Terminal() || node != nil && node.NotReady
}

// choose returns the verdict of the chosen node, or the zero Verdict.
func (l *landing) choose(pod *workload.Pod) (capacity.Verdict, error) {
	some, err := l.layout.FindNode(pod)
	if some == "" || err != nil {
		return capacity.Verdict{}, err
	}
	for _, node := range l.open[:min(len(l.open), nodesToScore)] {
		if verdict, err := l.layout.Check(pod, node.name); verdict.Fits() || err != nil {
			return verdict, err
		}
	}
	return l.layout.Check(pod, some)
}

// explain counts a closed node whose taint the pod tolerates as cordoned all the same.
func (l *landing) explain(pod *workload.Pod) (capacity.Placement, error) {
	placement, err := l.layout.Explain(pod)
	if closed := len(placement.Available); closed > 0 {
		at := slices.IndexFunc(placement.Refusals, func(r capacity.Refusal) bool { return r.Reason == capacity.Cordoned })
		if at < 0 {
			at = len(placement.Refusals)
			placement.Refusals = append(placement.Refusals, capacity.Refusal{Reason: capacity.Cordoned})
		}
		placement.Refusals[at].Nodes += int32(closed)
		placement.Available = nil
	}
	return placement, err
}
