package disruption

import (
	"context"
	"errors"
	"net/http"
	"testing"
	_ "unsafe" // for go:linkname

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/rest"
	policyclient "k8s.io/client-go/kubernetes/typed/policy/v1"
	"k8s.io/kubernetes/pkg/apis/core"
	coreconversion "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/pkg/apis/policy"
	podstorage "k8s.io/kubernetes/pkg/registry/core/pod/storage"
)

//go:linkname newEvictionStorage k8s.io/kubernetes/pkg/registry/core/pod/storage.newEvictionStorage
func newEvictionStorage(store rest.StandardStorage, budgets policyclient.PodDisruptionBudgetsGetter) *podstorage.EvictionREST

// evict posts an eviction to the API server's real endpoint, and returns the HTTP
// status. Unless it is a dry run, the endpoint writes to budgets.
func evict(tb testing.TB, pod *corev1.Pod, budgets []policyv1.PodDisruptionBudget, dryRun bool) int32 {
	store := &podStore{}
	require.NoError(tb, coreconversion.Convert_v1_Pod_To_core_Pod(pod.DeepCopy(), &store.pod, nil))
	options := &metav1.CreateOptions{}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	eviction := &policy.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	answer, err := newEvictionStorage(store, &budgetStore{budgets: budgets}).Create(tb.Context(), pod.Name, eviction, nil, options)
	if refusal := new(apierrors.StatusError); errors.As(err, &refusal) {
		return refusal.Status().Code
	}
	require.NoError(tb, err)
	if status := answer.(*metav1.Status); status.Status != metav1.StatusSuccess {
		return status.Code
	}
	require.True(tb, store.deleted)
	return http.StatusCreated
}

// podStore holds one pod. The endpoint calls no other method than these.
type podStore struct {
	rest.StandardStorage
	pod     core.Pod
	deleted bool
}

func (s *podStore) Get(context.Context, string, *metav1.GetOptions) (runtime.Object, error) {
	return &s.pod, nil
}

func (s *podStore) Update(context.Context, string, rest.UpdatedObjectInfo, rest.ValidateObjectFunc,
	rest.ValidateObjectUpdateFunc, bool, *metav1.UpdateOptions) (runtime.Object, bool, error) {
	return &s.pod, false, nil
}

func (s *podStore) Delete(context.Context, string, rest.ValidateObjectFunc, *metav1.DeleteOptions) (runtime.Object, bool, error) {
	s.deleted = true
	return &s.pod, false, nil
}

// budgetStore lists the budgets of all namespaces. The endpoint picks the pod's.
type budgetStore struct {
	policyclient.PodDisruptionBudgetInterface
	budgets []policyv1.PodDisruptionBudget
}

func (s *budgetStore) PodDisruptionBudgets(string) policyclient.PodDisruptionBudgetInterface {
	return s
}

func (s *budgetStore) List(context.Context, metav1.ListOptions) (*policyv1.PodDisruptionBudgetList, error) {
	return (&policyv1.PodDisruptionBudgetList{Items: s.budgets}).DeepCopy(), nil
}

func (s *budgetStore) UpdateStatus(_ context.Context, budget *policyv1.PodDisruptionBudget, _ metav1.UpdateOptions) (*policyv1.PodDisruptionBudget, error) {
	for i := range s.budgets {
		if s.budgets[i].Namespace == budget.Namespace && s.budgets[i].Name == budget.Name {
			s.budgets[i] = *budget
		}
	}
	return budget, nil
}
