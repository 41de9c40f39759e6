package pool_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/setpoint/setpoint/pool"
	"github.com/setpoint/setpoint/workload"
)

// amount is mostly small, so that values collide, and sometimes huge.
func amount(most int32) *rapid.Generator[int32] {
	small := rapid.Int32Range(0, min(12, most))
	return rapid.OneOf(small, small, rapid.Int32Range(0, min(200, most)), rapid.Int32Range(0, most), rapid.Just[int32](0))
}

// near is mostly at one of the edges or next to it.
func near(most int32, edges ...int32) *rapid.Generator[int32] {
	var values []int32
	for _, edge := range edges {
		for _, step := range []int64{-1, 0, 1} {
			values = append(values, int32(min(max(int64(edge)+step, 0), int64(most))))
		}
	}
	return rapid.OneOf(rapid.SampledFrom(values), amount(most))
}

func drawConfig(t *rapid.T, policy pool.Policy) pool.Config {
	c := pool.Config{Policy: policy, PoolMin: amount(math.MaxInt32).Draw(t, "poolMin"), BufferMin: amount(math.MaxInt32).Draw(t, "bufferMin")}
	c.PoolMax = c.PoolMin + near(math.MaxInt32-c.PoolMin, 100, math.MaxInt32).Draw(t, "poolMax-poolMin")
	c.BufferMax = c.BufferMin + amount(math.MaxInt32-c.BufferMin).Draw(t, "bufferMax-bufferMin")
	if rapid.Bool().Draw(t, "hasBudget") {
		c = withBudget(c, workload.CountOrPercent{Value: amount(math.MaxInt32).Draw(t, "budget"), IsPercent: rapid.Bool().Draw(t, "percent")})
	}
	c.ScaleInDelay = workload.Some(rapid.SampledFrom([]time.Duration{0, time.Minute}).Draw(t, "delay"))
	return c
}

func drawCounts(t *rapid.T, c pool.Config) pool.Counts {
	left := int32(math.MaxInt32)
	pods := func(label string, edges ...int32) int32 {
		drawn := near(left, edges...).Draw(t, label)
		left -= drawn
		return drawn
	}
	n := pool.Counts{Waiting: amount(math.MaxInt32).Draw(t, "waiting"), Ready: pods("ready", c.BufferMin, c.BufferMax)}
	n.Starting = pods("starting", 0, c.BufferMax-n.Ready)
	n.Allocated = pods("allocated", 0, c.PoolMin-n.Ready-n.Starting, c.PoolMax-n.Ready-n.Starting)
	n.Recycling, n.Evicting, n.Terminating = pods("recycling", -1), pods("evicting", -1), pods("terminating", -1)
	n.Overdue = amount(n.Starting).Draw(t, "overdue")
	n.AllocatedNotReady = amount(n.Allocated).Draw(t, "allocatedNotReady")
	return n
}

// round is a decision with what it was made on.
type round struct {
	config pool.Config
	counts pool.Counts
	pool.Decision
}

// drawRound decides after an earlier round, which gives Steady a past.
func drawRound(t *rapid.T, among ...pool.Policy) round {
	c := newController(t, drawConfig(t, rapid.SampledFrom(among).Draw(t, "policy")))
	c.after(0, drawCounts(t, c.config))
	counts := drawCounts(t, c.config)
	return round{c.config, counts, c.after(time.Duration(rapid.IntRange(-1, 6).Draw(t, "minutes"))*time.Minute, counts)}
}

// checkLaw tests the law for the policies that keep it, and confirms the
// counterexample of each other one.
func checkLaw(t *testing.T, holds func(round) bool, counterexamples map[pool.Policy]pool.Counts) {
	for _, policy := range policies {
		if counts, fails := counterexamples[policy]; fails {
			assert.False(t, holds(round{medium(policy), counts, decideAfresh(t, medium(policy), counts)}), policy)
			continue
		}
		rapid.Check(t, func(t *rapid.T) {
			for range 5 {
				r := drawRound(t, policy)
				require.True(t, holds(r), "%+v", r)
			}
		})
	}
}

func (r round) inBand() bool { return r.config.BufferMin <= r.Buffer && r.Buffer <= r.config.BufferMax }

// TestLawNoTrimInBand: Legacy and Steady trim nothing while their own buffer is in the band; Fixed does.
func TestLawNoTrimInBand(t *testing.T) {
	checkLaw(t, func(r round) bool { return !r.inBand() || r.Trim == 0 },
		map[pool.Policy]pool.Counts{pool.Fixed: {Allocated: 100, Ready: 20, Starting: 30}})
}

// TestLawNoReadyPodTrimmedInBand: no policy trims a Ready pod while its own buffer is in the band.
func TestLawNoReadyPodTrimmedInBand(t *testing.T) {
	checkLaw(t, func(r round) bool { return !r.inBand() || r.Trim == r.TrimStarting }, nil)
}

// TestLawNoTrimWhileWaiting: Steady trims nothing while a request waits; Legacy and Fixed do.
func TestLawNoTrimWhileWaiting(t *testing.T) {
	checkLaw(t, func(r round) bool { return r.counts.Waiting == 0 || r.Trim == 0 }, map[pool.Policy]pool.Counts{
		pool.Legacy: {Allocated: 80, Waiting: 16, Starting: 48},
		pool.Fixed:  {Allocated: 100, Waiting: 5, Starting: 30},
	})
}

// TestLawNoStartingPodTrimmed: Steady trims no starting pod; Legacy and Fixed do.
func TestLawNoStartingPodTrimmed(t *testing.T) {
	checkLaw(t, func(r round) bool { return r.TrimStarting == 0 && r.Trim <= r.counts.Ready }, map[pool.Policy]pool.Counts{
		pool.Legacy: {Starting: 41},
		pool.Fixed:  {Ready: 20, Starting: 1},
	})
}

