package eviction

import (
	"math"
	"slices"
	"testing"

	"github.com/setpoint/setpoint/internal/law"
	"github.com/setpoint/setpoint/workload"
)

var proved = slices.Concat(
	law.On(lawRankIsAStrictWeakOrder, lawOrderIsTotal, lawWithinRequestGoesLast, lawPriorityBeforeUsage, mythPriorityComesFirst),
	law.On(lawShortfallReachesTheGoal),
)

func TestWitnesses(t *testing.T) { proved.Replay(t) }
func TestProved(t *testing.T)    { proved.Sample(t) }
func FuzzProved(f *testing.F)    { proved.Fuzz(f) }

type provedPod struct {
	workload.Ref
	key
}

type provedPods struct{ a, b, c provedPod }

// ranksBefore is the kubelet's comparison, and goesBefore adds the tie-break.
func (p provedPod) ranksBefore(other provedPod) bool { return compare(p.key, other.key) < 0 }

func (p provedPod) goesBefore(other provedPod) bool {
	first, second := workload.Pod{Ref: p.Ref}, workload.Pod{Ref: other.Ref}
	return comparePlaces(Place{Pod: &first, key: p.key}, Place{Pod: &second, key: other.key}) < 0
}

func (p provedPod) ties(other provedPod) bool { return !p.ranksBefore(other) && !other.ranksBefore(p) }

// The eviction comparison is a strict weak order: irreflexive, asymmetric and
// transitive, with transitive ties.
func lawRankIsAStrictWeakOrder(pods provedPods) law.Verdict {
	a, b, c := pods.a, pods.b, pods.c
	irreflexive := !a.ranksBefore(a)
	asymmetric := compare(a.key, b.key) == -compare(b.key, a.key)
	transitive := !a.ranksBefore(b) || !b.ranksBefore(c) || a.ranksBefore(c)
	transitiveTies := !a.ties(b) || !b.ties(c) || a.ties(c)
	return law.That(irreflexive && asymmetric && transitive && transitiveTies)
}

// With ties broken by namespace and name the order is total, so the order of
// the input cannot matter.
//
// Assumes: no two pods have the same namespace and name.
func lawOrderIsTotal(pods provedPods) law.Verdict {
	a, b, c := pods.a, pods.b, pods.c
	if a.Ref == b.Ref {
		return law.Unmet
	}
	return law.That(a.goesBefore(b) != b.goesBefore(a) && (!a.goesBefore(b) || !b.goesBefore(c) || a.goesBefore(c)))
}

// A pod within its request never goes before one above its request or without
// stats, whatever their priorities.
func lawWithinRequestGoesLast(pods provedPods) law.Verdict {
	if pods.a.group != groupWithinRequest || pods.b.group != groupAboveRequest && pods.b.group != groupNoStats {
		return law.Unmet
	}
	return law.That(!pods.a.goesBefore(pods.b))
}

// Of two pods on the same side of their requests, one goes first only if its
// priority is lower, or is the same and it is at least as far above its request.
func lawPriorityBeforeUsage(pods provedPods) law.Verdict {
	a, b := pods.a, pods.b
	if a.group != b.group || !a.goesBefore(b) {
		return law.Unmet
	}
	return law.That(a.priority < b.priority || a.priority == b.priority && a.excess >= b.excess)
}

// A pod of lower priority is always evicted first.
func mythPriorityComesFirst(pods provedPods) law.Verdict {
	a, b := pods.a, pods.b
	if a.priority >= b.priority || min(a.group, b.group) < groupAboveRequest || max(a.group, b.group) > groupWithinRequest {
		return law.Unmet
	}
	return law.That(a.goesBefore(b))
}

type provedSignal struct{ threshold, minReclaim, available int64 }

// Freeing the shortfall brings what is available exactly to the threshold plus
// the minimum reclaim, unless that lies past the largest int64.
//
// Assumes: neither setting is negative.
func lawShortfallReachesTheGoal(s provedSignal) law.Verdict {
	if s.threshold < 0 || s.minReclaim < 0 {
		return law.Unmet
	}
	goal := plus(s.threshold, s.minReclaim)
	switch missing := shortfall(goal, s.available); {
	case goal == math.MaxInt64 || missing == math.MaxInt64:
		return law.That(missing >= 0)
	case missing == 0:
		return law.That(s.available >= s.threshold+s.minReclaim)
	default:
		return law.That(missing > 0 && s.available+missing == s.threshold+s.minReclaim)
	}
}
