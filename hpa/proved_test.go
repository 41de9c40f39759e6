package hpa

import (
	"cmp"
	"testing"

	"github.com/setpoint/setpoint/internal/law"
)

var proved = law.On(
	lawStabilizedLiesBetween, lawWindowsHoldTheCount, lawStabilizedIsMonotone, lawStabilizedGoesAsFarAsAgreed,
	lawReplicasWithinBounds, lawDoublingLimit, lawRateLimitIsKept, lawLimitsNeverTurnAChangeRound,
	lawLimitsAreMonotone, lawLimitedReasonIsTrue,
)

func TestWitnesses(t *testing.T) { proved.Replay(t) }
func TestProved(t *testing.T)    { proved.Sample(t) }
func FuzzProved(f *testing.F)    { proved.Fuzz(f) }

// provedSync is one sync from its proposal on. The lowest and highest are those
// of the earlier proposals in the scale-up and scale-down windows.
type provedSync struct {
	bounds
	current, proposed, lowest, highest int32
	hasBehavior                        bool
	rateLimit                          int32
}

func (s provedSync) stabilized() int32 {
	return stabilizeBetween(s.current, s.proposed, s.lowest, s.highest)
}

// valid is what Step has made sure of when it reaches the last stage.
func (s provedSync) valid() bool {
	return validateBounds(s.least, s.most) == nil && s.proposed >= 0 &&
		(s.current == 0 || s.least <= s.current && s.current <= s.most) &&
		(s.rateLimit == s.current || cmp.Compare(s.rateLimit, s.current) == cmp.Compare(s.proposed, s.current))
}

func (s provedSync) limited() (int32, Reason) {
	if s.hasBehavior {
		return s.limitByPolicies(s.current, s.proposed, s.rateLimit)
	}
	return s.limitByDoubling(s.current, s.proposed)
}

// With a behavior, the stabilized count lies between the current count and the proposal.
func lawStabilizedLiesBetween(s provedSync) law.Verdict {
	return law.That(min(s.current, s.proposed) <= s.stabilized() && s.stabilized() <= max(s.current, s.proposed))
}

// With a behavior, the count never falls below the highest proposal in the
// scale-down window, nor rises above the lowest in the scale-up window.
func lawWindowsHoldTheCount(s provedSync) law.Verdict {
	switch stabilized := s.stabilized(); {
	case stabilized < s.current:
		return law.That(stabilized >= s.highest)
	case stabilized > s.current:
		return law.That(stabilized <= s.lowest)
	}
	return law.Unmet
}

// With a behavior, the count follows a proposal that the whole window agrees with.
func lawStabilizedGoesAsFarAsAgreed(s provedSync) law.Verdict {
	rises, falls := s.current < s.proposed && s.proposed <= s.lowest, s.current > s.proposed && s.proposed >= s.highest
	if !rises && !falls {
		return law.Unmet
	}
	return law.That(s.stabilized() == s.proposed)
}

// With a behavior, a lower proposal never gives a higher stabilized count.
func lawStabilizedIsMonotone(s provedSync) law.Verdict {
	if s.proposed <= 0 {
		return law.Unmet
	}
	lower := s
	lower.proposed--
	return law.That(lower.stabilized() <= s.stabilized())
}

// The new count lies between minReplicas and maxReplicas.
func lawReplicasWithinBounds(s provedSync) law.Verdict {
	if !s.valid() {
		return law.Unmet
	}
	replicas, _ := s.limited()
	return law.That(s.least <= replicas && replicas <= s.most)
}

// Without a behavior, a sync at most doubles the count, or takes it to 4 or to minReplicas.
func lawDoublingLimit(s provedSync) law.Verdict {
	if !s.valid() || s.hasBehavior {
		return law.Unmet
	}
	replicas, _ := s.limited()
	return law.That(replicas-s.current <= s.current || replicas <= 4 || replicas == s.least)
}

// With a behavior, the count never moves past the policies' limit.
//
// Assumes: the current count is at least minReplicas.
func lawRateLimitIsKept(s provedSync) law.Verdict {
	if !s.valid() || !s.hasBehavior || s.current < s.least {
		return law.Unmet
	}
	replicas, _ := s.limited()
	return law.That(min(s.current, s.rateLimit) <= replicas && replicas <= max(s.current, s.rateLimit))
}

// Rate limits and bounds may shorten a change, but never reverse or lengthen it.
//
// Assumes: the current count is at least minReplicas.
func lawLimitsNeverTurnAChangeRound(s provedSync) law.Verdict {
	if !s.valid() || s.current < s.least {
		return law.Unmet
	}
	replicas, _ := s.limited()
	return law.That(min(s.current, s.proposed) <= replicas && replicas <= max(s.current, s.proposed))
}

// A lower stabilized count never gives more replicas.
func lawLimitsAreMonotone(s provedSync) law.Verdict {
	if !s.valid() {
		return law.Unmet
	}
	lower := s
	lower.proposed--
	if lower.proposed == s.current {
		lower.rateLimit = s.current
	}
	if !lower.valid() {
		return law.Unmet
	}
	fewer, _ := lower.limited()
	more, _ := s.limited()
	return law.That(fewer <= more)
}

// The ScalingLimited condition tells the truth: DesiredWithinRange only if the
// count is the stabilized one, and otherwise the limit that it stopped at.
//
// Assumes: the current count is at least minReplicas.
func lawLimitedReasonIsTrue(s provedSync) law.Verdict {
	if !s.valid() || s.current < s.least {
		return law.Unmet
	}
	switch replicas, reason := s.limited(); reason {
	case TooManyReplicas:
		return law.That(replicas == s.most && replicas < s.proposed)
	case TooFewReplicas:
		return law.That(replicas == s.least && replicas > s.proposed)
	case ScaleUpLimit:
		return law.That(replicas < min(s.proposed, s.most))
	case ScaleDownLimit:
		return law.That(replicas > max(s.proposed, s.least))
	default:
		return law.That(reason == DesiredWithinRange && replicas == s.proposed)
	}
}
