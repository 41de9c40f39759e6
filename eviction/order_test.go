package eviction_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/eviction"
	"github.com/setpoint/setpoint/workload"
)

// candidate requests as many bytes of memory as of disk.
func candidate(name string, priority int32, request int64, usage *eviction.Usage) eviction.Candidate {
	bytes := workload.Byte.Times(request)
	return eviction.Candidate{Usage: usage, Pod: &workload.Pod{
		Ref:        workload.Ref{Name: name},
		Priority:   priority,
		Containers: []workload.Container{{Requests: workload.Resources{Memory: bytes, EphemeralStorage: bytes}}},
	}}
}

// using has the same usage of every signal, with all files in the writable layer.
func using(amount int64) *eviction.Usage {
	return &eviction.Usage{MemoryBytes: amount, Processes: amount, Writable: eviction.DiskUsage{Bytes: amount, Inodes: amount}}
}

func orderOf(t require.TestingT, signal eviction.Signal, pods ...eviction.Candidate) []eviction.Place {
	order, err := eviction.AppendOrder(nil, signal, eviction.Observation{Pods: pods})
	require.NoError(t, err)
	return order
}

func lines(order []eviction.Place) []string {
	var texts []string
	for _, place := range order {
		texts = append(texts, fmt.Sprintf("%s %s: %s", place.Pod.Ref, place.Reason(), place))
	}
	return texts
}

var mixedPods = []eviction.Candidate{
	candidate("at-request", 0, 100, using(100)),
	candidate("far-within", 0, 900, using(200)),
	candidate("low-within", -5, 100, using(0)),
	candidate("just-above", 0, 500, using(501)),
	candidate("no-request", 0, 0, using(30)),
	candidate("high-above", 10, 1, using(1000)),
	candidate("high-unknown", 10, 0, nil),
	candidate("unknown", 0, 100, nil),
}

func TestOrderForMemoryAndDisk(t *testing.T) {
	for _, signal := range []eviction.Signal{
		eviction.MemoryAvailable, eviction.AllocatableMemoryAvailable,
		eviction.NodeFSAvailable, eviction.ImageFSAvailable, eviction.ContainerFSAvailable,
	} {
		assert.Equal(t, []string{
			"unknown NoStats: has no stats; priority 0",
			"high-unknown NoStats: has no stats; priority 10",
			"no-request AboveRequest: uses 30 with no request; priority 0",
			"just-above AboveRequest: uses 501, 1 above its request of 500; priority 0",
			"high-above AboveRequest: uses 1000, 999 above its request of 1; priority 10",
			"low-within WithinRequest: uses 0, within its request of 100; priority -5",
			"at-request WithinRequest: uses 100, within its request of 100; priority 0",
			"far-within WithinRequest: uses 200, within its request of 900; priority 0",
		}, lines(orderOf(t, signal, mixedPods...)), signal)
	}
}

func TestOrderForInodes(t *testing.T) {
	for _, signal := range []eviction.Signal{eviction.NodeFSInodesFree, eviction.ImageFSInodesFree, eviction.ContainerFSInodesFree} {
		assert.Equal(t, []string{
			"unknown NoStats: has no stats; priority 0",
			"high-unknown NoStats: has no stats; priority 10",
			"no-request AboveRequest: uses 30 inodes; priority 0",
			"just-above AboveRequest: uses 501 inodes and requests 500 of disk; priority 0",
			"at-request AboveRequest: uses 100 inodes and requests 100 of disk; priority 0",
			"far-within AboveRequest: uses 200 inodes and requests 900 of disk; priority 0",
			"high-above AboveRequest: uses 1000 inodes and requests 1 of disk; priority 10",
			"low-within WithinRequest: uses 0 inodes and requests 100 of disk; priority -5",
		}, lines(orderOf(t, signal, mixedPods...)), signal)
	}
	assert.Equal(t, []string{"one AboveRequest: uses 1 inode and requests 1Ki of disk; priority 0"},
		lines(orderOf(t, eviction.NodeFSInodesFree, candidate("one", 0, 1024, using(1)))))
}

