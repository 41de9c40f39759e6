package pool

import (
	"slices"
	"testing"

	"github.com/setpoint/setpoint/internal/law"
)

var proved = slices.Concat(
	law.On(
		lawLegacyNoTrimInBand, mythFixedNoTrimInBand, lawFixedNoReadyTrimInBand, lawSteadyNoTrimInBand,
		mythLegacyNoTrimWhileWaiting, mythFixedNoTrimWhileWaiting, lawSteadyNoTrimWhileWaiting,
		mythLegacyNoStartingTrim, mythFixedNoStartingTrim, lawSteadyNoStartingTrim,
		mythLegacyDeletesWithinBudget, lawFixedDeletesWithinBudget, lawSteadyDeletesWithinBudget,
		mythLegacyWithinPoolMax, lawFixedWithinPoolMax, lawSteadyWithinPoolMax,
		lawLegacyTrimCondition, lawOnlyExistingPodsAreDeleted, lawNoCreateWithTrim, lawTrimLeavesEnough,
		lawWantedBufferInBand, lawCreatesWithinBudget, lawMoreWaitingNeverShrinks,
		lawSteadyTrimIsNotUndone, lawSteadyServesWaiting, lawSteadyShedsOnlyAbovePoolMax, lawSteadyIsTheDefault,
	),
	law.On(lawOnsetIsACycle, lawNoCycleBelowOnset),
	law.On(lawReserveStaysInBand, lawReserveFollowsDemand, lawOnlyRecentAgesMatter, lawScaleInDelayIsServed),
)

func TestWitnesses(t *testing.T) { proved.Replay(t) }
func TestProved(t *testing.T)    { proved.Sample(t) }
func FuzzProved(f *testing.F)    { proved.Fuzz(f) }

// provedRound is one round, with anything at all in Steady's memory.
type provedRound struct {
	Config
	Counts
	past recall
}

func (r provedRound) valid() bool      { return r.Config.Validate() == nil && r.Counts.Validate() == nil }
func (r provedRound) decide() Decision { return decide(r.Config, r.Counts, r.past) }

func (r provedRound) under(policy Policy) provedRound {
	r.Policy = policy
	return r
}

func (r provedRound) inBand(buffer int32) bool { return r.BufferMin <= buffer && buffer <= r.BufferMax }

// withinBudget multiplies where the code divides and rounds.
func (r provedRound) withinBudget(pods, desired int32) bool {
	budget := r.maxUnavailable()
	if budget.IsPercent {
		return pods <= 1 || 100*int64(pods-1) < int64(budget.Value)*int64(desired)
	}
	return pods <= 1 || pods <= budget.Value
}

// hasLinearBudget is for the few laws that z3 does not settle reliably when a
// percentage is unknown too.
func hasLinearBudget(c Config) bool {
	return !c.maxUnavailable().IsPercent || c.maxUnavailable().Value == 25
}
