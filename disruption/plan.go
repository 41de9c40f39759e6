package disruption

import (
	"strings"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/workload"
)

// DrainPlan is how a drain would go. Its pods point into the cluster.
type DrainPlan struct {
	// Waves holds the evictions, by name within a wave. Those of one wave are granted
	// together. The next wave waits until their replacements are Ready.
	Waves [][]Eviction
	// Blockers are the pods that no wave can evict, by name.
	Blockers []Blocker
	// Staying are the DaemonSet and mirror pods, which a drain leaves, by name.
	Staying []*workload.Pod
	// Assumed lists the owners that the budgets of these pods need and the cluster lacks.
	Assumed []Assumption
}

// Blocked reports whether the drain would never finish.
func (p DrainPlan) Blocked() bool { return len(p.Blockers) > 0 }

// Eviction is a pod that leaves its node.
type Eviction struct {
	Pod *workload.Pod
	// Reason is that of the [Verdict] which lets it go.
	Reason Reason
	Fate   Fate
	// To is the replacement's node, if Fate is Moved.
	To string
	// Unchecked lists what might still keep the replacement off that node.
	Unchecked []workload.Unchecked
	// Placement says why no node takes the replacement, if Fate is Stranded.
	Placement capacity.Placement
}

// Fate is what becomes of an evicted pod.
type Fate string

// The fates of an evicted pod.
const (
	// Moved: its replacement has a node.
	Moved Fate = "Moved"
	// Stranded: its replacement stays Pending.
	Stranded Fate = "Stranded"
	// Unplaced: the cluster lacks the other nodes, and room is taken for granted.
	Unplaced Fate = "Unplaced"
	// Lost: it has no controller, so nothing replaces it. kubectl wants --force.
	Lost Fate = "Lost"
	// Ended: it had ended or was terminating, and needs no replacement.
	Ended Fate = "Ended"
)

// String says what becomes of the pod.
func (e Eviction) String() string {
	switch e.Fate {
	case Moved:
		return "moves to " + e.To + uncheckedNote(e.Unchecked)
	case Stranded:
		return "stays Pending: " + e.Placement.String()
	case Unplaced:
		return "moves to a node that is not in the input"
	case Lost:
		return "is lost: nothing replaces it"
	}
	return "has ended or is ending"
}

func uncheckedNote(unchecked []workload.Unchecked) string {
	// A verdict that fits is the word followed by just this note.
	return strings.TrimPrefix(capacity.Verdict{Unchecked: unchecked}.String(), "fits")
}

// Blocker is a pod that keeps a drain from finishing.
type Blocker struct {
	Pod    *workload.Pod
	Reason Reason
	// Verdict is the eviction API's answer after the last wave. The Pods of its
	// budgets include the replacements that the plan made up.
	Verdict Verdict
	// Placement says why a replacement has no node, for ReplacementPending and NoRoom.
	Placement capacity.Placement
}

// String says why the pod blocks the drain.
func (b Blocker) String() string {
	switch b.Reason {
	case NoRoom:
		return "its replacement stays Pending: " + b.Placement.String()
	case ReplacementPending:
		return b.Verdict.String() + "; a replacement stays Pending: " + b.Placement.String()
	case BudgetNeverAllows:
		return b.Verdict.String() + "; it allows none even with every pod healthy"
	case InsufficientPods:
		return b.Verdict.String() + "; more of its pods must become Ready"
	}
	return b.Verdict.String()
}
