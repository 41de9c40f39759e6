package qos_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/qos"
	"github.com/setpoint/setpoint/workload"
)

func asking(name string, memory workload.Quantity) workload.Container {
	return container(name, amounts(m, memory), none)
}

func sidecar(c workload.Container) workload.Container {
	c.Sidecar = true
	return c
}

func critical(class string, priority int32) *workload.Pod {
	pod := podOf(container("it", none, none))
	pod.PriorityClassName, pod.Priority = class, priority
	return pod
}

func TestOOMScoreAdj(t *testing.T) {
	// On this node, each Mi of request takes one point off 1000.
	const node = 1000 * mi
	for name, test := range map[string]struct {
		pod  *workload.Pod
		want int32
	}{
		"Guaranteed":                  {podOf(container("it", some, some)), -997},
		"BestEffort":                  {podOf(container("it", none, none)), 1000},
		"node-critical":               {critical(workload.SystemNodeCritical, workload.CriticalPriority), -997},
		"node-critical only by name":  {critical(workload.SystemNodeCritical, 0), 1000},
		"cluster-critical":            {critical(workload.SystemClusterCritical, workload.CriticalPriority), 1000},
		"no memory request":           {podOf(asking("it", 0)), 999},
		"a negative request":          {podOf(asking("it", -workload.MaxQuantity)), 999},
		"just under two thousandths":  {podOf(asking("it", 2*mi-workload.Byte)), 999},
		"two thousandths":             {podOf(asking("it", 2*mi)), 998},
		"a tenth":                     {podOf(asking("other", 0), asking("it", 100*mi)), 900},
		"996 thousandths":             {podOf(asking("it", 996*mi)), 4},
		"999 thousandths":             {podOf(asking("it", 999*mi)), 3},
		"the whole node":              {podOf(asking("it", node)), 3},
		"the largest request":         {podOf(asking("it", workload.MaxQuantity)), 3},
		"an init container":           {withInit(podOf(asking("app", 300*mi)), asking("it", 10*mi)), 990},
		"a small sidecar":             {withInit(podOf(asking("a", 300*mi), asking("b", 200*mi), asking("c", 400*mi)), sidecar(asking("it", 10*mi))), 800},
		"a small sidecar, first wins": {withInit(podOf(asking("a", 200*mi), asking("b", 300*mi)), sidecar(asking("it", 10*mi))), 800},
		"a large sidecar":             {withInit(podOf(asking("app", 300*mi)), sidecar(asking("it", 500*mi))), 500},
		"a sidecar alone":             {withInit(podOf(), sidecar(asking("it", 10*mi))), 990},
		// 400Mi less the containers' 100Mi leaves 100Mi for each of three.
		"a share of the pod level": {withPodLevel(withInit(podOf(asking("it", 100*mi), asking("b", 0)), asking("setup", 0)), amounts(m, 400*mi), none), 800},
		"a pod level too small":    {withPodLevel(podOf(asking("it", 100*mi)), amounts(m, 50*mi), none), 900},
	} {
		t.Run(name, func(t *testing.T) {
			score, err := qos.OOMScoreAdj(test.pod, "it", node)
			require.NoError(t, err)
			assert.Equal(t, test.want, score)
		})
	}
}

func TestOOMScoreAdjOnTheSmallestAndLargestNode(t *testing.T) {
	score, err := qos.OOMScoreAdj(podOf(asking("it", 0)), "it", workload.Milli)
	require.NoError(t, err)
	assert.EqualValues(t, 999, score)

	score, err = qos.OOMScoreAdj(podOf(asking("it", workload.MaxQuantity)), "it", workload.MaxQuantity)
	require.NoError(t, err)
	assert.EqualValues(t, 3, score)
}

func TestOOMScoreAdjRefusesBadInput(t *testing.T) {
	refusal := func(pod *workload.Pod, name string, memory workload.Quantity) error {
		score, err := qos.OOMScoreAdj(pod, name, memory)
		assert.Zero(t, score)
		assert.ErrorIs(t, err, workload.ErrInvalid)
		return err
	}
	pod := podOf(asking("app", mi))
	assert.EqualError(t, refusal(nil, "app", gi), "pod: must not be nil")
	assert.EqualError(t, refusal(pod, "db", gi), `container: pod shop/web has no container "db"`)
	assert.EqualError(t, refusal(pod, "app", 0), "nodeMemory: must be positive")
}
