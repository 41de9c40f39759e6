package pool_test

import (
	"fmt"
	"log"
	"time"

	"github.com/setpoint/setpoint/pool"
	"github.com/setpoint/setpoint/workload"
)

func ExampleStep() {
	config := pool.Config{Policy: pool.Legacy, PoolMin: 20, PoolMax: 400, BufferMin: 10, BufferMax: 40}
	counts := pool.Counts{Allocated: 80, Waiting: 16, Starting: 48}
	decision, _, err := pool.Step(config, counts, pool.State{}, time.Now())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(decision)
	// Output: desired 121, trim 7 (7 starting): the pool is above its desired size
}

// The longer requests wait, the more pods Steady wants in its buffer.
func ExampleStep_memory() {
	config := pool.Config{PoolMax: 400, BufferMin: 10, BufferMax: 40}
	start := time.Now()
	var state pool.State
	for _, waited := range []time.Duration{0, time.Minute, 2 * time.Minute} {
		decision, next, err := pool.Step(config, pool.Counts{Allocated: 100, Waiting: 12}, state, start.Add(waited))
		if err != nil {
			log.Fatal(err)
		}
		state = next
		fmt.Println(waited, decision.WantedBuffer)
	}
	// Output:
	// 0s 22
	// 1m0s 34
	// 2m0s 40
}

func ExampleStepPods() {
	now := time.Now()
	config := pool.Config{PoolMax: 10, BufferMin: 1, BufferMax: 3, MaxUnavailable: workload.Some(workload.Count(5))}
	pods := []pool.Pod{
		{Ref: workload.Ref{Name: "busy"}, Use: pool.Allocated, Ready: true},
		{Ref: workload.Ref{Name: "used"}, Use: pool.Recycling, Ready: true},
		{Ref: workload.Ref{Name: "hung"}, Created: now.Add(-time.Hour)},
	}
	plan, _, err := pool.StepPods(config, pool.Observation{Pods: pods, Waiting: 2}, pool.State{}, now)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("create", plan.Create)
	for _, deletion := range plan.Delete {
		fmt.Println(deletion.Cause, deletion.Name)
	}
	// Output:
	// create 4
	// Recycled used
	// Replaced hung
}

// A pod that the cache does not show yet is not ordered a second time.
func ExampleState_ExpectCreate() {
	now := time.Now()
	config := pool.Config{PoolMax: 10, BufferMin: 1, BufferMax: 1}
	state := pool.State{}.ExpectCreate(now, workload.Ref{Name: "sandbox-1"})
	plan, _, err := pool.StepPods(config, pool.Observation{}, state, now)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan)
	// Output: desired 1: the pool is at its desired size
}

func ExampleAppendAvailable() {
	pods := []pool.Pod{
		{Ref: workload.Ref{Name: "starting"}},
		{Ref: workload.Ref{Name: "busy"}, Ready: true, Use: pool.Allocated},
		{Ref: workload.Ref{Name: "warm"}, Ready: true},
	}
	for _, i := range pool.AppendAvailable(nil, pods, pool.State{}) {
		fmt.Println(pods[i].Name)
	}
	// Output: warm
}

func ExampleAnalyze() {
	analysis, err := pool.Analyze(pool.Config{PoolMin: 20, PoolMax: 400, BufferMin: 10, BufferMax: 40})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(analysis.CanEatItself, analysis.Onset.Allocated, analysis.SafeBufferMax)
	// Output: true 106 113
}
