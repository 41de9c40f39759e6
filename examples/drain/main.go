// Command drain shows a drain that a budget alone would allow, and that never
// finishes: the replicas keep apart, so the one node that stays takes no replacement.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/setpoint/setpoint/disruption"
	"github.com/setpoint/setpoint/workload"
)

func main() {
	cluster := &workload.Cluster{}
	addDatabase(cluster, "a", "b", "c")
	for _, name := range []string{"a", "b", "c"} {
		cluster.Nodes = append(cluster.Nodes, workload.Node{Name: name, Labels: map[string]string{"host": name}})
	}

	plan, err := disruption.Drain(disruption.DrainConfig{Nodes: []string{"a", "b"}}, cluster, time.Now())
	if err != nil {
		log.Fatal(err)
	}
	for i, wave := range plan.Waves {
		for _, eviction := range wave {
			fmt.Println("wave", i+1, eviction.Pod.Name, eviction.Fate)
		}
	}
	for _, blocker := range plan.Blockers {
		fmt.Println("blocked:", blocker.Pod.Name, blocker.Reason)
	}
}

// addDatabase puts one replica on each node, under a budget that lets one be away.
func addDatabase(cluster *workload.Cluster, nodes ...string) {
	labels := map[string]string{"app": "db"}
	replicas := &workload.Selector{MatchLabels: labels}
	apart := &workload.Constraints{AntiAffinity: []workload.PodAffinityTerm{{Selector: replicas, TopologyKey: "host"}}}
	for i, node := range nodes {
		cluster.Pods = append(cluster.Pods, workload.Pod{
			Ref: workload.Ref{Name: fmt.Sprint("db-", i)}, Labels: labels, Constraints: apart,
			Owner: workload.Owner{Kind: "StatefulSet", Name: "db"}, Node: node, Ready: true,
		})
	}
	cluster.Budgets = append(cluster.Budgets, workload.Budget{
		Ref: workload.Ref{Name: "db"}, Selector: replicas, MaxUnavailable: workload.Some(workload.Count(1)),
	})
}
