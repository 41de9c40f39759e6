package nodescale

import (
	"cmp"
	"slices"
	"time"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/workload"
)

// Move is a pod, and the node that a plan has room for it on.
type Move struct {
	// Pod points into the cluster.
	Pod *workload.Pod
	To  string
}

// Unchecked lists the pod's constraints that placement does not model, such as its
// volumes. They might still keep it off the node.
func (m Move) Unchecked() []workload.Unchecked {
	if m.Pod == nil || m.Pod.Constraints == nil {
		return nil
	}
	return m.Pod.Constraints.Unchecked
}

func addNode(layout *capacity.Layout, node *workload.Node, pods []*workload.Pod) error {
	if err := layout.AddNode(node); err != nil {
		return err
	}
	for _, pod := range pods {
		if err := layout.AddPod(pod, node.Name); err != nil {
			return err
		}
	}
	return nil
}

// seat puts the pod on the first node that takes it, and returns its name or "".
func seat(layout *capacity.Layout, pod *workload.Pod) (string, error) {
	node, err := layout.FindNode(pod)
	if node == "" || err != nil {
		return "", err
	}
	return node, layout.AddPod(replacement(pod), node)
}

// replacement returns the pod that would be made in its place: one that starts
// from its spec, whatever the old one was resized to, and is not terminating.
func replacement(pod *workload.Pod) *workload.Pod {
	if pod.Resized == nil && !pod.Terminating() {
		return pod
	}
	fresh := *pod
	fresh.Resized, fresh.Deleted = nil, time.Time{}
	return &fresh
}

// seatAll seats the pods in order. It goes over the rest again for as long as that
// helps, because a pod may wait for a later one by affinity or spread.
func seatAll(layout *capacity.Layout, pods []*workload.Pod) (moves []Move, homeless []*workload.Pod, err error) {
	moves = make([]Move, 0, len(pods))
	for {
		homeless = nil
		for _, pod := range pods {
			node, err := seat(layout, pod)
			switch {
			case err != nil:
				return nil, nil, err
			case node == "":
				homeless = append(homeless, pod)
			default:
				moves = append(moves, Move{pod, node})
			}
		}
		if len(homeless) == len(pods) || !slices.ContainsFunc(homeless, dependsOnOthers) {
			return moves, homeless, nil
		}
		pods = homeless
	}
}

func dependsOnOthers(pod *workload.Pod) bool {
	return pod.Constraints != nil && len(pod.Constraints.Affinity)+len(pod.Constraints.Spread) > 0
}

// largestFirst returns the pods by the share of a node's CPU and memory that they
// ask for together, and then by name.
func largestFirst(pods []*workload.Pod, node *workload.Node) []*workload.Pod {
	type sized struct {
		pod  *workload.Pod
		size float64
	}
	bySize := make([]sized, len(pods))
	for i, pod := range pods {
		requests := pod.Requests()
		bySize[i] = sized{pod, share(requests.CPU, node.Allocatable.CPU) + share(requests.Memory, node.Allocatable.Memory)}
	}
	slices.SortFunc(bySize, func(a, b sized) int {
		if a.size != b.size {
			return cmp.Compare(b.size, a.size)
		}
		return byName(a.pod, b.pod)
	})
	sorted := make([]*workload.Pod, len(pods))
	for i := range bySize {
		sorted[i] = bySize[i].pod
	}
	return sorted
}

// share is part over whole. Any part fills a whole of nothing.
func share(part, whole workload.Quantity) float64 {
	switch {
	case whole > 0:
		return float64(part) / float64(whole)
	case part > 0:
		return 1
	}
	return 0
}

func totalRequests(pods []*workload.Pod) workload.Resources {
	var total workload.Resources
	for _, pod := range pods {
		total = total.Add(pod.Requests())
	}
	return total
}

func sortMoves(moves []Move) {
	slices.SortFunc(moves, func(a, b Move) int { return byName(a.Pod, b.Pod) })
}
