package pool_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/setpoint/setpoint/pool"
	"github.com/setpoint/setpoint/workload"
)

func analyze(t require.TestingT, config pool.Config) pool.Analysis {
	analysis, err := pool.Analyze(config)
	require.NoError(t, err)
	return analysis
}

func TestAnalyze(t *testing.T) {
	// 106 + 15 + 40 = 161 is the first size whose quarter, rounded up, is above 40.
	analysis := analyze(t, medium(pool.Steady))
	assert.Equal(t, pool.Analysis{CanEatItself: true, Onset: pool.Counts{Allocated: 106, Waiting: 15, Starting: 40}, SafeBufferMax: 113}, analysis)
	assert.Equal(t, "the legacy policy can eat itself from 106 allocated pods on, with 15 waiting; a bufferMax of 113 or more is safe", analysis.String())
	assert.EqualValues(t, 106, firstCycleByBruteForce(medium(pool.Legacy), 45))

	small := analyze(t, pool.Config{PoolMin: 4, PoolMax: 24, BufferMin: 10, BufferMax: 40})
	assert.Equal(t, pool.Analysis{SafeBufferMax: 10}, small)
	assert.Equal(t, "the legacy policy can never eat itself", small.String())

	huge := analyze(t, withBudget(pool.Config{PoolMax: math.MaxInt32, BufferMin: 1, BufferMax: math.MaxInt32 - 1}, workload.Percent(200)))
	assert.True(t, huge.CanEatItself)
	assert.EqualValues(t, math.MaxInt32, huge.SafeBufferMax)

	// Desired stops at the largest int32, half of which, rounded up, is 1<<30.
	for bufferMax, want := range map[int32]bool{1<<30 - 1: true, 1 << 30: false} {
		config := withBudget(pool.Config{PoolMax: math.MaxInt32, BufferMax: bufferMax}, workload.Percent(50))
		assert.Equal(t, want, analyze(t, config).CanEatItself)
	}
}

// cycles plays Legacy's rounds, with no pod becoming Ready, and reports whether
// they go on for more rounds than there are counts of starting pods.
func cycles(config pool.Config, counts pool.Counts) bool {
	config.Policy = pool.Legacy
	for range config.PoolMax + 1 {
		decision, _, _ := pool.Step(config, counts, pool.State{}, noon)
		if decision.Create == decision.Trim {
			return false
		}
		counts.Starting += decision.Create - decision.Trim
	}
	return true
}

// firstCycleByBruteForce returns the smallest allocation with a cycle, or -1.
// No pod is Ready, as those who wait would have taken it.
func firstCycleByBruteForce(config pool.Config, mostWaiting int32) int32 {
	for allocated := range config.PoolMax + 1 {
		for waiting := range mostWaiting + 1 {
			for starting := range config.PoolMax - allocated + 1 {
				if cycles(config, pool.Counts{Allocated: allocated, Waiting: waiting, Starting: starting}) {
					return allocated
				}
			}
		}
	}
	return -1
}

// TestLawAnalyzeIsExact: on pools of up to 24 pods, the smallest allocation at which Legacy cycles and the smallest safe bufferMax are those that a search of every load finds.
func TestLawAnalyzeIsExact(t *testing.T) {
	cycling := 0
	rapid.Check(t, func(t *rapid.T) {
		poolMax := 24 - rapid.Int32Range(0, 24).Draw(t, "belowLargest")
		bufferMin := rapid.Int32Range(0, 5).Draw(t, "bufferMin")
		config := withBudget(pool.Config{
			PoolMin: rapid.Int32Range(0, poolMax).Draw(t, "poolMin"), PoolMax: poolMax,
			BufferMin: bufferMin, BufferMax: bufferMin + rapid.Int32Range(0, 8).Draw(t, "band"),
		}, rapid.SampledFrom([]workload.CountOrPercent{
			workload.Percent(25), workload.Percent(33), workload.Percent(50), workload.Percent(100), workload.Percent(150),
			workload.Percent(0), workload.Count(0), workload.Count(2), workload.Count(5), workload.Count(30),
		}).Draw(t, "budget"))
		search := func(bufferMax int32) int32 {
			config := config
			config.BufferMax = bufferMax
			return firstCycleByBruteForce(config, poolMax+1)
		}

		analysis := analyze(t, config)
		first := search(config.BufferMax)
		require.Equal(t, first >= 0, analysis.CanEatItself)
		if analysis.CanEatItself {
			cycling++
			require.Equal(t, first, analysis.Onset.Allocated)
			require.True(t, cycles(config, analysis.Onset))
		}
		safe := analysis.SafeBufferMax
		require.True(t, safe == bufferMin || search(safe-1) >= 0, "a smaller bufferMax is safe too")
		require.EqualValues(t, -1, search(safe))
		require.EqualValues(t, -1, search(safe+rapid.Int32Range(1, 24).Draw(t, "wider")))
	})
	assert.Greater(t, cycling, 20)
}