func TestOrderForPIDs(t *testing.T) {
	assert.Equal(t, []string{
		"low-within ByPriority: runs 0 processes; priority -5",
		"unknown NoStats: has no stats; priority 0",
		"just-above ByPriority: runs 501 processes; priority 0",
		"far-within ByPriority: runs 200 processes; priority 0",
		"at-request ByPriority: runs 100 processes; priority 0",
		"no-request ByPriority: runs 30 processes; priority 0",
		"high-unknown NoStats: has no stats; priority 10",
		"high-above ByPriority: runs 1000 processes; priority 10",
	}, lines(orderOf(t, eviction.PIDAvailable, mixedPods...)))
	assert.Equal(t, "runs 1 process; priority 0", orderOf(t, eviction.PIDAvailable, candidate("one", 0, 0, using(1)))[0].String())
}

func TestEachSignalReadsItsOwnUsage(t *testing.T) {
	pod := candidate("a", 0, 0, &eviction.Usage{MemoryBytes: 1, Processes: 2, Logs: eviction.DiskUsage{Bytes: 3, Inodes: 4}})
	var got []int64
	for _, signal := range eviction.Signals() {
		got = append(got, orderOf(t, signal, pod)[0].Usage)
	}
	assert.Equal(t, []int64{1, 1, 3, 4, 3, 4, 3, 4, 2}, got)
}

func TestTheZeroPlace(t *testing.T) {
	assert.Equal(t, "uses 0 with no request; priority 0", eviction.Place{}.String())
}

func TestWhatEachDiskHolds(t *testing.T) {
	pods := []eviction.Candidate{candidate("a", 0, 0, &eviction.Usage{
		Writable: eviction.DiskUsage{Bytes: 100, Inodes: 200},
		Logs:     eviction.DiskUsage{Bytes: 10, Inodes: 20},
		Volumes:  eviction.DiskUsage{Bytes: 1, Inodes: 2},
	})}
	// Bytes and inodes of nodefs, imagefs and containerfs.
	for layout, want := range map[eviction.DiskLayout][]int64{
		"":                   {111, 222, 111, 222, 111, 222},
		eviction.SingleDisk:  {111, 222, 111, 222, 111, 222},
		eviction.RuntimeDisk: {11, 22, 100, 200, 100, 200},
		eviction.ImageDisk:   {111, 222, 0, 0, 111, 222},
	} {
		var got []int64
		for _, signal := range eviction.Signals()[2:8] {
			order, err := eviction.AppendOrder(nil, signal, eviction.Observation{Layout: layout, Pods: pods})
			require.NoError(t, err)
			got = append(got, order[0].Usage)
		}
		assert.Equal(t, want, got, layout)
	}
}

func TestTheRequestThatTheKubeletRanksBy(t *testing.T) {
	containers := []workload.Container{{Requests: workload.Resources{Memory: 1, EphemeralStorage: 2}}}
	overhead := workload.Resources{Memory: 10, EphemeralStorage: 20}
	for name, test := range map[string]struct {
		pod          workload.Pod
		memory, disk workload.Quantity
	}{
		"containers":            {workload.Pod{Containers: containers}, 1, 2},
		"overhead on a request": {workload.Pod{Containers: containers, Overhead: overhead}, 11, 22},
		"overhead alone":        {workload.Pod{Overhead: overhead}, 0, 0},
		"negative overhead":     {workload.Pod{Containers: containers, Overhead: workload.Resources{Memory: -9}}, 1, 2},
		"negative requests":     {workload.Pod{Containers: []workload.Container{{Requests: workload.Resources{Memory: -1}}}}, 0, 0},
		"the pod level alone counts": {
			workload.Pod{Containers: containers, Overhead: overhead, PodLevel: &workload.Requirements{Requests: workload.Resources{Memory: 100}}}, 110, 0,
		},
	} {
		pod := eviction.Candidate{Pod: &test.pod}
		assert.Equal(t, test.memory, orderOf(t, eviction.MemoryAvailable, pod)[0].Request(), name)
		assert.Equal(t, test.disk, orderOf(t, eviction.NodeFSAvailable, pod)[0].Request(), name)
		assert.Zero(t, orderOf(t, eviction.PIDAvailable, pod)[0].Request(), name)
	}
}

func TestAThousandthOfAByteAboveTheRequest(t *testing.T) {
	pod := candidate("a", 0, 0, using(2))
	pod.Pod.Containers[0].Requests.Memory = 1999
	assert.Equal(t, eviction.AboveRequest, orderOf(t, eviction.MemoryAvailable, pod)[0].Reason())
}

