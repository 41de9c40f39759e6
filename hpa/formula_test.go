package hpa_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/workload"
)

func TestReplicas(t *testing.T) {
	for _, c := range []struct {
		pods          int32
		value, target float64
		tolerance     hpa.Tolerance
		want          int32
	}{
		{4, 77, 60, hpa.Tolerance{}, 6},
		{100, 110, 100, hpa.Tolerance{}, 100},
		{100, 90, 100, hpa.Tolerance{}, 100},
		{100, 89, 100, hpa.Tolerance{}, 89},
		{100, 112, 100, hpa.Tolerance{}, 113}, // 1.12 * 100 is a hair over 112 in float64
		{100, 101, 100, hpa.Tolerance{Up: some(0.0)}, 101},
		{100, 95, 100, hpa.Tolerance{Up: some(0.0)}, 100},
		{100, 50, 100, hpa.Tolerance{Down: some(0.5)}, 100},
		{2, 1, 0.5, hpa.Tolerance{}, 4},
		{5, 0, 60, hpa.Tolerance{}, 0},
		{5, -60, 60, hpa.Tolerance{}, 0},
		{5, 1e300, 1, hpa.Tolerance{}, math.MaxInt32},
		{0, 1e300, 1e-300, hpa.Tolerance{}, 0},
	} {
		got, err := hpa.Replicas(c.pods, c.value, c.target, c.tolerance)
		require.NoError(t, err)
		assert.Equal(t, c.want, got, "%+v", c)
	}
}

func TestBand(t *testing.T) {
	lopsided := hpa.Spec{Behavior: &hpa.Behavior{ScaleUp: hpa.Rules{Tolerance: some(0.0)}, ScaleDown: hpa.Rules{Tolerance: some(2.0)}}}
	huge := hpa.Metric{Source: hpa.External, Name: "bytes", Type: hpa.AverageValue, Target: workload.MaxQuantity}
	for _, c := range []struct {
		spec      hpa.Spec
		metric    hpa.Metric
		low, high workload.Quantity
	}{
		{hpa.Spec{}, cpuAt(60), 54 * hpa.Percent, 66 * hpa.Percent},
		{hpa.Spec{}, cpuAt(95), 86 * hpa.Percent, 104 * hpa.Percent},
		{hpa.Spec{}, queue, 900, 1100},
		{hpa.Spec{}, hpa.Metric{Source: hpa.Pods, Name: "load", Type: hpa.AverageValue, Target: 10}, 9, 11},
		{lopsided, cpuAt(60), 0, 60 * hpa.Percent},
		{hpa.Spec{Controller: hpa.Controller{Tolerance: some(1.0)}}, huge, 0, workload.MaxQuantity},
		{hpa.Spec{}, hpa.Metric{Target: 1000}, 0, 0},
		{hpa.Spec{Controller: hpa.Controller{Tolerance: some(-1.0)}}, queue, 0, 0},
	} {
		low, high := c.spec.Band(c.metric)
		assert.Equal(t, [2]workload.Quantity{c.low, c.high}, [2]workload.Quantity{low, high}, "%+v", c.metric)
	}
}

