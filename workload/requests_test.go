package workload_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/setpoint/setpoint/workload"
)

// cpuContainer requests some millicores, and is limited to twice as many.
func cpuContainer(millicores workload.Quantity) workload.Container {
	return workload.Container{Requests: workload.Resources{CPU: millicores}, Limits: workload.Resources{CPU: 2 * millicores}}
}

func cpuSidecar(millicores workload.Quantity) workload.Container {
	c := cpuContainer(millicores)
	c.Sidecar = true
	return c
}

func TestRequestsFollowThePodsStart(t *testing.T) {
	type list = []workload.Container
	for name, test := range map[string]struct {
		init, containers list
		want             workload.Quantity
	}{
		"nothing":                        {nil, nil, 0},
		"containers add up":              {nil, list{cpuContainer(100), cpuContainer(50)}, 150},
		"init containers take turns":     {list{cpuContainer(300), cpuContainer(200)}, list{cpuContainer(100)}, 300},
		"a sidecar before the init step": {list{cpuSidecar(100), cpuContainer(200)}, list{cpuContainer(100)}, 300},
		"a sidecar after the init step":  {list{cpuContainer(200), cpuSidecar(100)}, list{cpuContainer(100)}, 200},
		"sidecars stay":                  {list{cpuSidecar(100), cpuSidecar(20), cpuContainer(1)}, list{cpuContainer(3)}, 123},
	} {
		t.Run(name, func(t *testing.T) {
			pod := &workload.Pod{InitContainers: test.init, Containers: test.containers}
			assert.Equal(t, workload.Resources{CPU: test.want}, pod.Requests())
			assert.Equal(t, workload.Resources{CPU: 2 * test.want}, pod.Limits())
			assert.Equal(t, test.want, pod.ContainerRequest(workload.CPU))
		})
	}
}

func TestPodLevelAndOverhead(t *testing.T) {
	type extended = map[workload.ResourceName]workload.Quantity
	own := workload.Resources{CPU: 1, Memory: 2, EphemeralStorage: 3, Extended: extended{"hugepages-2Mi": 4, "a/gpu": 5}}
	pod := &workload.Pod{
		Containers: []workload.Container{{Requests: own, Limits: workload.Resources{CPU: 7}}},
		PodLevel: &workload.Requirements{
			Requests: workload.Resources{CPU: 10, EphemeralStorage: 30, Extended: extended{"hugepages-2Mi": 40, "a/gpu": 50}},
			Limits:   workload.Resources{Memory: 60},
		},
		Overhead: workload.Resources{CPU: 100, Memory: 200, EphemeralStorage: 300},
	}
	requests := workload.Resources{CPU: 110, Memory: 202, EphemeralStorage: 303, Extended: extended{"hugepages-2Mi": 40, "a/gpu": 5}}
	assert.Equal(t, requests, pod.Requests())
	assert.Equal(t, requests, pod.Held())
	assert.Equal(t, workload.Resources{CPU: 107, Memory: 260}, pod.Limits(), "the overhead sets no new limit")
	assert.EqualValues(t, 1, pod.ContainerRequest(workload.CPU))
	assert.EqualValues(t, 4, own.Extended["hugepages-2Mi"], "the container's map is not changed")

	pod.Resized = &workload.Resources{CPU: 9}
	assert.Equal(t, *pod.Resized, pod.Held())
	assert.Equal(t, requests, pod.Requests())
}

func TestANilPodHasNothing(t *testing.T) {
	var pod *workload.Pod
	assert.Zero(t, pod.Requests())
	assert.Zero(t, pod.Limits())
	assert.Zero(t, pod.Held())
	assert.Zero(t, pod.ContainerRequest(workload.CPU))
	assert.False(t, pod.Critical())
	assert.False(t, pod.Terminating())
}

func TestEqualResources(t *testing.T) {
	var zero workload.Resources
	for _, name := range []workload.ResourceName{workload.CPU, workload.Memory, workload.EphemeralStorage, "a/gpu"} {
		one := zero.With(name, 1)
		assert.True(t, one.Equal(zero.With(name, 1)), name)
		assert.True(t, zero.Equal(zero.With(name, 0)), name)
		assert.False(t, one.Equal(zero), name)
		assert.False(t, zero.Equal(one), name)
	}
}

func TestRequestsAllocateNothing(t *testing.T) {
	pod := &workload.Pod{
		InitContainers: []workload.Container{cpuSidecar(1), cpuContainer(2)},
		Containers:     []workload.Container{cpuContainer(3)},
		PodLevel:       &workload.Requirements{Requests: workload.Resources{CPU: 9}},
	}
	assert.Zero(t, testing.AllocsPerRun(10, func() { _, _ = pod.Requests(), pod.Limits() }))
}

// TestLawRequestsAreThePeak: without pod-level resources or overhead, a pod's effective request is the most that runs at any moment of its start, and stops at the largest quantity.
func TestLawRequestsAreThePeak(t *testing.T) {
	containers := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) workload.Container {
		amount := rapid.SampledFrom([]workload.Quantity{0, 1, 100, 250, workload.MaxQuantity / 2, workload.MaxQuantity}).Draw(t, "cpu")
		return workload.Container{Requests: workload.Resources{CPU: amount}, Sidecar: rapid.Bool().Draw(t, "sidecar")}
	}), 0, 4)
	total := func(running []workload.Container) (sum workload.Quantity) {
		for _, c := range running {
			sum = sum.Add(c.Requests.CPU)
		}
		return sum
	}
	rapid.Check(t, func(t *rapid.T) {
		pod := &workload.Pod{InitContainers: containers.Draw(t, "init"), Containers: containers.Draw(t, "containers")}
		var peak workload.Quantity
		var running []workload.Container
		for _, c := range pod.InitContainers {
			running = append(running, c)
			peak = max(peak, total(running))
			running = slices.DeleteFunc(running, func(c workload.Container) bool { return !c.Sidecar })
		}
		peak = max(peak, total(append(running, pod.Containers...)))
		require.Equal(t, peak, pod.Requests().CPU)
		require.Equal(t, peak, pod.ContainerRequest(workload.CPU))
	})
}
