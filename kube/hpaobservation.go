package kube

import (
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// HPAMetrics are the metrics APIs' answers for one autoscaler. Leave out what
// could not be fetched, and that metric counts as failed.
type HPAMetrics struct {
	// Pods serves every Resource and ContainerResource metric.
	Pods []metricsv1beta1.PodMetrics
	// Custom has the answer for each Pods and Object metric, by its index in spec.metrics.
	Custom map[int][]customv1beta2.MetricValue
	// External has the answer for each External metric likewise. Its series are added up.
	External map[int][]externalv1beta1.ExternalMetricValue
}

// HPAObservation returns what a sync of the autoscaler sees. Of scale it reads
// the two replica counts. The pods and their metrics must be those that the
// target's selector matches.
//
// A pod without the request that a Utilization needs is no error: it fails
// that metric, through [hpa.Reading.Err].
func HPAObservation(
	autoscaler *autoscalingv2.HorizontalPodAutoscaler, scale *autoscalingv1.Scale, pods []*corev1.Pod, metrics HPAMetrics,
) (hpa.Observation, error) {
	spec, err := HPASpec(autoscaler)
	if err != nil {
		return hpa.Observation{}, err
	}
	if scale == nil {
		return hpa.Observation{}, invalid.Field("scale", "must not be nil")
	}
	ready, err := countReady(pods)
	if err != nil {
		return hpa.Observation{}, err
	}
	observation := hpa.Observation{
		Replicas:       scale.Spec.Replicas,
		StatusReplicas: workload.Some(scale.Status.Replicas),
		ReadyReplicas:  workload.Some(ready),
		NoPods:         len(pods) == 0,
		Readings:       make([]hpa.Reading, len(spec.Metrics)),
	}
	if condition := hpaCondition(autoscaler.Status.Conditions, scaledToZero); condition != nil {
		observation.ScaledToZero = workload.Some(condition.Status == corev1.ConditionTrue)
	}
	for i := range spec.Metrics {
		observation.Readings[i] = metrics.reading(i, &spec.Metrics[i], pods)
	}
	return observation, nil
}

func countReady(pods []*corev1.Pod) (ready int32, err error) {
	for i, pod := range pods {
		if pod == nil {
			return 0, invalid.Field(fmt.Sprintf("pods[%d]", i), "must not be nil")
		}
		condition := podCondition(pod, corev1.PodReady)
		if pod.Status.Phase == corev1.PodRunning && condition != nil && condition.Status == corev1.ConditionTrue {
			ready++
		}
	}
	return ready, nil
}

func (m *HPAMetrics) reading(index int, metric *hpa.Metric, pods []*corev1.Pod) hpa.Reading {
	custom, external := m.Custom[index], m.External[index]
	switch {
	case metric.Source == hpa.Resource, metric.Source == hpa.ContainerResource:
		return podsReading(metric, pods, resourceSamples{m.Pods, metric})
	case metric.Source == hpa.Pods:
		return podsReading(metric, pods, customSamples(custom))
	case metric.Source == hpa.Object && len(custom) > 0:
		return hpa.Reading{Value: workload.Some(metricValue(&custom[0].Value))}
	case metric.Source == hpa.External && len(external) > 0:
		var total workload.Quantity
		for i := range external {
			total = total.Add(metricValue(&external[i].Value))
		}
		return hpa.Reading{Value: workload.Some(total)}
	}
	return hpa.Reading{}
}

// metricValue keeps the sign, and stops at the ends of a Quantity.
func metricValue(value *resource.Quantity) workload.Quantity {
	if value.Sign() >= 0 {
		if value.IsZero() || fitsInMilli(value) {
			return workload.Quantity(value.MilliValue())
		}
		return workload.MaxQuantity
	}
	size := value.DeepCopy()
	size.Neg()
	if fitsInMilli(&size) {
		return workload.Quantity(value.MilliValue())
	}
	return -workload.MaxQuantity
}
