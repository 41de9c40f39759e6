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
func (c Copies) String() string { return c.sentence(fmt.Sprintf("%d of %d fit", c.Fit, c.Wanted)) }

func (c Copies) sentence(count string) string {
	text := count + uncheckedNote(c.Unchecked)
	if !c.Fits() {
		text += ", then " + c.Next.String()
	}
	return text
}

// Copies places up to wanted more copies of a pod, each where [Layout.FindNode]
// says, and takes them off again. To count all that fit, want [math.MaxInt32].
//
// The count is the most that any order of placing reaches, unless the copies
// bear on each other through affinity or through several topologies. It is an
// error if more than a million fit.
func (l *Layout) Copies(pod *workload.Pod, wanted int32) (Copies, error) {
	if err := l.checkQuestion(pod); err != nil {
		return Copies{}, err
	}
	if wanted < 0 {
		return Copies{}, invalid.Field("wanted", "must not be negative")
	}
	var copies Copies
	l.Try(func() bool {
		copies = l.placeCopies(fresh(pod), wanted)
		return false
	})
	if copies.Fit > maxCopies {
		return Copies{}, tooManyCopies("wanted")
	}
	return copies, nil
}

func tooManyCopies(field string) error {
	return invalid.Field(field, "more than %d pods fit, which is the most that are counted", maxCopies)
}

// placeCopies leaves the copies on their nodes. It stops one past maxCopies.
func (l *Layout) placeCopies(pod *workload.Pod, wanted int32) Copies {
	copies := Copies{Wanted: wanted, Unchecked: l.unchecked(pod)}
	for ; copies.Fit < min(wanted, maxCopies+1); copies.Fit++ {
		if !l.place(pod) {
			copies.Next = l.explain(pod)
			break
		}
	}
	return copies
}

// place puts a pod on the first node that takes it, if there is one.
func (l *Layout) place(pod *workload.Pod) bool {
	at := l.find(pod)
	if at != noSlot {
		l.addPod(pod, at)
	}
	return at != noSlot
}

// fresh returns the pod as its controller would make it anew.
func fresh(pod *workload.Pod) *workload.Pod {
	made := *pod
	made.Resized, made.Deleted = nil, time.Time{}
	return &made
}
