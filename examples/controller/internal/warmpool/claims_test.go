package warmpool_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/setpoint/setpoint/examples/controller/api/v1alpha1"
)

func TestOldestClaimsAreServedFirst(t *testing.T) {
	f := newWarmFixture(t)
	ready := f.podNames()
	f.claim("c", "b", "a")
	f.round()

	assert.Equal(t, v1alpha1.PodClaimStatus{Phase: v1alpha1.ClaimBound, PodName: ready[0]}, f.claimStatus("c"))
	assert.Equal(t, v1alpha1.PodClaimStatus{Phase: v1alpha1.ClaimBound, PodName: ready[1]}, f.claimStatus("b"))
	assert.Equal(t, v1alpha1.PodClaimStatus{Phase: v1alpha1.ClaimWaiting}, f.claimStatus("a"))
	assert.Equal(t, map[string]int{"c": 1, "b": 1, "pool": 4}, f.owners())
	status := f.pool().Status
	assert.Equal(t, []int32{2, 1, 6}, []int32{status.Allocated, status.Waiting, status.Desired})

	f.round()
	assert.Equal(t, v1alpha1.ClaimWaiting, f.claimStatus("a").Phase, "a pod that is not Ready was handed out")
}

func TestClaimOnAnotherPoolIsLeftAlone(t *testing.T) {
	f := newWarmFixture(t)
	require.NoError(t, f.api.Create(t.Context(), &v1alpha1.PodClaim{ObjectMeta: named("a"), Spec: v1alpha1.PodClaimSpec{PoolName: "other"}}))
	f.round()
	assert.Zero(t, f.claimStatus("a"))
}

func TestStaleCacheHandsNoPodOutTwice(t *testing.T) {
	f := newWarmFixture(t)
	f.freezePods()
	f.claim("a")
	f.round()
	used := f.claimStatus("a").PodName
	require.NoError(t, f.api.Delete(t.Context(), &v1alpha1.PodClaim{ObjectMeta: named("a")}))

	f.claim("b")
	assert.Equal(t, pace, f.round())
	assert.Zero(t, f.claimStatus("b"))

	f.stalePods = nil
	f.round()
	assert.Equal(t, v1alpha1.ClaimBound, f.claimStatus("b").Phase)
	assert.NotEqual(t, used, f.claimStatus("b").PodName)
}

func TestHandOutSeenOnlyOnTheClaimCounts(t *testing.T) {
	f := newWarmFixture(t)
	f.freezePods()
	f.claim("a")
	f.round()
	f.claim("b")
	f.round()

	assert.Equal(t, v1alpha1.ClaimBound, f.claimStatus("b").Phase)
	assert.EqualValues(t, 2, f.pool().Status.Allocated)
}

func TestStaleCacheGivesNoClaimTwoPods(t *testing.T) {
	f := newWarmFixture(t)
	f.claim("a")
	f.freezeClaims()
	f.freezePods()
	f.round()
	f.stalePods.Items = f.stalePods.Items[1:] // so that the other pod is the first choice

	assert.Equal(t, pace, f.round())
	assert.Equal(t, 1, f.owners()["a"])
}

func TestHandOutThatBrokeOffIsFinished(t *testing.T) {
	f := newWarmFixture(t)
	f.claim("a")
	f.faults.SubResourceUpdate = func(context.Context, client.Client, string, client.Object, ...client.SubResourceUpdateOption) error {
		return errors.New("connection lost")
	}
	_, err := f.tryRound()
	require.ErrorContains(t, err, "claim a: connection lost")

	f.faults.SubResourceUpdate = nil
	f.round()
	assert.Equal(t, v1alpha1.ClaimBound, f.claimStatus("a").Phase)
	assert.Equal(t, 1, f.owners()["a"])
}

func TestClaimReleasedDuringTheRoundUsesNoPod(t *testing.T) {
	f := newWarmFixture(t)
	f.claim("released", "b", "c")
	f.freezeClaims()
	require.NoError(t, f.api.Delete(t.Context(), &v1alpha1.PodClaim{ObjectMeta: named("released")}))
	f.round()
	assert.Equal(t, map[string]int{"b": 1, "c": 1, "pool": 2}, f.owners())
}

func TestOrphanedPodIsNotHandedOutAgain(t *testing.T) {
	f := newWarmFixture(t)
	for _, pod := range f.pods() {
		pod.OwnerReferences = nil
		require.NoError(t, f.api.Update(t.Context(), &pod))
	}
	f.claim("a")
	f.round()
	assert.Equal(t, v1alpha1.ClaimWaiting, f.claimStatus("a").Phase)
}

func TestClaimIsLostOnlyWhenItsPodReallyEnds(t *testing.T) {
	f := newWarmFixture(t)
	pods := f.podNames()
	f.claim("deleted", "failed")
	f.round()

	f.stalePods = &corev1.PodList{}
	f.round()
	assert.Equal(t, v1alpha1.ClaimBound, f.claimStatus("deleted").Phase)

	f.stalePods = nil
	require.NoError(t, f.api.Delete(t.Context(), &corev1.Pod{ObjectMeta: named(pods[0])}))
	var failed corev1.Pod
	require.NoError(t, f.api.Get(t.Context(), keyOf(pods[1]), &failed))
	failed.Status.Phase = corev1.PodFailed
	require.NoError(t, f.api.Status().Update(t.Context(), &failed))
	f.startPods()
	f.round()
	assert.Equal(t, v1alpha1.PodClaimStatus{Phase: v1alpha1.ClaimLost, PodName: pods[0]}, f.claimStatus("deleted"))
	assert.Equal(t, v1alpha1.PodClaimStatus{Phase: v1alpha1.ClaimLost, PodName: pods[1]}, f.claimStatus("failed"))
}
