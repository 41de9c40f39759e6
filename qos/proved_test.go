package qos

import (
	"slices"
	"testing"

	"github.com/setpoint/setpoint/internal/law"
	"github.com/setpoint/setpoint/workload"
)

var proved = slices.Concat(
	law.On(lawBurstableScoreRange, lawLargerRequestIsKilledLater, lawScoreIsTheUnrequestedShare),
	law.On(lawSharesAndWeightInRange, lawMoreCPUNeverGetsLess, lawQuotaIsTheLimitsShare),
)

func TestWitnesses(t *testing.T) { proved.Replay(t) }
func TestProved(t *testing.T)    { proved.Sample(t) }
func FuzzProved(f *testing.F)    { proved.Fuzz(f) }

type provedMemory struct {
	request, largerRequest int64
	node                   workload.Quantity
}

func (m provedMemory) score(request int64) int32 { return burstableScore(request, m.node.Value()) }

// A Burstable container's oom_score_adj is from 3 to 999: above every
// Guaranteed container's and below every BestEffort one's.
//
// Assumes: the node has memory.
func lawBurstableScoreRange(m provedMemory) law.Verdict {
	if m.node <= 0 {
		return law.Unmet
	}
	return law.That(3 <= m.score(m.request) && m.score(m.request) <= 999)
}

// A larger memory request never raises oom_score_adj.
//
// Assumes: the node has memory.
func lawLargerRequestIsKilledLater(m provedMemory) law.Verdict {
	if m.node <= 0 || m.largerRequest < m.request {
		return law.Unmet
	}
	return law.That(m.score(m.largerRequest) <= m.score(m.request))
}

// Inside its range, oom_score_adj is 1000 less the whole thousandths of the
// node's memory that the container requests.
//
// Assumes: the node has memory.
func lawScoreIsTheUnrequestedShare(m provedMemory) law.Verdict {
	if m.node <= 0 || m.score(m.request) == 3 || m.score(m.request) == 999 {
		return law.Unmet
	}
	rest := 1000*m.request - int64(1000-m.score(m.request))*m.node.Value()
	return law.That(0 <= rest && rest < m.node.Value())
}

type provedCPU struct{ millicores, moreMillicores, periodMicros int64 }

func (c provedCPU) validPeriod() bool { return 1000 <= c.periodMicros && c.periodMicros <= 1_000_000 }

// Any CPU request gives shares from 2 to 262144 and a pod's weight from 1 to
// 10000, which are the kernel's ranges.
func lawSharesAndWeightInRange(c provedCPU) law.Verdict {
	shares := cpuShares(c.millicores)
	weight := linearWeight(shares)
	return law.That(2 <= shares && shares <= 262144 && 1 <= weight && weight <= 10000)
}

// A larger CPU request never gives fewer shares, or a pod less weight.
func lawMoreCPUNeverGetsLess(c provedCPU) law.Verdict {
	if c.moreMillicores < c.millicores {
		return law.Unmet
	}
	fewer, more := cpuShares(c.millicores), cpuShares(c.moreMillicores)
	return law.That(fewer <= more && linearWeight(fewer) <= linearWeight(more))
}

// There is a CFS quota exactly when there is a limit. It is at least the
// kernel's 1ms, at most the period below one core, and at least the period from there on.
//
// Assumes: a period from 1ms to 1s.
func lawQuotaIsTheLimitsShare(c provedCPU) law.Verdict {
	if !c.validPeriod() {
		return law.Unmet
	}
	switch quota := cpuQuota(c.millicores, c.periodMicros); {
	case c.millicores <= 0:
		return law.That(quota == 0)
	case c.millicores < 1000:
		return law.That(1000 <= quota && quota <= c.periodMicros)
	default:
		return law.That(quota >= c.periodMicros)
	}
}
