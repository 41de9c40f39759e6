package capacity

import (
	"fmt"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/workload"
)

// Verdict says whether one node takes a pod.
type Verdict struct {
	Node string
	// Reasons is empty if the pod fits. Like the scheduler, it stops at the
	// first rule that fails, so it has several only for several shortages.
	Reasons []Reason
	// Shortages has the figures for each reason, if resources were that rule.
	Shortages []Shortage
	// Unchecked lists what might still keep the pod off the node.
	Unchecked []workload.Unchecked
}

// Shortage is a resource of which a node has too little left.
type Shortage struct {
	Resource workload.ResourceName
	// Needed is the pod's request, and Requested the sum of those already there.
	Needed, Requested, Allocatable workload.Quantity
}

// Fits reports whether the node passes every rule that was checked.
func (v Verdict) Fits() bool { return len(v.Reasons) == 0 }

// String returns "fits", or the reasons with their figures.
func (v Verdict) String() string {
	if v.Fits() {
		return "fits" + uncheckedNote(v.Unchecked)
	}
	parts := make([]string, len(v.Reasons))
	for i, reason := range v.Reasons {
		parts[i] = string(reason)
		if i < len(v.Shortages) {
			parts[i] += " (" + v.Shortages[i].String() + ")"
		}
	}
	return strings.Join(parts, ", ")
}

// String returns the figures, as in "needs 500m, 400m of 4 free".
func (s Shortage) String() string {
	free := max(0, s.Allocatable.Add(-s.Requested))
	return fmt.Sprintf("needs %s, %s of %s free",
		s.Needed.Format(s.Resource), free.Format(s.Resource), s.Allocatable.Format(s.Resource))
}

// Check judges one node for a pod as the scheduler's filters would. The pod is
// a newcomer: pod.Node is not read, and if the Layout holds the pod already,
// the question is about another copy of it.
func (l *Layout) Check(pod *workload.Pod, node string) (Verdict, error) {
	at, err := l.slotOf(node)
	if err != nil {
		return Verdict{}, err
	}
	if err := l.checkQuestion(pod); err != nil {
		return Verdict{}, err
	}
	verdict := l.check(pod, at)
	verdict.Unchecked = l.unchecked(pod)
	return verdict, nil
}

func (l *Layout) check(pod *workload.Pod, at slot) Verdict {
	r := l.rulesOf(pod)
	return l.judge(r, pinOf(&r.constraints), at)
}

// judge runs the scheduler's filters in their default order.
func (l *Layout) judge(r *rules, pinned pin, at slot) Verdict {
	node := l.hosts[at].node
	var reason Reason
	switch {
	case pinned.others != "" && !slices.Contains(pinned.nodes, node.Name):
		reason = pinned.others
	case node.Cordoned && !r.toleratesCordon():
		reason = Cordoned
	case !r.constraints.Tolerates(node.Taints...):
		reason = UntoleratedTaint
	case !r.constraints.Selects(node):
		reason = NodeAffinityUnmet
	case r.portTaken(at):
		reason = HostPortTaken
	case r.shortOn(at):
		return l.shortages(r, at)
	default:
		broken := r.brokenQuota(at)
		if broken == nil {
			return Verdict{Node: node.Name}
		}
		reason = broken.judge(at)
	}
	return Verdict{Node: node.Name, Reasons: []Reason{reason}}
}

func (l *Layout) shortages(r *rules, at slot) Verdict {
	node := l.hosts[at].node
	verdict := Verdict{Node: node.Name}
	for _, n := range r.needs {
		if n.shortOn(at) {
			verdict.Reasons = append(verdict.Reasons, n.books.reason)
			verdict.Shortages = append(verdict.Shortages, Shortage{
				Resource:    n.books.name,
				Needed:      n.amount,
				Requested:   l.requested(n.books, at),
				Allocatable: allocatableOf(node, n.books.name),
			})
		}
	}
	return verdict
}

// A pin is the nodes that a pod names. The scheduler looks at no others.
type pin struct {
	nodes  []string
	others Reason // empty if the pod is not pinned
}

func pinOf(c *workload.Constraints) pin {
	named, pinned := namedByAffinity(c.NodeAffinity)
	switch {
	case !pinned && c.NodeName == "":
		return pin{}
	case !pinned:
		return pin{[]string{c.NodeName}, NotNodeName}
	case len(named) == 0:
		return pin{nil, MatchFieldsConflict}
	case c.NodeName == "":
		return pin{named, NotInMatchFields}
	case slices.Contains(named, c.NodeName):
		return pin{[]string{c.NodeName}, NotNamedByBoth}
	}
	return pin{nil, NodeNameConflict}
}

// namedByAffinity returns the nodes that the terms name, if every term names some.
func namedByAffinity(terms []workload.NodeSelectorTerm) (nodes []string, pinned bool) {
	for _, term := range terms {
		var names []string
		for _, field := range term.MatchFields {
			if field.Operator == workload.In {
				names = append(names, field.Values...)
			}
		}
		switch names = slices.Compact(names); len(names) {
		case 0:
			return nil, false
		case 1: // a term with two names matches no node
			nodes = append(nodes, names[0])
		}
	}
	return nodes, len(terms) > 0
}