func TestRequest(t *testing.T) {
	container := func(name string, cpu workload.Quantity, sidecar bool) workload.Container {
		return workload.Container{Name: name, Requests: workload.Resources{CPU: cpu}, Sidecar: sidecar}
	}
	plain := workload.Pod{
		Ref:            workload.Ref{Name: "web-1"},
		InitContainers: []workload.Container{container("setup", 5000, false), container("proxy", 30, true), container("logs", 4, true)},
		Containers:     []workload.Container{container("app", 200, false), container("cache", 100, false)},
		Overhead:       workload.Resources{CPU: 1},
	}
	with := func(change func(*workload.Pod)) *workload.Pod {
		pod := plain
		change(&pod)
		return &pod
	}
	podLevel := func(requests workload.Resources) *workload.Pod {
		return with(func(pod *workload.Pod) { pod.PodLevel = &workload.Requirements{Requests: requests} })
	}
	for name, c := range map[string]struct {
		metric hpa.Metric
		pod    *workload.Pod
		want   workload.Quantity
		err    string
	}{
		"containers and sidecars":    {hpa.Metric{Name: "cpu"}, &plain, 334, ""},
		"one container":              {hpa.Metric{Name: "cpu", Container: "cache"}, &plain, 100, ""},
		"one sidecar":                {hpa.Metric{Name: "cpu", Container: "proxy"}, podLevel(workload.Resources{CPU: 9000}), 30, ""},
		"pod level, with overhead":   {hpa.Metric{Name: "cpu"}, podLevel(workload.Resources{CPU: 9000}), 9001, ""},
		"pod level, other resource":  {hpa.Metric{Name: "cpu"}, podLevel(workload.Resources{Memory: 1}), 5001, ""},
		"pod level without requests": {hpa.Metric{Name: "cpu"}, podLevel(workload.Resources{}), 334, ""},
		"an init container":          {hpa.Metric{Name: "cpu", Container: "setup"}, &plain, 0, "containers: pod web-1 has no container setup"},
		"missing in a container":     {hpa.Metric{Name: "memory"}, &plain, 0, "resources.requests.memory: is missing in container app of pod web-1"},
		"missing in a sidecar": {hpa.Metric{Name: "memory"}, with(func(pod *workload.Pod) { pod.Containers = nil }), 0,
			"resources.requests.memory: is missing in container proxy of pod web-1"},
		"missing at pod level": {hpa.Metric{Name: "memory"}, podLevel(workload.Resources{CPU: 1}), 0, "resources.requests.memory: is missing in pod web-1"},
		"no pod":               {hpa.Metric{Name: "cpu"}, nil, 0, "pod: must not be nil"},
	} {
		got, err := c.metric.Request(c.pod)
		assert.Equal(t, c.want, got, name)
		if c.err == "" {
			assert.NoError(t, err, name)
		} else {
			assert.EqualError(t, err, c.err, name)
		}
	}
}

func TestFormat(t *testing.T) {
	cpu := hpa.Metric{Source: hpa.Resource, Name: "cpu", Type: hpa.AverageValue}
	memory := hpa.Metric{Source: hpa.ContainerResource, Name: "memory", Type: hpa.AverageValue}
	for _, c := range []struct {
		metric hpa.Metric
		value  workload.Quantity
		want   string
	}{
		{cpuAt(1), 77_000, "77%"},
		{cpuAt(1), 77_500, "77.5%"},
		{cpu, 154, "154m"},
		{memory, 181_204 * workload.KiB, "176.96Mi"},
		{memory, 1023 * workload.Byte, "1023"},
		{memory, workload.KiB, "1Ki"},
		{memory, 2048 * workload.TiB, "2048Ti"},
		{hpa.Metric{Source: hpa.Pods, Name: "memory"}, workload.KiB, "1024"},
		{hpa.Metric{Source: hpa.Pods, Name: "cpu"}, 50, "0.05"},
		{queue, 0, "0"},
		{queue, 100_000, "100"},
		{queue, -1, "-0.001"},
		{queue, -999, "-0.999"},
		{queue, -1000, "-1"},
		{queue, -12_500, "-12.5"},
	} {
		assert.Equal(t, c.want, c.metric.Format(c.value))
	}
}

func TestProposalString(t *testing.T) {
	reading := ofPods(using(3, 100), unsampled(1, hpa.PodReady), unsampled(2, hpa.PodPending))
	assert.Equal(t, "cpu is 100% against a target of 25% with 3 of 6 pods unmeasured, and asks for 12", proposalOf(t, cpuAt(25), 6, reading).String())

	average := hpa.Metric{Source: hpa.Resource, Name: "cpu", Type: hpa.AverageValue, Target: 500}
	assert.Equal(t, "cpu is 1 against a target of 500m, and asks for 4", proposalOf(t, average, 2, ofPods(using(2, 100))).String())

	lag := hpa.Metric{Source: hpa.External, Name: "lag", Type: hpa.Value, Target: 2500}
	assert.Equal(t, "lag is 5 against a target of 2.5, and asks for 4", proposalOf(t, lag, 2, value(5)).String())
}

func TestAnEditedDecisionStillPrints(t *testing.T) {
	for _, deciding := range []int{-1, 0} {
		assert.Equal(t, "stays at 0 (): ", hpa.Decision{Deciding: some(deciding)}.String())
	}
}
