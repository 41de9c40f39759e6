package nodescale_test

import (
	"fmt"
	"time"

	"github.com/setpoint/setpoint/nodescale"
	"github.com/setpoint/setpoint/workload"
)

// workers returns two nodes of 4 cores, and a pod of 1.5 cores on each of the named
// nodes. "" makes a pending pod.
func workers(nodes ...string) *workload.Cluster {
	size := workload.Resources{CPU: 4 * workload.Core, Memory: 16 * workload.GiB}
	labels := map[string]string{"pool": "general"}
	cluster := &workload.Cluster{Nodes: []workload.Node{
		{Name: "a", Labels: labels, Allocatable: size},
		{Name: "b", Labels: labels, Allocatable: size},
	}}
	for i, node := range nodes {
		cluster.Pods = append(cluster.Pods, workload.Pod{
			Ref:        workload.Ref{Namespace: "shop", Name: fmt.Sprint("worker-", i)},
			Owner:      workload.Owner{Kind: "ReplicaSet", Name: "worker"},
			Containers: []workload.Container{{Requests: workload.Resources{CPU: 1500 * workload.Millicore}}},
			Node:       node,
		})
	}
	return cluster
}

func ExampleScaleUp() {
	cluster, now := workers("a", "a", "b", "", "", "", ""), time.Now()
	config := nodescale.Config{Groups: nodescale.GroupsByLabel(cluster.Nodes, "pool")}
	plan, err := nodescale.ScaleUp(config, cluster, now)
	if err != nil {
		panic(err)
	}
	for _, increase := range plan.Increases {
		fmt.Println(increase)
	}
	// Output: grow general from 2 to 4 for 3 pods
}

func ExampleScaleDown() {
	cluster := workers("a", "a", "b")
	config := nodescale.Config{Groups: nodescale.GroupsByLabel(cluster.Nodes, "pool")}
	plan, err := nodescale.ScaleDown(config, cluster, time.Now())
	if err != nil {
		panic(err)
	}
	for _, needed := range plan.Needed {
		for _, obstacle := range needed.Obstacles {
			fmt.Printf("%s stays: %s; %s\n", needed.Node.Name, obstacle, obstacle.Remedy())
		}
	}
	// Output:
	// a stays: its requests are above 50%; take requests of cpu=1 off it
	// b stays: no other node takes shop/worker-2; make room elsewhere for 1 pod (cpu=1500m)
}

func ExampleStep() {
	cluster := workers("a", "b")
	config := nodescale.Config{Groups: nodescale.GroupsByLabel(cluster.Nodes, "pool")}
	start := time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC)

	var state nodescale.State
	for _, now := range []time.Time{start, start.Add(11 * time.Minute)} {
		decision, next, err := nodescale.Step(config, nodescale.Observation{Cluster: cluster}, state, now)
		if err != nil {
			panic(err)
		}
		state = next
		for _, wait := range decision.Waits {
			fmt.Println(wait.Node, wait.Reason, "until", wait.Until.Format(time.TimeOnly))
		}
		for _, node := range decision.Delete {
			fmt.Println("delete", node)
		}
	}
	// Output:
	// a NotUnneededLongEnough until 09:10:00
	// delete a
}

func ExampleParseHours() {
	nights, err := nodescale.ParseHours("Fri-Sun 22:00-06:00")
	if err != nil {
		panic(err)
	}
	fmt.Println(nights.Days, nights.From, nights.To)
	// Output: [Friday Saturday Sunday] 22h0m0s 6h0m0s
}
