package warmpool_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/setpoint/setpoint/examples/controller/api/v1alpha1"
	"github.com/setpoint/setpoint/pool"
)

func TestStaleCacheCreatesNothingTwice(t *testing.T) {
	f := newFixture(t)
	f.freezePods()
	f.round()
	f.faults.Create = func(context.Context, client.WithWatch, client.Object, ...client.CreateOption) error {
		return errors.New("a create was sent again")
	}
	f.round()
	assert.Len(t, f.pods(), 2)
}

func TestLegacyBacksOffWhileItsCreatesAreUnseen(t *testing.T) {
	f := newFixture(t)
	f.editSpec(func(s *v1alpha1.WarmPoolSpec) { s.Policy = "legacy" })
	f.freezePods()
	f.round()
	_, err := f.tryRound()
	require.ErrorContains(t, err, "waiting for the cache")
	assert.EqualValues(t, 3, f.pool().Status.Desired)
}

func TestCreatesThatTimedOutAreFinishedExactlyOnce(t *testing.T) {
	for _, wentThrough := range []bool{false, true} {
		f := newFixture(t)
		f.freezePods()
		var attempted string
		f.faults.Create = func(ctx context.Context, api client.WithWatch, pod client.Object, _ ...client.CreateOption) error {
			if attempted = pod.GetName(); wentThrough {
				require.NoError(t, api.Create(ctx, pod))
			}
			return apierrors.NewTimeoutError("no answer", 0)
		}
		_, err := f.tryRound()
		require.Error(t, err)

		f.faults.Create = nil
		f.round()
		assert.Len(t, f.pods(), 2)
		assert.Contains(t, f.podNames(), attempted)
	}
}

func TestNothingIsCreatedUnlessThePlanWasSaved(t *testing.T) {
	f := newFixture(t)
	f.faults.SubResourceUpdate = func(ctx context.Context, api client.Client, _ string, object client.Object, _ ...client.SubResourceUpdateOption) error {
		f.editSpec(func(s *v1alpha1.WarmPoolSpec) { s.PoolMax = 0 })
		return api.Status().Update(ctx, object)
	}
	assert.Equal(t, pace, f.round())
	assert.Empty(t, f.pods())
	assert.Empty(t, f.takeEvents())
}

func TestRefusedCreatesAreReportedAndOrderedAgain(t *testing.T) {
	f := newFixture(t)
	f.editSpec(func(s *v1alpha1.WarmPoolSpec) { s.BufferMin = 4 })
	attempts := 0
	f.faults.Create = func(ctx context.Context, api client.WithWatch, pod client.Object, _ ...client.CreateOption) error {
		if attempts++; attempts > 1 {
			return apierrors.NewForbidden(corev1.Resource("pods"), "", errors.New("exceeded quota"))
		}
		return api.Create(ctx, pod)
	}
	_, err := f.tryRound()
	require.ErrorContains(t, err, "exceeded quota")
	assert.Equal(t, 2, attempts)
	var state pool.State
	require.NoError(t, json.Unmarshal([]byte(f.pool().Status.State), &state))
	assert.Len(t, state.AppendUnseen(nil), 1, "only the pod that was created is still expected")
	assert.Equal(t, "True Forbidden", f.condition(v1alpha1.ConditionCreateRefused))
	assert.Contains(t, f.takeEvents(), "Warning CreateRefused pods is forbidden: exceeded quota")

	f.faults.Create = nil
	f.round()
	assert.Len(t, f.pods(), 4)
	assert.Equal(t, "False BelowDesiredSize", f.condition(v1alpha1.ConditionSettled))
	assert.Empty(t, f.condition(v1alpha1.ConditionCreateRefused))
}

func TestTrimThatFailedIsDroppedWhenAClaimWantsThePod(t *testing.T) {
	f := newWarmFixture(t)
	f.editSpec(func(s *v1alpha1.WarmPoolSpec) { s.BufferMin, s.BufferMax, s.ScaleInDelaySeconds = 0, 0, new(int32(0)) })
	f.faults.Delete = func(context.Context, client.WithWatch, client.Object, ...client.DeleteOption) error {
		return errors.New("connection lost")
	}
	_, err := f.tryRound()
	require.ErrorContains(t, err, "connection lost")

	f.faults.Delete = nil
	f.claim("a", "b")
	f.round()
	assert.Equal(t, map[string]int{"a": 1, "b": 1}, f.owners())
}

func TestPodDeletedBehindTheCachesBackStaysTerminating(t *testing.T) {
	f := newWarmFixture(t)
	f.freezePods()
	f.editSpec(func(s *v1alpha1.WarmPoolSpec) { s.PoolMax = 0 })
	f.round()
	f.claim("a")
	f.round()

	assert.Equal(t, v1alpha1.ClaimWaiting, f.claimStatus("a").Phase)
	assert.EqualValues(t, 2, f.pool().Status.Terminating)
}

func TestPodHandedOutBehindTheCachesBackIsNotDeleted(t *testing.T) {
	f := newWarmFixture(t)
	f.freezePods()
	claim := &v1alpha1.PodClaim{ObjectMeta: named("a")}
	for _, pod := range f.pods() {
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(claim, v1alpha1.GroupVersion.WithKind("PodClaim"))}
		require.NoError(t, f.api.Update(t.Context(), &pod))
	}
	f.editSpec(func(s *v1alpha1.WarmPoolSpec) { s.PoolMax = 0 })
	f.round()
	assert.Len(t, f.pods(), 2)

	f.stalePods = nil
	f.round()
	assert.EqualValues(t, 2, f.pool().Status.Allocated)
	assert.JSONEq(t, `{"version":1}`, f.pool().Status.State)
}
