package warmpool

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/setpoint/setpoint/examples/controller/api/v1alpha1"
	"github.com/setpoint/setpoint/pool"
	"github.com/setpoint/setpoint/workload"
)

// newPodNames names pods before they exist, which makes their creates safe to repeat.
func (r *round) newPodNames(count int32) []workload.Ref {
	names := make([]workload.Ref, count)
	for i := range names {
		names[i] = workload.Ref{Namespace: r.warmPool.Namespace, Name: r.warmPool.Name + "-" + rand.String(8)}
	}
	return names
}

// carryOut makes the plan's changes, and any that an earlier round left undone.
// It takes those that were refused out of the state. After any other error the
// outcome is open, so the next round tries again.
func (r *round) carryOut(ctx context.Context, plan pool.Plan, state pool.State) error {
	var creates []workload.Ref
	deletes := sets.New[workload.Ref]()
	for _, deletion := range plan.Delete {
		deletes.Insert(deletion.Ref) // Legacy keeps no record of these
	}
	for _, change := range state.AppendUnseen(nil) {
		if change.Delete {
			deletes.Insert(change.Ref)
		} else {
			creates = append(creates, change.Ref)
		}
	}
	kept, deleteErr := r.deletePods(ctx, deletes)
	refused, createErr := r.createPods(ctx, creates)
	saveErr := r.saveState(ctx, state.Forget(kept...).Forget(refused...))
	return errors.Join(deleteErr, createErr, saveErr)
}

// deletePods deletes a pod only if it is still as the cache shows it, so one
// that was handed out meanwhile is kept.
func (r *round) deletePods(ctx context.Context, deletes sets.Set[workload.Ref]) (kept []workload.Ref, err error) {
	for i, pod := range r.pods {
		seen := r.observed.Pods[i]
		if seen.Terminating || !deletes.Has(seen.Ref) {
			continue
		}
		if seen.Use == pool.Allocated {
			kept = append(kept, seen.Ref)
			continue
		}
		switch err := r.Client.Delete(ctx, pod, client.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion}); {
		case apierrors.IsConflict(err):
			kept = append(kept, seen.Ref)
		case client.IgnoreNotFound(err) != nil:
			return kept, fmt.Errorf("deleting pod %s: %w", pod.Name, err)
		}
	}
	return kept, nil
}

// createPods sends no more creates after the first refusal.
func (r *round) createPods(ctx context.Context, expected []workload.Ref) (refused []workload.Ref, err error) {
	missing, err := r.missingPods(ctx, expected)
	if err != nil {
		return nil, err
	}
	for i, pod := range missing {
		switch err := r.Client.Create(ctx, r.newPod(pod.Name)); {
		case isRefusal(err):
			r.reportRefusal(err)
			return missing[i:], err
		case client.IgnoreAlreadyExists(err) != nil:
			return nil, fmt.Errorf("creating pod %s: %w", pod.Name, err)
		}
	}
	meta.RemoveStatusCondition(&r.warmPool.Status.Conditions, v1alpha1.ConditionCreateRefused)
	return nil, nil
}

// missingPods asks the API server which of the expected pods do not exist. A
// quota would charge a repeated create, or refuse it although the pod is there.
func (r *round) missingPods(ctx context.Context, expected []workload.Ref) (missing []workload.Ref, err error) {
	for _, pod := range expected {
		switch err := r.Live.Get(ctx, r.key(pod.Name), &corev1.Pod{}); {
		case apierrors.IsNotFound(err):
			missing = append(missing, pod)
		case err != nil:
			return nil, fmt.Errorf("looking for pod %s: %w", pod.Name, err)
		}
	}
	return missing, nil
}

// isRefusal reports whether the API server said no, as opposed to a timeout,
// after which the pod may exist.
func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

func (r *round) newPod(name string) *corev1.Pod {
	template := r.template.Template.DeepCopy()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       r.warmPool.Namespace,
			Name:            name,
			Labels:          template.Labels,
			Annotations:     template.Annotations,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(r.warmPool, poolKind)},
		},
		Spec: template.Spec,
	}
	metav1.SetMetaDataLabel(&pod.ObjectMeta, PoolLabel, r.warmPool.Name)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, revisionAnnotation, r.revision())
	return pod
}
