//go:build linux

package controlplane_test

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/setpoint/setpoint/pool"
	"github.com/setpoint/setpoint/workload"
)

// The burst asks for more than poolMax, so one create too many would show.
const (
	faultPoolMax = 24
	residents    = 4
	halfBurst    = 14
)

func (o *operator) testKill(t *testing.T) {
	p := o.newBusyPool(t, "kill")
	leader := o.awaitLeader(t)
	p.burst(t, func() { leader.Stop(syscall.SIGKILL) })
	p.finish(t)
}

func (o *operator) testHandOver(t *testing.T) {
	p := o.newBusyPool(t, "hand-over")
	holder := func() string {
		lease, err := o.Client.CoordinationV1().Leases(controllerNamespace).Get(t.Context(), controllerName, metav1.GetOptions{})
		require.NoError(t, err)
		return *lease.Spec.HolderIdentity
	}
	leader, before := o.awaitLeader(t), holder()
	p.burst(t, func() { leader.Stop(syscall.SIGTERM) })
	p.finish(t)
	assert.NotEqual(t, before, holder())
}

func (o *operator) testAPIServerRestart(t *testing.T) {
	p := o.newBusyPool(t, "api-server")
	p.burst(t, func() { o.RestartAPIServer(t) })
	p.finish(t)
}

func (o *operator) testQuota(t *testing.T) {
	const allowed = 12
	p := o.newBusyPool(t, "quota")
	quotas := o.Client.CoreV1().ResourceQuotas(p.name)
	_, err := quotas.Create(t.Context(), &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: "pods"},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(allowed, resource.DecimalSI)}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	o.Kubectl(t, "wait", "resourcequota/pods", "--namespace", p.name, "--for=jsonpath={.status.used.pods}", "--timeout=5m")

	p.burst(t, func() {})
	p.awaitStatus(t, "uses all of its quota and reports the refusal", func(s poolStatus) bool {
		return s.Allocated > residents && s.Ready+s.Starting == 0 && s.reason("CreateRefused") == string(metav1.StatusReasonForbidden)
	})
	p.awaitEvent(t, "CreateRefused")
	o.awaitMetric(t, fmt.Sprintf(`warmpool_refused_creates_total{namespace=%[1]q,pool=%[1]q}`, p.name))

	require.NoError(t, quotas.Delete(t.Context(), "pods", metav1.DeleteOptions{}))
	assert.Empty(t, p.finish(t).reason("CreateRefused"))
}

// newBusyPool returns a settled Steady pool of which some pods are in use.
func (o *operator) newBusyPool(t *testing.T, name string) *warmPool {
	p := o.newPool(t, name, pool.Config{
		Policy: pool.Steady, PoolMax: faultPoolMax, BufferMin: 2, BufferMax: 4,
		MaxUnavailable: workload.Some(workload.Percent(100)),
		ScaleInDelay:   workload.Some(time.Second), Memory: workload.Some(time.Second),
	}, time.Second)
	p.claim(t, claimNames(0, residents)...)
	p.awaitSettled(t, residents)
	return p
}

// burst sends claims, and strikes as the first new pod appears, which is while
// the controller is creating the others.
func (p *warmPool) burst(t *testing.T, strike func()) {
	pods, err := p.Client.CoreV1().Pods(p.name).Watch(t.Context(), metav1.ListOptions{ResourceVersion: p.pods(t).ResourceVersion})
	require.NoError(t, err)
	defer pods.Stop()
	p.claim(t, claimNames(residents, halfBurst)...)
	for created := false; !created; {
		select {
		case change, open := <-pods.ResultChan():
			created = !open || change.Type == watch.Added
		case <-time.After(time.Second):
			p.revive()
		}
	}
	strike()
	p.claim(t, claimNames(residents+halfBurst, halfBurst)...)
}

// finish lets the pool fill, serve every claim and empty again, and then checks its whole history.
func (p *warmPool) finish(t *testing.T) poolStatus {
	const claims = residents + 2*halfBurst
	p.awaitStatus(t, "fills up", func(s poolStatus) bool {
		return s.Allocated == faultPoolMax && s.Waiting == claims-faultPoolMax && s.reason("Settled") == string(pool.PoolMaxReached)
	})
	// Claims are served in order, so the first half of the burst has its pods.
	p.release(t, claimNames(residents, halfBurst)...)
	p.awaitSettled(t, claims-halfBurst)
	p.release(t, slices.Concat(claimNames(0, residents), claimNames(residents+halfBurst, halfBurst))...)
	status := p.awaitSettled(t, 0)

	p.markEnd(t)
	a := auditOf(p.history(t), faultPoolMax)
	t.Logf("%+v, at most %d pods", a.tally, a.peakPods)
	assert.Empty(t, a.violations)
	assert.EqualValues(t, faultPoolMax, a.peakPods)
	assert.EqualValues(t, claims, a.Served)
	assert.Zero(t, a.TrimmedStarting)
	assert.Zero(t, a.TrimmedWhileWaiting)
	return status
}
