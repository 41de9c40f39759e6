package pool

import (
	"math"

	"github.com/setpoint/setpoint/internal/law"
	"github.com/setpoint/setpoint/workload"
)

// Legacy trims exactly when its buffer is above both bufferMax and waiting plus
// the band's midpoint, and the pool is above poolMin.
//
// Assumes: no create is unseen.
func lawLegacyTrimCondition(r provedRound) law.Verdict {
	if !r.valid() || r.UnseenCreates > 0 {
		return law.Unmet
	}
	buffer := int64(r.Ready) + int64(r.Starting)
	middle := (int64(r.BufferMin) + int64(r.BufferMax)) / 2
	schedulable := int64(r.Allocated) + int64(r.Recycling) + buffer
	trims := buffer > max(int64(r.BufferMax), int64(r.Waiting)+middle) && schedulable > int64(r.PoolMin)
	return law.That(trims == (r.under(Legacy).decide().Trim > 0))
}

// No policy gives a negative count or deletes more pods of a kind than exist,
// so an allocated pod is never deleted.
func lawOnlyExistingPodsAreDeleted(r provedRound) law.Verdict {
	if !r.valid() {
		return law.Unmet
	}
	d := r.decide()
	return law.That(min(d.Create, d.Trim, d.TrimStarting, d.Evict, d.Recycle, d.Shed, d.Replace) >= 0 &&
		d.Evict <= r.Evicting && d.Recycle <= r.Recycling && d.Replace <= r.Overdue &&
		d.TrimStarting <= min(d.Trim, r.Starting) && d.Trim-d.TrimStarting <= r.Ready &&
		d.Trim+d.Shed+d.Replace <= r.Ready+r.Starting)
}

// No policy creates and trims in the same round.
func lawNoCreateWithTrim(r provedRound) law.Verdict {
	if !r.valid() {
		return law.Unmet
	}
	d := r.decide()
	return law.That(d.Create == 0 || d.Trim == 0 && d.Shed == 0)
}

// Under every policy, a trim leaves poolMin pods, and enough idle ones for the
// waiting requests and bufferMin.
func lawTrimLeavesEnough(r provedRound) law.Verdict {
	if !r.valid() || r.decide().Trim == 0 {
		return law.Unmet
	}
	idle := r.Ready + r.Starting - r.decide().Trim
	return law.That(idle-r.Waiting >= r.BufferMin && r.Allocated+r.Recycling+idle >= r.PoolMin)
}

// Every policy aims for a buffer inside the band, and for at least poolMin pods.
//
// Assumes: no change is unseen.
func lawWantedBufferInBand(r provedRound) law.Verdict {
	if !r.valid() || r.UnseenCreates > 0 || r.UnseenDeletes > 0 {
		return law.Unmet
	}
	d := r.decide()
	return law.That(r.inBand(d.WantedBuffer) && d.Desired >= r.PoolMin)
}

// Under every policy, creates never take the starting pods past the budget.
func lawCreatesWithinBudget(r provedRound) law.Verdict {
	if !r.valid() || r.decide().Create == 0 {
		return law.Unmet
	}
	d := r.decide()
	return law.That(r.withinBudget(r.Starting+r.UnseenCreates+d.Create, d.Desired))
}

// Under every policy, one more waiting request never lowers the desired size
// or the number of creates.
//
// Assumes: maxUnavailable is a count or 25%.
func lawMoreWaitingNeverShrinks(r provedRound) law.Verdict {
	if !r.valid() || !hasLinearBudget(r.Config) || r.Waiting == 0 {
		return law.Unmet
	}
	// Spelling the two cases out keeps the formula linear.
	if r.maxUnavailable().IsPercent {
		return law.That(r.growsWithWaiting(workload.Percent(25)))
	}
	return law.That(r.growsWithWaiting(workload.Count(r.maxUnavailable().Value)))
}

