package workload_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/setpoint/setpoint/workload"
)

func TestRefsOrderByNamespaceAndThenName(t *testing.T) {
	sorted := []workload.Ref{{Name: "z"}, {Namespace: "a", Name: "x"}, {Namespace: "a", Name: "y"}, {Namespace: "b", Name: "a"}}
	for i, a := range sorted {
		for j, b := range sorted {
			assert.Equal(t, cmp.Compare(i, j), a.Compare(b), "%s against %s", a, b)
		}
	}
	assert.Equal(t, "z", sorted[0].String())
	assert.Equal(t, "a/x", sorted[1].String())
}

func TestPodsThatEnd(t *testing.T) {
	for phase, terminal := range map[workload.Phase]bool{
		"": false, workload.Pending: false, workload.Running: false, workload.Unknown: false,
		workload.Succeeded: true, workload.Failed: true,
	} {
		assert.Equal(t, terminal, phase.Terminal(), phase)
	}
	assert.False(t, (&workload.Pod{}).Terminating())
	assert.True(t, (&workload.Pod{Deleted: time.Unix(1, 0)}).Terminating())
}

func TestCriticalPods(t *testing.T) {
	assert.False(t, (&workload.Pod{Priority: 1_999_999_999}).Critical())
	assert.True(t, (&workload.Pod{Priority: 2_000_000_000}).Critical())
	assert.True(t, (&workload.Pod{Static: true}).Critical())
}
