package hpa

import (
	"iter"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// Request returns what the pod's utilization is measured against: the request
// of the metric's container if it names one; otherwise the pod-level request if
// the pod has any; otherwise the sum over its containers and sidecars.
//
// If a container that counts has no request, the error names it and the pod.
// Put that error in [Reading.Err].
func (m Metric) Request(pod *workload.Pod) (workload.Quantity, error) {
	if pod == nil {
		return 0, invalid.Field("pod", "must not be nil")
	}
	resource := workload.ResourceName(m.Name)
	if m.Container == "" && hasPodLevelRequests(pod) {
		if request := pod.Requests().Get(resource); request != 0 {
			return request, nil
		}
		return 0, invalid.Field("resources.requests."+m.Name, "is missing in pod %s", pod.Name)
	}
	var total workload.Quantity
	for container := range runningContainers(pod) {
		if m.Container != "" && m.Container != container.Name {
			continue
		}
		request := container.Requests.Get(resource)
		if request == 0 {
			return 0, invalid.Field("resources.requests."+m.Name, "is missing in container %s of pod %s", container.Name, pod.Name)
		}
		total = total.Add(request)
	}
	if m.Container != "" && total == 0 {
		return 0, invalid.Field("containers", "pod %s has no container %s", pod.Name, m.Container)
	}
	return total, nil
}

func hasPodLevelRequests(pod *workload.Pod) bool {
	if pod.PodLevel != nil {
		for range pod.PodLevel.Requests.All() {
			return true
		}
	}
	return false
}

// runningContainers yields the containers and then the sidecars.
func runningContainers(pod *workload.Pod) iter.Seq[*workload.Container] {
	return func(yield func(*workload.Container) bool) {
		for i := range pod.Containers {
			if !yield(&pod.Containers[i]) {
				return
			}
		}
		for i := range pod.InitContainers {
			if pod.InitContainers[i].Sidecar && !yield(&pod.InitContainers[i]) {
				return
			}
		}
	}
}
