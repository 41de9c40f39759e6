package kube

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/setpoint/setpoint/workload"
)

func removal(_ *metav1.ObjectMeta, spec *corev1.PodSpec) workload.Removal {
	var facts workload.Removal
	for i := range spec.Volumes {
		if volume := &spec.Volumes[i]; volume.HostPath != nil || volume.EmptyDir != nil {
			facts.LocalStorage = true
		}
	}
	return facts
}
