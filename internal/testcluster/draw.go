package testcluster

import (
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/setpoint/setpoint/workload"
)

// The labels of the nodes that [Draw] makes.
const (
	Host = "kubernetes.io/hostname"
	Zone = "zone"
	Pool = "pool"
)

func oneIn(t *rapid.T, n int, label string) bool { return rapid.IntRange(1, n).Draw(t, label) == n }

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// Draw makes a small cluster in the pools "a" and "b". Its sizes are multiples of
// each other, so that nodes are often exactly full or exactly half full.
func Draw(t *rapid.T) *workload.Cluster {
	var b Builder
	var names []string
	for i := range rapid.IntRange(1, 6).Draw(t, "nodes") {
		names = append(names, fmt.Sprint("n", i))
		b.AddNodes(pick(t, "cores", 4.0, 2, 8), names[i])
		drawNode(t, b.Node(names[i]))
	}
	for i := range rapid.IntRange(1, 6).Draw(t, "workloads") {
		app := fmt.Sprint("app", i)
		nodes := rapid.SliceOfN(rapid.SampledFrom(append(slices.Clip(names), "")), 1, 5).Draw(t, "nodes of "+app)
		pods := b.AddPods(app, pick(t, "request", 0.5, 0.25, 1, 2, 0), nodes...)
		drawWorkload(t, app, pods)
		if oneIn(t, 2, "has budget") {
			limit := pick(t, "limit", workload.Count(1), workload.Count(2), workload.Count(0), workload.Percent(50), workload.Percent(100))
			budget := pick(t, "field", b.MaxUnavailable, b.MinAvailable)(app, limit)
			budget.AlwaysEvictUnhealthy = oneIn(t, 3, "always allows")
			if oneIn(t, 12, "selects all") {
				budget.Selector = &workload.Selector{}
			}
		}
	}
	return &b.Cluster
}

func drawNode(t *rapid.T, node *workload.Node) {
	node.Labels[Zone], node.Labels[Pool] = pick(t, "zone", "x", "y"), pick(t, "pool", "a", "b")
	switch rapid.IntRange(0, 20).Draw(t, "quirk") {
	case 16:
		node.Cordoned = true
	case 17:
		node.NotReady = true
	case 18:
		node.Taints = []workload.Taint{{Key: "dedicated", Effect: workload.NoSchedule}}
	case 19:
		node.MaxPods = workload.Some[int32](3)
	case 20:
		node.ScaleDownDisabled = true
	}
}

func drawWorkload(t *rapid.T, app string, pods []workload.Pod) {
	Constrain(pods, pick(t, "constraints", workload.Constraints{}, workload.Constraints{}, Apart(app, Host), Apart("app0", Zone),
		workload.Constraints{NodeSelector: map[string]string{Pool: "a"}},
		workload.Constraints{HostPorts: []workload.HostPort{{Port: 80}}},
		workload.Constraints{Tolerations: []workload.Toleration{{AnyValue: true}}},
		workload.Constraints{Spread: []workload.SpreadConstraint{{MaxSkew: 1, TopologyKey: Zone, Selector: App(app)}}},
	))
	kind := pick(t, "owner", "ReplicaSet", "ReplicaSet", "ReplicaSet", "ReplicaSet", "StatefulSet", "DaemonSet", "")
	for i := range pods {
		pod := &pods[i]
		if pod.Owner.Kind = kind; kind == "" {
			pod.Owner = workload.Owner{}
		}
		switch rapid.IntRange(0, 30).Draw(t, "quirk") {
		case 24, 25:
			pod.Ready = false
		case 26:
			pod.Phase, pod.Ready = workload.Succeeded, false
		case 27:
			pod.Deleted = Now().Add(-pick(t, "since", 0, time.Hour))
		case 28:
			pod.Priority = -11
		case 29:
			pod.Removal.LocalStorage = true
		case 30:
			pod.Static = pod.Node != ""
		}
	}
}

// Shuffle returns the same cluster with its lists in another order.
func Shuffle(t *rapid.T, cluster *workload.Cluster) *workload.Cluster {
	return &workload.Cluster{
		Nodes:       rapid.Permutation(cluster.Nodes).Draw(t, "node order"),
		Pods:        rapid.Permutation(cluster.Pods).Draw(t, "pod order"),
		Controllers: rapid.Permutation(cluster.Controllers).Draw(t, "controller order"),
		Budgets:     rapid.Permutation(cluster.Budgets).Draw(t, "budget order"),
	}
}

// CheckArrivals checks by brute force that each arrival may be where homes has it. It
// knows the rules that [Draw] uses, but for spread, which holds only at the moment of
// a move. homes has the node of every pod that holds room.
func CheckArrivals(homes map[*workload.Pod]*workload.Node, arrivals []*workload.Pod) error {
	for _, pod := range arrivals {
		if problem := arrivalProblem(homes, pod); problem != "" {
			return fmt.Errorf("%s on %s: %s", pod.Ref, homes[pod].Name, problem)
		}
	}
	return nil
}

func arrivalProblem(homes map[*workload.Pod]*workload.Node, pod *workload.Pod) string {
	node, own := homes[pod], pod.Containers[0].Requests
	var cpu, memory workload.Quantity
	var pods int32
	for other, at := range homes {
		if other != pod && (repels(pod, node, other, at) || repels(other, at, pod, node)) {
			return "may not be near " + other.Name
		}
		if at == node {
			cpu, memory, pods = cpu+other.Containers[0].Requests.CPU, memory+other.Containers[0].Requests.Memory, pods+1
		}
	}
	wantsPool := pod.Constraints.NodeSelector[Pool]
	switch {
	case own.CPU > 0 && cpu > node.Allocatable.CPU, own.Memory > 0 && memory > node.Allocatable.Memory, pods > node.MaxPods.Or(110):
		return "overfills it"
	case node.NotReady:
		return "it is not Ready"
	case (node.Cordoned || len(node.Taints) > 0) && len(pod.Constraints.Tolerations) == 0:
		return "does not tolerate it"
	case wantsPool != "" && wantsPool != node.Labels[Pool]:
		return "does not select it"
	}
	return ""
}

func repels(pod *workload.Pod, node *workload.Node, other *workload.Pod, at *workload.Node) bool {
	for _, term := range pod.Constraints.AntiAffinity {
		if other.Labels["app"] == term.Selector.MatchLabels["app"] && node.Labels[term.TopologyKey] == at.Labels[term.TopologyKey] {
			return true
		}
	}
	return node == at && len(pod.Constraints.HostPorts) > 0 && len(other.Constraints.HostPorts) > 0
}
