package cli

import (
	"cmp"
	"errors"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

// fillFromStatus gives each metric without data the value that the cluster's own
// controller last reported.
func (c *hpaCase) fillFromStatus(observation *hpa.Observation) {
	// The reported values were measured on this many pods, and would be counted
	// twice if they multiplied the pods that they have since brought about.
	measuredOn := c.Status.CurrentReplicas
	for i, metric := range c.spec.Metrics {
		reading := &observation.Readings[i]
		if reading.Err != nil || reading.Value.IsSet() || len(reading.Pods) > 0 {
			continue
		}
		reading.Value = reportedValue(metric, c.reported(i), cmp.Or(measuredOn, observation.StatusReplicas.Or(0), 1))
		if !reading.Value.IsSet() {
			reading.Err = errors.New("the input has no value for it")
			continue
		}
		c.note("the input has no metrics for %s, so its value is from the autoscaler's status.currentMetrics", metric)
		if measuredOn > 0 && (observation.ReadyReplicas.Or(0) > measuredOn || len(c.pods) == 0) {
			observation.ReadyReplicas = workload.Some(measuredOn)
		}
	}
	for _, condition := range c.Status.Conditions {
		blocking := condition.Type == autoscalingv2.AbleToScale || condition.Type == autoscalingv2.ScalingActive
		if blocking && condition.Status == corev1.ConditionFalse {
			c.note("the cluster reports %s=False, %s: %s", condition.Type, condition.Reason, condition.Message)
		}
	}
}

// reported finds a metric's status by its place or, since autoscaling/v1 changes
// the order, by its name if no other metric has that.
func (c *hpaCase) reported(index int) autoscalingv2.MetricValueStatus {
	wanted := identityOf(c.spec.Metrics[index])
	if len(c.Status.CurrentMetrics) == len(c.spec.Metrics) {
		if identity, current := statusOf(&c.Status.CurrentMetrics[index]); identity == wanted {
			return current
		}
	}
	for i, metric := range c.spec.Metrics {
		if i != index && identityOf(metric) == wanted {
			return autoscalingv2.MetricValueStatus{}
		}
	}
	for i := range c.Status.CurrentMetrics {
		if identity, current := statusOf(&c.Status.CurrentMetrics[i]); identity == wanted {
			return current
		}
	}
	return autoscalingv2.MetricValueStatus{}
}

// identityOf is a metric without its target.
func identityOf(metric hpa.Metric) hpa.Metric {
	return hpa.Metric{Source: metric.Source, Name: metric.Name, Container: metric.Container}
}

func statusOf(status *autoscalingv2.MetricStatus) (identity hpa.Metric, current autoscalingv2.MetricValueStatus) {
	identity.Source = hpa.Source(status.Type)
	switch {
	case status.Resource != nil:
		identity.Name, current = string(status.Resource.Name), status.Resource.Current
	case status.ContainerResource != nil:
		identity.Name, current = string(status.ContainerResource.Name), status.ContainerResource.Current
		identity.Container = status.ContainerResource.Container
	case status.Pods != nil:
		identity.Name, current = status.Pods.Metric.Name, status.Pods.Current
	case status.Object != nil:
		identity.Name, current = status.Object.Metric.Name, status.Object.Current
	case status.External != nil:
		identity.Name, current = status.External.Metric.Name, status.External.Current
	}
	return identity, current
}

func reportedValue(metric hpa.Metric, current autoscalingv2.MetricValueStatus, pods int32) (value workload.Optional[workload.Quantity]) {
	switch {
	case metric.Type == hpa.Utilization && current.AverageUtilization != nil:
		return workload.Some(workload.Quantity(*current.AverageUtilization) * hpa.Percent)
	case metric.Type == hpa.Value:
		return usableAmount(current.Value)
	case metric.Type == hpa.AverageValue:
		value = usableAmount(current.AverageValue)
	}
	if average, ok := value.Get(); ok && isTotalPerPod(metric) {
		return workload.Some(totalOf(average, pods))
	}
	return value
}

// totalOf undoes an average that was rounded up: 33.334 on 3 pods was 100.
func totalOf(average workload.Quantity, pods int32) workload.Quantity {
	total := average.Times(int64(pods))
	if excess := total % workload.Unit; excess < workload.Quantity(pods) {
		return total - excess
	}
	return total
}

func usableAmount(amount *resource.Quantity) (value workload.Optional[workload.Quantity]) {
	if amount != nil {
		if converted, err := kube.Quantity(*amount); err == nil {
			return workload.Some(converted)
		}
	}
	return value
}
