package warmpool_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/setpoint/setpoint/examples/controller/api/v1alpha1"
	"github.com/setpoint/setpoint/examples/controller/internal/warmpool"
)

const pace = 100 * time.Millisecond

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "ns", Name: name, UID: types.UID("uid-" + name)}
}

func keyOf(name string) client.ObjectKey { return client.ObjectKey{Namespace: "ns", Name: name} }

// fixture is one pool on a fake API server, whose cache can be made to lag and
// whose writes can be made to fail.
type fixture struct {
	t        *testing.T
	api      client.WithWatch
	now      time.Time
	events   *events.FakeRecorder
	registry *prometheus.Registry
	metrics  *warmpool.Metrics

	// While one of these is set, the cache shows it instead of the truth.
	stalePods   *corev1.PodList
	staleClaims *v1alpha1.PodClaimList
	// faults stand between the controller and the API server.
	faults interceptor.Funcs
}

// newFixture has a pool of at most 10 pods with a band of 2 to 4, and no pods yet.
func newFixture(t *testing.T) *fixture {
	f := &fixture{
		t: t, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
		events: events.NewFakeRecorder(100), registry: prometheus.NewRegistry(),
	}
	f.metrics = warmpool.NewMetrics(f.registry)
	template := &corev1.PodTemplate{ObjectMeta: named("template")}
	template.Template.Labels = map[string]string{"app": "sandbox"}
	template.Template.Spec.Containers = []corev1.Container{{Name: "main", Image: "sandbox"}}
	warmPool := &v1alpha1.WarmPool{ObjectMeta: named("pool"), Spec: v1alpha1.WarmPoolSpec{
		TemplateName: "template", PoolMax: 10, BufferMin: 2, BufferMax: 4,
		MaxUnavailable: new(intstr.FromInt32(10)), MemorySeconds: new(int32(0)),
	}}
	f.api = fake.NewClientBuilder().WithScheme(warmpool.Scheme()).WithObjects(template, warmPool).
		WithStatusSubresource(warmPool, &v1alpha1.PodClaim{}).Build()
	return f
}

// newWarmFixture has two Ready pods.
func newWarmFixture(t *testing.T) *fixture {
	f := newFixture(t)
	f.round()
	f.startPods()
	f.round()
	f.takeEvents()
	return f
}

// tryRound uses a new Reconciler each time, so every test also restarts the controller.
func (f *fixture) tryRound() (ctrl.Result, error) {
	funcs := f.faults
	funcs.List = f.listFromCache
	r := warmpool.Reconciler{
		Client: interceptor.NewClient(f.api, funcs), Live: f.api,
		Events: f.events, Metrics: f.metrics, Now: func() time.Time { return f.now }, Pace: pace,
	}
	return r.Reconcile(f.t.Context(), ctrl.Request{NamespacedName: keyOf("pool")})
}

func (f *fixture) round() (next time.Duration) {
	f.t.Helper()
	result, err := f.tryRound()
	require.NoError(f.t, err)
	return result.RequeueAfter
}

func (f *fixture) listFromCache(ctx context.Context, api client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
	if pods, ok := list.(*corev1.PodList); ok && f.stalePods != nil {
		f.stalePods.DeepCopyInto(pods)
		return nil
	}
	if claims, ok := list.(*v1alpha1.PodClaimList); ok && f.staleClaims != nil {
		*claims = *f.staleClaims.DeepCopyObject().(*v1alpha1.PodClaimList)
		return nil
	}
	return api.List(ctx, list, options...)
}

func (f *fixture) freezePods() { f.stalePods = &corev1.PodList{Items: f.pods()} }

func (f *fixture) freezeClaims() {
	f.staleClaims = &v1alpha1.PodClaimList{}
	require.NoError(f.t, f.api.List(f.t.Context(), f.staleClaims))
}

func (f *fixture) pods() []corev1.Pod {
	var list corev1.PodList
	require.NoError(f.t, f.api.List(f.t.Context(), &list))
	return list.Items
}

func (f *fixture) podNames() (names []string) {
	for _, pod := range f.pods() {
		names = append(names, pod.Name)
	}
	return names
}

// owners counts the pods by the name of their controller.
func (f *fixture) owners() map[string]int {
	owners := map[string]int{}
	for _, pod := range f.pods() {
		for _, owner := range pod.OwnerReferences {
			owners[owner.Name]++
		}
	}
	return owners
}

func (f *fixture) startPods() {
	for _, pod := range f.pods() {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		require.NoError(f.t, f.api.Status().Update(f.t.Context(), &pod))
	}
}

// claim makes claims one second apart.
func (f *fixture) claim(names ...string) {
	for _, name := range names {
		claim := &v1alpha1.PodClaim{ObjectMeta: named(name), Spec: v1alpha1.PodClaimSpec{PoolName: "pool"}}
		claim.CreationTimestamp = metav1.NewTime(f.now)
		require.NoError(f.t, f.api.Create(f.t.Context(), claim))
		f.now = f.now.Add(time.Second)
	}
}

func (f *fixture) claimStatus(name string) v1alpha1.PodClaimStatus {
	var claim v1alpha1.PodClaim
	require.NoError(f.t, f.api.Get(f.t.Context(), keyOf(name), &claim))
	return claim.Status
}

func (f *fixture) pool() *v1alpha1.WarmPool {
	var warmPool v1alpha1.WarmPool
	require.NoError(f.t, f.api.Get(f.t.Context(), keyOf("pool"), &warmPool))
	return &warmPool
}

func (f *fixture) editSpec(edit func(*v1alpha1.WarmPoolSpec)) {
	warmPool := f.pool()
	edit(&warmPool.Spec)
	require.NoError(f.t, f.api.Update(f.t.Context(), warmPool))
}

// condition returns "status reason", or "" if the pool has no such condition.
func (f *fixture) condition(kind string) string {
	if c := meta.FindStatusCondition(f.pool().Status.Conditions, kind); c != nil {
		return fmt.Sprint(c.Status, " ", c.Reason)
	}
	return ""
}

func (f *fixture) takeEvents() (taken []string) {
	for len(f.events.Events) > 0 {
		taken = append(taken, <-f.events.Events)
	}
	return taken
}
