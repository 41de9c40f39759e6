package eviction_test

import (
	"fmt"
	"log"
	"time"

	"github.com/setpoint/setpoint/eviction"
	"github.com/setpoint/setpoint/workload"
)

// lowOnMemory is a node with 200Mi left and three pods.
func lowOnMemory() eviction.Observation {
	pod := func(name string, priority int32, request, usage workload.Quantity) eviction.Candidate {
		return eviction.Candidate{
			Pod: &workload.Pod{
				Ref:        workload.Ref{Namespace: "shop", Name: name},
				Priority:   priority,
				Containers: []workload.Container{{Name: "app", Requests: workload.Resources{Memory: request}}},
			},
			Usage: &eviction.Usage{MemoryBytes: usage.Value()},
		}
	}
	return eviction.Observation{
		Readings: map[eviction.Signal]eviction.Reading{eviction.MemoryAvailable: {Available: 200 << 20, Capacity: 4 << 30}},
		Pods: []eviction.Candidate{
			pod("batch", -10, workload.GiB, 900*workload.MiB),
			pod("checkout", 1000, 512*workload.MiB, 700*workload.MiB),
			pod("scratch", 0, 0, 50*workload.MiB),
		},
	}
}

func ExampleAppendOrder() {
	observation := lowOnMemory()
	order, err := eviction.AppendOrder(nil, eviction.MemoryAvailable, observation)
	if err != nil {
		log.Fatal(err)
	}
	for _, place := range order {
		fmt.Println(place.Pod.Name, place)
	}
	// Output:
	// scratch uses 50Mi with no request; priority 0
	// checkout uses 700Mi, 188Mi above its request of 512Mi; priority 1000
	// batch uses 900Mi, within its request of 1Gi; priority -10
}

func ExampleAppendBreaches() {
	config := eviction.Config{Hard: eviction.Thresholds{eviction.MemoryAvailable: {Percent: 25}}}
	breaches, err := eviction.AppendBreaches(nil, config, lowOnMemory())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(breaches)
	// Output: [memory.available is 200Mi, below the hard threshold of 1Gi]
}

func ExampleRelieve() {
	order, err := eviction.AppendOrder(nil, eviction.MemoryAvailable, lowOnMemory())
	if err != nil {
		log.Fatal(err)
	}
	relief := eviction.Relieve(order, 300<<20)
	fmt.Println(relief.Victims, "victims free", eviction.MemoryAvailable.Format(relief.Freed))
	// Output: 2 victims free 750Mi
}

func ExampleStep() {
	observation, now := lowOnMemory(), time.Date(2026, 1, 1, 9, 0, 0, 0, time.UTC)

	config := eviction.Config{
		Soft:            eviction.Thresholds{eviction.MemoryAvailable: {Quantity: 500 * workload.MiB}},
		SoftGracePeriod: map[eviction.Signal]time.Duration{eviction.MemoryAvailable: 20 * time.Second},
	}
	var state eviction.State
	for range 3 {
		decision, next, err := eviction.Step(config, observation, state, now)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(decision)
		state, now = next, now.Add(10*time.Second)
	}
	// Output:
	// wait 20s more: memory.available is 200Mi, below the soft threshold of 500Mi
	// wait 10s more: memory.available is 200Mi, below the soft threshold of 500Mi
	// evict shop/scratch: memory.available is 200Mi, below the soft threshold of 500Mi
}
