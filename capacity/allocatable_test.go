package capacity_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/eviction"
	"github.com/setpoint/setpoint/workload"
)

func ExampleAllocatable() {
	node := workload.Resources{CPU: 2 * workload.Core, Memory: 4025836 * workload.KiB}
	breakdown, err := capacity.Allocatable(node, capacity.Reservation{
		Kube:         workload.Resources{CPU: 100 * workload.Millicore, Memory: workload.GiB},
		EvictionHard: eviction.Thresholds{eviction.MemoryAvailable: {Quantity: 750 * workload.MiB}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(breakdown.Allocatable)
	// Output: cpu=1900m,memory=2209260Ki
}

func TestAllocatableOfARealNodeWithDefaults(t *testing.T) {
	node := workload.Resources{CPU: workload.Core, Memory: workload.GiB, EphemeralStorage: 129886128 * workload.KiB}
	got, err := capacity.Allocatable(node, capacity.Reservation{})
	require.NoError(t, err)
	assert.Equal(t, capacity.Breakdown{
		Allocatable:       workload.Resources{CPU: workload.Core, Memory: 924 * workload.MiB, EphemeralStorage: 119703055367 * workload.Byte},
		EvictionThreshold: workload.Resources{Memory: 100 * workload.MiB, EphemeralStorage: 13300339705 * workload.Byte},
	}, got)
}

func TestAllocatableTakesOffEveryPart(t *testing.T) {
	const unit = workload.Unit
	extended := map[workload.ResourceName]workload.Quantity{"hugepages-2Mi": 8 * unit, "hugepages-1Gi": 16 * unit, "a/gpu": 32 * unit}
	got, err := capacity.Allocatable(
		workload.Resources{CPU: 1000 * unit, Memory: 1000 * unit, EphemeralStorage: 1000 * unit, Extended: extended},
		capacity.Reservation{
			Kube:   workload.Resources{CPU: unit, Memory: 2 * unit, EphemeralStorage: 3 * unit},
			System: workload.Resources{CPU: 10 * unit, Memory: 20 * unit, EphemeralStorage: 30 * unit},
			EvictionHard: eviction.Thresholds{
				eviction.MemoryAvailable:  {Percent: 25},
				eviction.NodeFSAvailable:  {Quantity: 1500},
				eviction.ImageFSAvailable: {Percent: 50},
			},
		})
	require.NoError(t, err)
	assert.Equal(t, capacity.Breakdown{
		Allocatable:       workload.Resources{CPU: 989 * unit, Memory: 704 * unit, EphemeralStorage: 965_500, Extended: extended},
		EvictionThreshold: workload.Resources{Memory: 250 * unit, EphemeralStorage: 1500},
		HugePages:         24 * unit,
	}, got)
}

func TestAllocatableWhenAllIsReserved(t *testing.T) {
	node := workload.Resources{CPU: 100, Memory: 100}
	for name, test := range map[string]struct {
		reserved, left workload.Resources
		overdrawn      bool
	}{
		"nothing":                 {workload.Resources{}, node, false},
		"exactly all":             {node, workload.Resources{}, false},
		"too much cpu":            {workload.Resources{CPU: 101}, workload.Resources{Memory: 100}, true},
		"too much memory":         {workload.Resources{Memory: 101}, workload.Resources{CPU: 100}, true},
		"disk that was not given": {workload.Resources{EphemeralStorage: 1}, node, false},
	} {
		got, err := capacity.Allocatable(node, capacity.Reservation{System: test.reserved, EvictionHard: eviction.Thresholds{}})
		require.NoError(t, err, name)
		assert.Equal(t, capacity.Breakdown{Allocatable: test.left, Overdrawn: test.overdrawn}, got, name)
	}
}

func TestAllocatableRefusesBadInput(t *testing.T) {
	for message, reservation := range map[string]capacity.Reservation{
		"kubeReserved.cpu: must not be negative":                        {Kube: workload.Resources{CPU: -1}},
		"systemReserved.memory: must not be negative":                   {System: workload.Resources{Memory: -1}},
		"kubeReserved: can hold only cpu, memory and ephemeral-storage": {Kube: workload.Resources{}.With("a/gpu", 1)},
		"evictionHard[memory.available].percent: must be from 0 to 100": {EvictionHard: eviction.Thresholds{eviction.MemoryAvailable: {Percent: 101}}},
	} {
		_, err := capacity.Allocatable(workload.Resources{}, reservation)
		assert.EqualError(t, err, message)
	}
	_, err := capacity.Allocatable(workload.Resources{Memory: -1}, capacity.Reservation{})
	assert.EqualError(t, err, "capacity.memory: must not be negative")
}

func propAllocatableWithinCapacity(t *rapid.T) {
	amount := func() workload.Quantity {
		edges := rapid.SampledFrom([]int64{0, 1, 1000, 1 << 40, int64(workload.MaxQuantity)})
		return workload.Quantity(rapid.OneOf(edges, rapid.Int64Min(0)).Draw(t, "amount"))
	}
	amounts := func() workload.Resources {
		return workload.Resources{CPU: amount(), Memory: amount(), EphemeralStorage: amount()}
	}
	node := amounts().With("hugepages-2Mi", amount())
	reservation := capacity.Reservation{Kube: amounts(), EvictionHard: eviction.Thresholds{
		eviction.MemoryAvailable: {Quantity: amount()},
		eviction.NodeFSAvailable: {Percent: rapid.Float32Range(0, 100).Draw(t, "percent")},
	}}
	before, err := capacity.Allocatable(node, reservation)
	require.NoError(t, err)
	reservation.System = amounts()
	after, err := capacity.Allocatable(node, reservation)
	require.NoError(t, err)
	for _, name := range []workload.ResourceName{workload.CPU, workload.Memory, workload.EphemeralStorage, "hugepages-2Mi"} {
		require.IsNonDecreasing(t, []int64{0, after.Allocatable.Get(name).Milli(), before.Allocatable.Get(name).Milli(), node.Get(name).Milli()}, name)
	}
}

// TestLawAllocatableWithinCapacity: for any valid amounts, Allocatable is never negative or above the capacity, and reserving more never raises it.
func TestLawAllocatableWithinCapacity(t *testing.T) { rapid.Check(t, propAllocatableWithinCapacity) }

func FuzzAllocatableWithinCapacity(f *testing.F) {
	f.Fuzz(rapid.MakeFuzz(propAllocatableWithinCapacity))
}
