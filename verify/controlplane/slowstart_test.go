//go:build linux

package controlplane_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/setpoint/setpoint/pool"
	"github.com/setpoint/setpoint/workload"
)

// testSlowStart has three claims wait on pods that take an hour to start, so
// its outcome does not depend on the machine's speed. Legacy's buffer of
// 3 + 5 is in the band, so it wants 3 more; 11 is not, so it trims them again.
// Steady wants a pod for each claim, and a buffer of bufferMin + 3.
func (o *operator) testSlowStart(t *testing.T) {
	const waiting, wanted = 3, 8
	start := func(policy pool.Policy) *warmPool {
		p := o.newPool(t, "slow-"+string(policy), pool.Config{
			Policy: policy, PoolMax: 80, BufferMin: 2, BufferMax: 8, MaxUnavailable: workload.Some(workload.Percent(100)),
		}, time.Hour)
		p.claim(t, claimNames(0, waiting)...)
		p.awaitStatus(t, "has pods on their way", func(s poolStatus) bool { return s.Waiting == waiting && s.Starting >= wanted })
		return p
	}
	steady, legacy := start(pool.Steady), start(pool.Legacy)

	first := legacy.pods(t).Items
	o.await(t, "Legacy has eaten all of its first pods", func() error {
		for _, pod := range legacy.pods(t).Items {
			if slices.ContainsFunc(first, func(old corev1.Pod) bool { return old.UID == pod.UID }) {
				return errors.New(pod.Name + " is left")
			}
		}
		return nil
	})
	legacy.markEnd(t)
	steady.markEnd(t)

	eaten := legacy.close(t)
	t.Logf("Legacy: %+v", eaten)
	assert.GreaterOrEqual(t, eaten.TrimmedWhileWaiting, int64(waiting))
	assert.Equal(t, eaten.Trimmed, eaten.TrimmedStarting)
	assert.Equal(t, tally{Created: wanted}, steady.close(t))
}
