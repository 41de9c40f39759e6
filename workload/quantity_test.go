package workload_test

import (
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"

	"github.com/setpoint/setpoint/workload"
)

func edgyInt64() *rapid.Generator[int64] {
	edges := []int64{math.MinInt64, -math.MaxInt64, -1 << 62, -2, -1, 0, 1, 2, 1 << 62, math.MaxInt64 - 1, math.MaxInt64}
	return rapid.OneOf(rapid.SampledFrom(edges), rapid.Int64())
}

func saturated(exact *big.Int) workload.Quantity {
	if exact.CmpAbs(big.NewInt(math.MaxInt64)) > 0 {
		return workload.Quantity(exact.Sign()) * workload.MaxQuantity
	}
	return workload.Quantity(exact.Int64())
}

func TestQuantityArithmeticIsExactOrSaturates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			a := max(edgyInt64().Draw(t, "a"), -math.MaxInt64)
			b := edgyInt64().Draw(t, "b")
			q, bigA, bigB := workload.Quantity(a), big.NewInt(a), big.NewInt(b)
			require.Equal(t, saturated(new(big.Int).Add(bigA, bigB)), q.Add(workload.Quantity(b)))
			require.Equal(t, saturated(new(big.Int).Mul(bigA, bigB)), q.Times(b))
		}
	})
}

func TestQuantityValueRoundsAwayFromZero(t *testing.T) {
	for milli, want := range map[workload.Quantity]int64{0: 0, 1: 1, 999: 1, 1000: 1, 1001: 2, -1: -1, -1000: -1, -1001: -2} {
		assert.Equal(t, want, milli.Value(), "%dm", milli)
	}
}

func TestQuantityFormat(t *testing.T) {
	for _, c := range []struct {
		amount   workload.Quantity
		resource workload.ResourceName
		want     string
	}{
		{500 * workload.Millicore, workload.CPU, "500m"},
		{1024 * workload.Core, workload.CPU, "1024"},
		{0, workload.Memory, "0"},
		{1000 * workload.Byte, workload.Memory, "1000"},
		{3 * workload.KiB, workload.Memory, "3Ki"},
		{1536 * workload.MiB, workload.Memory, "1536Mi"},
		{2 * workload.TiB, workload.EphemeralStorage, "2Ti"},
		{workload.GiB, "hugepages-2Mi", "1Gi"},
		{2048 * workload.Unit, "example.com/seat", "2048"},
	} {
		assert.Equal(t, c.want, c.amount.Format(c.resource))
	}
}

func TestKubernetesReadsAFormattedQuantityBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]workload.Quantity{workload.Milli, workload.Byte, workload.MiB}).Draw(t, "unit")
		amount := unit.Times(rapid.Int64Range(0, 1<<30).Draw(t, "count"))
		parsed := resource.MustParse(amount.Format(workload.Memory))
		require.Equal(t, amount.Milli(), parsed.MilliValue())
	})
}
