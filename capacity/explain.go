package capacity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/workload"
)

// Placement is how all nodes of a cluster answer one pod.
type Placement struct {
	// Nodes is how many nodes the cluster has.
	Nodes int32
	// Available names the nodes that take the pod, in [Layout.FindNode]'s order.
	Available []string
	// Refusals counts the other nodes by reason, sorted by reason. A node that
	// is short of two resources counts twice.
	Refusals []Refusal
	// Unchecked lists what might still keep the pod off the available nodes.
	Unchecked []workload.Unchecked
}

// Refusal is how many nodes refuse a pod for one reason.
type Refusal struct {
	Reason Reason
	Nodes  int32
}

// Fits reports whether some node passes every rule that was checked.
func (p Placement) Fits() bool { return len(p.Available) > 0 }

// String returns the scheduler's message for a Pending pod, without its part on
// preemption: "0/3 nodes are available: 3 Insufficient cpu." For a pod that
// fits it has the same form, followed by what was not checked.
func (p Placement) String() string {
	if p.Nodes == 0 {
		return "no nodes available to schedule pods"
	}
	parts := make([]string, len(p.Refusals))
	for i, refusal := range p.Refusals {
		parts[i] = refusal.String()
	}
	slices.Sort(parts) // as text, like the scheduler: "10 a" comes before "2 b"
	message := fmt.Sprintf("%d/%d nodes are available", len(p.Available), p.Nodes)
	if len(parts) > 0 {
		message += ": " + strings.Join(parts, ", ")
	}
	if p.Fits() {
		message += uncheckedNote(p.Unchecked)
	}
	return message + "."
}

// String returns one part of the scheduler's message, as in "3 Insufficient cpu".
func (r Refusal) String() string {
	if r.Reason == MatchFieldsConflict || r.Reason == NodeNameConflict {
		return string(r.Reason)
	}
	return fmt.Sprintf("%d %s", r.Nodes, r.Reason)
}

// Explain runs [Layout.Check] on every node, closed ones too, and sums up.
func (l *Layout) Explain(pod *workload.Pod) (Placement, error) {
	if err := l.checkQuestion(pod); err != nil {
		return Placement{}, err
	}
	return l.explain(pod), nil
}

func (l *Layout) explain(pod *workload.Pod) Placement {
	placement := Placement{Unchecked: l.unchecked(pod)}
	r := l.rulesOf(pod)
	pinned := pinOf(&r.constraints)
	for at := l.present.after(noSlot); at != noSlot; at = l.present.after(at) {
		placement.add(l.judge(r, pinned, at))
	}
	return placement
}

func (p *Placement) add(verdict Verdict) {
	p.Nodes++
	if verdict.Fits() {
		p.Available = append(p.Available, verdict.Node)
	}
	for _, reason := range verdict.Reasons {
		at, found := slices.BinarySearchFunc(p.Refusals, reason, func(r Refusal, reason Reason) int {
			return cmp.Compare(r.Reason, reason)
		})
		if !found {
			p.Refusals = slices.Insert(p.Refusals, at, Refusal{Reason: reason})
		}
		p.Refusals[at].Nodes++
	}
}
