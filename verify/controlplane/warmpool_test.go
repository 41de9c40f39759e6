//go:build linux

package controlplane_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/setpoint/setpoint/pool"
	"github.com/setpoint/setpoint/verify/controlplane"
)

// The tests know the controller only through its API, as its users do.
var poolAPI = schema.GroupVersion{Group: "warmpool.example.com", Version: "v1alpha1"}

const poolLabel = "warmpool.example.com/pool"

// warmPool is a pool in a namespace of the same name.
type warmPool struct {
	*operator
	name   string
	config pool.Config
	// origin is a resource version from before the pool's first pod.
	origin string
	// end is the revision of the end marker.
	end int64
}

type poolStatus struct {
	Allocated   int32              `json:"allocated"`
	Waiting     int32              `json:"waiting"`
	Ready       int32              `json:"ready"`
	Starting    int32              `json:"starting"`
	Terminating int32              `json:"terminating"`
	Conditions  []metav1.Condition `json:"conditions"`
	State       string             `json:"state"`
}

func (s poolStatus) reason(condition string) string {
	if found := meta.FindStatusCondition(s.Conditions, condition); found != nil {
		return found.Reason
	}
	return ""
}

const poolManifest = `
apiVersion: v1
kind: PodTemplate
metadata: {name: sandbox}
template:
  metadata:
    annotations: {%s: %v, %s: %v}
  spec:
    containers: [{name: main, image: sandbox}]
---
apiVersion: warmpool.example.com/v1alpha1
kind: WarmPool
metadata: {name: %s}
spec:
  templateName: sandbox
  policy: %s
  poolMin: %d
  poolMax: %d
  bufferMin: %d
  bufferMax: %d
  maxUnavailable: %v
  scaleInDelaySeconds: %.0f
  memorySeconds: %.0f
`

// termination is how long the pods of every pool take to end.
const termination = 500 * time.Millisecond

// newPool creates a pool. The configuration must set MaxUnavailable,
// ScaleInDelay and Memory.
func (o *operator) newPool(t *testing.T, name string, c pool.Config, startup time.Duration) *warmPool {
	t.Helper()
	namespace, err := o.Client.CoreV1().Namespaces().Create(t.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	require.NoError(t, err)
	p := &warmPool{operator: o, name: name, config: c, origin: namespace.ResourceVersion}
	budget, _ := c.MaxUnavailable.Get()
	p.apply(t, fmt.Sprintf(poolManifest,
		controlplane.StartupAnnotation, startup, controlplane.TerminationAnnotation, termination,
		name, c.Policy, c.PoolMin, c.PoolMax, c.BufferMin, c.BufferMax,
		budget, c.ScaleInDelay.Or(0).Seconds(), c.Memory.Or(0).Seconds()))
	return p
}

func (p *warmPool) apply(t *testing.T, manifest string) {
	t.Helper()
	_, err := p.TryKubectl(t, manifest, "apply", "--namespace", p.name, "--filename", "-")
	require.NoError(t, err)
}

func (p *warmPool) resource(name string) dynamic.ResourceInterface {
	return p.Dynamic.Resource(poolAPI.WithResource(name)).Namespace(p.name)
}

func (p *warmPool) editSpec(t *testing.T, fields string) {
	t.Helper()
	_, err := p.resource("warmpools").Patch(t.Context(), p.name, types.MergePatchType, []byte(`{"spec":`+fields+`}`), metav1.PatchOptions{})
	require.NoError(t, err)
}

func (p *warmPool) awaitStatus(t *testing.T, what string, holds func(poolStatus) bool) (status poolStatus) {
	t.Helper()
	p.await(t, "pool "+p.name+" "+what, func() error {
		object, err := p.resource("warmpools").Get(t.Context(), p.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		fields, _, _ := unstructured.NestedMap(object.Object, "status")
		status = poolStatus{}
		require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status))
		if !holds(status) {
			return fmt.Errorf("its status is %+v", status)
		}
		return nil
	})
	return status
}

// awaitSettled waits until the pool is at rest in its band, and holds just the
// pods that its status counts.
func (p *warmPool) awaitSettled(t *testing.T, allocated int32) poolStatus {
	t.Helper()
	return p.awaitStatus(t, "settles", func(s poolStatus) bool {
		return s.reason("Settled") == string(pool.AtDesiredSize) && !strings.Contains(s.State, "unseen") &&
			s.Allocated == allocated && s.Waiting+s.Starting+s.Terminating == 0 &&
			p.config.BufferMin <= s.Ready && s.Ready <= p.config.BufferMax &&
			len(p.pods(t).Items) == int(s.Allocated+s.Ready)
	})
}

func (p *warmPool) pods(t *testing.T) *corev1.PodList {
	t.Helper()
	pods, err := p.Client.CoreV1().Pods(p.name).List(t.Context(), metav1.ListOptions{LabelSelector: poolLabel})
	require.NoError(t, err)
	return pods
}

func (p *warmPool) awaitEvent(t *testing.T, reason string) {
	t.Helper()
	p.await(t, "an Event says "+reason, func() error {
		events, err := p.Client.CoreV1().Events(p.name).List(t.Context(),
			metav1.ListOptions{FieldSelector: "involvedObject.kind=WarmPool,reason=" + reason})
		if err == nil && len(events.Items) == 0 {
			return fmt.Errorf("pool %s has none", p.name)
		}
		return err
	})
}

// claimNames returns names that sort in the order of their numbers.
func claimNames(first, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("claim-%03d", first+i)
	}
	return names
}

func (p *warmPool) claim(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		p.claimFrom(t, p.name, name)
	}
}

func (p *warmPool) claimFrom(t *testing.T, poolName, name string) {
	t.Helper()
	claim := &unstructured.Unstructured{}
	claim.SetGroupVersionKind(poolAPI.WithKind("PodClaim"))
	claim.SetName(name)
	require.NoError(t, unstructured.SetNestedField(claim.Object, poolName, "spec", "poolName"))
	_, err := p.resource("podclaims").Create(t.Context(), claim, metav1.CreateOptions{})
	require.NoError(t, err)
}

func (p *warmPool) release(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		require.NoError(t, p.resource("podclaims").Delete(t.Context(), name, metav1.DeleteOptions{}))
	}
}

// giveUp deletes those of the claims that have got no pod.
func (p *warmPool) giveUp(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		require.NoError(t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
			claim, err := p.resource("podclaims").Get(t.Context(), name, metav1.GetOptions{})
			if err != nil || statusField(claim, "podName") != "" {
				return err
			}
			return p.resource("podclaims").Delete(t.Context(), name, *metav1.NewRVDeletionPrecondition(claim.GetResourceVersion()))
		}))
	}
}

func statusField(object *unstructured.Unstructured, name string) string {
	value, _, _ := unstructured.NestedString(object.Object, "status", name)
	return value
}
