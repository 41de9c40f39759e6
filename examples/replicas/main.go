// Replicas shows why four pods at 77% of their CPU request become six, and what
// it would take to move them again.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/workload"
)

func main() {
	cpu := hpa.Metric{Source: hpa.Resource, Name: "cpu", Type: hpa.Utilization, Target: 60 * hpa.Percent}
	spec := hpa.Spec{MaxReplicas: 10, Metrics: []hpa.Metric{cpu}}
	now := time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC)

	replicas, state := int32(4), hpa.State{}
	for _, percent := range []workload.Quantity{77, 58, 20} {
		reading := hpa.Reading{Value: workload.Some(percent * hpa.Percent)}
		decision, next, err := hpa.Step(spec, hpa.Observation{Replicas: replicas, Readings: []hpa.Reading{reading}}, state, now)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(decision)
		if up, ok := decision.Proposals()[0].ScaleUpAt(); ok && decision.Reason == hpa.WithinTolerance {
			fmt.Println("  it would go up at", cpu.Format(up))
		}
		replicas, state, now = decision.Replicas, next, now.Add(15*time.Second)
	}
}
