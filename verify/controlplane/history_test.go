//go:build linux

package controlplane_test

import (
	"cmp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
)

const endMarker = "end-of-history"

// markEnd writes a pod and a claim at which a replay stops.
func (p *warmPool) markEnd(t *testing.T) {
	t.Helper()
	marker, err := p.Client.CoreV1().Pods(p.name).Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: endMarker},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none"}}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	p.claimFrom(t, "no-such-pool", endMarker)
	p.end = revisionOf(t, marker)
}

// history returns every write to the pool's pods and claims up to markEnd, in
// the order in which etcd made them. So it misses nothing that a test which
// polls could miss, and owes nothing to the controller's own account.
func (p *warmPool) history(t *testing.T) []write {
	t.Helper()
	require.NotZero(t, p.end, "the end is not marked")
	writes := p.replay(t, p.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(p.name))
	writes = append(writes, p.replay(t, p.resource("podclaims"))...)
	slices.SortFunc(writes, func(a, b write) int { return cmp.Compare(a.revision, b.revision) })
	return slices.DeleteFunc(writes, func(w write) bool { return w.revision > p.end })
}

// close deletes the pool, whose storm would slow later tests, and audits its history.
func (p *warmPool) close(t *testing.T) tally {
	t.Helper()
	require.NoError(t, p.resource("warmpools").Delete(t.Context(), p.name, metav1.DeleteOptions{}))
	a := auditOf(p.history(t), p.config.PoolMax)
	assert.Empty(t, a.violations, p.name)
	return a.tally
}

func (p *warmPool) replay(t *testing.T, resource dynamic.ResourceInterface) (writes []write) {
	t.Helper()
	// The API server may close a watch early; the next goes on from the last write.
	for from := p.origin; ; {
		changes, err := resource.Watch(t.Context(), metav1.ListOptions{ResourceVersion: from})
		require.NoError(t, err)
		for change := range changes.ResultChan() {
			object, ok := change.Object.(*unstructured.Unstructured)
			require.True(t, ok && change.Type != watch.Error, "the watch failed: %v", change.Object)
			if object.GetName() == endMarker {
				changes.Stop()
				return writes
			}
			writes, from = append(writes, writeOf(t, change.Type, object)), object.GetResourceVersion()
		}
	}
}

func writeOf(t *testing.T, change watch.EventType, object *unstructured.Unstructured) write {
	w := write{revision: revisionOf(t, object), gone: change == watch.Deleted}
	if object.GetKind() == "PodClaim" {
		w.claim = &claimState{name: object.GetName(), waiting: statusField(object, "phase") == "Waiting", pod: statusField(object, "podName")}
		return w
	}
	var pod corev1.Pod
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod))
	w.pod = &podState{name: pod.Name, terminating: pod.DeletionTimestamp != nil}
	if owner := metav1.GetControllerOf(&pod); owner != nil && owner.Kind == "PodClaim" {
		w.pod.claim = owner.Name
	}
	w.pod.ready = slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	return w
}

// revisionOf relies on all kinds living in one etcd, whose revision is their resource version.
func revisionOf(t *testing.T, object metav1.Object) int64 {
	revision, err := strconv.ParseInt(object.GetResourceVersion(), 10, 64)
	require.NoError(t, err)
	return revision
}
