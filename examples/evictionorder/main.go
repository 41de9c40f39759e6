// Command evictionorder shows that the kubelet evicts by usage against request,
// and not by QoS class: a Guaranteed pod can go before a Burstable one.
package main

import (
	"fmt"
	"log"

	"github.com/setpoint/setpoint/eviction"
	"github.com/setpoint/setpoint/qos"
	"github.com/setpoint/setpoint/workload"
)

func main() {
	size := workload.Resources{CPU: workload.Core, Memory: workload.GiB}
	node := eviction.Observation{Pods: []eviction.Candidate{
		running("cache", 1500*workload.MiB, workload.Container{Requests: size}),
		running("db", 1000*workload.MiB, workload.Container{Requests: size, Limits: size}),
		running("script", 20*workload.MiB, workload.Container{}),
		running("web", 100*workload.MiB, workload.Container{Requests: size}),
	}}
	order, err := eviction.AppendOrder(nil, eviction.MemoryAvailable, node)
	if err != nil {
		log.Fatal(err)
	}
	for _, place := range order {
		fmt.Printf("%s (%s) %s\n", place.Pod.Name, qos.ClassOf(place.Pod), place)
	}
	fmt.Println("victims to free 2Gi:", eviction.Relieve(order, (2*workload.GiB).Value()).Victims)
}

func running(name string, memory workload.Quantity, container workload.Container) eviction.Candidate {
	return eviction.Candidate{
		Pod:   &workload.Pod{Ref: workload.Ref{Name: name}, Containers: []workload.Container{container}},
		Usage: &eviction.Usage{MemoryBytes: memory.Value()},
	}
}
