package kube

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// podStatusRequests is what the kubelet reports for a pod as a whole.
type podStatusRequests struct {
	// requests is the larger of status.allocatedResources and status.resources.requests.
	requests workload.Resources
	// present is true if status.resources is set, and complete if both lists are.
	present, complete bool
}

// PodStatus gained these two fields in k8s.io/api v0.35. This package also
// builds against v0.34, so it finds them by name.
var (
	podStatusResources, hasPodStatusResources = reflect.TypeFor[corev1.PodStatus]().FieldByName("Resources")
	podStatusAllocated, _                     = reflect.TypeFor[corev1.PodStatus]().FieldByName("AllocatedResources")
)

func readPodStatus(status *corev1.PodStatus) (podStatusRequests, error) {
	if !hasPodStatusResources {
		return podStatusRequests{}, nil
	}
	fields := reflect.ValueOf(status).Elem()
	running, _ := fields.FieldByIndex(podStatusResources.Index).Interface().(*corev1.ResourceRequirements)
	if running == nil {
		return podStatusRequests{}, nil
	}
	allocated := *fields.FieldByIndex(podStatusAllocated.Index).Addr().Interface().(*corev1.ResourceList)

	runningRequests, err := resources(running.Requests, capExcess)
	if err != nil {
		return podStatusRequests{}, invalid.Within("status.resources.requests", err)
	}
	allocatedRequests, err := resources(allocated, capExcess)
	if err != nil {
		return podStatusRequests{}, invalid.Within("status.allocatedResources", err)
	}
	return podStatusRequests{
		requests: runningRequests.Max(allocatedRequests),
		present:  true,
		complete: running.Requests != nil && allocated != nil,
	}, nil
}
