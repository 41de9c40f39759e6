package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/sim"
	"github.com/setpoint/setpoint/workload"
)

func TestHPAFirstSyncSeesTheFirstDemand(t *testing.T) {
	scenario := cpuStep(1200)
	scenario.Replicas, scenario.Startup = workload.Some[int32](2), 0
	result, at := runHPA(t, scenario)
	assert.Equal(t, sim.HPASample{Needed: 4, Replicas: 4, Scheduled: 4, Ready: 4, Warm: 4, Reason: hpa.AboveTarget}, at[0])
	assert.Empty(t, result.Shortfalls)
}

func TestHPAStartsAtItsMinimumWithoutDemand(t *testing.T) {
	scenario := cpuStep(0)
	scenario.Demand = scenario.Demand[1:]
	result, _ := runHPA(t, scenario)
	assert.Equal(t, sim.HPAResult{PodSeconds: 600, PeakReplicas: 1}, result)
}

func TestHPACauseFollowsTheDemandBetweenSyncs(t *testing.T) {
	// 1320m and 1450m both need five pods, but only 72% is past the tolerance.
	scenario := cpuStep(1320)
	scenario.Demand = append(scenario.Demand, cpuDemand(100*time.Second, 1450))
	_, at := runHPA(t, scenario)
	assert.Equal(t, []sim.HPACause{sim.HPATolerance, sim.HPAMetricLag}, []sim.HPACause{at[99].Cause, at[100].Cause})
}

func TestHPAPassesOverASampleFromBeforeAPodWasReady(t *testing.T) {
	// The new pods are Ready at 130 s, inside the scrape of 120 s to 135 s, which is seen at 150 s.
	_, at := runHPA(t, cpuStep(2100))
	assert.Equal(t, []hpa.Reason{hpa.UnmeasuredPods, hpa.WithinTolerance}, []hpa.Reason{at[150].Reason, at[165].Reason})
}

func TestHPACPULimitDoesNotCapOtherMetrics(t *testing.T) {
	for _, metric := range []hpa.Metric{
		{Source: hpa.Resource, Name: "memory", Type: hpa.AverageValue, Target: 300},
		{Source: hpa.Pods, Name: "cpu", Type: hpa.AverageValue, Target: 300},
	} {
		scenario := cpuStep(2100)
		scenario.Spec.Metrics, scenario.Pod.Containers[0].Limits.CPU = []hpa.Metric{metric}, 300
		scenario.Demand[0].Totals["memory"], scenario.Demand[1].Totals["memory"] = 1200, 2100
		result, at := runHPA(t, scenario)
		assert.Equal(t, int32(7), at[75].Replicas, metric)
		assert.Zero(t, result.Throttled, metric)
	}
}
