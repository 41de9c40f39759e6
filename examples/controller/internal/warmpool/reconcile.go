// Package warmpool reconciles WarmPools and their claims. Start reading at
// [Reconciler.Reconcile].
package warmpool

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/setpoint/setpoint/examples/controller/api/v1alpha1"
	"github.com/setpoint/setpoint/pool"
)

// Reconciler runs the rounds of all pools. It remembers nothing itself: what a
// round leaves for the next is in the pool's status.
type Reconciler struct {
	// Client reads from the cache, which may lag. Live asks the API server.
	Client client.Client
	Live   client.Reader

	Events  events.EventRecorder
	Metrics *Metrics
	Now     func() time.Time
	// Pace is how long changes are gathered before a round, so that a burst
	// costs a few rounds rather than one for each claim. It must be positive.
	Pace time.Duration
}

// errStale ends a round whose cache turned out to be behind.
var errStale = errors.New("the cache is behind the API server")

// Reconcile runs one round of one pool.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	// The pool is read live, because an old copy of its state would repeat changes.
	var warmPool v1alpha1.WarmPool
	err := r.Live.Get(ctx, request.NamespacedName, &warmPool)
	if apierrors.IsNotFound(err) || warmPool.DeletionTimestamp != nil {
		r.Metrics.forget(request.NamespacedName) // the garbage collector deletes the idle pods
		return ctrl.Result{}, nil
	}
	if err != nil {
		return ctrl.Result{}, err
	}

	current := round{Reconciler: r, warmPool: &warmPool, saved: warmPool.DeepCopy().Status, now: r.Now()}
	next, err := current.run(ctx)
	if problem, found := errors.AsType[*specError](err); found {
		next, err = 0, current.reportProblem(ctx, problem)
	}
	if errors.Is(err, errStale) || apierrors.IsConflict(err) {
		return ctrl.Result{RequeueAfter: r.Pace}, nil
	}
	return ctrl.Result{RequeueAfter: next}, err
}

// run hands out pods, sizes the pool, and returns when the next round is due.
func (r *round) run(ctx context.Context) (next time.Duration, err error) {
	config, err := configOf(&r.warmPool.Spec)
	if err != nil {
		return 0, &specError{reason: "InvalidSpec", cause: err}
	}
	if err := r.observe(ctx); err != nil {
		return 0, err
	}
	state, err := r.forgetUndoneDeletes(ctx, r.loadState())
	if err != nil {
		return 0, err
	}

	if err := r.serveClaims(ctx, pool.AppendAvailable(nil, r.observed.Pods, state)); err != nil {
		return 0, err
	}
	plan, state, err := pool.StepPods(config, r.observed, state, r.now)
	if err != nil {
		return 0, err
	}
	state = state.ExpectCreate(r.now, r.newPodNames(plan.Create)...)

	// Save first, then act. Whoever runs the next round, after a crash too, finds
	// the names in the state, and creates those pods rather than others.
	if err := r.savePlan(ctx, plan, state); err != nil {
		return 0, err
	}
	if err := errors.Join(r.deletePods(ctx, plan.Delete), r.createPods(ctx, state)); err != nil {
		return 0, err
	}
	if plan.Backoff {
		return 0, errors.New(plan.String())
	}
	return plan.RequeueAfter, nil
}
