package hpa_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/workload"
)

// fieldOf returns the field that err names, or "" for nil.
func fieldOf(t *testing.T, err error) string {
	t.Helper()
	if err == nil {
		return ""
	}
	var fieldErr *workload.FieldError
	require.ErrorAs(t, err, &fieldErr)
	require.ErrorIs(t, err, workload.ErrInvalid)
	return fieldErr.Field
}

func TestValidate(t *testing.T) {
	metric := func(source hpa.Source, name, container string, targetType hpa.TargetType, target workload.Quantity) hpa.Spec {
		second := hpa.Metric{Source: source, Name: name, Container: container, Type: targetType, Target: target}
		return hpa.Spec{MaxReplicas: 1, Metrics: []hpa.Metric{queue, second}}
	}
	up := func(rules hpa.Rules) hpa.Spec { return queueSpec(&hpa.Behavior{ScaleUp: rules}) }
	flags := func(controller hpa.Controller) hpa.Spec { return hpa.Spec{MaxReplicas: 1, Controller: controller} }
	negative := some(-time.Nanosecond)
	for i, c := range []struct {
		spec  hpa.Spec
		field string
	}{
		{hpa.Spec{MaxReplicas: 1}, ""},
		{hpa.Spec{}, "maxReplicas"},
		{hpa.Spec{MinReplicas: some[int32](0), Metrics: []hpa.Metric{queue}}, "maxReplicas"},
		{hpa.Spec{MinReplicas: some[int32](3), MaxReplicas: 2}, "maxReplicas"},
		{hpa.Spec{MinReplicas: some[int32](-1), MaxReplicas: 2}, "minReplicas"},
		{hpa.Spec{MinReplicas: some[int32](0), MaxReplicas: 2, Metrics: []hpa.Metric{cpuAt(50)}}, "minReplicas"},
		{metric("Node", "x", "", hpa.AverageValue, 1), "metrics[1].type"},
		{metric(hpa.Pods, "", "", hpa.AverageValue, 1), "metrics[1].name"},
		{metric(hpa.Resource, "cpu", "app", hpa.AverageValue, 1), "metrics[1].container"},
		{metric(hpa.ContainerResource, "cpu", "", hpa.AverageValue, 1), "metrics[1].container"},
		{metric(hpa.Pods, "x", "", hpa.Utilization, 1000), "metrics[1].target.type"},
		{metric(hpa.Pods, "x", "", hpa.Value, 1), "metrics[1].target.type"},
		{metric(hpa.Object, "x", "", "", 1), "metrics[1].target.type"},
		{metric(hpa.Object, "x", "", hpa.Value, 0), "metrics[1].target"},
		{metric(hpa.Object, "x", "", hpa.Value, 1), ""},
		{metric(hpa.Resource, "cpu", "", hpa.Utilization, 60), "metrics[1].target"},
		{metric(hpa.Resource, "cpu", "", hpa.Utilization, math.MaxInt32*hpa.Percent), ""},
		{metric(hpa.Resource, "cpu", "", hpa.Utilization, (math.MaxInt32+1)*hpa.Percent), "metrics[1].target"},
		{up(hpa.Rules{Window: some(time.Hour), Policies: podsPer(1, 1800)}), ""},
		{up(hpa.Rules{Window: some(time.Hour + 1)}), "behavior.scaleUp.stabilizationWindowSeconds"},
		{up(hpa.Rules{Window: negative}), "behavior.scaleUp.stabilizationWindowSeconds"},
		{up(hpa.Rules{Select: "max"}), "behavior.scaleUp.selectPolicy"},
		{up(hpa.Rules{Policies: podsPer(0, 15)}), "behavior.scaleUp.policies[0].value"},
		{up(hpa.Rules{Policies: podsPer(1, 0)}), "behavior.scaleUp.policies[0].periodSeconds"},
		{up(hpa.Rules{Policies: podsPer(1, 1801)}), "behavior.scaleUp.policies[0].periodSeconds"},
		{up(hpa.Rules{Tolerance: some(math.NaN())}), "behavior.scaleUp.tolerance"},
		{queueSpec(&hpa.Behavior{ScaleDown: hpa.Rules{Tolerance: some(-0.1)}}), "behavior.scaleDown.tolerance"},
		{flags(hpa.Controller{Tolerance: some(-0.1)}), "controller.tolerance"},
		{flags(hpa.Controller{DownscaleStabilization: negative}), "controller.downscaleStabilization"},
		{flags(hpa.Controller{CPUInitializationPeriod: negative}), "controller.cpuInitializationPeriod"},
		{flags(hpa.Controller{InitialReadinessDelay: negative}), "controller.initialReadinessDelay"},
	} {
		assert.Equal(t, c.field, fieldOf(t, c.spec.Validate()), "case %d", i)
	}
}

func TestStepRefusesBadInputAndKeepsTheState(t *testing.T) {
	a := autoscaler{t: t, spec: cpuSpec(50, 9), replicas: 2}
	a.syncAt(0, value(50))
	refuses := func(field string, spec hpa.Spec, observation hpa.Observation, now time.Time) {
		decision, state, err := hpa.Step(spec, observation, a.state, now)
		assert.Equal(t, field, fieldOf(t, err))
		assert.Zero(t, decision)
		assert.Equal(t, a.state, state)
	}
	one := []hpa.Reading{value(50)}
	for field, observation := range map[string]hpa.Observation{
		"replicas":                    {Replicas: -1, Readings: one},
		"statusReplicas":              {StatusReplicas: some[int32](-1), Readings: one},
		"readyReplicas":               {ReadyReplicas: some[int32](-1), Readings: one},
		"selectorFault":               {SelectorFault: hpa.AboveTarget, Readings: one},
		"readings":                    {Replicas: 2},
		"readings[0].pods[2].request": {Replicas: 2, Readings: []hpa.Reading{ofPods(using(2, 5), []hpa.Pod{{Usage: some(workload.Core), Request: -1}})}},
		"readings[0].pods[0].status":  {Replicas: 2, Readings: []hpa.Reading{ofPods(unsampled(1, hpa.PodUnlisted+1))}},
	} {
		refuses(field, a.spec, observation, epoch.Add(time.Minute))
	}
	refuses("maxReplicas", hpa.Spec{}, hpa.Observation{Readings: one}, epoch)
	refuses("now", a.spec, hpa.Observation{Readings: one}, epoch.Add(-time.Nanosecond))
}

func TestReplicasRefusesBadInput(t *testing.T) {
	refuses := func(field string, pods int32, value, target float64, tolerance hpa.Tolerance) {
		replicas, err := hpa.Replicas(pods, value, target, tolerance)
		assert.Equal(t, field, fieldOf(t, err))
		assert.Zero(t, replicas)
	}
	refuses("pods", -1, 1, 1, hpa.Tolerance{})
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		refuses("value", 1, bad, 1, hpa.Tolerance{})
		refuses("target", 1, 1, bad, hpa.Tolerance{})
	}
	refuses("target", 1, 1, 0, hpa.Tolerance{})
	refuses("tolerance.up", 1, 1, 1, hpa.Tolerance{Up: some(-1.0)})
	refuses("tolerance.down", 1, 1, 1, hpa.Tolerance{Down: some(-1.0)})
}
