package hpa_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiv2 "k8s.io/kubernetes/pkg/apis/autoscaling/v2"
	"k8s.io/utils/ptr"

	"github.com/setpoint/setpoint/verify/internal/gen"
)

// storedByAPIServer returns the manifest as a controller reads it back.
func storedByAPIServer(t *testing.T, manifest *autoscalingv2.HorizontalPodAutoscaler) *autoscalingv2.HorizontalPodAutoscaler {
	stored := throughJSON(t, manifest)
	apiv2.SetObjectDefaults_HorizontalPodAutoscaler(stored)
	return stored
}

func throughJSON[T any](t *testing.T, value *T) *T {
	data, err := json.Marshal(value)
	require.NoError(t, err)
	decoded := new(T)
	require.NoError(t, json.Unmarshal(data, decoded))
	return decoded
}

// maybe leaves a field out in about a third of the calls.
func maybe[T any](s gen.Source, choices ...T) *T {
	if s.Chance(35) {
		return nil
	}
	return ptr.To(gen.Pick(s, choices...))
}

func pickAmount(s gen.Source, choices ...string) *resource.Quantity {
	return ptr.To(resource.MustParse(gen.Pick(s, choices...)))
}

// newManifest returns a valid autoscaler as a user would write it, without defaults.
func newManifest(s gen.Source) *autoscalingv2.HorizontalPodAutoscaler {
	manifest := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web", Generation: 1}}
	manifest.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"}
	for i := range gen.Pick(s, 0, 1, 1, 1, 1, 1, 2, 2, 3, 9) {
		manifest.Spec.Metrics = append(manifest.Spec.Metrics, newMetric(s, i))
	}
	setBounds(s, &manifest.Spec)
	manifest.Spec.Behavior = newBehavior(s)
	return manifest
}

// edited changes one part of the spec.
func edited(s gen.Source, old *autoscalingv2.HorizontalPodAutoscaler) *autoscalingv2.HorizontalPodAutoscaler {
	manifest := old.DeepCopy()
	switch s.IntN(4) {
	case 0:
		setBounds(s, &manifest.Spec)
	case 1:
		manifest.Spec = newManifest(s).Spec
	default:
		manifest.Spec.Behavior = newBehavior(s)
	}
	return manifest
}

func setBounds(s gen.Source, spec *autoscalingv2.HorizontalPodAutoscalerSpec) {
	spec.MinReplicas, spec.MaxReplicas = maybe[int32](s, 1, 2, 3, 6), gen.Pick[int32](s, 6, 8, 12, 20, 40)
	for _, metric := range spec.Metrics {
		if (metric.Object != nil || metric.External != nil) && s.Chance(50) {
			spec.MinReplicas = ptr.To[int32](0)
		}
	}
}

func newMetric(s gen.Source, index int) autoscalingv2.MetricSpec {
	id := autoscalingv2.MetricIdentifier{Name: metricName(index)}
	if s.Chance(20) {
		id.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"queue": "orders"}}
	}
	amount := pickAmount(s, "10", "1", "300m", "7", "1k")
	average := autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: amount}
	either := gen.Pick(s, average, autoscalingv2.MetricTarget{Type: autoscalingv2.ValueMetricType, Value: amount})
	name := gen.Pick(s, corev1.ResourceCPU, corev1.ResourceCPU, corev1.ResourceMemory)
	switch s.IntN(7) {
	case 0:
		return autoscalingv2.MetricSpec{Type: "Pods", Pods: &autoscalingv2.PodsMetricSource{Metric: id, Target: average}}
	case 1:
		object := autoscalingv2.CrossVersionObjectReference{APIVersion: "networking.k8s.io/v1", Kind: "Ingress", Name: "front"}
		return autoscalingv2.MetricSpec{Type: "Object", Object: &autoscalingv2.ObjectMetricSource{DescribedObject: object, Metric: id, Target: either}}
	case 2, 3:
		if s.Chance(10) {
			either.Type = autoscalingv2.UtilizationMetricType // accepted, and ignored
		}
		return autoscalingv2.MetricSpec{Type: "External", External: &autoscalingv2.ExternalMetricSource{Metric: id, Target: either}}
	case 4:
		return autoscalingv2.MetricSpec{Type: "ContainerResource", ContainerResource: &autoscalingv2.ContainerResourceMetricSource{
			Name: name, Container: gen.Pick(s, "app0", "app0", "app1", "init0"), Target: resourceTarget(s, name),
		}}
	}
	return autoscalingv2.MetricSpec{Type: "Resource", Resource: &autoscalingv2.ResourceMetricSource{Name: name, Target: resourceTarget(s, name)}}
}

func resourceTarget(s gen.Source, name corev1.ResourceName) autoscalingv2.MetricTarget {
	switch {
	case s.Chance(65):
		percent := gen.Pick[int32](s, 50, 50, 60, 70, 80, 100, 150, 33)
		return autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent}
	case name == corev1.ResourceCPU:
		return autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: pickAmount(s, "100m", "0.2")}
	}
	return autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: pickAmount(s, "128Mi", "250M")}
}

func newBehavior(s gen.Source) *autoscalingv2.HorizontalPodAutoscalerBehavior {
	if s.Chance(25) {
		return nil
	}
	return &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: newRules(s), ScaleDown: newRules(s)}
}

func newRules(s gen.Source) *autoscalingv2.HPAScalingRules {
	if s.Chance(15) {
		return nil
	}
	rules := &autoscalingv2.HPAScalingRules{
		StabilizationWindowSeconds: maybe[int32](s, 0, 0, 0, 0, 0, 15, 30, 45, 60, 100, 300, 3600),
		SelectPolicy:               maybe[autoscalingv2.ScalingPolicySelect](s, "Max", "Max", "Max", "Min", "Min", "Min", "Min", "Disabled"),
	}
	if s.Chance(35) {
		rules.Tolerance = pickAmount(s, "0", "0.05", "0.1", "0.3", "0.7", "15m", "0.09", "1", "1.5")
	}
	for range s.IntN(4) {
		policy := autoscalingv2.HPAScalingPolicy{Type: "Pods", Value: gen.Pick[int32](s, 1, 1, 2, 4, 50)}
		if s.Chance(50) {
			policy = autoscalingv2.HPAScalingPolicy{Type: "Percent", Value: gen.Pick[int32](s, 10, 10, 20, 25, 50, 70, 90, 100, 900)}
		}
		policy.PeriodSeconds = gen.Pick[int32](s, 1, 15, 30, 45, 60, 60, 120, 300, 600, 1800)
		rules.Policies = append(rules.Policies, policy)
	}
	return rules
}
