package nodescale

import (
	"fmt"
	"maps"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/workload"
)

// estimate is an [Option] with the packing behind it.
type estimate struct {
	Option
	group    *groupState
	template *template
	names    []string
	moves    []Move
	requests workload.Resources
}

// outcome says whether a trial's changes to the Layout last.
type outcome bool

const (
	keep     outcome = true
	takeBack outcome = false
)

// estimate packs the waiting pods onto new nodes of one group.
func (g *growth) estimate(group *groupState, then outcome) (e *estimate, err error) {
	e = &estimate{group: group, template: g.templates[group]}
	if e.template == nil {
		return e, nil
	}
	g.layout.Try(func() bool {
		err = g.pack(e)
		return then == keep
	})
	nodes, size := int64(len(e.names)), e.template.node.Capacity
	e.Option = Option{
		Group:      group.Name,
		Nodes:      int32(nodes),
		Pods:       int32(len(e.moves)),
		IdleCPU:    idle(e.requests.CPU, size.CPU.Times(nodes)),
		IdleMemory: idle(e.requests.Memory, size.Memory.Times(nodes)),
		Overhead:   totalRequests(e.template.daemons),
	}
	return e, err
}

func idle(requested, capacity workload.Quantity) float64 { return share(capacity-requested, capacity) }

// pack is first-fit decreasing: a pod opens a node only if no new node takes it.
func (g *growth) pack(e *estimate) error {
	var refused *workload.Pod
	for _, pod := range largestFirst(g.waiting, &e.template.node) {
		if refused != nil && alike(pod, refused) {
			continue
		}
		node, err := g.seatOrOpen(e, pod)
		if err != nil {
			return err
		}
		refused = pod
		if node != "" {
			refused = nil
			e.moves = append(e.moves, Move{pod, node})
			e.requests = e.requests.Add(pod.Requests())
		}
	}
	return nil
}

func (g *growth) seatOrOpen(e *estimate, pod *workload.Pod) (string, error) {
	node, err := seat(g.layout, pod)
	if node != "" || err != nil || len(e.names) == int(g.mayAdd(e.group)) {
		return node, err
	}
	name := g.newName(e.group, len(e.names))
	if verdict, err := g.tryNewNode(e.template, name, pod, keep); err != nil || !verdict.Fits() {
		return "", err
	}
	e.names = append(e.names, name)
	return name, g.layout.AddPod(replacement(pod), name)
}

// tryNewNode asks a new node about a pod. A node that refuses it is never kept.
func (g *growth) tryNewNode(t *template, name string, pod *workload.Pod, then outcome) (verdict capacity.Verdict, err error) {
	g.layout.Try(func() bool {
		if err = addNode(g.layout, t.named(name), t.daemons); err == nil {
			verdict, err = g.layout.Check(pod, name)
		}
		return then == keep && verdict.Fits()
	})
	return verdict, err
}

// newName cannot clash with a real node, whose name has no slash.
func (g *growth) newName(group *groupState, inThisIncrease int) string {
	return fmt.Sprintf("%s/new-%d", group.Name, int(g.added[group])+inThisIncrease+1)
}

// alike reports whether two pods are sure to get the same answer from every node.
func alike(a, b *workload.Pod) bool {
	return a.Namespace == b.Namespace && a.Constraints == b.Constraints &&
		maps.Equal(a.Labels, b.Labels) && a.Requests().Equal(b.Requests())
}
