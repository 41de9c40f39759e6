//go:build linux

package controlplane_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/qos"
)

// testQoS predicts from the manifest, so it checks the API server's defaulting too.
func (s site) testQoS(t *testing.T) {
	outcomes := map[string]int{}
	for _, spec := range qosSpecs() {
		manifest := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "qos"}, Spec: spec}
		pod, err := kube.Pod(manifest)
		require.NoError(t, err)
		predicted := string(qos.ClassOf(&pod))
		if len(qos.AppendRejections(nil, &pod)) > 0 {
			predicted = "rejected"
		}

		created, err := s.Client.CoreV1().Pods(metav1.NamespaceDefault).Create(t.Context(), manifest, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		outcome := "rejected"
		if !apierrors.IsInvalid(err) {
			require.NoError(t, err)
			outcome = string(created.Status.QOSClass)
		}
		assert.Equal(t, outcome, predicted, "%v\n%v", err, &spec)
		outcomes[outcome]++
	}
	t.Log(outcomes)
	assert.Len(t, outcomes, 4, "three classes and a rejection")
}

// qosSpecs puts each way of setting CPU and memory on a lone container, on an
// init container and a sidecar of a Guaranteed one, and on the pod as a whole.
func qosSpecs() (specs []corev1.PodSpec) {
	containers := func(name string, resources corev1.ResourceRequirements) []corev1.Container {
		return []corev1.Container{{Name: name, Image: "app", Resources: resources}}
	}
	guaranteed := containers("main", requirements(setting{"1", "1"}, setting{"1", "1"}))
	settings := []setting{{"", ""}, {"1", ""}, {"", "2"}, {"1", "2"}, {"2", "2000m"}, {"0", "2"}, {"3", "2"}}
	for _, cpu := range settings {
		for _, memory := range settings {
			resources := requirements(cpu, memory)
			sidecar := containers("sidecar", resources)
			sidecar[0].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
			specs = append(specs,
				corev1.PodSpec{Containers: containers("main", resources)},
				corev1.PodSpec{Containers: guaranteed, InitContainers: containers("init", resources)},
				corev1.PodSpec{Containers: guaranteed, InitContainers: sidecar},
				corev1.PodSpec{Containers: containers("main", corev1.ResourceRequirements{}), Resources: &resources})
		}
	}
	return specs
}

// setting is one resource's request and limit. An empty one is left out.
type setting struct{ request, limit string }

func requirements(cpu, memory setting) corev1.ResourceRequirements {
	r := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for name, s := range map[corev1.ResourceName]setting{corev1.ResourceCPU: cpu, corev1.ResourceMemory: memory} {
		if s.request != "" {
			r.Requests[name] = resource.MustParse(s.request)
		}
		if s.limit != "" {
			r.Limits[name] = resource.MustParse(s.limit)
		}
	}
	return r
}
