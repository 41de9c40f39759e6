package qos_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/qos"
	"github.com/setpoint/setpoint/workload"
)

func cgroup(shares, weight, quota, memoryMiB int64) qos.Cgroup {
	return qos.Cgroup{CPUShares: shares, CPUWeight: weight, CPUQuotaMicros: quota, CPUPeriodMicros: 100_000, MemoryLimitBytes: memoryMiB << 20}
}

func withOverhead(pod *workload.Pod, overhead workload.Resources) *workload.Pod {
	pod.Overhead = overhead
	return pod
}

func TestPodCgroup(t *testing.T) {
	app, bare := container("app", some, some), container("bare", none, none)
	huge := amounts(workload.MaxQuantity, 0)
	for name, test := range map[string]struct {
		pod  *workload.Pod
		want qos.Cgroup
	}{
		"500m is 50 ms of each 100 ms":    {podOf(app), cgroup(512, 20, 50_000, 512)},
		"containers add up":               {podOf(app, app), cgroup(1024, 39, 100_000, 1024)},
		"overhead adds":                   {withOverhead(podOf(app), some), cgroup(1024, 39, 100_000, 1024)},
		"BestEffort ignores its overhead": {withOverhead(podOf(bare), some), cgroup(2, 1, 0, 0)},
		"one container without limits":    {podOf(app, bare), cgroup(512, 20, 0, 0)},
		"one init container without":      {withInit(podOf(app), bare), cgroup(512, 20, 0, 0)},
		"a pod-level limit covers it":     {withPodLevel(podOf(app, bare), some, amounts(0, gi)), cgroup(512, 20, 0, 1024)},
		"the least quota":                 {podOf(container("app", amounts(m, 0), amounts(9*m, 0))), cgroup(2, 1, 1000, 0)},
		"just above the least":            {podOf(container("app", amounts(3*m, 0), amounts(11*m, 0))), cgroup(3, 1, 1100, 0)},
		"the least limit":                 {podOf(container("app", none, amounts(m, 0))), cgroup(2, 1, 1000, 0)},
		"just below the most shares":      {podOf(container("app", amounts(255_999*m, 0), none)), cgroup(262142, 9999, 0, 0)},
		"the largest amounts":             {podOf(container("app", huge, huge)), cgroup(262144, 10000, 9e14, 0)},
		"negative amounts":                {podOf(container("app", amounts(-workload.MaxQuantity, -gi), amounts(-m, -gi))), cgroup(2, 1, 0, 0)},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := qos.PodCgroup(qos.Config{}, test.pod)
			require.NoError(t, err)
			assert.Equal(t, test.want, got)
		})
	}
}

func TestContainerCgroup(t *testing.T) {
	core := amounts(workload.Core, gi)
	underPodLimit := func(c workload.Container) *workload.Pod { return withPodLevel(podOf(c), core, core) }
	for name, test := range map[string]struct {
		config qos.Config
		pod    *workload.Pod
		want   qos.Cgroup
	}{
		"one core has the default weight": {pod: podOf(container("it", core, core)), want: cgroup(1024, 100, 100_000, 1024)},
		// 10^((81 + 125*9)/612 - 7/34) is 58.2.
		"half a core":      {pod: withInit(podOf(), container("it", some, none)), want: cgroup(512, 59, 0, 0)},
		"nothing":          {pod: podOf(container("it", none, none)), want: cgroup(2, 1, 0, 0)},
		"the most":         {pod: podOf(container("it", amounts(256*workload.Core, 0), none)), want: cgroup(262144, 10000, 0, 0)},
		"an older runtime": {config: qos.Config{LinearWeight: true}, pod: podOf(container("it", core, none)), want: cgroup(1024, 39, 0, 0)},
		"no quota":         {config: qos.Config{NoCFSQuota: true}, pod: podOf(container("it", core, core)), want: cgroup(1024, 100, 0, 1024)},

		"all from the pod level": {pod: underPodLimit(container("it", none, none)), want: cgroup(1024, 100, 100_000, 1024)},
		"its own request":        {pod: underPodLimit(container("it", some, none)), want: cgroup(512, 59, 100_000, 1024)},
		"its own limits":         {pod: underPodLimit(container("it", none, some)), want: cgroup(2, 1, 50_000, 512)},
		"a stated zero":          {pod: underPodLimit(workload.Container{Name: "it", ZeroCPURequest: true}), want: cgroup(2, 1, 100_000, 1024)},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := qos.ContainerCgroup(test.config, test.pod, "it")
			require.NoError(t, err)
			assert.Equal(t, test.want, got)
		})
	}
}

func TestCFSPeriod(t *testing.T) {
	pod := podOf(container("app", none, amounts(2500*m, 0)))
	for period, quota := range map[time.Duration]int64{time.Millisecond: 2500, 5 * time.Millisecond: 12_500, time.Second: 2_500_000} {
		got, err := qos.PodCgroup(qos.Config{CFSPeriod: period}, pod)
		require.NoError(t, err)
		assert.Equal(t, []int64{quota, period.Microseconds()}, []int64{got.CPUQuotaMicros, got.CPUPeriodMicros})
	}
	for _, period := range []time.Duration{-1, 1, time.Millisecond - 1, time.Second + 1} {
		_, podErr := qos.PodCgroup(qos.Config{CFSPeriod: period}, pod)
		_, containerErr := qos.ContainerCgroup(qos.Config{CFSPeriod: period}, pod, "app")
		assert.EqualError(t, podErr, "cpuCFSQuotaPeriod: must be from 1ms to 1s")
		assert.Equal(t, podErr, containerErr)
	}
}

func TestCgroupsRefuseWhatIsNotThere(t *testing.T) {
	_, err := qos.PodCgroup(qos.Config{}, nil)
	require.EqualError(t, err, "pod: must not be nil")
	_, err = qos.ContainerCgroup(qos.Config{}, podOf(), "db")
	require.EqualError(t, err, `container: pod shop/web has no container "db"`)
}

func TestThrottling(t *testing.T) {
	const warning = ", which is over 10%: raise or remove the CPU limit"
	for _, test := range []struct {
		periods, throttled int64
		excessive          bool
		text               string
	}{
		{0, 0, false, "throttled in 0 of 0 periods (0.0%)"},
		{1000, 100, false, "throttled in 100 of 1000 periods (10.0%)"},
		{1000, 101, true, "throttled in 101 of 1000 periods (10.1%)" + warning},
		{19, 2, true, "throttled in 2 of 19 periods (10.5%)" + warning},
		{1, 1, true, "throttled in 1 of 1 periods (100.0%)" + warning},
	} {
		got, err := qos.CheckThrottling(test.periods, test.throttled)
		require.NoError(t, err)
		assert.Equal(t, qos.Throttling{Periods: test.periods, ThrottledPeriods: test.throttled, Excessive: test.excessive}, got)
		assert.Equal(t, test.text, got.String())
	}
	for counters, message := range map[[2]int64]string{
		{-1, 0}:  "periods: must not be negative",
		{10, -1}: "throttledPeriods: must be from 0 to the 10 periods",
		{10, 11}: "throttledPeriods: must be from 0 to the 10 periods",
	} {
		_, err := qos.CheckThrottling(counters[0], counters[1])
		assert.EqualError(t, err, message)
	}
}
