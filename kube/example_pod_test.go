package kube_test

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	stats "k8s.io/kubelet/pkg/apis/stats/v1alpha1"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/eviction"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/qos"
	"github.com/setpoint/setpoint/workload"
)

// limitsOnly is a pod spec that states limits and no requests.
func limitsOnly() corev1.PodSpec {
	limits := corev1.ResourceList{"cpu": resource.MustParse("500m"), "memory": resource.MustParse("512Mi")}
	return corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Resources: corev1.ResourceRequirements{Limits: limits}}}}
}

func ExamplePod() {
	pod, err := kube.Pod(&corev1.Pod{Spec: limitsOnly()})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pod.Requests(), qos.ClassOf(&pod))
	// Output: cpu=500m,memory=512Mi Guaranteed
}

func ExamplePods() {
	listed := []*corev1.Pod{
		{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: limitsOnly()},
		{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "batch"}},
	}

	pods, err := kube.Pods(listed)
	if err != nil {
		log.Fatal(err)
	}
	for i := range pods {
		fmt.Println(pods[i].Ref, qos.ClassOf(&pods[i]))
	}
	// Output:
	// shop/web Guaranteed
	// shop/batch BestEffort
}

func ExampleTemplatePod() {
	pod, err := kube.TemplatePod(workload.Ref{Namespace: "shop", Name: "web"}, &corev1.PodTemplateSpec{Spec: limitsOnly()})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pod.Ref, pod.Requests())
	// Output: shop/web cpu=500m,memory=512Mi
}

func ExampleNode() {
	node, err := kube.Node(&corev1.Node{Status: corev1.NodeStatus{Capacity: corev1.ResourceList{"cpu": resource.MustParse("4")}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(node.Allocatable)
	// Output: cpu=4
}

func ExampleEvictionObservation() {
	pods := []*corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "1"}, Spec: limitsOnly()}}
	workingSet := uint64(300 << 20)
	summary := &stats.Summary{Pods: []stats.PodStats{
		{PodRef: stats.PodReference{UID: "1"}, Memory: &stats.MemoryStats{WorkingSetBytes: &workingSet}},
	}}

	observation, err := kube.EvictionObservation(summary, pods)
	if err != nil {
		log.Fatal(err)
	}
	order, err := eviction.AppendOrder(nil, eviction.MemoryAvailable, observation)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(order[0].Pod.Name, order[0])
	// Output: web uses 300Mi, within its request of 512Mi; priority 0
}

func ExampleEvictionConfig() {
	_, err := kube.EvictionConfig(&kube.KubeletConfiguration{EvictionSoft: map[string]string{"memory.available": "1Gi"}})
	fmt.Println(err)
	// Output: evictionSoftGracePeriod[memory.available]: must be set, since the signal has a soft threshold
}

func ExampleReservation() {
	reservation, err := kube.Reservation(&kube.KubeletConfiguration{KubeReserved: map[string]string{"memory": "1Gi"}})
	if err != nil {
		log.Fatal(err)
	}
	breakdown, err := capacity.Allocatable(workload.Resources{Memory: 4 * workload.GiB}, reservation)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(breakdown.Allocatable)
	// Output: memory=2972Mi
}