// TestLawDeletesWithinBudget: a round of Steady, or of Fixed apart from evictions, deletes no more than the budget; Legacy's can.
func TestLawDeletesWithinBudget(t *testing.T) {
	checkLaw(t, func(r round) bool {
		return r.Deletes()-r.Evict <= r.Budget && (r.config.Policy != pool.Steady || r.Deletes() <= r.Budget)
	}, map[pool.Policy]pool.Counts{pool.Legacy: {Ready: 41}})
}

// TestLawCreatesWithinPoolMax: under Fixed and Steady a create never takes live and terminating pods past poolMax; under Legacy it can.
func TestLawCreatesWithinPoolMax(t *testing.T) {
	checkLaw(t, func(r round) bool {
		n := r.counts
		return r.Create == 0 || r.Create <= r.config.PoolMax-(n.Allocated+n.Ready+n.Starting+n.Recycling+n.Evicting+n.Terminating)
	}, map[pool.Policy]pool.Counts{pool.Legacy: {Allocated: 399, Terminating: 1}})
}

// TestLawDecisionsWithinBounds: every policy wants a buffer in the band and at least poolMin pods, deletes only pods that are not in use, never trims below poolMin, starts no more than the budget, and never both creates and trims.
func TestLawDecisionsWithinBounds(t *testing.T) { rapid.Check(t, propDecisionsWithinBounds) }

func FuzzDecisionsWithinBounds(f *testing.F) { f.Fuzz(rapid.MakeFuzz(propDecisionsWithinBounds)) }

func propDecisionsWithinBounds(t *rapid.T) {
	r := drawRound(t, policies...)
	c, n := r.config, r.counts
	require.GreaterOrEqual(t, min(r.Create, r.Trim, r.TrimStarting, r.Evict, r.Recycle, r.Shed, r.Replace, r.Room), int32(0))
	require.True(t, c.BufferMin <= r.WantedBuffer && r.WantedBuffer <= c.BufferMax)
	require.GreaterOrEqual(t, r.Desired, c.PoolMin)
	require.True(t, r.Trim+r.Shed+r.Replace <= n.Ready+n.Starting && r.Evict <= n.Evicting && r.Recycle <= n.Recycling)
	require.True(t, r.Trim == 0 || n.Allocated+n.Recycling+n.Ready+n.Starting-r.Trim >= c.PoolMin)
	require.True(t, r.Create == 0 || r.Trim == 0 && n.Starting+r.Create <= r.Budget)
}

// TestLawLegacyTrimCondition: with its buffer at or above bufferMin, Legacy trims exactly when the buffer is above both bufferMax and waiting plus the band's midpoint, and the pool is above poolMin.
func TestLawLegacyTrimCondition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRound(t, pool.Legacy)
		c, n := r.config, r.counts
		buffer, midpoint := int64(n.Ready+n.Starting), (int64(c.BufferMin)+int64(c.BufferMax))/2
		trims := buffer > max(int64(c.BufferMax), int64(n.Waiting)+midpoint) && int64(n.Allocated+n.Recycling)+buffer > int64(c.PoolMin)
		require.Equal(t, trims, r.Trim > 0)
	})
}

// TestLawMonotoneInWaiting: under every policy, with a budget that is a count, more waiting requests never mean a smaller desired size, fewer creates or more trims.
func TestLawMonotoneInWaiting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		config := drawConfig(t, rapid.SampledFrom(policies).Draw(t, "policy"))
		counts := drawCounts(t, config)
		// A larger desired size would lift a percentage, which may have capped the trim.
		config = withBudget(config, workload.Count(amount(math.MaxInt32).Draw(t, "budget")))
		before := decideAfresh(t, config, counts)
		counts.Waiting += amount(math.MaxInt32-counts.Waiting).Draw(t, "more")
		after := decideAfresh(t, config, counts)
		require.True(t, after.Desired >= before.Desired && after.Create >= before.Create && after.Trim <= before.Trim)
	})
}

// TestLawExtraRoundsChangeNothing: Steady's decision does not depend on how many rounds ran in between on unchanged counts, if no two rounds are more than twenty days apart.
func TestLawExtraRoundsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rare, often := newController(t, medium(pool.Steady)), newController(t, medium(pool.Steady))
		var counts pool.Counts
		t.Repeat(map[string]func(*rapid.T){"round": func(t *rapid.T) {
			gap := time.Duration(rapid.IntRange(0, 600_000).Draw(t, "milliseconds")) * time.Millisecond
			extra := time.Duration(rapid.Int64Range(0, int64(gap)).Draw(t, "extra"))
			often.after(extra, counts)
			if rapid.Bool().Draw(t, "changes") {
				counts = pool.Counts{Waiting: amount(3).Draw(t, "waiting"), Ready: near(60, 0, 40).Draw(t, "ready")}
			}
			require.Equal(t, rare.after(gap, counts), often.after(gap-extra, counts))
		}})
	})
}

func TestGeneratorsReachEveryReason(t *testing.T) {
	var reasons []pool.Reason
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			reasons = append(reasons, drawRound(t, policies...).Reason)
		}
	})
	slices.Sort(reasons)
	assert.ElementsMatch(t, []pool.Reason{
		pool.AtDesiredSize, pool.BelowDesiredSize, pool.CreateBudgetSpent, pool.PoolMaxReached, pool.AboveDesiredSize,
		pool.DeleteBudgetSpent, pool.ScaleInDelayed, pool.SurplusKept, pool.AbovePoolMax,
	}, slices.Compact(reasons))
}
