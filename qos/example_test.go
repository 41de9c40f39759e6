package qos_test

import (
	"fmt"
	"log"

	"github.com/setpoint/setpoint/qos"
	"github.com/setpoint/setpoint/workload"
)

func ExampleClassOf() {
	size := workload.Resources{CPU: 500 * workload.Millicore, Memory: 512 * workload.MiB}
	pod := &workload.Pod{Containers: []workload.Container{{Name: "app", Requests: size, Limits: size}}}
	fmt.Println(qos.ClassOf(pod))
	// Output: Guaranteed
}

func ExampleAppendCauses() {
	size := workload.Resources{CPU: 500 * workload.Millicore, Memory: 512 * workload.MiB}
	pod := &workload.Pod{Containers: []workload.Container{
		{Name: "app", Requests: size, Limits: size},
		{Name: "proxy", Requests: size, Limits: workload.Resources{Memory: size.Memory}},
	}}
	fmt.Println(qos.ClassOf(pod), qos.AppendCauses(nil, pod))
	// Output: Burstable [container proxy has no cpu limit]
}

func ExampleAppendRejections() {
	pod := &workload.Pod{Containers: []workload.Container{{
		Name:     "app",
		Requests: workload.Resources{Memory: workload.GiB},
		Limits:   workload.Resources{Memory: 512 * workload.MiB},
	}}}
	fmt.Println(qos.AppendRejections(nil, pod))
	// Output: [container app requests 1Gi of memory, above its limit of 512Mi]
}

func ExampleOOMScoreAdj() {
	pod := &workload.Pod{Containers: []workload.Container{{Name: "app", Requests: workload.Resources{Memory: 4 * workload.GiB}}}}
	score, err := qos.OOMScoreAdj(pod, "app", 16*workload.GiB)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(score)
	// Output: 750
}

func ExampleContainerCgroup() {
	size := workload.Resources{CPU: 500 * workload.Millicore}
	pod := &workload.Pod{Containers: []workload.Container{{Name: "app", Requests: size, Limits: size}}}
	cgroup, err := qos.ContainerCgroup(qos.Config{}, pod, "app")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("cpu.max:", cgroup.CPUQuotaMicros, cgroup.CPUPeriodMicros)
	// Output: cpu.max: 50000 100000
}

func ExamplePodCgroup() {
	size := workload.Resources{Memory: workload.GiB}
	pod := &workload.Pod{Containers: []workload.Container{{Name: "app", Requests: size, Limits: size}, {Name: "proxy"}}}
	cgroup, err := qos.PodCgroup(qos.Config{}, pod)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("limited as a whole:", cgroup.MemoryLimitBytes > 0)
	// Output: limited as a whole: false
}

func ExampleCheckThrottling() {
	throttling, err := qos.CheckThrottling(6000, 900)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(throttling)
	// Output: throttled in 900 of 6000 periods (15.0%), which is over 10%: raise or remove the CPU limit
}
