package nodescale

import (
	"maps"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/internal/owners"
	"github.com/setpoint/setpoint/workload"
)

const hostnameLabel = "kubernetes.io/hostname"

// template is a group's new node, with the pods that come with it.
type template struct {
	node    workload.Node
	daemons []*workload.Pod
}

// templateOf returns nil for a group with neither a Template nor a node to copy.
func templateOf(group *groupState, daemonSets []*workload.Pod) *template {
	if group.Template != nil {
		t := &template{node: freshNode(group.Template)}
		if group.Selector != nil {
			maps.Copy(t.node.Labels, group.Selector.MatchLabels)
		}
		t.addDaemons(daemonSets, func(*workload.Pod) bool { return true })
		return t
	}
	at := slices.IndexFunc(group.members, func(s *site) bool { return s.takesPods() && !s.node.Cordoned })
	if at < 0 {
		return nil
	}
	model := group.members[at]
	t := &template{node: freshNode(model.node)}
	running := map[owners.Key]bool{}
	for _, pod := range model.pods {
		if boundToNode(pod) && !pod.Terminating() {
			t.daemons = append(t.daemons, replacement(pod))
			running[owners.KeyOf(pod.Namespace, pod.Owner)] = true
		}
	}
	// A DaemonSet that the model lacks is forced onto a new node only if it is critical.
	t.addDaemons(daemonSets, func(pod *workload.Pod) bool {
		return pod.PriorityClassName == workload.SystemNodeCritical && !running[owners.KeyOf(pod.Namespace, pod.Owner)]
	})
	return t
}

func (t *template) addDaemons(daemonSets []*workload.Pod, wanted func(*workload.Pod) bool) {
	for _, pod := range daemonSets {
		if wanted(pod) && owners.DaemonRunsOn(pod, &t.node) {
			t.daemons = append(t.daemons, replacement(pod))
		}
	}
}

// named returns a new node of the template.
func (t *template) named(name string) *workload.Node {
	node := t.node
	node.Name = name
	node.Labels = maps.Clone(t.node.Labels)
	node.Labels[hostnameLabel] = name
	return &node
}

// freshNode copies what a new node would have in common with the model.
func freshNode(model *workload.Node) workload.Node {
	node := workload.Node{
		Labels:      map[string]string{},
		Taints:      slices.DeleteFunc(slices.Clone(model.Taints), isPassing),
		Capacity:    model.Capacity.Max(model.Allocatable),
		Allocatable: model.Allocatable,
		MaxPods:     model.MaxPods,
	}
	maps.Copy(node.Labels, model.Labels)
	delete(node.Labels, hostnameLabel)
	return node
}

// isPassing reports whether a taint tells of one node's state, not of its group.
func isPassing(taint workload.Taint) bool {
	switch taint.Key {
	case toBeDeletedTaint, "DeletionCandidateOfClusterAutoscaler",
		"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable", "node.kubernetes.io/unschedulable",
		"node.kubernetes.io/memory-pressure", "node.kubernetes.io/disk-pressure", "node.kubernetes.io/pid-pressure",
		"node.kubernetes.io/network-unavailable",
		"node.cloudprovider.kubernetes.io/uninitialized", "node.cloudprovider.kubernetes.io/shutdown",
		"cloud.google.com/impending-node-termination", "NodeWithImpairedVolumes":
		return true
	}
	prefix, _, _ := strings.Cut(taint.Key, ".cluster-autoscaler.kubernetes.io/")
	return prefix != taint.Key && (prefix == "ignore-taint" || prefix == "startup-taint" || prefix == "status-taint")
}

// daemonSetPods returns one pod for each DaemonSet: its template or, if the
// cluster lacks the DaemonSet, its first pod by name.
func daemonSetPods(cluster *workload.Cluster) []*workload.Pod {
	index := owners.NewIndex(cluster)
	firstOf := map[owners.Key]*workload.Pod{}
	for i := range cluster.Pods {
		pod := &cluster.Pods[i]
		if pod.Owner.Kind != owners.DaemonSet {
			continue
		}
		key := owners.KeyOf(pod.Namespace, pod.Owner)
		found, gone := index.Find(pod.Namespace, pod.Owner)
		if first := firstOf[key]; found == nil && !gone && (first == nil || pod.Name < first.Name) {
			firstOf[key] = pod
		}
	}
	var pods []*workload.Pod
	for _, pod := range firstOf {
		pods = append(pods, unpinned(pod))
	}
	for i := range cluster.Controllers {
		if c := &cluster.Controllers[i]; c.Kind == owners.DaemonSet {
			pods = append(pods, owners.DaemonPod(&c.Template))
		}
	}
	slices.SortFunc(pods, byName)
	return pods
}

// unpinned drops the node affinity with which a DaemonSet ties a pod to one node.
func unpinned(pod *workload.Pod) *workload.Pod {
	loose := owners.DaemonPod(pod)
	loose.Constraints.NodeAffinity = nil
	return loose
}
