package schedules_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/pool"
)

// slowStart is what happens under constant demand while pods take long to start.
const slowStart = quiet &^ podReady

// The search finds a create-and-trim cycle of Legacy in exactly the pools where
// pool.Analyze reports one, and from the same number of allocated pods on.
//
// Range: poolMax to 6 (long: 8), bands within 0 to 2 (3), to 2 waiting (3), any poolMin, budgets 25%, 2 and 100%.
func TestExhaustiveLegacyCycles(t *testing.T) {
	pools, eatThemselves := configs(pool.Legacy, upTo[int32](6, 8), upTo[int32](2, 3)), 0
	for _, config := range pools {
		analysis, err := pool.Analyze(config)
		require.NoError(t, err)
		g := explore(config, upTo[int8](2, 3))
		var allocations []int32
		for _, c := range g.cycles(slowStart) {
			allocations = append(allocations, int32(g.worlds[c.start].allocated))
		}
		require.Equal(t, analysis.CanEatItself, len(allocations) > 0, describe(config))
		if analysis.CanEatItself {
			require.Equal(t, analysis.Onset.Allocated, slices.Min(allocations), describe(config))
			eatThemselves++
		}
	}
	require.NotZero(t, eatThemselves)
	t.Logf("%d of %d configurations have a cycle", eatThemselves, len(pools))
}

// The shortest cycle of the smallest pool that has one under the default budget.
func Example_shortestLegacyCycle() {
	for _, config := range configs(pool.Legacy, 8, 2) {
		if config.MaxUnavailable.Or(defaultBudget) != defaultBudget {
			continue
		}
		g := explore(config, 2)
		cycles := g.cycles(quiet)
		if len(cycles) == 0 {
			continue
		}
		c := slices.MinFunc(cycles, func(a, b cycle) int {
			return cmp.Or(cmp.Compare(len(a.steps), len(b.steps)), cmp.Compare(a.start, b.start))
		})
		fmt.Printf("%s\n%sand then for ever:\n%s", describe(config), g.historyOf(c.start), g.tell(c.steps))
		return
	}
	// Output:
	// legacy, pool 0 to 5, band 0 to 1, maxUnavailable 25%
	// a request arrives     allocated 0, waiting 1, ready 0, starting 0, terminating 0
	// a request arrives     allocated 0, waiting 2, ready 0, starting 0, terminating 0
	// reconcile: create 1   allocated 0, waiting 2, ready 0, starting 1, terminating 0
	// a pod becomes Ready   allocated 0, waiting 2, ready 1, starting 0, terminating 0
	// reconcile: create 1   allocated 1, waiting 1, ready 0, starting 1, terminating 0
	// a request arrives     allocated 1, waiting 2, ready 0, starting 1, terminating 0
	// a pod becomes Ready   allocated 1, waiting 2, ready 1, starting 0, terminating 0
	// reconcile: create 1   allocated 2, waiting 1, ready 0, starting 1, terminating 0
	// a request arrives     allocated 2, waiting 2, ready 0, starting 1, terminating 0
	// a pod becomes Ready   allocated 2, waiting 2, ready 1, starting 0, terminating 0
	// reconcile: create 1   allocated 3, waiting 1, ready 0, starting 1, terminating 0
	// reconcile: create 1   allocated 3, waiting 1, ready 0, starting 2, terminating 0
	// reconcile: trim 1     allocated 3, waiting 1, ready 0, starting 1, terminating 1
	// and then for ever:
	// a pod is gone         allocated 3, waiting 1, ready 0, starting 1, terminating 0
	// reconcile: create 1   allocated 3, waiting 1, ready 0, starting 2, terminating 0
	// reconcile: trim 1     allocated 3, waiting 1, ready 0, starting 1, terminating 1
}
