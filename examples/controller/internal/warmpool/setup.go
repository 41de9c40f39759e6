package warmpool

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/selection"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/setpoint/setpoint/examples/controller/api/v1alpha1"
)

const (
	// longestBackoff is how long a pool may take to notice that its quota was raised.
	longestBackoff = 30 * time.Second
	// longestRound ends a round that hangs. The next one takes up its plan.
	longestRound = time.Minute
	// concurrentPools is how many pools have a round at the same time.
	concurrentPools = 4
)

// Scheme returns the kinds that the controller reads and writes.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(corev1.AddToScheme(scheme))
	v1alpha1.AddToScheme(scheme)
	return scheme
}

// CacheOptions keep the cluster's other pods out of the controller's memory.
func CacheOptions() cache.Options {
	inAPool, err := labels.NewRequirement(PoolLabel, selection.Exists, nil)
	utilruntime.Must(err)
	return cache.Options{
		ByObject:         map[client.Object]cache.ByObject{&corev1.Pod{}: {Label: labels.NewSelector().Add(*inAPool)}},
		DefaultTransform: cache.TransformStripManagedFields(),
	}
}

// Register adds the controller to a manager. See [Reconciler.Pace] for pace.
func Register(manager ctrl.Manager, pace time.Duration) error {
	if pace <= 0 {
		return fmt.Errorf("pace must be positive, not %v", pace)
	}
	r := &Reconciler{
		Client:  manager.GetClient(),
		Live:    manager.GetAPIReader(),
		Events:  manager.GetEventRecorder(v1alpha1.Group + "/controller"),
		Metrics: NewMetrics(metrics.Registry),
		Now:     time.Now,
		Pace:    pace,
	}
	return ctrl.NewControllerManagedBy(manager).
		For(&v1alpha1.WarmPool{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.Pod{}, r.paced(func(pod client.Object) string { return pod.GetLabels()[PoolLabel] })).
		Watches(&v1alpha1.PodClaim{}, r.paced(func(claim client.Object) string { return claim.(*v1alpha1.PodClaim).Spec.PoolName })).
		Watches(&corev1.PodTemplate{}, handler.EnqueueRequestsFromMapFunc(r.poolsUsing)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: concurrentPools,
			ReconciliationTimeout:   longestRound,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](pace, max(pace, longestBackoff)),
		}).
		Complete(r)
}

// paced asks for a round of an object's pool, one Pace after the object changes.
func (r *Reconciler) paced(poolOf func(client.Object) string) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	add := func(object client.Object, q queue) {
		if name := poolOf(object); name != "" {
			q.AddAfter(ctrl.Request{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}}, r.Pace)
		}
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { add(e.Object, q) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { add(e.ObjectOld, q); add(e.ObjectNew, q) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { add(e.Object, q) },
	}
}

func (r *Reconciler) poolsUsing(ctx context.Context, template client.Object) (requests []ctrl.Request) {
	var pools v1alpha1.WarmPoolList
	if err := r.Client.List(ctx, &pools, client.InNamespace(template.GetNamespace())); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "cannot list the pools of a template")
	}
	for i := range pools.Items {
		if warmPool := &pools.Items[i]; warmPool.Spec.TemplateName == template.GetName() {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(warmPool)})
		}
	}
	return requests
}
