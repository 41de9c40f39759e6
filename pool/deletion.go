package pool

import (
	"cmp"
	"slices"

	"github.com/setpoint/setpoint/workload"
)

// Cause says why a pod is deleted. Each has its count in a [Decision].
type Cause string

// The causes, in the order of a plan's deletes.
const (
	Evicted  Cause = "Evicted"
	Recycled Cause = "Recycled"
	Shed     Cause = "Shed"
	Replaced Cause = "Replaced"
	Trimmed  Cause = "Trimmed"
)

// Deletion names a pod to delete.
type Deletion struct {
	workload.Ref
	// Index is the pod's position in [Observation.Pods].
	Index int
	Cause Cause
}

// choose names the pods behind the plan's counts.
func (r *round) choose(plan *Plan) {
	if plan.Deletes() == 0 {
		return
	}
	plan.Delete = make([]Deletion, 0, plan.Deletes())
	take := func(candidates []int, pods int32, cause Cause) []int {
		for _, i := range candidates[:pods] {
			plan.Delete = append(plan.Delete, Deletion{Ref: r.pods[i].Ref, Index: i, Cause: cause})
		}
		return candidates[pods:]
	}
	if plan.Evict > 0 {
		take(r.sorted(Evicting, oldestFirst), plan.Evict, Evicted)
	}
	if plan.Recycle > 0 {
		take(r.sorted(Recycling, oldestFirst), plan.Recycle, Recycled)
	}
	if plan.Shed+plan.Replace+plan.Trim == 0 {
		return
	}

	idle := r.sorted(Idle, r.trimOrder)
	idle = take(idle, plan.Shed, Shed)
	idle = take(idle, plan.Replace, Replaced)
	if r.config.steady() {
		idle = slices.DeleteFunc(idle, func(i int) bool { return !r.pods[i].ready() })
	}
	take(idle, plan.Trim, Trimmed)

	plan.TrimStarting = 0
	for _, i := range idle[:plan.Trim] {
		if !r.pods[i].ready() {
			plan.TrimStarting++
		}
	}
}

// sorted returns the positions of the live pods that have one use.
func (r *round) sorted(use Use, order func(a, b *Pod) int) []int {
	var positions []int
	for i := range r.pods {
		if pod := &r.pods[i]; pod.Use == use && !r.terminating(pod) {
			positions = append(positions, i)
		}
	}
	slices.SortFunc(positions, func(a, b int) int { return order(&r.pods[a], &r.pods[b]) })
	return positions
}

func oldestFirst(a, b *Pod) int {
	if order := a.Created.Compare(b.Created); order != 0 {
		return order
	}
	return a.Compare(b.Ref)
}

// trimOrder puts first the idle pod that the policy would rather lose.
func (r *round) trimOrder(a, b *Pod) int {
	if r.config.Policy == Legacy {
		return oldestFirst(a, b)
	}
	return cmp.Or(cmp.Compare(r.worth(a), r.worth(b)), b.Created.Compare(a.Created), a.Compare(b.Ref))
}

type worth int

const (
	overduePod worth = iota
	startingPod
	readyPod
)

func (r *round) worth(pod *Pod) worth {
	if pod.ready() {
		return readyPod
	}
	if _, overdue := r.deadline(pod); overdue && r.config.steady() {
		return overduePod
	}
	return startingPod
}

// expected returns the deletes that the policy keeps track of.
func (r *round) expected(deletions []Deletion) []change {
	var changes []change
	for _, deletion := range deletions {
		if r.config.steady() || r.config.Policy == Fixed && deletion.Cause != Evicted {
			changes = append(changes, change{pod: deletion.Ref, isDelete: true, at: r.now.UnixMilli()})
		}
	}
	return changes
}
