package qos

import (
	"fmt"

	"github.com/setpoint/setpoint/workload"
)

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

// Reason says how a request and its limit fall short of Guaranteed.
type Reason string

// The reasons of a [Cause].
const (
	NoRequestOrLimit  Reason = "NoRequestOrLimit"
	NoLimit           Reason = "NoLimit"
	RequestBelowLimit Reason = "RequestBelowLimit"
	// RequestAboveLimit makes the API server reject the pod.
	RequestAboveLimit Reason = "RequestAboveLimit"
)

// Cause is one request and limit that costs a pod the class Guaranteed.
type Cause struct {
	Reason Reason
	// Container is empty for the pod-level resources.
	Container string
	// Init is true for an init container or sidecar.
	Init           bool
	Resource       workload.ResourceName
	Request, Limit workload.Quantity
}

// AppendCauses appends all that costs the pod Guaranteed: init containers first,
// and CPU before memory. It appends nothing for a Guaranteed or nil pod.
func AppendCauses(dst []Cause, pod *workload.Pod) []Cause {
	if pod == nil {
		return dst
	}
	if pod.PodLevel != nil {
		return appendCauses(dst, Cause{}, &pod.PodLevel.Requests, &pod.PodLevel.Limits)
	}
	for i := range pod.InitContainers {
		c := &pod.InitContainers[i]
		dst = appendCauses(dst, Cause{Container: c.Name, Init: true}, &c.Requests, &c.Limits)
	}
	for i := range pod.Containers {
		c := &pod.Containers[i]
		dst = appendCauses(dst, Cause{Container: c.Name}, &c.Requests, &c.Limits)
	}
	return dst
}

func appendCauses(dst []Cause, cause Cause, requests, limits *workload.Resources) []Cause {
	for _, name := range [...]workload.ResourceName{workload.CPU, workload.Memory} {
		cause.Resource, cause.Request, cause.Limit = name, requests.Get(name), limits.Get(name)
		if !pinned(cause.Request, cause.Limit) {
			cause.Reason = shortfall(cause.Request, cause.Limit)
			dst = append(dst, cause)
		}
	}
	return dst
}

func shortfall(request, limit workload.Quantity) Reason {
	switch {
	case limit == 0 && request == 0:
		return NoRequestOrLimit
	case limit == 0:
		return NoLimit
	case request < limit:
		return RequestBelowLimit
	}
	return RequestAboveLimit
}

// String returns a sentence such as "container app has no cpu limit".
func (c Cause) String() string {
	who := "container " + c.Container
	switch {
	case c.Container == "":
		who = "the pod level"
	case c.Init:
		who = "init " + who
	}
	side := "below"
	switch c.Reason {
	case NoRequestOrLimit:
		return fmt.Sprintf("%s has no %s request or limit", who, c.Resource)
	case NoLimit:
		return fmt.Sprintf("%s has no %s limit", who, c.Resource)
	case RequestAboveLimit:
		side = "above"
	}
	return fmt.Sprintf("%s requests %s of %s, %s its limit of %s",
		who, c.Request.Format(c.Resource), c.Resource, side, c.Limit.Format(c.Resource))
}
