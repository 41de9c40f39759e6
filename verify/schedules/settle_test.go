package schedules_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/pool"
	"github.com/setpoint/setpoint/workload"
)

func upTo[N int8 | int32](quick, long N) N {
	if os.Getenv("SETPOINT_LONG") == "1" {
		return long
	}
	return quick
}

var defaultBudget = workload.Percent(25)

// configs returns every pool up to a size. A band may reach past poolMax.
func configs(policy pool.Policy, largest, widest int32) []pool.Config {
	var all []pool.Config
	c := pool.Config{
		Policy: policy, Memory: workload.Some(period), ScaleInDelay: workload.Some(period),
		WaitCost: workload.Some[int32](2), ReadyDeadline: workload.Some[time.Duration](0),
	}
	for c.PoolMax = 1; c.PoolMax <= largest; c.PoolMax++ {
		for c.PoolMin = 0; c.PoolMin <= c.PoolMax; c.PoolMin++ {
			for c.BufferMax = 0; c.BufferMax <= widest; c.BufferMax++ {
				for c.BufferMin = 0; c.BufferMin <= c.BufferMax; c.BufferMin++ {
					for _, budget := range []workload.CountOrPercent{defaultBudget, workload.Count(2), workload.Percent(100)} {
						c.MaxUnavailable = workload.Some(budget)
						all = append(all, c)
					}
				}
			}
		}
	}
	return all
}

func describe(c pool.Config) string {
	return fmt.Sprintf("%s, pool %d to %d, band %d to %d, maxUnavailable %s",
		c.Policy, c.PoolMin, c.PoolMax, c.BufferMin, c.BufferMax, c.MaxUnavailable.Or(defaultBudget))
}

// fair reports whether a run can stay in a loop for ever, although pods start
// and end, time passes and the controller runs: each of these events either
// happens in the loop, or is at some point not possible.
func (g *graph) fair(loop []int32, loopOf []int) bool {
	var excused event
	for _, at := range loop {
		var possible event
		for _, s := range g.steps[at] {
			possible |= s.event
			if loopOf[s.to] == loopOf[at] {
				excused |= s.event
			}
		}
		excused |= ^possible
	}
	return excused&quiet == quiet
}

// unrest says why a world is not at rest, or is empty if it is.
func (g *graph) unrest(at int32, loopOf []int) string {
	w, c := g.worlds[at], g.config
	pods, ready := int32(w.pods()), int32(w.ready)
	leaves := func(s step) bool { return s.event&quiet != 0 && loopOf[s.to] != loopOf[at] }
	switch {
	case slices.ContainsFunc(g.steps[at], func(s step) bool { return s.create+s.deletes > 0 }):
		return "pods are still created or deleted"
	case w.starting+w.recycling+w.terminating > 0:
		return "pods are still on their way"
	case w.waiting > 0 && int32(w.allocated) < c.PoolMax:
		return "a request is never served"
	case pods < c.PoolMin || pods > c.PoolMax:
		return "the pool is out of bounds"
	case ready < c.BufferMin && pods < c.PoolMax, ready > c.BufferMax && pods > c.PoolMin:
		return "the buffer is out of band"
	case slices.ContainsFunc(g.steps[at], leaves):
		return "the rest may not last"
	}
	return ""
}

// settles checks every world in which a fair run under constant demand can end up.
func (g *graph) settles() error {
	loops, loopOf := g.loops(quiet)
	for _, loop := range loops {
		if !g.fair(loop, loopOf) {
			continue
		}
		for _, at := range loop {
			if why := g.unrest(at, loopOf); why != "" {
				return fmt.Errorf("%s: %s, after\n%s", describe(g.config), why, g.historyOf(at))
			}
		}
	}
	return nil
}

// Whatever happened before, once demand stops changing and pods do start, Steady
// settles and stays settled: it creates and deletes nothing, has served every
// request that poolMax allows, and has its buffer in band as far as the bounds
// allow. It has no create-and-trim cycle even if pods never start.
//
// Range: poolMax to 5 (long: 7), bands within 0 to 2 (3), to 2 waiting (3), any poolMin, budgets 25%, 2 and 100%.
func TestExhaustiveSteadySettles(t *testing.T) {
	pools, worlds := configs(pool.Steady, upTo[int32](5, 7), upTo[int32](2, 3)), 0
	for _, config := range pools {
		g := explore(config, upTo[int8](2, 3))
		require.False(t, g.cut, describe(config))
		require.NoError(t, g.settles())
		require.Empty(t, g.cycles(quiet), describe(config))
		worlds += len(g.worlds)
	}
	t.Logf("%d configurations, %d states", len(pools), worlds)
}

func TestTheCheckSeesAPoolThatNeverSettles(t *testing.T) {
	config := pool.Config{Policy: pool.Steady, PoolMax: 2, BufferMax: 1, Memory: workload.Some(period)}
	// The search's memories stop ageing before this delay is over, so the surplus stays.
	config.ScaleInDelay = workload.Some(time.Hour)
	assert.ErrorContains(t, explore(config, 2).settles(), "the buffer is out of band")
}
