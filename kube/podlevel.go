package kube

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// podLevel converts spec.resources and completes it from the containers of
// converted. It returns nil if the pod sets nothing at that level.
func podLevel(pod *corev1.Pod, converted *workload.Pod) (*workload.Requirements, error) {
	own := pod.Spec.Resources
	if own == nil || len(own.Requests)+len(own.Limits) == 0 {
		return nil, nil
	}
	requests, err := resources(own.Requests, refuseExcess)
	if err != nil {
		return nil, invalid.Within("requests", err)
	}
	limits, err := resources(own.Limits, capExcess)
	if err != nil {
		return nil, invalid.Within("limits", err)
	}
	sum := workload.Pod{InitContainers: converted.InitContainers, Containers: converted.Containers}
	sumRequests, sumLimits := sum.Requests(), sum.Limits()

	var level workload.Requirements
	for _, name := range podLevelNames(own, sumLimits) {
		amounts := defaultPodLevel(pod, name,
			requestAndLimit{requests.Get(name), limits.Get(name)},
			requestAndLimit{sumRequests.Get(name), sumLimits.Get(name)})
		level.Requests = level.Requests.With(name, amounts.request)
		level.Limits = level.Limits.With(name, amounts.limit)
	}
	return &level, nil
}

type requestAndLimit struct{ request, limit workload.Quantity }

// defaultPodLevel completes one resource, given what the pod states and what its
// containers add up to.
func defaultPodLevel(pod *corev1.Pod, name workload.ResourceName, own, sum requestAndLimit) requestAndLimit {
	hasRequest, hasLimit := stated(pod.Spec.Resources, corev1.ResourceName(name))
	someRequest, allLimit := containerCoverage(&pod.Spec, corev1.ResourceName(name))

	result := own
	if name.IsHugePages() && !hasRequest && !hasLimit {
		result.limit, hasLimit = sum.limit, true
	}
	switch {
	case hasRequest:
	case someRequest && !name.IsHugePages() && takesContainerRequests(pod):
		result.request = sum.request
	default:
		result.request = result.limit
	}
	if !hasLimit && allLimit && !isStored(pod) {
		result.limit = max(result.request, sum.limit)
	}
	return result
}

// hasPodLevelRequest reports whether defaulting leaves the pod with a pod-level
// request for CPU or memory, which may be zero.
func hasPodLevelRequest(pod *corev1.Pod, name corev1.ResourceName) bool {
	hasRequest, hasLimit := stated(pod.Spec.Resources, name)
	someRequest, _ := containerCoverage(&pod.Spec, name)
	return hasRequest || hasLimit || someRequest && takesContainerRequests(pod)
}

// isStored reports whether an API server has created the pod. Kubernetes 1.37
// completes more of the pod level than earlier versions did, but only then, so
// a stored pod gets just what every version gives.
func isStored(pod *corev1.Pod) bool { return pod.UID != "" && !pod.CreationTimestamp.IsZero() }

func takesContainerRequests(pod *corev1.Pod) bool {
	return len(pod.Spec.Resources.Limits) > 0 || !isStored(pod)
}

// podLevelNames lists CPU, memory, and the huge pages that the pod or its
// containers name.
func podLevelNames(own *corev1.ResourceRequirements, containerLimits workload.Resources) []workload.ResourceName {
	names := slices.Collect(maps.Keys(containerLimits.Extended))
	for _, list := range []corev1.ResourceList{own.Requests, own.Limits} {
		for name := range list {
			names = append(names, workload.ResourceName(name))
		}
	}
	names = slices.DeleteFunc(names, func(name workload.ResourceName) bool { return !name.IsHugePages() })
	return append(names, workload.CPU, workload.Memory)
}

// containerCoverage reports whether some container has a request for the
// resource, stated or copied from its limit, and whether all have a limit. An
// explicit zero counts.
func containerCoverage(spec *corev1.PodSpec, name corev1.ResourceName) (someRequest, allLimit bool) {
	allLimit = true
	for _, list := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range list {
			hasRequest, hasLimit := stated(&list[i].Resources, name)
			someRequest = someRequest || hasRequest || hasLimit
			allLimit = allLimit && hasLimit
		}
	}
	return someRequest, someRequest && allLimit
}
