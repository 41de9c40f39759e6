package qos

import "github.com/setpoint/setpoint/workload"

// Class is a pod's quality-of-service class, as in status.qosClass.
type Class string

// The classes. Only CPU and memory count, and zero is the same as not set.
const (
	// Guaranteed pods have limits throughout, and requests that equal them.
	Guaranteed Class = "Guaranteed"
	// Burstable pods are all that are neither Guaranteed nor BestEffort.
	Burstable Class = "Burstable"
	// BestEffort pods have no request and no limit.
	BestEffort Class = "BestEffort"
)

// ClassOf returns the pod's class. Init containers count, and pod-level
// resources take the place of all containers'. A nil pod is BestEffort.
func ClassOf(pod *workload.Pod) Class {
	if pod == nil {
		return BestEffort
	}
	var found shapes
	if pod.PodLevel != nil {
		return found.with(&pod.PodLevel.Requests, &pod.PodLevel.Limits).class()
	}
	for i := range pod.InitContainers {
		found = found.with(&pod.InitContainers[i].Requests, &pod.InitContainers[i].Limits)
	}
	for i := range pod.Containers {
		found = found.with(&pod.Containers[i].Requests, &pod.Containers[i].Limits)
	}
	return found.class()
}

// shapes records what has been found among a pod's requests and limits.
type shapes struct{ anySet, anyLoose bool }

func (s shapes) with(requests, limits *workload.Resources) shapes {
	return shapes{
		anySet:   s.anySet || requests.CPU != 0 || limits.CPU != 0 || requests.Memory != 0 || limits.Memory != 0,
		anyLoose: s.anyLoose || !pinned(requests.CPU, limits.CPU) || !pinned(requests.Memory, limits.Memory),
	}
}

func (s shapes) class() Class {
	switch {
	case !s.anySet:
		return BestEffort
	case s.anyLoose:
		return Burstable
	}
	return Guaranteed
}

func pinned(request, limit workload.Quantity) bool { return limit != 0 && request == limit }
