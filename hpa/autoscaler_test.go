package hpa_test

import (
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/workload"
)

var epoch = time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC)

func some[T any](value T) workload.Optional[T] { return workload.Some(value) }

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

func cpuAt(percent workload.Quantity) hpa.Metric {
	return hpa.Metric{Source: hpa.Resource, Name: "cpu", Type: hpa.Utilization, Target: percent * hpa.Percent}
}

// queue asks for one replica for each unit, so its value is its proposal.
var queue = hpa.Metric{Source: hpa.External, Name: "queue", Type: hpa.AverageValue, Target: workload.Unit}

// queueSpec has no tolerance, and bounds that are out of the way.
func queueSpec(behavior *hpa.Behavior) hpa.Spec {
	return hpa.Spec{
		MaxReplicas: 100_000, Metrics: []hpa.Metric{queue}, Behavior: behavior,
		Controller: hpa.Controller{Tolerance: some(0.0)},
	}
}

func podsPer(change int32, period int) []hpa.Policy {
	return []hpa.Policy{{Change: workload.Count(change), Period: seconds(period)}}
}

// value is a reading of so many whole units, or percent.
func value(units workload.Quantity) hpa.Reading {
	return hpa.Reading{Value: some(units * workload.Unit)}
}

// using returns ready pods that each use that many percent of one core.
func using(count int, percent workload.Quantity) []hpa.Pod {
	return slices.Repeat([]hpa.Pod{{Usage: some(10 * percent * workload.Millicore), Request: workload.Core}}, count)
}

// unsampled returns pods that request one core and have no sample.
func unsampled(count int, status hpa.PodStatus) []hpa.Pod {
	return slices.Repeat([]hpa.Pod{{Request: workload.Core, Status: status}}, count)
}

func ofPods(groups ...[]hpa.Pod) hpa.Reading { return hpa.Reading{Pods: slices.Concat(groups...)} }

// autoscaler applies each decision to its target.
type autoscaler struct {
	t        require.TestingT
	spec     hpa.Spec
	replicas int32
	state    hpa.State
}

func (a *autoscaler) syncAt(second int, readings ...hpa.Reading) hpa.Decision {
	return a.observe(epoch.Add(seconds(second)), hpa.Observation{Replicas: a.replicas, Readings: readings})
}

func (a *autoscaler) observe(now time.Time, observation hpa.Observation) hpa.Decision {
	decision, state, err := hpa.Step(a.spec, observation, a.state, now)
	require.NoError(a.t, err)
	a.replicas, a.state = decision.Replicas, state
	return decision
}

// replay syncs once for each value, so many seconds apart, and returns the counts.
func (a *autoscaler) replay(apart int, values ...workload.Quantity) (counts []int32) {
	for i, units := range values {
		counts = append(counts, a.syncAt(i*apart, value(units)).Replicas)
	}
	return counts
}

// firstSync is the decision of a fresh autoscaler.
func firstSync(t require.TestingT, spec hpa.Spec, observation hpa.Observation) hpa.Decision {
	return (&autoscaler{t: t, spec: spec}).observe(epoch, observation)
}

// proposalOf is what one metric asks for.
func proposalOf(t require.TestingT, metric hpa.Metric, replicas int32, reading hpa.Reading) hpa.Proposal {
	spec := hpa.Spec{MaxReplicas: 100_000, Metrics: []hpa.Metric{metric}}
	return firstSync(t, spec, hpa.Observation{Replicas: replicas, Readings: []hpa.Reading{reading}}).Proposals()[0]
}
