package placement_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/setpoint/setpoint/capacity"
)

// BenchmarkPendingPod has both sides refuse a pod with spread and anti-affinity
// on each of 500 nodes that hold 15,000 pods. Both start from a built snapshot,
// and the scheduler runs on one goroutine, without scoring or preemption.
func BenchmarkPendingPod(b *testing.B) {
	nodes, pods := fullCluster(500, 30)
	pending := webPod("pending", "app0")
	u := newUpstream(b)
	u.load(nodes, pods)
	layout, err := capacity.NewLayout(convert(b, nodes, pods))
	require.NoError(b, err)
	ours := &convert(b, nil, []*corev1.Pod{pending}).Pods[0]

	b.Run("kubernetes", func(b *testing.B) {
		for b.Loop() {
			if _, err := u.schedule(b, pending); err == nil {
				b.Fatal("the pod fits")
			}
		}
	})
	b.Run("Explain", func(b *testing.B) {
		for b.Loop() {
			if placement, err := layout.Explain(ours); err != nil || placement.Fits() {
				b.Fatal(placement, err)
			}
		}
	})
	b.Run("FindNode", func(b *testing.B) {
		for b.Loop() {
			if node, err := layout.FindNode(ours); err != nil || node != "" {
				b.Fatal(node, err)
			}
		}
	})
}

func fullCluster(size, podsEach int) (nodes []*corev1.Node, pods []*corev1.Pod) {
	for i := range size {
		name := fmt.Sprint("n", i)
		nodes = append(nodes, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{hostname: name, zone: fmt.Sprint(i % 3)}},
			Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{
				corev1.ResourcePods: resource.MustParse("110"),
				corev1.ResourceCPU:  *resource.NewQuantity(int64(podsEach), resource.DecimalSI),
			}},
		})
		for j := range podsEach {
			pod := webPod(fmt.Sprint(name, "-", j), fmt.Sprint("app", i/10*podsEach+j))
			pod.Spec.NodeName = name
			pods = append(pods, pod)
		}
	}
	return nodes, pods
}

func webPod(name, app string) *corev1.Pod {
	labels := map[string]string{"app": app}
	selector := &metav1.LabelSelector{MatchLabels: labels}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, UID: types.UID(name), Labels: labels},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "app", Resources: corev1.ResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")},
			}}},
			Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: selector, TopologyKey: hostname}},
			}},
			TopologySpreadConstraints: []corev1.TopologySpreadConstraint{
				{MaxSkew: 1, TopologyKey: zone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selector},
			},
		},
	}
}
