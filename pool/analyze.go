package pool

import (
	"fmt"
	"math"
	"sort"
)

// Analysis tells whether [Legacy] can eat itself under a configuration: create
// pods and trim them before they are Ready, round after round, while the
// numbers of allocated pods and waiting requests stay the same.
type Analysis struct {
	// CanEatItself is whether any load leads to such a cycle.
	CanEatItself bool
	// Onset is a pool in that cycle, with the fewest Allocated pods that any
	// cycle has. It is zero if there is no cycle.
	Onset Counts
	// SafeBufferMax is the smallest BufferMax from which on, with the other
	// settings unchanged, there is no cycle. (A BufferMax equal to BufferMin
	// has none either.)
	SafeBufferMax int32
}

// Analyze finds out exactly when Legacy can eat itself. It analyzes Legacy
// whichever policy the configuration names.
func Analyze(config Config) (Analysis, error) {
	if err := config.Validate(); err != nil {
		return Analysis{}, err
	}
	analysis := Analysis{SafeBufferMax: safeBufferMax(config)}
	analysis.Onset, analysis.CanEatItself = onset(config)
	return analysis, nil
}

// onset finds the smallest pool in a cycle.
//
// A trim takes the starting pods back to waiting + midpoint, or to what PoolMin
// needs. For another round to create, that must be inside the band. For another
// to trim, the create must carry them past BufferMax. The budget is largest,
// and so the allocation can be smallest, when both happen at the band's top.
func onset(c Config) (Counts, bool) {
	top := int64(c.BufferMax)
	waiting := top - int64(midpoint(c))
	desired, possible := smallestDesiredWithBudgetAbove(c, top)
	allocated := max(0, desired-waiting-top, int64(c.PoolMin)-top)
	if waiting == 0 || !possible || allocated+top >= int64(c.PoolMax) {
		return Counts{}, false
	}
	return Counts{Allocated: int32(allocated), Waiting: int32(waiting), Starting: c.BufferMax}, true
}

func smallestDesiredWithBudgetAbove(c Config, pods int64) (desired int64, possible bool) {
	budget := c.maxUnavailable()
	if !budget.IsPercent || budget.Value == 0 {
		return 0, int64(budget.Value) > pods
	}
	desired = 100*pods/int64(budget.Value) + 1
	return desired, desired <= math.MaxInt32
}

// safeBufferMax can bisect because, above BufferMin, a wider band never makes
// a cycle easier, and a band that reaches PoolMax has none.
func safeBufferMax(c Config) int32 {
	unsafeWidths := sort.Search(int(c.PoolMax-c.BufferMin), func(i int) bool {
		c.BufferMax = c.BufferMin + 1 + int32(i)
		_, cycles := onset(c)
		return !cycles
	})
	if unsafeWidths <= 0 {
		return c.BufferMin
	}
	return c.BufferMin + 1 + int32(unsafeWidths)
}

// String says in a sentence what the analysis found.
func (a Analysis) String() string {
	if !a.CanEatItself {
		return "the legacy policy can never eat itself"
	}
	return fmt.Sprintf("the legacy policy can eat itself from %d allocated pods on, with %d waiting; a bufferMax of %d or more is safe",
		a.Onset.Allocated, a.Onset.Waiting, a.SafeBufferMax)
}
