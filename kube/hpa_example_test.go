package kube_test

import (
	"fmt"
	"log"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/kube"
)

func ExampleHPAObservation() {
	now := time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC)
	cpu := func(amount string) corev1.ResourceList { return corev1.ResourceList{"cpu": resource.MustParse(amount)} }
	web := metav1.ObjectMeta{Name: "web-1"}
	autoscaler := &autoscalingv2.HorizontalPodAutoscaler{Spec: autoscalingv2.HorizontalPodAutoscalerSpec{MaxReplicas: 10}}
	scale := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: 1}, Status: autoscalingv1.ScaleStatus{Replicas: 1}}
	pods := []*corev1.Pod{{
		ObjectMeta: web,
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: cpu("200m")}}}},
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning, StartTime: &metav1.Time{Time: now.Add(-time.Hour)},
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		},
	}}
	podMetrics := []metricsv1beta1.PodMetrics{{ObjectMeta: web, Containers: []metricsv1beta1.ContainerMetrics{{Usage: cpu("400m")}}}}
	var state hpa.State

	sync := func() error {
		spec, err := kube.HPASpec(autoscaler)
		if err != nil {
			return err
		}
		observation, err := kube.HPAObservation(autoscaler, scale, pods, kube.HPAMetrics{Pods: podMetrics})
		if err != nil {
			return err
		}
		decision, next, err := hpa.Step(spec, observation, state, now)
		if err != nil {
			return err
		}
		scale.Spec.Replicas, state = decision.Replicas, next
		autoscaler.Status, err = kube.HPAStatus(autoscaler, &decision, now)
		return err
	}
	if err := sync(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(scale.Spec.Replicas, autoscaler.Status.Conditions[0].Reason)
	fmt.Println(autoscaler.Status.Conditions[0].Message)
	// Output:
	// 3 SucceededRescale
	// 1 -> 3 (AboveTarget): cpu is 200% against a target of 80%, and asks for 3
}

func ExampleHPAV2() {
	percent := int32(60)
	autoscaler, err := kube.HPAV2(&autoscalingv1.HorizontalPodAutoscaler{
		Spec: autoscalingv1.HorizontalPodAutoscalerSpec{MaxReplicas: 10, TargetCPUUtilizationPercentage: &percent},
	})
	if err != nil {
		log.Fatal(err)
	}
	spec, err := kube.HPASpec(autoscaler)
	if err != nil {
		log.Fatal(err)
	}
	metric := spec.Metrics[0]
	fmt.Println(metric, metric.Type, metric.Format(metric.Target))
	// Output: cpu Utilization 60%
}
