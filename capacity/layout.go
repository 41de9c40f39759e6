package capacity

import (
	"cmp"
	"slices"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// Layout is a working model of which pod is on which node. It answers where a
// pod may run by the scheduler's hard rules, and lets the caller move pods and
// nodes and take the moves back.
//
// A Layout points to the nodes and pods that it holds and never changes them;
// neither may the caller while it is in use. Questions build indexes as they
// need them, so even they must not be asked from two goroutines at once.
type Layout struct {
	hosts  []host // by slot; a removed node keeps its slot
	slots  map[string]slot
	trials int    // how many calls of Try are under way
	steps  []step // what they would have to take back

	present, open, uncordoned nodeSet
	ledgers                   []*ledger
	domains                   map[label]*domain
	topologies                map[string]*topology

	everyPod        scope
	namespaces      map[string]*scope
	givenNamespaces map[string]map[string]string
	namespaceLabels map[string]map[string]string
	ports           map[portUse]*counter

	// Indexes for the rules seen so far, by key.
	tolerated, selected map[string]*nodeFilter
	territories         map[string]*territory
	tallies             map[string]*tally
	bans                map[string]*ban

	// Buffers that keep questions and moves from allocating.
	keyBuffer  key
	demands    []demand
	rules      rules
	candidates nodeSet
}

type host struct {
	node      *workload.Node
	residents []*resident
	closed    bool
}

// NewLayout puts the cluster's pods on their nodes. It leaves out the pods that
// hold nothing there: terminal ones, unscheduled ones, and those whose node is
// not in the cluster. Terminating pods still hold their place.
func NewLayout(cluster *workload.Cluster) (*Layout, error) {
	if cluster == nil {
		return nil, invalid.Field("cluster", "must not be nil")
	}
	l := emptyLayout(cluster)
	for _, namespace := range cluster.Namespaces {
		l.givenNamespaces[namespace.Name] = namespace.Labels
	}
	nodes := make([]*workload.Node, len(cluster.Nodes))
	for i := range nodes {
		nodes[i] = &cluster.Nodes[i]
	}
	slices.SortFunc(nodes, func(a, b *workload.Node) int { return cmp.Compare(a.Name, b.Name) })
	for _, node := range nodes {
		if err := l.AddNode(node); err != nil {
			return nil, err
		}
	}
	for i := range cluster.Pods {
		pod := &cluster.Pods[i]
		if at, known := l.slots[pod.Node]; known && !pod.Phase.Terminal() {
			if err := l.checkArrival(pod, at); err != nil {
				return nil, err
			}
			l.settle(pod, at)
		}
	}
	// Claims come last: a ban picks its shelves by how full they are.
	for _, r := range l.everyPod.all.residents {
		l.recordClaims(r, arrival)
	}
	return l, nil
}

func emptyLayout(cluster *workload.Cluster) *Layout {
	return &Layout{
		hosts:           make([]host, 0, len(cluster.Nodes)),
		slots:           make(map[string]slot, len(cluster.Nodes)),
		domains:         map[label]*domain{},
		topologies:      map[string]*topology{},
		everyPod:        scope{all: shelf{residents: make([]*resident, 0, len(cluster.Pods))}},
		namespaces:      map[string]*scope{},
		givenNamespaces: map[string]map[string]string{},
		namespaceLabels: map[string]map[string]string{},
		ports:           map[portUse]*counter{},
		tolerated:       map[string]*nodeFilter{},
		selected:        map[string]*nodeFilter{},
		territories:     map[string]*territory{},
		tallies:         map[string]*tally{},
		bans:            map[string]*ban{},
	}
}

// AddNode adds an empty node. [Layout.FindNode] tries it after all others.
func (l *Layout) AddNode(node *workload.Node) error {
	if err := cmp.Or(l.checkMade(), checkNode(node)); err != nil {
		return err
	}
	if _, taken := l.slots[node.Name]; taken {
		return invalid.Field("nodes["+node.Name+"].name", "is used by another node")
	}
	at := slot(len(l.hosts))
	l.hosts = append(l.hosts, host{node: node})
	l.indexNode(at)
	l.setPresent(at, true)
	l.remember(step{kind: addedNode, node: at})
	return nil
}

// RemoveNode removes a node with the pods on it.
func (l *Layout) RemoveNode(node string) error {
	at, err := l.slotOf(node)
	if err != nil {
		return err
	}
	for h := &l.hosts[at]; len(h.residents) > 0; {
		l.removePod(h.residents[len(h.residents)-1].pod, at)
	}
	l.setPresent(at, false)
	l.remember(step{kind: removedNode, node: at})
	return nil
}

// SetClosed closes a node to [Layout.FindNode], or opens it again. Unlike a
// cordon, this cannot be tolerated. The node and its pods still count for
// affinity and spread, and [Layout.Check] still judges it.
func (l *Layout) SetClosed(node string, closed bool) error {
	at, err := l.slotOf(node)
	if err == nil && l.hosts[at].closed != closed {
		l.flipClosed(at)
		l.remember(step{kind: flippedClosed, node: at})
	}
	return err
}

// AddPod puts a pod on a node, whether or not it fits and whatever pod.Node
// says. Add the same pod again to stand for another copy of it.
func (l *Layout) AddPod(pod *workload.Pod, node string) error {
	at, err := l.slotOf(node)
	if err != nil {
		return err
	}
	if err := l.checkArrival(pod, at); err != nil {
		return err
	}
	l.addPod(pod, at)
	return nil
}

func (l *Layout) addPod(pod *workload.Pod, at slot) {
	l.arrive(pod, at)
	l.remember(step{kind: addedPod, node: at, pod: pod})
}

// RemovePod takes one copy of a pod off a node. It finds the pod by its
// address: pass the pointer that was added, or that [Layout.AppendPods] gave.
func (l *Layout) RemovePod(pod *workload.Pod, node string) error {
	at, err := l.slotOf(node)
	if err != nil {
		return err
	}
	if l.hosts[at].find(pod) < 0 {
		return invalid.Field("pod", "is not on node %q", node)
	}
	l.removePod(pod, at)
	return nil
}

func (l *Layout) removePod(pod *workload.Pod, at slot) {
	l.depart(pod, at)
	l.remember(step{kind: removedPod, node: at, pod: pod})
}

// AppendPods appends the pods on a node to dst, by namespace and name. An
// unknown node has none.
func (l *Layout) AppendPods(dst []*workload.Pod, node string) []*workload.Pod {
	at, err := l.slotOf(node)
	if err != nil {
		return dst
	}
	start := len(dst)
	for _, r := range l.hosts[at].residents {
		dst = append(dst, r.pod)
	}
	slices.SortFunc(dst[start:], func(a, b *workload.Pod) int { return a.Compare(b.Ref) })
	return dst
}
