package hpa_test

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/workload"
)

func withStatus(status hpa.PodStatus, pods []hpa.Pod) []hpa.Pod {
	for i := range pods {
		pods[i].Status = status
	}
	return pods
}

func TestTreatmentOfPods(t *testing.T) {
	average := hpa.Metric{Source: hpa.Pods, Name: "load", Type: hpa.AverageValue, Target: 500 * workload.Milli}
	for name, c := range map[string]struct {
		metric   hpa.Metric
		current  int32
		reading  hpa.Reading
		replicas int32
		reason   hpa.Reason
		adjusted float64
		pods     hpa.PodCounts
	}{
		"missing are idle going up": {cpuAt(50), 4, ofPods(using(3, 100), unsampled(1, hpa.PodReady)),
			6, hpa.AboveTarget, 1.5, hpa.PodCounts{Measured: 3, Missing: 1}},
		"missing use their request going down": {cpuAt(50), 10, ofPods(using(9, 0), unsampled(1, hpa.PodReady)),
			2, hpa.BelowTarget, 0.2, hpa.PodCounts{Measured: 9, Missing: 1}},
		"or a higher target": {cpuAt(200), 4, ofPods(using(3, 0), unsampled(1, hpa.PodReady)),
			1, hpa.BelowTarget, 0.25, hpa.PodCounts{Measured: 3, Missing: 1}},
		"or the average value": {average, 4, ofPods(using(2, 0), unsampled(2, hpa.PodReady)),
			2, hpa.BelowTarget, 0.5, hpa.PodCounts{Measured: 2, Missing: 2}},
		"missing never turn a fall into a rise": {cpuAt(50), 4, ofPods(using(1, 20), unsampled(3, hpa.PodReady)),
			4, hpa.UnmeasuredPods, 1.6, hpa.PodCounts{Measured: 1, Missing: 3}},
		"nor a rise into a fall": {cpuAt(50), 2, ofPods(using(2, 100), unsampled(6, hpa.PodReady)),
			2, hpa.UnmeasuredPods, 0.5, hpa.PodCounts{Measured: 2, Missing: 6}},
		"nor do too few pods": {cpuAt(50), 10, ofPods(using(3, 100), unsampled(1, hpa.PodReady)),
			10, hpa.UnmeasuredPods, 1.5, hpa.PodCounts{Measured: 3, Missing: 1}},
		"nor too many": {cpuAt(50), 1, ofPods(using(9, 0), unsampled(1, hpa.PodReady)),
			1, hpa.UnmeasuredPods, 0.2, hpa.PodCounts{Measured: 9, Missing: 1}},
		"on target nothing is assumed": {cpuAt(50), 4, ofPods(using(2, 50), unsampled(2, hpa.PodReady)),
			4, hpa.WithinTolerance, 1, hpa.PodCounts{Measured: 2, Missing: 2}},
		"near it the tolerance is the reason": {cpuAt(50), 4, ofPods(using(2, 52), unsampled(2, hpa.PodReady)),
			4, hpa.WithinTolerance, 0.52, hpa.PodCounts{Measured: 2, Missing: 2}},
		"pending are idle going up": {cpuAt(50), 4, ofPods(using(3, 100), withStatus(hpa.PodPending, using(1, 900))),
			6, hpa.AboveTarget, 1.5, hpa.PodCounts{Measured: 3, Unready: 1}},
		"pending are left out going down": {cpuAt(50), 8, ofPods(using(4, 25), unsampled(4, hpa.PodPending)),
			2, hpa.BelowTarget, 0.5, hpa.PodCounts{Measured: 4, Unready: 4}},
		"ending are left out": {cpuAt(50), 2, ofPods(withStatus(hpa.PodEnding, using(3, 0)), using(2, 100)),
			4, hpa.AboveTarget, 2, hpa.PodCounts{Measured: 2, Ending: 3}},
		"unreported are unready for CPU": {cpuAt(50), 4, ofPods(using(2, 25), withStatus(hpa.PodUnreported, using(2, 900))),
			1, hpa.BelowTarget, 0.5, hpa.PodCounts{Measured: 2, Unready: 2}},
		"but not for other metrics": {average, 4, ofPods(withStatus(hpa.PodNotReady, using(2, 100)), withStatus(hpa.PodUnreported, using(2, 100))),
			8, hpa.AboveTarget, 2, hpa.PodCounts{Measured: 4}},
		"unlisted enter an average": {average, 2, ofPods(using(2, 50), withStatus(hpa.PodUnlisted, using(2, 150)), unsampled(1, hpa.PodUnlisted)),
			4, hpa.AboveTarget, 2, hpa.PodCounts{Measured: 2, Unlisted: 2}},
		"but not a utilization": {cpuAt(50), 2, ofPods(using(2, 50), withStatus(hpa.PodUnlisted, using(2, 150))),
			2, hpa.WithinTolerance, 1, hpa.PodCounts{Measured: 2, Unlisted: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			got := proposalOf(t, c.metric, c.current, c.reading)
			assert.Equal(t, c.replicas, got.Replicas)
			assert.Equal(t, c.reason, got.Reason)
			assert.InDelta(t, c.adjusted, got.AdjustedRatio, 1e-9)
			assert.Equal(t, c.pods, got.Pods)
		})
	}
}

