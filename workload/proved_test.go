package workload_test

import (
	"slices"
	"testing"

	"github.com/setpoint/setpoint/internal/law"
	"github.com/setpoint/setpoint/workload"
)

var proved = slices.Concat(
	law.On(lawSumNeverWraps, lawValueRoundsAwayFromZero),
	law.On(lawPercentRoundsToTheNextPod),
)

func TestWitnesses(t *testing.T) { proved.Replay(t) }
func TestProved(t *testing.T)    { proved.Sample(t) }
func FuzzProved(f *testing.F)    { proved.Fuzz(f) }

type provedAmounts struct{ a, b workload.Quantity }

// A sum of quantities is exact, or stops at the largest quantity of its sign.
// It does not depend on the order.
//
// Assumes: both lie within ±MaxQuantity.
func lawSumNeverWraps(q provedAmounts) law.Verdict {
	if min(q.a, q.b) < -workload.MaxQuantity {
		return law.Unmet
	}
	switch sum := q.a.Add(q.b); {
	case sum != q.b.Add(q.a):
		return law.Broken
	case sum == workload.MaxQuantity:
		return law.That(q.b >= 0 && q.a >= sum-q.b)
	case sum == -workload.MaxQuantity:
		return law.That(q.b <= 0 && q.a <= sum-q.b)
	default:
		return law.That(sum-q.b == q.a)
	}
}

// A quantity's value in whole units is the nearest one away from zero.
//
// Assumes: it is not zero, and lies within ±MaxQuantity.
func lawValueRoundsAwayFromZero(q provedAmounts) law.Verdict {
	if q.a <= 0 {
		return law.Unmet
	}
	beyondLastUnit := q.a.Milli() - 1000*(q.a.Value()-1)
	return law.That(0 < beyondLastUnit && beyondLastUnit <= 1000 && (-q.a).Value() == -q.a.Value())
}

type provedShare struct{ percent, total int32 }

// A percentage rounds up, or down, to the nearest whole pod.
func lawPercentRoundsToTheNextPod(s provedShare) law.Verdict {
	exact, share := int64(s.percent)*int64(s.total), workload.Percent(s.percent)
	above, below := 100*share.RoundUp(s.total)-exact, exact-100*share.RoundDown(s.total)
	return law.That(min(above, below) >= 0 && max(above, below) < 100)
}
