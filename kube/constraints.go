package kube

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/setpoint/setpoint/workload"
)

// constraints returns nil if nothing but resources limits where the pod runs.
func constraints(_ *metav1.ObjectMeta, spec *corev1.PodSpec) (*workload.Constraints, error) {
	if len(spec.Tolerations) == 0 {
		return nil, nil
	}
	var converted workload.Constraints
	for _, t := range spec.Tolerations {
		converted.Tolerations = append(converted.Tolerations, workload.Toleration{
			Key: t.Key, Value: t.Value, AnyValue: t.Operator == corev1.TolerationOpExists, Effect: workload.TaintEffect(t.Effect),
		})
	}
	return &converted, nil
}

func taints(list []corev1.Taint) []workload.Taint {
	var converted []workload.Taint
	for _, t := range list {
		converted = append(converted, workload.Taint{Key: t.Key, Value: t.Value, Effect: workload.TaintEffect(t.Effect)})
	}
	return converted
}
