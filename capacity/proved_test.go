package capacity

import (
	"slices"
	"testing"

	"github.com/setpoint/setpoint/internal/law"
	"github.com/setpoint/setpoint/workload"
)

var proved = slices.Concat(
	law.On(lawAllocatableWithinCapacity, lawAllocatableAccountsForAll, lawReservingMoreNeverAddsRoom),
	law.On(lawRolloutCanMove),
)

func TestWitnesses(t *testing.T) { proved.Replay(t) }
func TestProved(t *testing.T)    { proved.Sample(t) }
func FuzzProved(f *testing.F)    { proved.Fuzz(f) }

// provedNode is one resource of a node.
type provedNode struct{ capacity, kube, system, eviction workload.Quantity }

func (n provedNode) valid() bool { return min(n.capacity, n.kube, n.system, n.eviction) >= 0 }

func (n provedNode) allocatable() workload.Quantity {
	return allocatable(n.capacity, n.kube.Add(n.system).Add(n.eviction))
}

// Allocatable is never negative or above capacity, however much is reserved.
func lawAllocatableWithinCapacity(n provedNode) law.Verdict {
	if !n.valid() {
		return law.Unmet
	}
	return law.That(0 <= n.allocatable() && n.allocatable() <= n.capacity)
}

// If anything is allocatable, it adds up with the reservations and the eviction
// threshold to exactly the capacity.
func lawAllocatableAccountsForAll(n provedNode) law.Verdict {
	if !n.valid() || n.allocatable() == 0 {
		return law.Unmet
	}
	return law.That(n.allocatable()+n.kube+n.system+n.eviction == n.capacity)
}

// Reserving less never lowers Allocatable, and raises it by no more than was released.
func lawReservingMoreNeverAddsRoom(n provedNode) law.Verdict {
	if !n.valid() {
		return law.Unmet
	}
	released := n
	released.kube = 0
	gain := released.allocatable() - n.allocatable()
	return law.That(0 <= gain && gain <= n.kube)
}

type provedRollout struct {
	workload.Rollout
	replicas int32
}

// A rollout may always add or remove at least one pod, and never more than its replicas.
//
// Assumes: there is a replica.
func lawRolloutCanMove(r provedRollout) law.Verdict {
	if checkRollout(r.Rollout) != nil || r.replicas < 1 {
		return law.Unmet
	}
	surge, unavailable := pace(r.replicas, r.Rollout)
	return law.That(min(surge, unavailable) >= 0 && 1 <= max(surge, unavailable) && max(surge, unavailable) <= r.replicas)
}
