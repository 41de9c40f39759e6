package capacity_test

import (
	"fmt"
	"log"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/workload"
)

// twoNodes has 4 cores on each node. Node a runs three 900m pods of web, and node b two.
func twoNodes() *workload.Cluster {
	cluster := &workload.Cluster{}
	for _, name := range []string{"a", "b"} {
		cluster.Nodes = append(cluster.Nodes, workload.Node{
			Name:        name,
			Allocatable: workload.Resources{CPU: 4 * workload.Core, Memory: 16 * workload.GiB},
		})
	}
	for _, node := range []string{"a", "a", "a", "b", "b"} {
		pod := webPod(900 * workload.Millicore)
		pod.Node = node
		cluster.Pods = append(cluster.Pods, *pod)
	}
	return cluster
}

func webPod(cpu workload.Quantity) *workload.Pod {
	return &workload.Pod{
		Labels:     map[string]string{"app": "web"},
		Containers: []workload.Container{{Name: "web", Requests: workload.Resources{CPU: cpu, Memory: workload.GiB}}},
	}
}

func twoNodeLayout() *capacity.Layout {
	layout, err := capacity.NewLayout(twoNodes())
	if err != nil {
		log.Fatal(err)
	}
	return layout
}

func ExampleLayout_Explain() {
	cluster, pod := twoNodes(), webPod(3*workload.Core)

	layout, err := capacity.NewLayout(cluster)
	if err != nil {
		log.Fatal(err)
	}
	placement, err := layout.Explain(pod)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(placement)
	// Output: 0/2 nodes are available: 2 Insufficient cpu.
}

func ExampleLayout_Check() {
	verdict, err := twoNodeLayout().Check(webPod(2*workload.Core), "a")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verdict)
	// Output: Insufficient cpu (needs 2, 1300m of 4 free)
}

func ExampleLayout_FindNode() {
	node, err := twoNodeLayout().FindNode(webPod(2 * workload.Core))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(node)
	// Output: b
}

// Node b goes only if all of its pods find another node.
func ExampleLayout_Try() {
	layout := twoNodeLayout()

	pods := layout.AppendPods(nil, "b")
	layout.Try(func() (keep bool) {
		if layout.RemoveNode("b") != nil {
			return false
		}
		for _, pod := range pods {
			node, err := layout.FindNode(pod)
			if err != nil || node == "" || layout.AddPod(pod, node) != nil {
				return false
			}
		}
		return true
	})
	fmt.Println(len(layout.AppendPods(nil, "b")), "pods stay on b")
	// Output: 2 pods stay on b
}

func ExampleLayout_Copies() {
	copies, err := twoNodeLayout().Copies(webPod(workload.Core), 5)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(copies)
	// Output: 3 of 5 fit, then 0/2 nodes are available: 2 Insufficient cpu.
}

func webDeployment() *workload.Controller {
	return &workload.Controller{
		Kind:     "Deployment",
		Replicas: workload.Some[int32](5),
		Selector: &workload.Selector{MatchLabels: map[string]string{"app": "web"}},
		Rollout:  workload.Rollout{MaxSurge: workload.Percent(100)},
		Template: *webPod(900 * workload.Millicore),
	}
}

func ExampleLayout_CheckScale() {
	const maxReplicas = 20
	scale, err := twoNodeLayout().CheckScale(webDeployment(), maxReplicas)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(scale)
	// Output: 8 of 20 replicas fit, then 0/2 nodes are available: 2 Insufficient cpu.
}

func ExampleLayout_CheckRollout() {
	check, err := twoNodeLayout().CheckRollout(webDeployment())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(check.Reason, check.Finishes())
	fmt.Println(check)
	// Output:
	// SurgeSlowed true
	// the rollout is slowed: 3 of a surge of 5 fit, then 0/2 nodes are available: 2 Insufficient cpu.
}

func ExampleSurgePeak() {
	peak, err := capacity.SurgePeak(webPod(500*workload.Millicore), 3, workload.Rollout{MaxSurge: workload.Count(1)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(peak.Pods, "pods request", peak.Requests)
	// Output: 4 pods request cpu=2,memory=4Gi
}

func ExampleRoom_Pack() {
	room, err := twoNodeLayout().Room("b")
	if err != nil {
		log.Fatal(err)
	}
	packing, err := room.Pack(workload.Resources{CPU: workload.Core, Memory: workload.GiB})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(packing.Copies, "more, until", packing.LimitedBy, "runs out and strands", packing.Stranded)
	// Output: 2 more, until cpu runs out and strands cpu=200m,memory=12Gi
}

func ExampleSize() {
	pod := webPod(workload.Core)

	sizing, err := capacity.Size(capacity.SizingConfig{}, pod, []capacity.Usage{{
		Container: "web",
		CPU:       []workload.Quantity{100 * workload.Millicore, 300 * workload.Millicore, 200 * workload.Millicore},
		Memory:    []workload.Quantity{380 * workload.MiB, 400 * workload.MiB},
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sizing.New.Requests(), sizing.New.Limits(), sizing.NewClass)

	cpu, err := sizing.Utilization(hpa.Metric{Source: hpa.Resource, Name: "cpu", Type: hpa.Utilization, Target: 50 * hpa.Percent})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("the HPA reads %d%% instead of %d%%\n", cpu.New.Or(0), cpu.Old.Or(0))
	// Output:
	// cpu=345m,memory=460Mi cpu=690m,memory=920Mi Burstable
	// the HPA reads 57% instead of 20%
}