func TestExtremeUsage(t *testing.T) {
	most := using(math.MaxInt64)
	most.Logs = most.Writable
	for _, signal := range eviction.Signals() {
		order := orderOf(t, signal, candidate("a", 0, 0, using(-5)), candidate("b", 0, 0, using(1<<50)), candidate("c", 0, 0, most))
		assert.Equal(t, []int64{math.MaxInt64, 1 << 50, 0}, []int64{order[0].Usage, order[1].Usage, order[2].Usage}, signal)
	}
}

func TestCriticalAndEndedPodsArePassedOver(t *testing.T) {
	static, ended := candidate("static", 0, 0, nil), candidate("ended", 0, 0, nil)
	static.Pod.Static, ended.Pod.Phase = true, workload.Succeeded
	order := orderOf(t, eviction.MemoryAvailable, static, ended,
		candidate("critical", workload.CriticalPriority, 0, nil), candidate("nearly", workload.CriticalPriority-1, 0, nil))
	assert.Equal(t, []string{"nearly NoStats: has no stats; priority 1999999999"}, lines(order))
}

func TestAppendOrderLeavesTheBufferInFront(t *testing.T) {
	earlier := orderOf(t, eviction.MemoryAvailable, candidate("z", 9, 5, using(1)))
	tied := eviction.Observation{Pods: []eviction.Candidate{candidate("b", 0, 0, nil), candidate("a", 0, 0, nil)}}
	order, err := eviction.AppendOrder(earlier, eviction.MemoryAvailable, tied)
	require.NoError(t, err)
	assert.Equal(t, "zab", order[0].Pod.Name+order[1].Pod.Name+order[2].Pod.Name)
}

func TestAppendOrderRefusesBadInput(t *testing.T) {
	earlier := orderOf(t, eviction.MemoryAvailable, mixedPods...)
	refusal := func(signal eviction.Signal, observation eviction.Observation) error {
		order, err := eviction.AppendOrder(earlier, signal, observation)
		assert.Equal(t, earlier, order)
		assert.ErrorIs(t, err, workload.ErrInvalid)
		return err
	}
	assert.EqualError(t, refusal("cpu", eviction.Observation{}), `signal: "cpu" is none of `+allSignals)
	assert.EqualError(t, refusal(eviction.MemoryAvailable, eviction.Observation{Layout: "raid"}), `layout: "raid" is none of single, runtime, image`)
	assert.EqualError(t, refusal(eviction.MemoryAvailable, eviction.Observation{Pods: []eviction.Candidate{mixedPods[0], {}}}), "pods[1].pod: must not be nil")
}

func TestRelieve(t *testing.T) {
	order := orderOf(t, eviction.MemoryAvailable, candidate("a", 0, 0, nil), candidate("b", 0, 0, using(30)), candidate("c", 0, 0, using(20)))
	for shortfall, want := range map[int64]eviction.Relief{
		-1: {Cleared: true},
		0:  {Cleared: true},
		1:  {Victims: 2, Freed: 30, Cleared: true},
		30: {Victims: 2, Freed: 30, Cleared: true},
		31: {Victims: 3, Freed: 50, Cleared: true},
		50: {Victims: 3, Freed: 50, Cleared: true},
		51: {Victims: 3, Freed: 50},
	} {
		assert.Equal(t, want, eviction.Relieve(order, shortfall), shortfall)
	}
}

func TestNothingAllocates(t *testing.T) {
	observation := eviction.Observation{Readings: starved(eviction.Signals()...)}
	for i := range int64(110) {
		pod := candidate(fmt.Sprint(i), int32(i%3), 50, using(i))
		gpu := workload.Container{Requests: workload.Resources{}.With("a/gpu", 1)}
		pod.Pod.Containers = append(pod.Pod.Containers, gpu, gpu)
		observation.Pods = append(observation.Pods, pod)
	}
	config := softConfig(eviction.MemoryAvailable)
	config.Hard = nil
	order, breaches := make([]eviction.Place, 0, 110), make([]eviction.Breach, 0, 20)
	var decision eviction.Decision
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		order, _ = eviction.AppendOrder(order[:0], eviction.MemoryAvailable, observation)
		breaches, _ = eviction.AppendBreaches(breaches[:0], config, observation)
		decision, _, _ = eviction.Step(config, observation, eviction.State{}, start)
	}))
	assert.Len(t, order, 110)
	assert.Equal(t, order[0], decision.Victim)
}
