// Headroom asks, before a scale-up, whether the cluster has room for it.
package main

import (
	"fmt"
	"log"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/workload"
)

const zone = "topology.kubernetes.io/zone"

func main() {
	layout, err := capacity.NewLayout(&workload.Cluster{
		Nodes: []workload.Node{node("a", "east", 8), node("b", "east", 8), node("c", "west", 2)},
	})
	if err != nil {
		log.Fatal(err)
	}
	web := &workload.Pod{
		Labels:     map[string]string{"app": "web"},
		Containers: []workload.Container{{Name: "web", Requests: workload.Resources{CPU: workload.Core}}},
	}
	report("anywhere", layout, web)

	// Kept even across zones, the pods are held back by the smaller one.
	web.Constraints = &workload.Constraints{Spread: []workload.SpreadConstraint{
		{MaxSkew: 1, TopologyKey: zone, Selector: &workload.Selector{MatchLabels: web.Labels}},
	}}
	report("spread", layout, web)
}

func report(title string, layout *capacity.Layout, pod *workload.Pod) {
	copies, err := layout.Copies(pod, 12)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s\n", title, copies)
}

func node(name, inZone string, cores int64) workload.Node {
	return workload.Node{
		Name:        name,
		Labels:      map[string]string{zone: inZone},
		Allocatable: workload.Resources{CPU: workload.Core.Times(cores)},
	}
}
