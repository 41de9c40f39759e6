package kube

import (
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/setpoint/setpoint/workload"
)

const (
	safeToEvictAnnotation  = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	localVolumesAnnotation = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
	daemonPodAnnotation    = "cluster-autoscaler.kubernetes.io/daemonset-pod"
)

func removal(meta *metav1.ObjectMeta, spec *corev1.PodSpec) workload.Removal {
	facts := workload.Removal{
		SafeToEvict: workload.SafeToEvict(meta.Annotations[safeToEvictAnnotation]),
		GracePeriod: workload.Some(gracePeriod(spec.TerminationGracePeriodSeconds)),
		Daemon:      meta.Annotations[daemonPodAnnotation] == "true",
	}
	for i := range spec.Volumes {
		volume := &spec.Volumes[i]
		// The API server makes a volume without a source an emptyDir.
		emptyDir := volume.EmptyDir != nil || volume.VolumeSource == corev1.VolumeSource{}
		inMemory := volume.EmptyDir != nil && volume.EmptyDir.Medium == corev1.StorageMediumMemory
		facts.EmptyDir = facts.EmptyDir || emptyDir
		if volume.HostPath != nil || emptyDir && !inMemory {
			expendable := strings.Split(meta.Annotations[localVolumesAnnotation], ",")
			facts.LocalStorage = facts.LocalStorage || !slices.Contains(expendable, volume.Name)
		}
	}
	return facts
}

// gracePeriod follows the API server, which turns a negative period into 1 s.
func gracePeriod(seconds *int64) time.Duration {
	switch {
	case seconds == nil:
		return corev1.DefaultTerminationGracePeriodSeconds * time.Second
	case *seconds < 0:
		return time.Second
	}
	return time.Duration(min(*seconds, math.MaxInt64/int64(time.Second))) * time.Second
}
