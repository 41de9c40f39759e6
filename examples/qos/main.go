// Command qos shows how one sidecar costs a pod the class Guaranteed, and what
// that does to the app's chances when the node runs out of memory.
package main

import (
	"fmt"
	"log"

	"github.com/setpoint/setpoint/qos"
	"github.com/setpoint/setpoint/workload"
)

func main() {
	size := workload.Resources{CPU: workload.Core, Memory: 2 * workload.GiB}
	pod := &workload.Pod{Containers: []workload.Container{{Name: "app", Requests: size, Limits: size}}}
	describe(pod)

	pod.InitContainers = []workload.Container{{Name: "proxy", Sidecar: true}}
	describe(pod)
}

func describe(pod *workload.Pod) {
	score, err := qos.OOMScoreAdj(pod, "app", 16*workload.GiB)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: the app's oom_score_adj is %d\n", qos.ClassOf(pod), score)
	for _, cause := range qos.AppendCauses(nil, pod) {
		fmt.Println(" ", cause)
	}
}
