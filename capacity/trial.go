package capacity

import (
	"slices"

	"github.com/setpoint/setpoint/workload"
)

// Try runs trial and then takes back every change that it made to the Layout,
// unless it returns true. That costs about as much as the changes did. Trials
// nest: what an inner one keeps, an outer one can still take back.
func (l *Layout) Try(trial func() (keep bool)) {
	if trial == nil {
		return
	}
	if l == nil {
		trial() // its calls report the missing Layout
		return
	}
	start, keep := len(l.steps), false
	l.trials++
	defer func() {
		l.trials--
		if !keep {
			for _, s := range slices.Backward(l.steps[start:]) {
				l.takeBack(s)
			}
		}
		if !keep || l.trials == 0 {
			l.steps = slices.Delete(l.steps, start, len(l.steps))
		}
	}()
	keep = trial()
}

// A step is one change made during a trial.
type step struct {
	kind stepKind
	node slot
	pod  *workload.Pod
}

type stepKind uint8

const (
	addedPod stepKind = iota
	removedPod
	addedNode
	removedNode
	flippedClosed
)

func (l *Layout) remember(s step) {
	if l.trials > 0 {
		l.steps = append(l.steps, s)
	}
}

func (l *Layout) takeBack(s step) {
	switch s.kind {
	case addedPod:
		l.depart(s.pod, s.node)
	case removedPod:
		l.arrive(s.pod, s.node)
	case addedNode:
		l.setPresent(s.node, false)
		l.unindexNode(s.node)
		l.hosts = l.hosts[:s.node]
	case removedNode:
		l.setPresent(s.node, true)
	case flippedClosed:
		l.flipClosed(s.node)
	}
}

// setPresent makes an empty node part of the cluster, or takes it out.
func (l *Layout) setPresent(at slot, present bool) {
	h := &l.hosts[at]
	if present {
		l.slots[h.node.Name] = at
	} else {
		delete(l.slots, h.node.Name)
	}
	l.present.put(at, present)
	l.open.put(at, present && !h.closed)
	for _, t := range l.territories {
		t.review(at)
	}
}

func (l *Layout) flipClosed(at slot) {
	h := &l.hosts[at]
	h.closed = !h.closed
	l.open.put(at, !h.closed)
}

// settle books a pod's requests and shelves it.
func (l *Layout) settle(pod *workload.Pod, at slot) *resident {
	r := &resident{pod: pod, node: at}
	l.hosts[at].residents = append(l.hosts[at].residents, r)
	l.scope(pod.Namespace).add(r)
	l.everyPod.add(r)
	l.book(r, arrival)
	return r
}

func (l *Layout) arrive(pod *workload.Pod, at slot) {
	r := l.settle(pod, at)
	l.recordInTallies(r, arrival)
	l.recordClaims(r, arrival)
}

func (l *Layout) depart(pod *workload.Pod, at slot) {
	h := &l.hosts[at]
	index := h.find(pod)
	r := h.residents[index]
	h.residents = slices.Delete(h.residents, index, index+1)
	l.book(r, departure)
	l.recordInTallies(r, departure)
	l.recordClaims(r, departure)
	r.node = noSlot
}

func (l *Layout) book(r *resident, what change) {
	l.demands = appendDemands(l.demands[:0], r.pod.Held())
	for _, d := range l.demands {
		books := l.ledger(d.name)
		books.set(r.node, books.free[r.node]-workload.Quantity(what)*d.amount)
	}
}

// find looks from the end, where the pods of a trial are.
func (h *host) find(pod *workload.Pod) int {
	for index, r := range slices.Backward(h.residents) {
		if r.pod == pod {
			return index
		}
	}
	return -1
}