func (r provedRound) growsWithWaiting(budget workload.CountOrPercent) bool {
	r.MaxUnavailable = workload.Some(budget)
	more := r.decide()
	r.Waiting--
	fewer := r.decide()
	return more.Desired >= fewer.Desired && more.Create >= fewer.Create
}

// Steady's trim leaves bufferMax Ready pods, and the next round creates nothing.
//
// Assumes: nothing else changes between the rounds.
func lawSteadyTrimIsNotUndone(r provedRound) law.Verdict {
	r = r.under(Steady)
	if !r.valid() || r.decide().Trim == 0 {
		return law.Unmet
	}
	r.Ready -= r.decide().Trim
	return law.That(r.Ready >= r.BufferMax && r.decide().Create == 0)
}

// Steady creates a pod when more requests wait than pods are Ready.
//
// Assumes: no pod is starting, no change is unseen, and poolMax leaves room.
func lawSteadyServesWaiting(r provedRound) law.Verdict {
	if !r.valid() || r.Waiting <= r.Ready || max(r.Starting, r.UnseenCreates, r.UnseenDeletes) > 0 || r.total() >= int64(r.PoolMax) {
		return law.Unmet
	}
	return law.That(r.under(Steady).decide().Create > 0)
}

// Steady sheds pods for a lowered poolMax only as far as poolMax.
func lawSteadyShedsOnlyAbovePoolMax(r provedRound) law.Verdict {
	if !r.valid() {
		return law.Unmet
	}
	shed := r.under(Steady).decide().Shed
	if shed == 0 {
		return law.Unmet
	}
	return law.That(r.Allocated+r.Ready+r.Starting-shed >= r.PoolMax)
}

// A configuration without a policy decides as Steady does.
func lawSteadyIsTheDefault(r provedRound) law.Verdict {
	if !r.valid() {
		return law.Unmet
	}
	return law.That(r.under("").decide() == r.under(Steady).decide())
}

// provedLoad is a Legacy pool under a constant load, whose pods are slow to start.
type provedLoad struct {
	Config
	allocated, waiting int32
	// Two numbers of starting pods.
	beforeCreate, beforeTrim int32
}

func (l provedLoad) valid() bool { return l.Validate() == nil && hasLinearBudget(l.Config) }

// twoRounds decides one round, carries it out, and decides the next.
func (l provedLoad) twoRounds(starting int32) (first, second Decision) {
	l.Policy = Legacy
	n := Counts{Allocated: l.allocated, Waiting: l.waiting, Starting: starting}
	if n.Validate() != nil {
		return Decision{}, Decision{}
	}
	first = decide(l.Config, n, recall{})
	n.Starting += first.Create - first.Trim
	return first, decide(l.Config, n, recall{})
}

// In the pool that the analysis reports, Legacy creates pods and trims as many
// in the next round.
//
// Assumes: poolMax + bufferMax fits in an int32; maxUnavailable is a count or 25%.
func lawOnsetIsACycle(l provedLoad) law.Verdict {
	if !l.valid() || l.BufferMax > math.MaxInt32-l.PoolMax {
		return law.Unmet
	}
	n, cycles := onset(l.Config)
	if !cycles {
		return law.Unmet
	}
	l.allocated, l.waiting = n.Allocated, n.Waiting
	first, second := l.twoRounds(n.Starting)
	return law.That(first.Create > 0 && second.Trim == first.Create)
}

// If under some load Legacy both trims after a create and creates after a trim,
// the analysis reports a cycle, at no more allocated pods than that load has.
//
// Assumes: no idle pod is Ready; maxUnavailable is a count or 25%.
func lawNoCycleBelowOnset(l provedLoad) law.Verdict {
	if !l.valid() {
		return law.Unmet
	}
	create, thenTrim := l.twoRounds(l.beforeCreate)
	trim, thenCreate := l.twoRounds(l.beforeTrim)
	if min(create.Create, thenTrim.Trim, trim.Trim, thenCreate.Create) == 0 {
		return law.Unmet
	}
	n, cycles := onset(l.Config)
	return law.That(cycles && n.Allocated <= l.allocated)
}
