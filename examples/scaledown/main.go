// Command scaledown shows that DaemonSet pods count toward a node's utilization, and
// can keep a nearly idle node, unless the autoscaler is told to ignore them.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/setpoint/setpoint/nodescale"
	"github.com/setpoint/setpoint/workload"
)

func main() {
	size := workload.Resources{CPU: 2 * workload.Core, Memory: 8 * workload.GiB}
	cluster := &workload.Cluster{
		Nodes: []workload.Node{{Name: "a", Allocatable: size}, {Name: "b", Allocatable: size}},
		Pods: []workload.Pod{
			pod("DaemonSet", "agent", "a", 800), pod("ReplicaSet", "web", "a", 300),
			pod("DaemonSet", "agent", "b", 800), pod("ReplicaSet", "web", "b", 700),
		},
	}
	config := nodescale.Config{Groups: []nodescale.Group{{Name: "all", Selector: &workload.Selector{}}}}
	describe(config, cluster)

	config.Down.IgnoreDaemonSets = true
	describe(config, cluster)
}

func pod(kind, owner, node string, millicores workload.Quantity) workload.Pod {
	return workload.Pod{
		Ref: workload.Ref{Name: owner + "-" + node}, Owner: workload.Owner{Kind: kind, Name: owner}, Node: node,
		Containers: []workload.Container{{Requests: workload.Resources{CPU: millicores * workload.Millicore}}},
	}
}

func describe(config nodescale.Config, cluster *workload.Cluster) {
	plan, err := nodescale.ScaleDown(config, cluster, time.Now())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("DaemonSets ignored:", config.Down.IgnoreDaemonSets)
	for _, node := range plan.Unneeded {
		fmt.Printf("  %s goes at %s\n", node.Node.Name, node.Utilization)
	}
	for _, node := range plan.Needed {
		fmt.Printf("  %s stays at %s: %s\n", node.Node.Name, node.Utilization, node.Obstacles[0].Remedy())
	}
}
