package hpa

import (
	"errors"
	"math"

	"github.com/setpoint/setpoint/workload"
)

// Proposal is the replica count that one metric asks for, and why.
type Proposal struct {
	Metric Metric
	// Reason is AboveTarget, BelowTarget, WithinTolerance or UnmeasuredPods. If
	// the metric failed, it is the FailedGet reason of its source, and Err says why.
	Reason Reason
	Err    error
	// Replicas is negative if the metric is.
	Replicas int32

	// Value is the metric in the terms of [Reading.Value].
	Value workload.Quantity
	// Average is the usage or value per pod. It is zero for a Value target, and
	// for a utilization that was read as one number.
	Average workload.Quantity
	// Ratio is the metric over its target, and AdjustedRatio the same once
	// missing and unready pods are counted in. The formula uses the second.
	Ratio, AdjustedRatio float64
	Pods                 PodCounts

	inputs formulaInputs
}

// formulaInputs are kept so that the formula can be tried on other values.
type formulaInputs struct {
	tally
	targetFacts
}

// targetFacts are what all metrics of one sync have in common.
type targetFacts struct {
	current, status, ready int32
	noPods                 bool
	tolerance              Tolerance
	canRise, canFall       bool
}

var (
	errNoValue    = errors.New("no value was reported")
	errNoPods     = errors.New("the target has no pods")
	errNoSamples  = errors.New("no ready pod has a sample")
	errNoRequests = errors.New("the measured pods request none of the resource")
)

// read fills in the proposal. An error means bad input, not a failed metric.
func (p *Proposal) read(reading *Reading, start *startup) error {
	value, hasValue := reading.Value.Get()
	switch {
	case reading.Err != nil:
		p.fail(reading.Err)
	case hasValue:
		p.inputs.tally = uniformTally(value, p.inputs.ready)
		p.calculate()
		if p.Metric.Type == Utilization {
			p.Average = 0
		}
	case p.Metric.Source.perPod() && len(reading.Pods) > 0:
		var err error
		if p.inputs.tally, err = tallyPods(&p.Metric, reading.Pods, start); err != nil {
			return err
		}
		p.calculate()
	default:
		p.fail(errNoValue)
	}
	return nil
}

func (p *Proposal) fail(err error) {
	*p = Proposal{Metric: p.Metric, Reason: p.Metric.Source.failure(), Err: err, Pods: p.Pods}
}

func (p *Proposal) calculate() {
	p.Pods = p.inputs.PodCounts
	switch {
	case p.Metric.Source.perPod():
		p.fromPods()
	case p.Metric.Type == Value:
		p.fromTotal()
	default:
		p.fromTotalPerPod()
	}
}

// fromPods serves Resource, ContainerResource and Pods metrics.
func (p *Proposal) fromPods() {
	in := &p.inputs
	if err := in.unusable(p.Metric.Type); err != nil {
		p.fail(err)
		return
	}
	p.Value, p.Average = in.measured.level(p.Metric.Type), in.measured.level(AverageValue)
	p.setRatio(ratioOf(p.Value, p.Metric.Target))
	switch {
	case p.Ratio > 1 && in.assumedIdle.samples > 0:
		p.recountWith(in.assumedIdle)
	case p.Ratio < 1 && in.assumedBusy.samples > 0:
		p.recountWith(in.assumedBusy)
	case in.tolerance.covers(p.Ratio):
		p.Replicas, p.Reason = in.current, WithinTolerance
	default:
		p.Replicas = scaled(p.Ratio, in.Measured)
	}
}

func (t *tally) unusable(target TargetType) error {
	switch {
	case t.Measured+t.Missing+t.Unready+t.Ending == 0:
		return errNoPods
	case t.measured.samples == 0:
		return errNoSamples
	case target == Utilization && t.measured.requests == 0:
		return errNoRequests
	}
	return nil
}

// recountWith applies the formula with the unmeasured pods at their most
// cautious value. They may shrink a change or stop it, but never turn it round.
func (p *Proposal) recountWith(assumed load) {
	in := &p.inputs
	p.AdjustedRatio = ratioOf(in.measured.plus(assumed).level(p.Metric.Type), p.Metric.Target)
	p.Replicas = scaled(p.AdjustedRatio, in.Measured+in.Unlisted+assumed.samples)

	turnsDown := p.Ratio > 1 && (p.AdjustedRatio < 1 || p.Replicas < in.current)
	turnsUp := p.Ratio < 1 && (p.AdjustedRatio > 1 || p.Replicas > in.current)
	if turnsDown || turnsUp || in.tolerance.covers(p.AdjustedRatio) {
		p.Replicas, p.Reason = in.current, UnmeasuredPods
		if in.tolerance.covers(p.Ratio) {
			p.Reason = WithinTolerance
		}
	}
}

// fromTotal serves Object and External metrics with a Value target.
func (p *Proposal) fromTotal() {
	in := &p.inputs
	p.Value = in.measured.usage
	p.setRatio(ratioOf(p.Value, p.Metric.Target))
	switch {
	case in.current == 0:
		p.Replicas = scaled(p.Ratio, 1)
	case in.tolerance.covers(p.Ratio):
		p.Replicas, p.Reason = in.current, WithinTolerance
	case in.noPods:
		p.fail(errNoPods)
	default:
		p.Replicas = scaled(p.Ratio, in.ready)
	}
}

// fromTotalPerPod serves Object and External metrics with an AverageValue target.
func (p *Proposal) fromTotalPerPod() {
	in := &p.inputs
	p.Value = in.measured.usage
	if p.Value < 0 && p.Metric.Source == External {
		p.Value = workload.MaxQuantity // Kubernetes takes this for an overflow
	}
	pods := max(in.status, 1)
	p.Pods.Measured = in.status
	p.Average = share(p.Value, pods)
	p.setRatio(float64(p.Value) / (float64(p.Metric.Target) * float64(pods)))
	if in.status > 0 && in.tolerance.covers(p.Ratio) {
		p.Replicas, p.Reason = in.status, WithinTolerance
	} else {
		p.Replicas = scaled(ratioOf(p.Value, p.Metric.Target), 1)
	}
}

// share is total / pods, rounded up in float64.
func share(total workload.Quantity, pods int32) workload.Quantity {
	if float64(total) >= math.MaxInt64 {
		return workload.MaxQuantity
	}
	return workload.Quantity(math.Ceil(float64(total) / float64(pods)))
}

func (p *Proposal) setRatio(ratio float64) {
	p.Ratio, p.AdjustedRatio, p.Reason = ratio, ratio, BelowTarget
	if ratio > 1 {
		p.Reason = AboveTarget
	}
}
