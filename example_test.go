package setpoint_test

import (
	"fmt"
	"log"
	"time"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/workload"
)

func Example() {
	cpu := hpa.Metric{Source: hpa.Resource, Name: "cpu", Type: hpa.Utilization, Target: 60 * hpa.Percent}
	spec := hpa.Spec{MaxReplicas: 10, Metrics: []hpa.Metric{cpu}}
	seen := hpa.Observation{Replicas: 4, Readings: []hpa.Reading{{Value: workload.Some(77 * hpa.Percent)}}}

	// The second result is the State to pass to the next sync. It can be saved as JSON.
	decision, _, err := hpa.Step(spec, seen, hpa.State{}, time.Now())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(decision)
	// Output: 4 -> 6 (AboveTarget): cpu is 77% against a target of 60%, and asks for 6
}
