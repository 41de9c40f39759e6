package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

// addLimitRange keeps the defaults for containers. The API server completes them:
// the limit from max, and the request from the limit or else from min.
func (o *Objects) addLimitRange(limitRange *corev1.LimitRange) error {
	var defaults workload.Requirements
	for i, item := range limitRange.Spec.Limits {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		limits, limitsErr := overlay(item.Max, item.Default)
		requests, requestsErr := overlay(item.Min, item.Max, item.Default, item.DefaultRequest)
		if err := cmp.Or(limitsErr, requestsErr); err != nil {
			return invalid.Within(fmt.Sprintf("spec.limits[%d]", i), err)
		}
		defaults = workload.Requirements{Requests: requests, Limits: limits}
	}
	inNamespace := o.limitRanges[limitRange.Namespace]
	put(&inNamespace, limitRange.Name, defaults, true)
	put(&o.limitRanges, limitRange.Namespace, inNamespace, true)
	return nil
}

// overlay lets each list override those before it.
func overlay(lists ...corev1.ResourceList) (workload.Resources, error) {
	merged := corev1.ResourceList{}
	for _, list := range lists {
		maps.Copy(merged, list)
	}
	return kube.Resources(merged)
}

// admitted returns the pod with the defaults of its namespace's LimitRanges.
func (o *Objects) admitted(pod workload.Pod) workload.Pod {
	ranges := o.limitRanges[pod.Namespace]
	for _, name := range slices.Sorted(maps.Keys(ranges)) {
		pod.InitContainers = withDefaults(pod.InitContainers, ranges[name])
		pod.Containers = withDefaults(pod.Containers, ranges[name])
	}
	return pod
}

func withDefaults(containers []workload.Container, defaults workload.Requirements) []workload.Container {
	containers = slices.Clone(containers)
	for i := range containers {
		c := &containers[i]
		c.Requests, c.Limits = completed(c.Requests, defaults.Requests), completed(c.Limits, defaults.Limits)
	}
	return containers
}

func completed(amounts, defaults workload.Resources) workload.Resources {
	for name, amount := range defaults.All() {
		if amounts.Get(name) == 0 {
			amounts = amounts.With(name, amount)
		}
	}
	return amounts
}
