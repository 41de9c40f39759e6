package hpa_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	autoscalingclient "k8s.io/client-go/kubernetes/typed/autoscaling/v2"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	autoscalinglisters "k8s.io/client-go/listers/autoscaling/v2"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/scale"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/controller/podautoscaler"

	"github.com/setpoint/setpoint/hpa"
)

// upstream is Kubernetes' whole controller, with its queue, its worker and its
// metrics client, over an API held in memory. It must run in a synctest bubble.
// Its own timer is set too long to fire, so that a trace chooses when it syncs.
type upstream struct {
	t           *testing.T
	autoscalers *informer
	pods        *informer
	scales      scales
	metrics     *metricsAPI
}

func startUpstream(t *testing.T, flags hpa.Controller) *upstream {
	const never = 100_000 * time.Hour
	u := &upstream{t: t, autoscalers: newInformer(), pods: newInformer(), metrics: &metricsAPI{}}
	u.scales.byName = map[string]*autoscalingv1.Scale{}
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{{Group: "apps", Version: "v1"}})
	mapper.Add(schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}, meta.RESTScopeNamespace)
	controller := podautoscaler.NewHorizontalController(t.Context(),
		discardedEvents{}, u.scales, statusWriter{store: u.autoscalers.store}, mapper, u.metrics.client(),
		autoscalerInformer{u.autoscalers}, podInformer{u.pods}, never,
		flags.DownscaleStabilization.Or(5*time.Minute), flags.Tolerance.Or(0.1),
		flags.CPUInitializationPeriod.Or(5*time.Minute), flags.InitialReadinessDelay.Or(30*time.Second))
	go controller.Run(t.Context(), 1)
	synctest.Wait()
	return u
}

// sync runs the controller once on the scene, and returns the count and the status.
func (u *upstream) sync(s *scene) (int32, autoscalingv2.HorizontalPodAutoscalerStatus) {
	pods := make([]any, len(s.Pods)) // as the store takes them
	for i, pod := range s.Pods {
		pods[i] = pod
	}
	require.NoError(u.t, u.pods.store.Replace(pods, ""))
	u.metrics.scene = s

	stored := storedByAPIServer(u.t, s.Autoscaler)
	if s.rival {
		rival := stored.DeepCopy()
		rival.Name, rival.Spec.ScaleTargetRef.Name = "rival", "rival"
		rivalScale := s.Scale.DeepCopy()
		rivalScale.Name, rivalScale.Spec.Replicas = "rival", rival.Spec.MaxReplicas
		u.run(rival, rivalScale)
		defer u.autoscalers.handler.OnDelete(rival)
	}
	return u.run(stored, s.Scale.DeepCopy())
}

func (u *upstream) run(autoscaler *autoscalingv2.HorizontalPodAutoscaler, target *autoscalingv1.Scale) (int32, autoscalingv2.HorizontalPodAutoscalerStatus) {
	lister := autoscalerInformer{u.autoscalers}.Lister().HorizontalPodAutoscalers(autoscaler.Namespace)
	autoscaler.Status = autoscalingv2.HorizontalPodAutoscalerStatus{}
	if previous, err := lister.Get(autoscaler.Name); err == nil {
		autoscaler.Status = previous.Status
	}
	require.NoError(u.t, u.autoscalers.store.Update(autoscaler))
	u.scales.byName[target.Name] = target
	u.autoscalers.handler.OnAdd(autoscaler, false)
	synctest.Wait()
	synced, err := lister.Get(autoscaler.Name)
	require.NoError(u.t, err)
	return u.scales.byName[target.Name].Spec.Replicas, *synced.Status.DeepCopy()
}

// informer is a store that the test fills. Like the stand-ins below, it has only
// the methods that the controller calls, and panics on any other.
type informer struct {
	cache.SharedIndexInformer
	store   cache.Indexer
	handler cache.ResourceEventHandler
}

func newInformer() *informer {
	return &informer{store: cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})}
}

func (i *informer) Informer() cache.SharedIndexInformer { return i }
func (i *informer) HasSynced() bool                     { return true }
func (i *informer) GetStore() cache.Store               { return i.store }

func (i *informer) AddEventHandlerWithResyncPeriod(handler cache.ResourceEventHandler, _ time.Duration) (cache.ResourceEventHandlerRegistration, error) {
	i.handler = handler
	return nil, nil
}

type autoscalerInformer struct{ *informer }

func (i autoscalerInformer) Lister() autoscalinglisters.HorizontalPodAutoscalerLister {
	return autoscalinglisters.NewHorizontalPodAutoscalerLister(i.store)
}

type podInformer struct{ *informer }

func (i podInformer) Lister() corelisters.PodLister { return corelisters.NewPodLister(i.store) }

type scales struct {
	scale.ScaleInterface
	byName map[string]*autoscalingv1.Scale
}

func (s scales) Scales(string) scale.ScaleInterface { return s }

func (s scales) Get(_ context.Context, _ schema.GroupResource, name string, _ metav1.GetOptions) (*autoscalingv1.Scale, error) {
	return s.byName[name].DeepCopy(), nil
}

func (s scales) Update(_ context.Context, _ schema.GroupResource, updated *autoscalingv1.Scale, _ metav1.UpdateOptions) (*autoscalingv1.Scale, error) {
	s.byName[updated.Name] = updated
	return updated, nil
}

type statusWriter struct {
	autoscalingclient.HorizontalPodAutoscalerInterface
	store cache.Store
}

func (w statusWriter) HorizontalPodAutoscalers(string) autoscalingclient.HorizontalPodAutoscalerInterface {
	return w
}

func (w statusWriter) UpdateStatus(
	_ context.Context, updated *autoscalingv2.HorizontalPodAutoscaler, _ metav1.UpdateOptions,
) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	return updated, w.store.Update(updated)
}

type discardedEvents struct{ coreclient.EventInterface }

func (e discardedEvents) Events(string) coreclient.EventInterface { return e }

func (discardedEvents) CreateWithEventNamespace(event *corev1.Event) (*corev1.Event, error) {
	return event, nil
}

func (discardedEvents) PatchWithEventNamespace(event *corev1.Event, _ []byte) (*corev1.Event, error) {
	return event, nil
}
