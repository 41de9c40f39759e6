package kube_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	stats "k8s.io/kubelet/pkg/apis/stats/v1alpha1"

	"github.com/setpoint/setpoint/eviction"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

func observed(t *testing.T, summary string, pods ...string) eviction.Observation {
	t.Helper()
	var objects []*corev1.Pod
	for _, pod := range pods {
		objects = append(objects, fromYAML[corev1.Pod](t, pod))
	}
	observation, err := kube.EvictionObservation(fromYAML[stats.Summary](t, summary), objects)
	require.NoError(t, err)
	return observation
}

func TestReadingsOfASummary(t *testing.T) {
	assert.Equal(t, map[eviction.Signal]eviction.Reading{
		eviction.MemoryAvailable:            {Available: 1, Capacity: 3},
		eviction.AllocatableMemoryAvailable: {Available: 4, Capacity: 9},
		eviction.NodeFSAvailable:            {Available: 6, Capacity: 7},
		eviction.ImageFSInodesFree:          {Available: 8, Capacity: math.MaxInt64},
		eviction.PIDAvailable:               {Available: -2, Capacity: 10},
	}, observed(t, `
node:
  memory: {availableBytes: 1, workingSetBytes: 2}
  systemContainers:
  - {name: pods, memory: {availableBytes: 4, workingSetBytes: 5}}
  - {name: kubelet, memory: {availableBytes: 0, workingSetBytes: 0}}
  fs: {availableBytes: 6, capacityBytes: 7, inodes: 100}
  runtime: {imageFs: {inodesFree: 8, inodes: 18446744073709551615}}
  rlimit: {maxpid: 10, curproc: 12}`).Readings)
}

func TestTheLayoutOfASummary(t *testing.T) {
	for runtime, want := range map[string]eviction.DiskLayout{
		`null`:                          eviction.SingleDisk,
		`{imageFs: {capacityBytes: 1}}`: eviction.SingleDisk,
		`{imageFs: {capacityBytes: 2}}`: eviction.RuntimeDisk,
		`{imageFs: {capacityBytes: 2}, containerFs: {capacityBytes: 2}}`: eviction.RuntimeDisk,
		`{imageFs: {capacityBytes: 2}, containerFs: {capacityBytes: 1}}`: eviction.ImageDisk,
	} {
		assert.Equal(t, want, observed(t, `node: {fs: {capacityBytes: 1}, runtime: `+runtime+`}`).Layout, runtime)
	}
}

func TestStatsFindTheirPods(t *testing.T) {
	observation := observed(t, `
node: {nodeName: a}
pods:
- {podRef: {name: by-uid, uid: u1}, memory: {workingSetBytes: 1}}
- {podRef: {name: by-uid, uid: earlier}, memory: {workingSetBytes: 9}}
- {podRef: {name: manifest, uid: u2}, memory: {workingSetBytes: 2}}
- {podRef: {name: no-uid}, memory: {workingSetBytes: 3}}
- {podRef: {name: replaced, uid: earlier-too}, memory: {workingSetBytes: 9}}`,
		`{metadata: {name: by-uid, uid: u1}, spec: {nodeName: a}}`,
		`{metadata: {name: manifest}, spec: {nodeName: a}}`,
		`{metadata: {name: no-uid, uid: u3}, spec: {nodeName: a}}`,
		`{metadata: {name: replaced, uid: u4}, spec: {nodeName: a}}`,
		`{metadata: {name: elsewhere}, spec: {nodeName: b}}`,
		`{metadata: {name: pending}}`)
	got := map[string]*eviction.Usage{}
	for _, candidate := range observation.Pods {
		got[candidate.Pod.Name] = candidate.Usage
	}
	assert.Equal(t, map[string]*eviction.Usage{
		"by-uid": {MemoryBytes: 1}, "manifest": {MemoryBytes: 2}, "no-uid": {MemoryBytes: 3}, "replaced": nil,
	}, got)
}

func TestOnlyLocalVolumesCount(t *testing.T) {
	observation := observed(t, `
pods:
- podRef: {name: web}
  process_stats: {process_count: 7}
  containers:
  - {rootfs: {usedBytes: 1, inodesUsed: 2}, logs: {usedBytes: 3}}
  - {rootfs: {usedBytes: 10, inodesUsed: 20}}
  volume:
  - {name: disk, usedBytes: 1}
  - {name: bare, usedBytes: 10}
  - {name: tmpfs, usedBytes: 100}
  - {name: claim, usedBytes: 1000}
  - {name: unknown, usedBytes: 10000}`, `
metadata: {name: web}
spec:
  volumes: [{name: disk, emptyDir: {}}, {name: bare}, {name: tmpfs, emptyDir: {medium: Memory}}, {name: claim, persistentVolumeClaim: {}}]`)
	assert.Equal(t, &eviction.Usage{
		Processes: 7, Writable: eviction.DiskUsage{Bytes: 11, Inodes: 22}, Logs: eviction.DiskUsage{Bytes: 3}, Volumes: eviction.DiskUsage{Bytes: 11},
	}, observation.Pods[0].Usage)
}

func TestAPendingResizeCountsAsAllocated(t *testing.T) {
	observation := observed(t, `{}`, `
spec: {containers: [{name: app, resources: {requests: {memory: 2Gi}}}]}
status:
  conditions: [{type: PodResizePending, status: "True", reason: Deferred}]
  containerStatuses: [{name: app, allocatedResources: {memory: 1Gi}}]`)
	assert.Equal(t, workload.GiB, observation.Pods[0].Pod.Requests().Memory)
}

func TestEvictionObservationRefusesNil(t *testing.T) {
	_, err := kube.EvictionObservation(nil, nil)
	require.EqualError(t, err, "summary: must not be nil")
	_, err = kube.EvictionObservation(&stats.Summary{Node: stats.NodeStats{NodeName: "a"}}, []*corev1.Pod{nil})
	require.ErrorIs(t, err, workload.ErrInvalid)
}

func TestEvictionObservationAllocatesOnceAPod(t *testing.T) {
	const size, fixed = 110, 12
	var summary stats.Summary
	var pods []*corev1.Pod
	for i := range size {
		pod := fromYAML[corev1.Pod](t, livePodYAML)
		pod.UID, pod.Spec.InitContainers = types.UID(fmt.Sprint(i)), nil
		pods, summary.Pods = append(pods, pod), append(summary.Pods, stats.PodStats{PodRef: stats.PodReference{UID: string(pod.UID)}})
	}
	assert.LessOrEqual(t, int(testing.AllocsPerRun(10, func() { _, _ = kube.EvictionObservation(&summary, pods) })), size+fixed)
}
