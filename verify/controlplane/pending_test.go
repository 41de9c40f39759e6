//go:build linux

package controlplane_test

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/verify/controlplane"
)

// namedTaint is how this scheduler words what 1.37, which setpoint follows, calls "taint(s)".
var namedTaint = regexp.MustCompile(`taint \{[^}]*\}`)

// testPending predicts each pod's fate from its manifest, and then creates it.
func (s site) testPending(t *testing.T) {
	s.awaitRest(t)
	manifests, err := os.ReadFile("testdata/arrivals.yaml")
	require.NoError(t, err)
	for document := range strings.SplitSeq(string(manifests), "\n---\n") {
		manifest := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault}}
		require.NoError(t, yaml.UnmarshalStrict([]byte(document), manifest))
		predicted := s.predictPlacement(t, manifest)
		pod := s.schedule(t, manifest)

		if outcome := manifest.Annotations["outcome"]; outcome == "scheduled" {
			assert.Contains(t, predicted.Available, pod.Spec.NodeName, "pod %s: %s", pod.Name, refusalOf(pod))
		} else {
			// Sentences on preemption and on dynamic resources follow.
			filters, _, _ := strings.Cut(refusalOf(pod), ". ")
			assert.Contains(t, filters, outcome, "pod %s misses its purpose", pod.Name)
			assert.Equal(t, namedTaint.ReplaceAllString(filters, "taint(s)")+".", predicted.String(), "pod %s", pod.Name)
			// Left alone, it might be scheduled later, behind a prediction's back.
			require.NoError(t, s.Client.CoreV1().Pods(pod.Namespace).Delete(t.Context(), pod.Name, metav1.DeleteOptions{}))
		}
	}
}

func (s site) predictPlacement(t *testing.T, manifest *corev1.Pod) capacity.Placement {
	layout, err := capacity.NewLayout(s.snapshot(t))
	require.NoError(t, err)
	pod, err := kube.Pod(manifest)
	require.NoError(t, err)
	placement, err := layout.Explain(&pod)
	require.NoError(t, err)
	return placement
}

// schedule creates a pod, and returns it with the scheduler's answer.
func (s site) schedule(t *testing.T, manifest *corev1.Pod) *corev1.Pod {
	pods := s.Client.CoreV1().Pods(manifest.Namespace)
	pod, err := pods.Create(t.Context(), manifest, metav1.CreateOptions{})
	require.NoError(t, err)
	controlplane.Await(t, "the scheduler answers "+manifest.Name, func() error {
		pod, err = pods.Get(t.Context(), manifest.Name, metav1.GetOptions{})
		if err == nil && pod.Spec.NodeName == "" && refusalOf(pod) == "" {
			return errors.New("it has not")
		}
		return err
	})
	return pod
}
