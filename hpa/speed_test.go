package hpa_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/setpoint/setpoint/hpa"
)

func TestStepAllocatesNothing(t *testing.T) {
	a, now := fullHistory(t)
	a.spec.Metrics = []hpa.Metric{queue, cpuAt(50), cpuAt(60), queue, queue, queue, queue, queue}
	pods := ofPods(using(990, 20), unsampled(5, hpa.PodReady), unsampled(5, hpa.PodPending))
	before := a.state
	var decision hpa.Decision
	allocations := testing.AllocsPerRun(20, func() {
		readings := []hpa.Reading{value(500), pods, {}, value(1), value(2), value(3), value(4), value(5)}
		decision, _, _ = hpa.Step(a.spec, hpa.Observation{Replicas: a.replicas, Readings: readings}, a.state, now)
	})
	assert.Zero(t, allocations)
	assert.Equal(t, int32(500), decision.Replicas)
	assert.Equal(t, before, a.state)
}

func BenchmarkStep(b *testing.B) {
	full, now := fullHistory(b)
	run := func(name string, spec hpa.Spec, observation hpa.Observation, state hpa.State) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := hpa.Step(spec, observation, state, now); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("full-history", full.spec, hpa.Observation{Replicas: full.replicas, Readings: []hpa.Reading{value(7)}}, full.state)
	for _, pods := range []int{1, 1_000, 10_000} {
		observation := hpa.Observation{Replicas: int32(pods), Readings: []hpa.Reading{ofPods(using(pods, 77))}}
		run(fmt.Sprint("pods=", pods), cpuSpec(60, 100_000), observation, hpa.State{})
	}
}
