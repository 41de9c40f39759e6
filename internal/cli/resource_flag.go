package cli

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

// parseResources reads the pairs of a flag such as --node cpu=4,memory=16Gi.
func parseResources(flag string, pairs map[string]string) (workload.Resources, error) {
	amounts := corev1.ResourceList{}
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		amount, err := resource.ParseQuantity(pairs[name])
		if err != nil {
			return workload.Resources{}, fmt.Errorf("%s: %s: %q is not a quantity such as 4 or 16Gi", flag, name, pairs[name])
		}
		amounts[corev1.ResourceName(name)] = amount
	}
	resources, err := kube.Resources(amounts)
	if err != nil {
		return resources, fmt.Errorf("%s: %w", flag, err)
	}
	return resources, nil
}
