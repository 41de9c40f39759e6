package warmpool

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/setpoint/setpoint/examples/controller/api/v1alpha1"
	"github.com/setpoint/setpoint/pool"
	"github.com/setpoint/setpoint/workload"
)

// serveClaims hands the available pods to the oldest claims, brings each claim's
// status up to date, and counts those that are left waiting.
func (r *round) serveClaims(ctx context.Context, available []int) error {
	held := map[types.UID]*corev1.Pod{}
	for _, pod := range r.pods {
		if claim := claimOf(pod); claim != nil {
			held[claim.UID] = pod
		}
	}
	for i := range r.claims {
		claim := &r.claims[i]
		var err error
		switch pod := held[claim.UID]; {
		case claim.Status.PodName != "":
			err = r.noticeLoss(ctx, claim, pod)
		case pod != nil: // an earlier round ended between its two writes
			err = r.announce(ctx, claim, pod)
		case len(available) > 0:
			err = r.handOut(ctx, claim, available[0])
			if r.observed.Pods[available[0]].Use == pool.Allocated {
				available = available[1:]
			}
		default:
			if err = r.setPhase(ctx, claim, v1alpha1.ClaimWaiting); err == nil {
				r.observed.Waiting++
			}
		}
		// A claim that is not found was released a moment ago.
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("claim %s: %w", claim.Name, err)
		}
	}
	return nil
}

// handOut makes the claim the pod's owner. The write succeeds only if the pod
// is still as the cache shows it, so no pod goes to two claims.
func (r *round) handOut(ctx context.Context, claim *v1alpha1.PodClaim, position int) error {
	var live v1alpha1.PodClaim
	if err := r.Live.Get(ctx, r.key(claim.Name), &live); err != nil {
		return err
	}
	if live.ResourceVersion != claim.ResourceVersion {
		return errStale // it may have a pod already
	}

	idle := r.pods[position]
	pod := idle.DeepCopy()
	if err := controllerutil.RemoveControllerReference(r.warmPool, pod, r.Client.Scheme()); err != nil {
		return err
	}
	pod.OwnerReferences = append(pod.OwnerReferences, *metav1.NewControllerRef(claim, claimKind))
	err := r.Client.Patch(ctx, pod, client.MergeFromWithOptions(idle, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsNotFound(err) {
		return errStale
	}
	if err != nil {
		return err
	}
	r.observed.Pods[position].Use = pool.Allocated
	return r.announce(ctx, claim, pod)
}

// announce tells the claimant which pod is theirs.
func (r *round) announce(ctx context.Context, claim *v1alpha1.PodClaim, pod *corev1.Pod) error {
	claim.Status.PodName = pod.Name
	if err := r.setPhase(ctx, claim, v1alpha1.ClaimBound); err != nil {
		return err
	}
	r.Metrics.recordWait(r.warmPool, r.now.Sub(claim.CreationTimestamp.Time))
	return nil
}

// noticeLoss marks a claim Lost if its pod is gone. That is final, so the
// cache's word is not enough.
func (r *round) noticeLoss(ctx context.Context, claim *v1alpha1.PodClaim, cached *corev1.Pod) error {
	if claim.Status.Phase == v1alpha1.ClaimLost || alive(cached) {
		return nil
	}
	live, err := r.livePod(ctx, claim.Status.PodName)
	if err != nil || alive(live) {
		return err
	}
	return r.setPhase(ctx, claim, v1alpha1.ClaimLost)
}

func alive(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && !workload.Phase(pod.Status.Phase).Terminal()
}

func (r *round) setPhase(ctx context.Context, claim *v1alpha1.PodClaim, phase v1alpha1.ClaimPhase) error {
	if claim.Status.Phase == phase {
		return nil
	}
	claim.Status.Phase = phase
	return r.Client.Status().Update(ctx, claim)
}
