package pool_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/setpoint/setpoint/pool"
	"github.com/setpoint/setpoint/workload"
)

// machine is a controller whose cache shows the cluster only when it is refreshed.
type machine struct {
	*controller
	cluster, cache []pool.Pod
	waiting        int32
	made           int
}

func (m *machine) change(t *rapid.T, edit func(*pool.Pod)) {
	if len(m.cluster) > 0 {
		edit(&m.cluster[rapid.IntRange(0, len(m.cluster)-1).Draw(t, "pod")])
	}
}

func (m *machine) Refresh(*rapid.T)  { m.cache = slices.Clone(m.cluster) }
func (m *machine) Demand(t *rapid.T) { m.waiting = amount(8).Draw(t, "waiting") }
func (m *machine) Restart(*rapid.T)  { m.state = reloaded(m.t, m.state) }
func (m *machine) Flap(t *rapid.T)   { m.change(t, func(pod *pool.Pod) { pod.Ready = !pod.Ready }) }
func (m *machine) Fail(t *rapid.T)   { m.change(t, func(pod *pool.Pod) { pod.Ended = true }) }
func (m *machine) Resize(t *rapid.T) {
	m.config.PoolMax = m.config.PoolMin + amount(12).Draw(t, "room")
}
func (m *machine) Time(t *rapid.T) {
	m.now = m.now.Add(time.Duration(rapid.IntRange(-5, 60).Draw(t, "seconds")) * time.Second)
}

func (m *machine) StartAll(*rapid.T) {
	for i := range m.cluster {
		m.cluster[i].Ready = true
	}
}

func (m *machine) Use(t *rapid.T) {
	m.change(t, func(pod *pool.Pod) { pod.Use = pool.Use(rapid.IntRange(0, int(pool.Evicting)).Draw(t, "use")) })
}

func (m *machine) Terminate(*rapid.T) {
	m.cluster = slices.DeleteFunc(m.cluster, func(pod pool.Pod) bool { return pod.Terminating })
}

func (m *machine) Reconcile(t *rapid.T) {
	shown, before := slices.Clone(m.cache), reloaded(t, m.state)
	plan, next, err := pool.StepPods(m.config, pool.Observation{Pods: m.cache, Waiting: m.waiting}, m.state, m.now)
	require.NoError(t, err)
	require.Equal(t, shown, m.cache)
	require.True(t, before.Equal(m.state))

	shuffled := pool.Observation{Pods: rapid.Permutation(m.cache).Draw(t, "order"), Waiting: m.waiting}
	same, _, err := pool.StepPods(m.config, shuffled, m.state, m.now)
	require.NoError(t, err)
	require.Equal(t, plan.Decision, same.Decision)
	require.Equal(t, deleted(plan), deleted(same))

	m.state = next
	m.delete(t, plan)
	for range plan.Create {
		m.made++
		pod := pool.Pod{Ref: ref(fmt.Sprint("pod-", m.made)), Created: m.now}
		m.cluster = append(m.cluster, pod)
		m.state = m.state.ExpectCreate(m.now, pod.Ref)
		require.True(t, m.config.Policy == pool.Legacy || len(m.cluster) <= int(m.config.PoolMax), "past poolMax")
	}
}

func (m *machine) delete(t *rapid.T, plan pool.Plan) {
	require.Len(t, plan.Delete, int(plan.Deletes()))
	for _, deletion := range plan.Delete {
		seen := m.cache[deletion.Index]
		require.Equal(t, seen.Ref, deletion.Ref)
		require.NotEqual(t, pool.Allocated, seen.Use)

		at := slices.IndexFunc(m.cluster, func(pod pool.Pod) bool { return pod.Ref == deletion.Ref })
		if m.config.Policy == pool.Steady {
			require.True(t, at >= 0 && !m.cluster[at].Terminating, "deleted twice")
			require.True(t, deletion.Cause != pool.Trimmed || seen.Ready && !seen.Ended && m.waiting == 0)
		}
		if at >= 0 {
			m.cluster[at].Terminating = true
		}
	}
}

// TestLawStaleCache: however stale the cache, short of the unseen timeout, and across restarts, a plan ignores the order of the pods and names none that it sees allocated, Fixed and Steady never create past poolMax, and Steady deletes no pod twice.
func TestLawStaleCache(t *testing.T) { rapid.Check(t, propStaleCache) }

func FuzzStaleCache(f *testing.F) { f.Fuzz(rapid.MakeFuzz(propStaleCache)) }

func propStaleCache(t *rapid.T) {
	m := &machine{controller: newController(t, pool.Config{
		Policy:  rapid.SampledFrom([]pool.Policy{pool.Steady, pool.Fixed, pool.Legacy}).Draw(t, "policy"),
		PoolMin: amount(4).Draw(t, "poolMin"), PoolMax: 10, BufferMin: 1, BufferMax: 1 + amount(3).Draw(t, "band"),
		MaxUnavailable: workload.Some(workload.Count(1 + amount(9).Draw(t, "budget"))),
		UnseenTimeout:  workload.Some(24 * time.Hour),
		ScaleInDelay:   workload.Some(time.Duration(amount(10).Draw(t, "delay")) * time.Second),
		ReadyDeadline:  workload.Some(time.Minute),
	})}
	t.Repeat(rapid.StateMachineActions(m))
}

// Check runs after every action, so that a round meets each situation.
func (m *machine) Check(t *rapid.T) { m.Reconcile(t) }
