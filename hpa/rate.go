package hpa

import (
	"math"
	"time"
)

// reach is how far one policy lets the count go from where it stood at the
// start of the period. Both roundings favour the change.
func (p Policy) reach(toward direction, start int64) int32 {
	switch {
	case !p.Change.IsPercent:
		return toCount(float64(start + int64(toward)*int64(p.Change.Value)))
	case toward == upward:
		return toCount(math.Ceil(float64(start) * (1 + float64(p.Change.Value)/100)))
	}
	return toCount(float64(start) * (1 - float64(p.Change.Value)/100))
}

// rateLimit is the farthest that the policies let the count go from current, at
// a time that lies wait after the last sync.
func (s *State) rateLimit(behavior *Behavior, toward direction, current int32, wait time.Duration) int32 {
	rules := behavior.rules(toward)
	if rules.Select == SelectDisabled {
		return current
	}
	lowest, highest := int32(math.MaxInt32), int32(0)
	for _, policy := range rules.Policies {
		reach := policy.reach(toward, int64(current)-s.netChange(policy.Period-wait))
		lowest, highest = min(lowest, reach), max(highest, reach)
	}
	limit := lowest
	if (toward == upward) == (rules.Select == SelectMax) {
		limit = highest
	}
	// A period that is used up stops the count, but never sends it back.
	if toward == upward {
		return max(limit, current)
	}
	return min(max(limit, 0), current)
}

// netChange sums the changes, of both directions, that are younger than period.
func (s *State) netChange(period time.Duration) int64 {
	var net int64
	for _, change := range s.changes.all() {
		if change.age < period {
			net += int64(change.replicas)
		}
	}
	return net
}

// recordChange overwrites the last outdated change of the same direction, as
// Kubernetes does. Outdated is judged by that direction's policies alone, so the
// other direction can lose a change that its own period still covers.
func (s *State) recordChange(behavior *Behavior, from, to int32) {
	toward := directionOf(from, to)
	var longest time.Duration
	for _, policy := range behavior.rules(toward).Policies {
		longest = max(longest, policy.Period)
	}
	slot, changes := -1, s.changes.all()
	for i := range changes {
		change := &changes[i]
		if directionOf(0, change.replicas) == toward && (change.outdated || change.age > longest) {
			change.outdated, slot = true, i
		}
	}
	s.changes.put(slot, record{replicas: to - from})
}

// holdEnds returns when the count can next move from replicas toward goal, or
// the zero time if it never can.
func (s *State) holdEnds(spec *Spec, replicas, goal int32) time.Time {
	toward := directionOf(replicas, goal)
	wait := s.windowWait(spec, toward, replicas)
	for spec.Behavior != nil && s.rateLimit(spec.Behavior, toward, replicas, wait) == replicas {
		next, ok := s.nextExpiry(spec.Behavior.rules(toward), wait)
		if !ok {
			return time.Time{}
		}
		wait = next
	}
	return s.lastSync.Add(wait)
}

// nextExpiry returns the shortest wait, longer than after, that takes a change
// out of a policy's period.
func (s *State) nextExpiry(rules Rules, after time.Duration) (wait time.Duration, ok bool) {
	for _, policy := range rules.Policies {
		for _, change := range s.changes.all() {
			if left := policy.Period - change.age; left > after && (!ok || left < wait) {
				wait, ok = left, true
			}
		}
	}
	return wait, ok
}