func TestStartingPodsCPUIsSetAside(t *testing.T) {
	const tick = time.Nanosecond
	for name, c := range map[string]struct {
		status           hpa.PodStatus
		started, changed time.Duration // ago
		unready          int32
	}{
		"young, ready for a whole window":    {hpa.PodReady, seconds(60), seconds(15), 0},
		"young, ready for less":              {hpa.PodReady, seconds(60), seconds(15) - tick, 1},
		"young, not ready":                   {hpa.PodNotReady, seconds(60), seconds(20), 1},
		"the last instant of initialization": {hpa.PodReady, seconds(300) - tick, 0, 1},
		"initialization is over":             {hpa.PodReady, seconds(300), 0, 0},
		"old, was never ready":               {hpa.PodNotReady, seconds(400), seconds(370) + tick, 1},
		"old, was ready once":                {hpa.PodNotReady, seconds(400), seconds(370), 0},
	} {
		pod := hpa.Pod{
			Usage: some(workload.Core), Request: workload.Core, Status: c.status,
			Started: epoch.Add(-c.started), ReadyChanged: epoch.Add(-c.changed), Sampled: epoch, Window: seconds(15),
		}
		got := proposalOf(t, cpuAt(50), 2, ofPods(using(1, 50), []hpa.Pod{pod}))
		assert.Equal(t, hpa.PodCounts{Measured: 2 - c.unready, Unready: c.unready}, got.Pods, name)
	}
}

func TestFailedMetrics(t *testing.T) {
	container := hpa.Metric{Source: hpa.ContainerResource, Name: "cpu", Container: "app", Type: hpa.AverageValue, Target: 1}
	custom := hpa.Metric{Source: hpa.Pods, Name: "load", Type: hpa.AverageValue, Target: 1}
	object := hpa.Metric{Source: hpa.Object, Name: "hits", Type: hpa.Value, Target: 1}
	for _, c := range []struct {
		metric  hpa.Metric
		reading hpa.Reading
		reason  hpa.Reason
		text    string
	}{
		{cpuAt(50), ofPods([]hpa.Pod{{Usage: some(workload.Core)}}), hpa.FailedGetResourceMetric, "cpu failed: the measured pods request none of the resource"},
		{container, ofPods(unsampled(2, hpa.PodReady)), hpa.FailedGetContainerResourceMetric, "app/cpu failed: no ready pod has a sample"},
		{custom, ofPods(unsampled(1, hpa.PodPending), unsampled(1, hpa.PodEnding)), hpa.FailedGetPodsMetric, "load failed: no ready pod has a sample"},
		{custom, ofPods(withStatus(hpa.PodUnlisted, using(1, 5))), hpa.FailedGetPodsMetric, "load failed: the target has no pods"},
		{custom, hpa.Reading{}, hpa.FailedGetPodsMetric, "load failed: no value was reported"},
		{object, ofPods(using(1, 5)), hpa.FailedGetObjectMetric, "hits failed: no value was reported"},
		{queue, hpa.Reading{Err: errors.New("timeout"), Value: some(workload.Unit)}, hpa.FailedGetExternalMetric, "queue failed: timeout"},
	} {
		got := proposalOf(t, c.metric, 3, c.reading)
		assert.Equal(t, c.reason, got.Reason)
		assert.Equal(t, c.text, got.String())
		_, rises := got.ScaleUpAt()
		_, falls := got.ScaleDownAt()
		assert.False(t, rises || falls)
	}
}

