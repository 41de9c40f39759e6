package input

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	stats "k8s.io/kubelet/pkg/apis/stats/v1alpha1"
	customv1beta1 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta1"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// summaryKind is what messages call the kubelet's stats summary, which has no kind.
const summaryKind = "Summary"

// anyVersion stands for every version of an API group.
const anyVersion = "/*"

// versions maps an apiVersion to a function that makes its empty API object.
type versions map[string]func() any

func newOf[T any]() any { return new(T) }

// kinds lists what setpoint reads. An old version that has the fields of the
// current one is read into the current type.
var kinds = map[string]versions{
	"Pod":                   {"v1": newOf[corev1.Pod]},
	"Node":                  {"v1": newOf[corev1.Node]},
	"Namespace":             {"v1": newOf[corev1.Namespace]},
	"LimitRange":            {"v1": newOf[corev1.LimitRange]},
	"ReplicationController": {"v1": newOf[corev1.ReplicationController]},
	"Deployment":            {"apps/v1": newOf[appsv1.Deployment]},
	"ReplicaSet":            {"apps/v1": newOf[appsv1.ReplicaSet]},
	"StatefulSet":           {"apps/v1": newOf[appsv1.StatefulSet]},
	"DaemonSet":             {"apps/v1": newOf[appsv1.DaemonSet]},
	"Job":                   {"batch/v1": newOf[batchv1.Job]},
	"CronJob":               {"batch/v1": newOf[batchv1.CronJob], "batch/v1beta1": newOf[batchv1.CronJob]},
	"PriorityClass":         {"scheduling.k8s.io/v1": newOf[schedulingv1.PriorityClass]},
	"PodDisruptionBudget": {
		"policy/v1":      newOf[policyv1.PodDisruptionBudget],
		"policy/v1beta1": newOf[policyv1.PodDisruptionBudget],
	},
	"HorizontalPodAutoscaler": {
		"autoscaling/v1":      newOf[autoscalingv1.HorizontalPodAutoscaler],
		"autoscaling/v2":      newOf[autoscalingv2.HorizontalPodAutoscaler],
		"autoscaling/v2beta2": newOf[autoscalingv2.HorizontalPodAutoscaler],
	},
	"PodMetrics": {"metrics.k8s.io" + anyVersion: newOf[metricsv1beta1.PodMetrics]},
	"MetricValue": {
		"custom.metrics.k8s.io/v1beta1": newOf[customv1beta1.MetricValue],
		"custom.metrics.k8s.io/v1beta2": newOf[customv1beta2.MetricValue],
	},
	"ExternalMetricValue":   {"external.metrics.k8s.io/v1beta1": newOf[externalv1beta1.ExternalMetricValue]},
	"VerticalPodAutoscaler": {"autoscaling.k8s.io" + anyVersion: newOf[unstructured.Unstructured]},
	"ScaledObject":          {"keda.sh" + anyVersion: newOf[unstructured.Unstructured]},
	"Pool":                  {"sandbox.opensandbox.io" + anyVersion: newOf[unstructured.Unstructured]},
	summaryKind:             {"": newOf[stats.Summary]},
}

// newObject returns nil for a kind or version that setpoint does not read.
func newObject(apiVersion, kind string) any {
	if build := kinds[kind][apiVersion]; build != nil {
		return build()
	}
	if group, _, found := strings.Cut(apiVersion, "/"); found && kinds[kind][group+anyVersion] != nil {
		return kinds[kind][group+anyVersion]()
	}
	return nil
}

func isClusterScoped(kind string) bool {
	return kind == "Node" || kind == "Namespace" || kind == "PriorityClass"
}

// whySkipped explains the skipping of an object that was probably meant to be
// read. It returns "" for one that is plainly of another kind.
func whySkipped(apiVersion, kind string) string {
	if strings.Contains(apiVersion, ".") {
		return "" // other projects' groups reuse names such as StatefulSet
	}
	if known, ok := kinds[kind]; ok && kind != summaryKind {
		return "setpoint reads this kind as " + strings.Join(slices.Sorted(maps.Keys(known)), " or ") + ", not as " + apiVersion
	}
	if near := nearest(kind, slices.Sorted(maps.Keys(kinds))); near != "" && kinds[near][apiVersion] != nil {
		return "did you mean the kind " + near + "?"
	}
	return ""
}

// modernize turns an object of an old version into the current one.
func modernize(value any) any {
	switch old := value.(type) {
	case *policyv1.PodDisruptionBudget:
		// In v1beta1 an empty selector selects nothing, and in v1 everything.
		selector := old.Spec.Selector
		if old.APIVersion == "policy/v1beta1" && selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
			old.Spec.Selector = nil
		}
	case *customv1beta1.MetricValue:
		return &customv1beta2.MetricValue{
			DescribedObject: old.DescribedObject,
			Metric:          customv1beta2.MetricIdentifier{Name: old.MetricName, Selector: old.Selector},
			Timestamp:       old.Timestamp,
			WindowSeconds:   old.WindowSeconds,
			Value:           old.Value,
		}
	}
	return value
}
