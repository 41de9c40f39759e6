package hpa

import "time"

// stabilizeBetween moves the count only as far as every recent proposal agrees:
// up to the lowest in the scale-up window, or down to the highest in the
// scale-down window. The new proposal is in both windows.
func stabilizeBetween(current, proposed, lowest, highest int32) int32 {
	return min(max(current, min(lowest, proposed)), max(highest, proposed))
}

// stabilize applies the windows to a proposal, and remembers it.
func (s *State) stabilize(spec *Spec, current, proposed int32) (int32, Reason) {
	upWindow, downWindow := spec.windows()
	lowest, highest := proposed, proposed
	for _, past := range s.proposals.all() {
		if past.age < upWindow {
			lowest = min(lowest, past.replicas)
		}
		// Only the older rules still count a proposal at the window's very edge.
		if past.age < downWindow || past.age == downWindow && spec.Behavior == nil {
			highest = max(highest, past.replicas)
		}
	}
	s.recordProposal(proposed, max(upWindow, downWindow))

	stabilized := highest
	if spec.Behavior != nil {
		stabilized = stabilizeBetween(current, proposed, lowest, highest)
	}
	switch {
	case stabilized < proposed:
		return stabilized, ScaleUpStabilized
	case stabilized > proposed:
		return stabilized, ScaleDownStabilized
	}
	return stabilized, ReadyForNewScale
}

// recordProposal overwrites the last expired proposal, as Kubernetes does. The
// other expired ones count again if an edit of the spec lengthens the window.
func (s *State) recordProposal(proposed int32, window time.Duration) {
	slot := s.proposals.lastWhere(func(past record) bool { return past.age > window })
	if slot < 0 && s.proposals.crowded() {
		// No window can tell the two from the newer one alone.
		slot = s.proposals.lastWhere(func(past record) bool { return past.replicas == proposed })
	}
	s.proposals.put(slot, record{replicas: proposed})
}

// windowWait is how long the remembered proposals keep the count from moving.
func (s *State) windowWait(spec *Spec, toward direction, replicas int32) time.Duration {
	upWindow, downWindow := spec.windows()
	var wait time.Duration
	for _, past := range s.proposals.all() {
		switch {
		case toward == upward && past.replicas <= replicas:
			wait = max(wait, upWindow-past.age)
		case toward == downward && past.replicas >= replicas:
			wait = max(wait, downWindow-past.age)
		}
	}
	return wait
}
