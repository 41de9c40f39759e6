package warmpool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/setpoint/setpoint/examples/controller/api/v1alpha1"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/pool"
)

const (
	// PoolLabel on a pod names its pool, also after the pod was handed out.
	PoolLabel = v1alpha1.Group + "/pool"
	// revisionAnnotation on a pod tells which version of the template it was made from.
	revisionAnnotation = v1alpha1.Group + "/template-revision"
)

// An idle pod is controlled by its pool, and a pod that was handed out by its claim.
var (
	poolKind  = v1alpha1.GroupVersion.WithKind("WarmPool")
	claimKind = v1alpha1.GroupVersion.WithKind("PodClaim")
)

// round is one pass over one pool.
type round struct {
	*Reconciler
	warmPool *v1alpha1.WarmPool
	// saved is the status as the API server has it.
	saved v1alpha1.WarmPoolStatus
	now   time.Time

	template corev1.PodTemplate
	// claims are in the order of service, the oldest first.
	claims []v1alpha1.PodClaim
	// pods and observed.Pods are the same pods, position by position.
	pods     []*corev1.Pod
	observed pool.Observation
}

// observe reads the pool's template, claims and pods from the cache.
func (r *round) observe(ctx context.Context) error {
	err := r.Client.Get(ctx, r.key(r.warmPool.Spec.TemplateName), &r.template)
	if apierrors.IsNotFound(err) {
		return &specError{reason: "TemplateNotFound", cause: err}
	}
	if err != nil {
		return fmt.Errorf("reading the template: %w", err)
	}
	if err := r.listClaims(ctx); err != nil {
		return fmt.Errorf("listing claims: %w", err)
	}
	if err := r.listPods(ctx); err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}

	// The cache may show a hand-out on the claim before it shows it on the pod.
	promised := sets.New[string]()
	for i := range r.claims {
		promised.Insert(r.claims[i].Status.PodName)
	}
	revision := r.revision()
	r.observed.Pods, err = kube.PoolPods(r.pods, func(pod *corev1.Pod) pool.Use {
		switch {
		case claimOf(pod) != nil || promised.Has(pod.Name):
			return pool.Allocated
		case pod.Annotations[revisionAnnotation] != revision:
			return pool.Evicting
		}
		return pool.Idle
	})
	return err
}

func (r *round) listClaims(ctx context.Context) error {
	var list v1alpha1.PodClaimList
	err := r.Client.List(ctx, &list, client.InNamespace(r.warmPool.Namespace))
	r.claims = slices.DeleteFunc(list.Items, func(claim v1alpha1.PodClaim) bool {
		return claim.Spec.PoolName != r.warmPool.Name || claim.DeletionTimestamp != nil
	})
	slices.SortFunc(r.claims, func(a, b v1alpha1.PodClaim) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return err
}

// listPods leaves out pods that merely carry the label, such as one orphaned
// from its claim, which must never be handed out again.
func (r *round) listPods(ctx context.Context) error {
	var list corev1.PodList
	err := r.Client.List(ctx, &list, client.InNamespace(r.warmPool.Namespace), client.MatchingLabels{PoolLabel: r.warmPool.Name})
	for i := range list.Items {
		if pod := &list.Items[i]; metav1.IsControlledBy(pod, r.warmPool) || claimOf(pod) != nil {
			r.pods = append(r.pods, pod)
		}
	}
	return err
}

// livePod returns a pod as the API server has it, or nil if it does not exist.
func (r *round) livePod(ctx context.Context, name string) (*corev1.Pod, error) {
	var pod corev1.Pod
	if err := r.Live.Get(ctx, r.key(name), &pod); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &pod, nil
}

// claimOf returns the claim that a pod was handed to, or nil.
func claimOf(pod *corev1.Pod) *metav1.OwnerReference {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind != claimKind.Kind {
		return nil
	}
	return owner
}

// revision is not a hash of the template, which would change, and so replace
// every idle pod, whenever a Kubernetes upgrade adds a default.
func (r *round) revision() string {
	return fmt.Sprintf("%s/%d", r.template.UID, r.template.Generation)
}

func (r *round) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: r.warmPool.Namespace, Name: name}
}
