package kube

import (
	corev1 "k8s.io/api/core/v1"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// podSamples is a metrics API's list of values, one for each pod.
type podSamples interface {
	len() int
	podName(i int) string
	// copyTo sets the pod's usage and its times, if the entry holds a value.
	copyTo(dst *hpa.Pod, i int)
}

// podsReading joins pods and samples by name.
func podsReading(metric *hpa.Metric, pods []*corev1.Pod, samples podSamples) hpa.Reading {
	if samples.len() == 0 {
		return hpa.Reading{}
	}
	converted := make([]hpa.Pod, len(pods))
	indexOf := make(map[string]int, len(pods))
	for i, pod := range pods {
		indexOf[pod.Name] = i
		setLifecycle(&converted[i], pod)
		if metric.Type == hpa.Utilization {
			var err error
			if converted[i].Request, err = hpaRequest(metric, pod); err != nil {
				return hpa.Reading{Err: err}
			}
		}
	}
	for i := range samples.len() {
		index, listed := indexOf[samples.podName(i)]
		if !listed {
			index = len(converted)
			indexOf[samples.podName(i)] = index
			converted = append(converted, hpa.Pod{Status: hpa.PodUnlisted})
		}
		samples.copyTo(&converted[index], i)
	}
	return hpa.Reading{Pods: converted}
}

func setLifecycle(dst *hpa.Pod, pod *corev1.Pod) {
	ready := podCondition(pod, corev1.PodReady)
	switch {
	case pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed:
		dst.Status = hpa.PodEnding
	case pod.Status.Phase == corev1.PodPending:
		dst.Status = hpa.PodPending
	case ready == nil || pod.Status.StartTime == nil:
		dst.Status = hpa.PodUnreported
	default:
		dst.Started, dst.ReadyChanged = pod.Status.StartTime.Time, ready.LastTransitionTime.Time
		if ready.Status == corev1.ConditionFalse {
			dst.Status = hpa.PodNotReady
		}
	}
}

// hpaRequest is [hpa.Metric.Request] on the API object itself. That spares
// converting the pod, and tells a request of zero, which counts, from none.
func hpaRequest(metric *hpa.Metric, pod *corev1.Pod) (workload.Quantity, error) {
	if metric.Container == "" && pod.Spec.Resources != nil {
		if request, applies, err := podLevelRequest(metric, pod); applies || err != nil {
			return request, err
		}
	}
	var total workload.Quantity
	found := false
	for _, list := range [...]struct {
		containers   []corev1.Container
		onlySidecars bool
	}{{pod.Spec.Containers, false}, {pod.Spec.InitContainers, true}} {
		for i := range list.containers {
			container := &list.containers[i]
			if list.onlySidecars && !isSidecar(container) || metric.Container != "" && metric.Container != container.Name {
				continue
			}
			request, err := containerRequest(metric.Name, container, pod)
			if err != nil {
				return 0, err
			}
			total, found = total.Add(request), true
		}
	}
	if metric.Container != "" && !found {
		return 0, invalid.Field("containers", "pod %s has no container %s", pod.Name, metric.Container)
	}
	return total, nil
}

func isSidecar(container *corev1.Container) bool {
	return container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

func containerRequest(name string, container *corev1.Container, pod *corev1.Pod) (workload.Quantity, error) {
	request, ok := container.Resources.Requests[corev1.ResourceName(name)]
	if !ok {
		request, ok = container.Resources.Limits[corev1.ResourceName(name)]
	}
	if !ok {
		return 0, invalid.Field("resources.requests."+name, "is missing in container %s of pod %s", container.Name, pod.Name)
	}
	amount, err := quantity(name, &request, refuseExcess)
	if err != nil {
		return 0, invalid.Within("pods["+pod.Name+"].containers["+container.Name+"].resources.requests", err)
	}
	return amount, nil
}

// podLevelRequest applies if the pod has any request of its own, stated or defaulted.
func podLevelRequest(metric *hpa.Metric, pod *corev1.Pod) (request workload.Quantity, applies bool, err error) {
	var converted workload.Pod
	if err := convertPodResources(&converted, pod); err != nil {
		return 0, false, invalid.Within("pods["+pod.Name+"]", err)
	}
	if converted.PodLevel == nil {
		return 0, false, nil
	}
	name := corev1.ResourceName(metric.Name)
	_, requested := pod.Spec.Resources.Requests[name]
	_, limited := pod.Spec.Resources.Limits[name]
	inContainers, _ := containerCoverage(&pod.Spec, name)
	request = converted.Requests().Get(workload.ResourceName(name))
	if request == 0 && !requested && !limited && !inContainers {
		return 0, true, invalid.Field("resources.requests."+metric.Name, "is missing in pod %s", pod.Name)
	}
	return request, true, nil
}

// resourceSamples reads one resource from PodMetrics: that of the metric's
// container, or the sum if every container reports it.
type resourceSamples struct {
	pods   []metricsv1beta1.PodMetrics
	metric *hpa.Metric
}

func (s resourceSamples) len() int { return len(s.pods) }

func (s resourceSamples) podName(i int) string { return s.pods[i].Name }

func (s resourceSamples) copyTo(dst *hpa.Pod, i int) {
	sample := &s.pods[i]
	var total workload.Optional[workload.Quantity]
	for c := range sample.Containers {
		container := &sample.Containers[c]
		if s.metric.Container != "" && s.metric.Container != container.Name {
			continue
		}
		usage, ok := container.Usage[corev1.ResourceName(s.metric.Name)]
		if !ok {
			return
		}
		total = workload.Some(total.Or(0).Add(metricValue(&usage)))
	}
	if total.IsSet() {
		dst.Usage, dst.Sampled, dst.Window = total, sample.Timestamp.Time, sample.Window.Duration
	}
}

type customSamples []customv1beta2.MetricValue

func (s customSamples) len() int { return len(s) }

func (s customSamples) podName(i int) string { return s[i].DescribedObject.Name }

func (s customSamples) copyTo(dst *hpa.Pod, i int) {
	dst.Usage = workload.Some(metricValue(&s[i].Value))
}
