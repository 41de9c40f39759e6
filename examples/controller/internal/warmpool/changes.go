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

// forgetUndoneDeletes lets the policy think again about the deletes that an
// earlier round did not get to, since a claim may now want those pods. Should
// such a delete still arrive, its precondition protects a pod that was handed out.
func (r *round) forgetUndoneDeletes(ctx context.Context, state pool.State) (pool.State, error) {
	unseen := sets.New(state.AppendUnseen(nil)...)
	for _, cached := range r.observed.Pods {
		if cached.Terminating || !unseen.Has(pool.Change{Ref: cached.Ref, Delete: true}) {
			continue
		}
		live, err := r.livePod(ctx, cached.Name)
		if err != nil {
			return state, err
		}
		if live != nil && live.DeletionTimestamp == nil {
			state = state.Forget(cached.Ref)
		}
	}
	return state, nil
}

// deletePods deletes a pod only if it is still as the cache shows it, so one
// that was handed out meanwhile stays.
func (r *round) deletePods(ctx context.Context, deletions []pool.Deletion) error {
	for _, deletion := range deletions {
		pod := r.pods[deletion.Index]
		err := r.Client.Delete(ctx, pod, client.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion})
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("deleting pod %s: %w", pod.Name, err)
		}
	}
	return nil
}

// createPods creates the pods that the state expects, an earlier round's too.
// At a refusal it gives up the rest. After any other error the pod may exist,
// so it stays expected.
func (r *round) createPods(ctx context.Context, state pool.State) error {
	missing, err := r.missingPods(ctx, state)
	if err != nil {
		return err
	}
	for i, pod := range missing {
		switch err := r.Client.Create(ctx, r.newPod(pod.Name)); {
		case isRefusal(err):
			r.reportRefusal(err)
			return errors.Join(err, r.saveState(ctx, state.Forget(missing[i:]...)))
		case client.IgnoreAlreadyExists(err) != nil:
			return fmt.Errorf("creating pod %s: %w", pod.Name, err)
		}
	}
	meta.RemoveStatusCondition(&r.warmPool.Status.Conditions, v1alpha1.ConditionCreateRefused)
	return r.saveStatus(ctx)
}

// missingPods asks the API server which of the expected pods do not exist. A
// quota would charge a repeated create, or refuse it although the pod is there.
func (r *round) missingPods(ctx context.Context, state pool.State) (missing []workload.Ref, err error) {
	for _, change := range state.AppendUnseen(nil) {
		if change.Delete {
			continue
		}
		live, err := r.livePod(ctx, change.Name)
		if err != nil {
			return nil, err
		}
		if live == nil {
			missing = append(missing, change.Ref)
		}
	}
	return missing, nil
}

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
