package capacity

import (
	"fmt"
	"time"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// maxCopies bounds the work of [Layout.Copies]. The largest cluster that
// Kubernetes supports has 550,000 pod slots.
const maxCopies = 1_000_000

// Copies says how many more pods of one kind a cluster takes.
type Copies struct {
	Wanted, Fit int32
	// Next is why one more does not fit. It is zero if all that were wanted do.
	Next Placement
	// Unchecked lists what might keep out even those that fit.
	Unchecked []workload.Unchecked
}

// Fits reports whether all wanted copies fit.
func (c Copies) Fits() bool { return c.Fit >= c.Wanted }

// String returns, for example, "2 of 5 fit, then 0/3 nodes are available: 3 Insufficient cpu."
func (c Copies) String() string {
	text := fmt.Sprintf("%d of %d fit%s", c.Fit, c.Wanted, uncheckedNote(c.Unchecked))
	if !c.Fits() {
		text += ", then " + c.Next.String()
	}
	return text
}

// Copies places up to wanted more copies of a pod, each where [Layout.FindNode]
// says, and takes them off again. To ask whether an HPA's maxReplicas fits, want
// that many less the pods that run; to count all that fit, want [math.MaxInt32].
//
// The count is the most that any order of placing reaches, unless the copies
// bear on each other through affinity or through several topologies. It is an
// error if more than a million fit.
func (l *Layout) Copies(pod *workload.Pod, wanted int32) (Copies, error) {
	r, err := l.rulesOf(pod)
	if err != nil {
		return Copies{}, err
	}
	if wanted < 0 {
		return Copies{}, invalid.Field("wanted", "must not be negative")
	}
	copies := Copies{Wanted: wanted, Unchecked: l.unchecked(pod, &r.constraints)}
	l.Try(func() bool {
		err = l.placeCopies(fresh(pod), &copies)
		return false
	})
	if err != nil {
		return Copies{}, err
	}
	return copies, nil
}

func (l *Layout) placeCopies(pod *workload.Pod, copies *Copies) error {
	for ; copies.Fit < copies.Wanted; copies.Fit++ {
		node, err := l.FindNode(pod)
		switch {
		case err != nil:
			return err
		case node == "":
			copies.Next, err = l.Explain(pod)
			return err
		case copies.Fit == maxCopies:
			return invalid.Field("wanted", "more than %d copies fit, which is the most that are counted", maxCopies)
		}
		if err := l.AddPod(pod, node); err != nil {
			return err
		}
	}
	return nil
}

// fresh returns the pod as its controller would make it anew.
func fresh(pod *workload.Pod) *workload.Pod {
	made := *pod
	made.Resized, made.Deleted = nil, time.Time{}
	return &made
}
