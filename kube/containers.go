package kube

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// convertPodResources converts the resources of the spec.
func convertPodResources(dst *workload.Pod, pod *corev1.Pod) (err error) {
	if dst.InitContainers, err = containers("spec.initContainers", pod.Spec.InitContainers); err != nil {
		return err
	}
	for i := range dst.InitContainers {
		dst.InitContainers[i].Sidecar = isSidecar(&pod.Spec.InitContainers[i])
	}
	if dst.Containers, err = containers("spec.containers", pod.Spec.Containers); err != nil {
		return err
	}
	if err := overlay(&dst.Overhead, pod.Spec.Overhead, refuseExcess); err != nil {
		return invalid.Within("spec.overhead", err)
	}
	dst.PodLevel, err = podLevel(pod, dst)
	return invalid.Within("spec.resources", err)
}

func containers(field string, specs []corev1.Container) ([]workload.Container, error) {
	if len(specs) == 0 {
		return nil, nil
	}
	converted := make([]workload.Container, len(specs))
	for i := range specs {
		if err := convertContainer(&converted[i], &specs[i]); err != nil {
			return nil, invalid.Within(fmt.Sprintf("%s[%d].resources", field, i), err)
		}
	}
	return converted, nil
}

// convertContainer lays the requests over the limits, so that a missing request
// is its limit and an explicit zero stays zero.
func convertContainer(dst *workload.Container, spec *corev1.Container) error {
	dst.Name = spec.Name
	if err := overlay(&dst.Limits, spec.Resources.Limits, capExcess); err != nil {
		return invalid.Within("limits", err)
	}
	dst.Requests = dst.Limits
	if err := overlay(&dst.Requests, spec.Resources.Requests, refuseExcess); err != nil {
		return invalid.Within("requests", err)
	}
	if dst.Requests.CPU == 0 {
		hasRequest, hasLimit := stated(&spec.Resources, corev1.ResourceCPU)
		dst.ZeroCPURequest = hasRequest || hasLimit
	}
	return nil
}

// stated reports whether a request and a limit are written down, be it as zero.
func stated(requirements *corev1.ResourceRequirements, name corev1.ResourceName) (hasRequest, hasLimit bool) {
	_, hasRequest = requirements.Requests[name]
	_, hasLimit = requirements.Limits[name]
	return hasRequest, hasLimit
}
