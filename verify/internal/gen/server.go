package gen

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	podutil "k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	apicorev1 "k8s.io/kubernetes/pkg/apis/core/v1"
)

// Created returns a copy of the manifest with the defaults that Kubernetes' API
// server gives a new pod: those of decoding, then the pod-level ones.
func Created(manifest *corev1.Pod) *corev1.Pod {
	pod := manifest.DeepCopy()
	apicorev1.SetObjectDefaults_Pod(pod)
	if pod.Spec.Resources == nil {
		return pod
	}
	var internal core.Pod
	if err := apicorev1.Convert_v1_Pod_To_core_Pod(pod, &internal, nil); err != nil {
		panic(err)
	}
	podutil.DefaultPodLevelResources(&internal)
	var created corev1.Pod
	if err := apicorev1.Convert_core_Pod_To_v1_Pod(&internal, &created, nil); err != nil {
		panic(err)
	}
	return &created
}

// Resize gives a created pod the resource status that a kubelet reports: settled,
// in the middle of an in-place resize, or after an infeasible one.
func (s Source) Resize(pod *corev1.Pod) {
	drift := Pick(s, 0, 30, 70)
	pod.Status.InitContainerStatuses = s.containerStatuses(pod.Spec.InitContainers, drift)
	pod.Status.ContainerStatuses = s.containerStatuses(pod.Spec.Containers, drift)
	if s.Chance(40) {
		requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{ExcludeOverhead: true})
		pod.Status.AllocatedResources = s.reported(requests, drift)
		pod.Status.Resources = &corev1.ResourceRequirements{Requests: s.reported(requests, drift)}
	}
	if s.Chance(30) {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
			Type:   corev1.PodResizePending,
			Status: corev1.ConditionTrue,
			Reason: Pick(s, corev1.PodReasonInfeasible, corev1.PodReasonDeferred),
		})
	}
}

func (s Source) containerStatuses(containers []corev1.Container, drift int) []corev1.ContainerStatus {
	var statuses []corev1.ContainerStatus
	for _, container := range containers {
		if s.Chance(10) {
			continue
		}
		status := corev1.ContainerStatus{Name: container.Name, AllocatedResources: s.reported(container.Resources.Requests, drift)}
		if s.Chance(80) {
			status.Resources = &corev1.ResourceRequirements{Requests: s.reported(container.Resources.Requests, drift)}
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// reported returns a copy of the requests, at times absent. CPU and memory each
// differ in drift percent of the calls.
func (s Source) reported(requests corev1.ResourceList, drift int) corev1.ResourceList {
	if len(requests) == 0 || s.Chance(15) {
		return nil
	}
	list := requests.DeepCopy()
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if s.Chance(drift) {
			amount := s.Amount(name)
			amount.RoundUp(resource.Milli)
			list[name] = amount
		}
	}
	return list
}
