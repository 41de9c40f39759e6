package pool

import (
	"math"
	"time"
)

// Step decides one round from counts alone. It allocates nothing.
//
// Call it whenever a count changes and after [Decision.RequeueAfter], and pass
// the returned state to the next call. Legacy and Fixed remember nothing. If
// now lies before an earlier call's, no time has passed. On an error the state
// comes back unchanged.
func Step(config Config, counts Counts, state State, now time.Time) (Decision, State, error) {
	if err := config.Validate(); err != nil {
		return Decision{}, state, err
	}
	if err := counts.Validate(); err != nil {
		return Decision{}, state, err
	}
	if !inCalendar(now) {
		return Decision{}, state, outsideCalendar("now")
	}
	if !config.steady() {
		state.reserve, state.surplus = reserve{}, surplusTimer{}
		return decide(config, counts, recall{}), state, nil
	}

	millis := now.UnixMilli()
	state.reserve = state.reserve.update(config, counts, millis)
	state.surplus = state.surplus.update(surplus(config, counts) > 0, millis)
	delayLeft := state.surplus.left(config.scaleInDelay(), millis)

	decision := decide(config, counts, recall{
		reserve:   state.reserve.pods(config, millis),
		delayOver: delayLeft == 0,
	})
	if decision.Reason == ScaleInDelayed {
		decision.RequeueAfter = delayLeft
	}
	if state.reserve.growing() {
		decision.RequeueAfter = sooner(decision.RequeueAfter, growthInterval)
	}
	return decision, state, nil
}

const (
	// retryInterval is how often a round is repeated while it waits for
	// something, as in OpenSandbox.
	retryInterval = 5 * time.Second
	// growthInterval is how often Steady orders the pods that its reserve has grown by.
	growthInterval = time.Second
)

// sooner returns the shorter of two delays, where zero means never.
func sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// decide is the arithmetic of all three policies, on valid input.
func decide(c Config, n Counts, past recall) Decision {
	var d Decision
	switch c.Policy {
	case Legacy:
		d = decideLegacy(c, n)
	case Fixed:
		d = decideFixed(c, n)
	default:
		d = decideSteady(c, n, past)
	}
	if !d.Backoff && (n.Waiting > 0 || d.Reason == ChangesUnseen) {
		d.RequeueAfter = retryInterval
	}
	return d
}

// sized starts a decision with the figures that all policies derive alike.
func sized(c Config, allocated, waiting, buffer, wantedBuffer, total int32) Decision {
	desired := max(saturate(int64(allocated)+int64(waiting)+int64(wantedBuffer)), c.PoolMin)
	return Decision{
		Reason:       AtDesiredSize,
		Desired:      desired,
		Buffer:       buffer,
		WantedBuffer: wantedBuffer,
		Budget:       max(1, saturate(c.maxUnavailable().RoundUp(desired))),
		Room:         max(0, c.PoolMax-total),
	}
}

// grow creates what is missing, as far as PoolMax and the budget allow.
func (d *Decision) grow(schedulable, notReady int32) {
	missing := d.Desired - schedulable
	if missing <= 0 {
		return
	}
	d.Create = max(0, min(missing, d.Room, d.Budget-notReady))
	switch d.Create {
	case missing:
		d.Reason = BelowDesiredSize
	case d.Room:
		d.Reason = PoolMaxReached
	default:
		d.Reason = CreateBudgetSpent
	}
}

// trim deletes the excess, but no more than limit pods.
func (d *Decision) trim(excess, limit int32) {
	if excess <= 0 {
		return
	}
	d.Trim = min(excess, limit)
	d.Reason = AboveDesiredSize
	if d.Trim < excess {
		d.Reason = DeleteBudgetSpent
	}
}

func saturate(pods int64) int32 { return int32(min(pods, math.MaxInt32)) }

func clamp[T int32 | int64](value, low, high T) T { return min(max(value, low), high) }