func TestTotals(t *testing.T) {
	whole := hpa.Metric{Source: hpa.External, Name: "lag", Type: hpa.Value, Target: 10 * workload.Unit}
	perPod := hpa.Metric{Source: hpa.Object, Name: "hits", Type: hpa.AverageValue, Target: 10 * workload.Unit}
	for name, c := range map[string]struct {
		metric   hpa.Metric
		target   hpa.Observation
		total    workload.Quantity
		replicas int32
		reason   hpa.Reason
		average  workload.Quantity
	}{
		"a value multiplies the ready pods": {whole, hpa.Observation{Replicas: 5, ReadyReplicas: some[int32](3)}, 20, 6, hpa.AboveTarget, 0},
		"which default to the status":       {whole, hpa.Observation{Replicas: 5, StatusReplicas: some[int32](4)}, 20, 8, hpa.AboveTarget, 0},
		"it fails without pods":             {whole, hpa.Observation{Replicas: 5, NoPods: true}, 20, 0, hpa.FailedGetExternalMetric, 0},
		"unless within tolerance":           {whole, hpa.Observation{Replicas: 5, NoPods: true}, 11, 5, hpa.WithinTolerance, 0},
		"at zero it has no tolerance":       {whole, hpa.Observation{ScaledToZero: some(true), NoPods: true}, 11, 2, hpa.AboveTarget, 0},
		"an average divides by the status":  {perPod, hpa.Observation{Replicas: 9, StatusReplicas: some[int32](3)}, 32, 3, hpa.WithinTolerance, 10_667},
		"or stands for one pod at zero":     {perPod, hpa.Observation{ScaledToZero: some(true)}, 10, 1, hpa.BelowTarget, 10_000},
		"a negative object asks for less":   {perPod, hpa.Observation{Replicas: 2}, -30, -3, hpa.BelowTarget, -15_000},
		"a negative external asks for all":  {queue, hpa.Observation{Replicas: 2}, -1, math.MaxInt32, hpa.AboveTarget, workload.MaxQuantity},
	} {
		c.target.Readings = []hpa.Reading{value(c.total)}
		got := firstSync(t, hpa.Spec{MaxReplicas: 99, Metrics: []hpa.Metric{c.metric}}, c.target).Proposals()[0]
		assert.Equal(t, c.replicas, got.Replicas, name)
		assert.Equal(t, c.reason, got.Reason, name)
		assert.Equal(t, c.average, got.Average, name)
	}
}

func TestSeveralMetrics(t *testing.T) {
	missing := hpa.Reading{}
	for name, c := range map[string]struct {
		readings []hpa.Reading
		proposed workload.Optional[int32]
		deciding int
	}{
		"the largest wins":               {[]hpa.Reading{value(3), value(7), value(5)}, some[int32](7), 1},
		"the first of equals":            {[]hpa.Reading{value(2), value(7), value(7)}, some[int32](7), 1},
		"a failure lets a rise pass":     {[]hpa.Reading{missing, value(5), missing}, some[int32](5), 1},
		"and no change":                  {[]hpa.Reading{missing, missing, value(4)}, some[int32](4), 2},
		"the first failure stops a fall": {[]hpa.Reading{value(3), missing, missing}, workload.Optional[int32]{}, 1},
		"more than eight":                {append(slices.Repeat([]hpa.Reading{value(1)}, 8), value(6)), some[int32](6), 8},
	} {
		a := autoscaler{t: t, spec: queueSpec(nil), replicas: 4}
		a.spec.Metrics = slices.Repeat([]hpa.Metric{queue}, len(c.readings))
		decision := a.syncAt(0, c.readings...)
		assert.Equal(t, c.proposed, decision.Proposed, name)
		assert.Equal(t, some(c.deciding), decision.Deciding, name)
		assert.Len(t, decision.Proposals(), len(c.readings), name)
	}
}

// Kubernetes wraps around on each of these.
func TestHugeAmountsStayInOrder(t *testing.T) {
	memory := hpa.Metric{Source: hpa.Resource, Name: "memory", Type: hpa.Utilization, Target: 50 * hpa.Percent}
	fleet := slices.Repeat([]hpa.Pod{{Usage: some(150 * workload.GiB), Request: 200 * workload.GiB}}, 1000)
	assert.Equal(t, int32(1500), proposalOf(t, memory, 1000, ofPods(fleet)).Replicas)

	for _, request := range []workload.Quantity{1, 60, 200} {
		tiny := proposalOf(t, memory, 3, ofPods(slices.Repeat([]hpa.Pod{{Usage: some(workload.MaxQuantity), Request: request}}, 3)))
		assert.Equal(t, math.MaxInt32*hpa.Percent, tiny.Value)
		assert.Equal(t, int32(128_849_019), tiny.Replicas) // 3 * MaxInt32 / 50
	}
	vast := proposalOf(t, memory, 3, ofPods(slices.Repeat([]hpa.Pod{{Usage: some(workload.MaxQuantity / 4), Request: workload.MaxQuantity/2 + 1}}, 2)))
	assert.Equal(t, 49*hpa.Percent, vast.Value)

	negative := proposalOf(t, memory, 3, hpa.Reading{Value: some[workload.Quantity](math.MinInt64)})
	require.NoError(t, negative.Err)
	assert.Equal(t, -math.MaxInt32*hpa.Percent, negative.Value)
}

func TestAUtilizationReadAsOneNumberHasNoAverage(t *testing.T) {
	got := proposalOf(t, cpuAt(60), 4, hpa.Reading{Value: some[workload.Quantity](66_999)})
	assert.Equal(t, 66*hpa.Percent, got.Value)
	assert.Equal(t, hpa.WithinTolerance, got.Reason)
	assert.Zero(t, got.Average)
}

