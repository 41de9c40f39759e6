package workload_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/setpoint/setpoint/workload"
)

type extended = map[workload.ResourceName]workload.Quantity

func TestResourcesCombineByNameAndLeaveOperandsAlone(t *testing.T) {
	a := workload.Resources{CPU: 1, Memory: 20, EphemeralStorage: 300, Extended: extended{"gpu": 2, "fpga": 1}}
	b := workload.Resources{CPU: 4, Memory: 10, EphemeralStorage: 500, Extended: extended{"gpu": 3}}

	assert.Equal(t, workload.Resources{CPU: 5, Memory: 30, EphemeralStorage: 800, Extended: extended{"gpu": 5, "fpga": 1}}, a.Add(b))
	assert.Equal(t, workload.Resources{CPU: 4, Memory: 20, EphemeralStorage: 500, Extended: extended{"gpu": 3, "fpga": 1}}, a.Max(b))
	assert.Equal(t, extended{"gpu": 9, "fpga": 1}, a.With("gpu", 9).Extended)
	assert.Equal(t, a, a.Add(workload.Resources{}))
	assert.Equal(t, a, workload.Resources{}.Add(a))
	assert.Equal(t, extended{"gpu": 2, "fpga": 1}, a.Extended)
	assert.Equal(t, extended{"gpu": 3}, b.Extended)
}

func TestResourcesAreListedInAFixedOrder(t *testing.T) {
	var r workload.Resources
	assert.Empty(t, r.String())
	for _, name := range []workload.ResourceName{"b", workload.EphemeralStorage, "a", workload.Memory, workload.CPU} {
		r = r.With(name, 2*workload.Unit)
		assert.Equal(t, 2*workload.Unit, r.Get(name))
	}
	assert.Equal(t, "cpu=2,memory=2,ephemeral-storage=2,a=2,b=2", r.With("none", 0).String())

	var first workload.ResourceName
	for first = range r.All() {
		break
	}
	assert.Equal(t, workload.CPU, first)
}
