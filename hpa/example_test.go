package hpa_test

import (
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/workload"
)

func ExampleStep() {
	now := time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC)
	var state hpa.State

	spec := hpa.Spec{MaxReplicas: 10, Metrics: []hpa.Metric{
		{Source: hpa.Resource, Name: "cpu", Type: hpa.Utilization, Target: 60 * hpa.Percent},
	}}
	observation := hpa.Observation{Replicas: 4, Readings: []hpa.Reading{{Value: workload.Some(77 * hpa.Percent)}}}
	decision, state, err := hpa.Step(spec, observation, state, now)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(decision)

	// The load goes away, and the window holds the count.
	observation = hpa.Observation{Replicas: decision.Replicas, Readings: []hpa.Reading{{Value: workload.Some(5 * hpa.Percent)}}}
	decision, _, err = hpa.Step(spec, observation, state, now.Add(15*time.Second))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(decision.Replicas, decision.Reason, "until", decision.HoldEnds.Format(time.TimeOnly), "then", decision.Recommended)
	// Output:
	// 4 -> 6 (AboveTarget): cpu is 77% against a target of 60%, and asks for 6
	// 6 ScaleDownStabilized until 09:05:00 then 1
}

// Pods that are still starting count as idle, so a scale-up waits for them.
func ExampleStep_podByPod() {
	busy := hpa.Pod{Usage: workload.Some(300 * workload.Millicore), Request: 200 * workload.Millicore}
	starting := hpa.Pod{Status: hpa.PodPending, Request: 200 * workload.Millicore}
	observation := hpa.Observation{Replicas: 4, Readings: []hpa.Reading{{Pods: []hpa.Pod{busy, busy, starting, starting}}}}

	decision, _, err := hpa.Step(hpa.Spec{MaxReplicas: 10}, observation, hpa.State{}, time.Now())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(decision)
	// Output:
	// stays at 4 (UnmeasuredPods): cpu is 150% against a target of 80% with 2 of 4 pods unmeasured, and asks for 4
}

func ExampleReplicas() {
	for _, percent := range []float64{64, 77} {
		replicas, err := hpa.Replicas(4, percent, 60, hpa.Tolerance{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("4 pods at %.0f%% become %d\n", percent, replicas)
	}
	// Output:
	// 4 pods at 64% become 4
	// 4 pods at 77% become 6
}

func ExampleProposal_ScaleUpAt() {
	observation := hpa.Observation{Replicas: 4, Readings: []hpa.Reading{{Value: workload.Some(70 * hpa.Percent)}}}
	decision, _, err := hpa.Step(hpa.Spec{MaxReplicas: 10}, observation, hpa.State{}, time.Now())
	if err != nil {
		log.Fatal(err)
	}
	for _, proposal := range decision.Proposals() {
		if up, ok := proposal.ScaleUpAt(); ok {
			fmt.Println("up at", proposal.Metric.Format(up))
		}
		if down, ok := proposal.ScaleDownAt(); ok {
			fmt.Println("down at", proposal.Metric.Format(down))
		}
	}
	// Output:
	// up at 89%
	// down at 60%
}

func ExampleSpec_Band() {
	cpu := hpa.Metric{Source: hpa.Resource, Name: "cpu", Type: hpa.Utilization, Target: 60 * hpa.Percent}
	low, high := hpa.Spec{}.Band(cpu)
	fmt.Println(cpu.Format(low), "to", cpu.Format(high))
	// Output: 54% to 66%
}

func ExampleMetric_Request() {
	pod := workload.Pod{
		InitContainers: []workload.Container{{Name: "proxy", Sidecar: true, Requests: workload.Resources{CPU: 50 * workload.Millicore}}},
		Containers:     []workload.Container{{Name: "app", Requests: workload.Resources{CPU: 200 * workload.Millicore}}},
	}
	request, err := hpa.Metric{Source: hpa.Resource, Name: "cpu"}.Request(&pod)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(request.Format(workload.CPU))
	// Output: 250m
}

func ExampleState() {
	observation := hpa.Observation{Replicas: 4, Readings: []hpa.Reading{{Value: workload.Some(20 * hpa.Percent)}}}
	_, state, err := hpa.Step(hpa.Spec{MaxReplicas: 10}, observation, hpa.State{}, time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC))
	if err != nil {
		log.Fatal(err)
	}
	data, err := json.Marshal(state)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(data))
	// Output:
	// {"version":1,"lastSync":"2026-12-01T09:00:00Z","proposals":[{"time":"2026-12-01T09:00:00Z","replicas":4},{"time":"2026-12-01T09:00:00Z","replicas":1}]}
}