func TestThresholds(t *testing.T) {
	none := workload.Optional[workload.Quantity]{}
	percent := func(p workload.Quantity) workload.Optional[workload.Quantity] { return some(p * hpa.Percent) }
	disabled := hpa.Rules{Select: hpa.SelectDisabled}
	lag := hpa.Metric{Source: hpa.External, Name: "lag", Type: hpa.Value, Target: 10 * workload.Unit}
	toZero := hpa.Spec{MinReplicas: some[int32](0), MaxReplicas: 9, Metrics: []hpa.Metric{lag}}
	for name, c := range map[string]struct {
		spec     hpa.Spec
		replicas int32
		reading  hpa.Reading
		down, up workload.Optional[workload.Quantity]
	}{
		"few pods fall only by a whole pod": {cpuSpec(60, 10), 4, ofPods(using(4, 60)), percent(45), percent(67)},
		"many fall at the tolerance":        {cpuSpec(60, 99), 50, value(60), percent(53), percent(67)},
		"missing pods widen the gap":        {cpuSpec(50, 10), 4, ofPods(using(3, 50), unsampled(1, hpa.PodReady)), percent(17), percent(74)},
		"until zero is not low enough":      {cpuSpec(50, 10), 4, ofPods(using(2, 50), unsampled(2, hpa.PodReady)), none, percent(112)},
		"surge pods need a lower value":     {cpuSpec(60, 10), 4, ofPods(using(6, 60)), percent(30), percent(67)},
		"absent pods need a higher one":     {cpuSpec(60, 10), 4, ofPods(using(2, 60)), percent(53), percent(121)},
		"at the maximum":                    {cpuSpec(60, 4), 4, value(60), percent(45), none},
		"at the minimum":                    {cpuSpec(60, 4), 1, value(60), none, percent(67)},
		"down is disabled":                  {queueSpec(&hpa.Behavior{ScaleDown: disabled}), 4, value(4), none, some[workload.Quantity](4001)},
		"up is disabled":                    {queueSpec(&hpa.Behavior{ScaleUp: disabled}), 4, value(4), some(3 * workload.Unit), none},
		"from zero":                         {toZero, 0, value(0), none, some(workload.Milli)},
		"to zero":                           {toZero, 1, value(10), some[workload.Quantity](0), some[workload.Quantity](11_001)},
	} {
		observation := hpa.Observation{Replicas: c.replicas, Readings: []hpa.Reading{c.reading}, ScaledToZero: some(true)}
		proposal := firstSync(t, c.spec, observation).Proposals()[0]
		assert.Equal(t, c.down, optional(proposal.ScaleDownAt()), name)
		assert.Equal(t, c.up, optional(proposal.ScaleUpAt()), name)
	}
}

func TestThresholdsOfTotalsDuringARollout(t *testing.T) {
	lag := hpa.Metric{Source: hpa.External, Name: "lag", Type: hpa.Value, Target: 10 * workload.Unit}
	for _, c := range []struct {
		metric        hpa.Metric
		status, ready int32
		down, up      workload.Optional[workload.Quantity]
	}{
		// A total per pod asks for 5 from 4.001 on, although that is far below the target on 8 pods.
		{queue, 8, 8, some[workload.Quantity](3000), some[workload.Quantity](4001)},
		{lag, 8, 8, some[workload.Quantity](3750), some[workload.Quantity](11_001)},
		{lag, 4, 0, some[workload.Quantity](8999), workload.Optional[workload.Quantity]{}},
	} {
		observation := hpa.Observation{Replicas: 4, StatusReplicas: some(c.status), ReadyReplicas: some(c.ready), Readings: []hpa.Reading{value(1)}}
		proposal := firstSync(t, hpa.Spec{MaxReplicas: 9, Metrics: []hpa.Metric{c.metric}}, observation).Proposals()[0]
		assert.Equal(t, c.down, optional(proposal.ScaleDownAt()), c.metric)
		assert.Equal(t, c.up, optional(proposal.ScaleUpAt()), c.metric)
	}
}

func TestATotalPerPodIsMeasuredOnTheStatus(t *testing.T) {
	observation := hpa.Observation{Replicas: 4, StatusReplicas: some[int32](6), ReadyReplicas: some[int32](1), Readings: []hpa.Reading{value(1)}}
	assert.Equal(t, hpa.PodCounts{Measured: 6}, firstSync(t, queueSpec(nil), observation).Proposals()[0].Pods)
}

func optional(value workload.Quantity, ok bool) workload.Optional[workload.Quantity] {
	if !ok {
		return workload.Optional[workload.Quantity]{}
	}
	return some(value)
}
