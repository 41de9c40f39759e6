package hpa

import (
	"time"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// Step runs one sync at the given time. Set the target to the decision's
// Replicas, and pass the returned state to the next call; Kubernetes makes one
// every 15 seconds. If the target could not be set, keep the old state, so that
// the policies do not count a change that never happened.
//
// A metric that cannot be read is no error, but a decision with a reason. An
// error means bad input, and comes with the state unchanged.
//
// A time before the last sync's is such an error, with the field "now". A new
// leader whose clock is a little behind should skip that sync and keep the
// state. If the error lasts, the saved time was wrong: start from the zero State.
//
// Step allocates nothing for up to 8 metrics and syncs at least 15 seconds apart.
func Step(spec Spec, observation Observation, state State, now time.Time) (decision Decision, next State, err error) {
	if err := spec.Validate(); err != nil {
		return Decision{}, state, err
	}
	if err := observation.validate(len(spec.metrics())); err != nil {
		return Decision{}, state, err
	}
	next = state
	if err := next.advance(now, observation.Replicas); err != nil {
		return Decision{}, state, err
	}
	next.scaledToZero = observation.ScaledToZero.Or(next.scaledToZero)
	if err := decision.decide(&spec, &observation, &next); err != nil {
		return Decision{}, state, err
	}
	if decision.Replicas != decision.Current {
		decision.rescale(&spec, &next)
	}
	if decision.Replicas != decision.Recommended {
		decision.HoldEnds = next.holdEnds(&spec, decision.Replicas, decision.Recommended)
	}
	return decision, next, nil
}

func (d *Decision) decide(spec *Spec, observation *Observation, state *State) error {
	d.Current = observation.Replicas
	d.Conditions.AbleToScale = Condition{true, SucceededGetScale}
	switch {
	case d.Current == 0 && !state.scaledToZero:
		d.deactivate(ScalingDisabled)
	case d.Current > spec.MaxReplicas:
		d.settle(spec.MaxReplicas, TooManyReplicas)
	case d.Current > 0 && d.Current < spec.minReplicas():
		d.settle(spec.minReplicas(), TooFewReplicas)
	case observation.SelectorFault == InvalidSelector:
		d.deactivate(InvalidSelector)
	case observation.SelectorFault == AmbiguousSelector:
		d.deactivate(AmbiguousSelector)
	default:
		if err := d.readMetrics(spec, observation, state.lastSync); err != nil {
			return err
		}
		if proposed, ok := d.choose(); ok {
			d.restrain(spec, state, proposed)
		}
	}
	return nil
}

// settle ends a sync that has no proposal.
func (d *Decision) settle(replicas int32, reason Reason) {
	d.Replicas, d.Recommended, d.Reason = replicas, replicas, reason
}

func (d *Decision) deactivate(reason Reason) {
	d.settle(d.Current, reason)
	d.Conditions.ScalingActive = Condition{false, reason}
}

func (d *Decision) readMetrics(spec *Spec, observation *Observation, now time.Time) error {
	facts := targetFacts{
		current:   d.Current,
		status:    observation.statusReplicas(),
		ready:     observation.readyReplicas(),
		noPods:    observation.NoPods,
		tolerance: spec.tolerance(),
		canRise:   d.Current < spec.MaxReplicas && !spec.disables(upward),
		canFall:   d.Current > spec.minReplicas() && !spec.disables(downward),
	}
	start := spec.Controller.startupAt(now)
	d.proposals.resize(len(observation.Readings))
	for i, metric := range spec.metrics() {
		proposal := &d.proposals.all()[i]
		proposal.Metric, proposal.inputs.targetFacts = metric, facts
		if err := proposal.read(&observation.Readings[i], &start); err != nil {
			return invalid.Within(element("readings", i), err)
		}
	}
	return nil
}

// choose returns the largest proposal, unless a failed metric stops the sync:
// that one might have asked for the replicas that the others would give up.
func (d *Decision) choose() (proposed int32, ok bool) {
	proposals := d.proposals.all()
	var firstFailed workload.Optional[int]
	for i := range proposals {
		switch p := &proposals[i]; {
		case p.Err != nil:
			firstFailed = workload.Some(firstFailed.Or(i))
		case proposed == 0 || p.Replicas > proposed:
			proposed, d.Deciding = p.Replicas, workload.Some(i)
		}
	}
	if failed, anyFailed := firstFailed.Get(); anyFailed && (!d.Deciding.IsSet() || proposed < d.Current) {
		d.Deciding = firstFailed
		d.deactivate(proposals[failed].Reason)
		return 0, false
	}
	d.Conditions.ScalingActive = Condition{true, ValidMetricFound}
	return max(proposed, 0), true
}

// restrain takes a proposal through the windows, the policies and the bounds.
func (d *Decision) restrain(spec *Spec, state *State, proposed int32) {
	stabilized, held := state.stabilize(spec, d.Current, proposed)
	d.Proposed, d.Stabilized = workload.Some(proposed), workload.Some(stabilized)
	d.Conditions.AbleToScale.Reason = held

	limits := bounds{spec.minReplicas(), spec.MaxReplicas}
	var limited Reason
	if spec.Behavior == nil {
		if stabilized > d.Current {
			d.RateLimit = workload.Some(doublingLimit(d.Current))
		}
		d.Replicas, limited = limits.limitByDoubling(d.Current, stabilized)
	} else {
		if stabilized != d.Current {
			d.RateLimit = workload.Some(state.rateLimit(spec.Behavior, directionOf(d.Current, stabilized), d.Current, 0))
		}
		d.Replicas, limited = limits.limitByPolicies(d.Current, stabilized, d.RateLimit.Or(d.Current))
	}
	d.Conditions.ScalingLimited = Condition{limited != DesiredWithinRange, limited}
	d.Recommended = limits.clamp(proposed)
	d.Reason = d.mainReason(proposed, limited)
}

func (d *Decision) mainReason(proposed int32, limited Reason) Reason {
	switch {
	case d.Replicas < d.Recommended && limited == ScaleUpLimit, d.Replicas > d.Recommended && limited == ScaleDownLimit:
		return limited
	case d.Replicas < d.Recommended:
		return ScaleUpStabilized
	case d.Replicas > d.Recommended:
		return ScaleDownStabilized
	case proposed > d.Replicas:
		return TooManyReplicas
	case proposed < d.Replicas:
		return TooFewReplicas
	}
	return d.proposals.all()[d.Deciding.Or(0)].Reason
}

// rescale books a change of the replica count.
func (d *Decision) rescale(spec *Spec, state *State) {
	if spec.Behavior != nil {
		state.recordChange(spec.Behavior, d.Current, d.Replicas)
	}
	state.scaledToZero = d.Replicas == 0
	d.Conditions.AbleToScale.Reason = SucceededRescale
	d.Conditions.ScaledToZero = Condition{false, NotScaledToZero}
	if state.scaledToZero {
		d.Conditions.ScaledToZero = Condition{true, ScaledToZero}
	}
}
