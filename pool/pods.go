package pool

import (
	"fmt"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// Use is what a pod is doing for the pool.
type Use uint8

const (
	// Idle pods can be handed out once they are Ready.
	Idle Use = iota
	// Allocated pods are in use. No policy deletes one.
	Allocated
	// Recycling pods were given back and are due for deletion. A pod that is
	// used again instead goes straight back to Idle.
	Recycling
	// Evicting pods are idle and must go, for instance because their node is
	// drained or their template is out of date.
	Evicting
)

// Pod is what a pool needs to know of one of its pods.
type Pod struct {
	workload.Ref
	Use   Use
	Ready bool
	// Ended marks a pod that has failed or succeeded, and will never be Ready again.
	Ended       bool
	Terminating bool
	Created     time.Time
	// NotReadySince is when a pod that is not Ready became so. Zero means Created.
	NotReadySince time.Time
}

func (p *Pod) ready() bool { return p.Ready && !p.Ended }

// Observation is a pool as the controller's cache shows it.
type Observation struct {
	// Pods holds each of the pool's pods once, terminating ones included, in any order.
	Pods []Pod
	// Waiting is the number of pods asked for and not yet given.
	Waiting int32
}

// Plan is a [Decision] with the pods that it deletes.
type Plan struct {
	Decision
	// Counts is what the decision was made on.
	Counts Counts
	// Delete is in the order in which to delete.
	Delete []Deletion
}

// StepPods decides one round from the pool's pods, as [Step] does from counts.
//
// It also tracks the controller's own changes, so that a cache that lags does
// not make it act twice. The returned state expects the planned deletes; tell
// it of each create with [State.ExpectCreate]. Steady goes on deciding
// meanwhile, as if it saw the changes.
func StepPods(config Config, observed Observation, state State, now time.Time) (Plan, State, error) {
	for i := range observed.Pods {
		if observed.Pods[i].Use > Evicting {
			return Plan{}, state, invalid.Field(fmt.Sprintf("pods[%d].use", i), "must be Idle, Allocated, Recycling or Evicting")
		}
	}
	r := round{config: config, pods: observed.Pods, now: now}
	r.state = state.settle(config, observed.Pods, now.UnixMilli())
	if config.steady() {
		r.unseenDeletes = r.state.unseen
	}
	counts, nextTimeout := r.count()
	counts.Waiting = observed.Waiting

	decision, next, err := Step(config, counts, r.state, now)
	if err != nil {
		return Plan{}, state, err
	}
	plan := Plan{Decision: decision, Counts: counts}
	r.choose(&plan)
	if config.steady() {
		plan.RequeueAfter = sooner(plan.RequeueAfter, nextTimeout)
	}
	return plan, next.record(r.expected(plan.Delete)), nil
}

// AppendAvailable appends the positions in pods of those that can be handed
// out, the oldest first: idle, Ready, and not being deleted. Hand pods out
// before the round's [StepPods], and show them to it as [Allocated].
func AppendAvailable(dst []int, pods []Pod, state State) []int {
	start := len(dst)
	for i := range pods {
		if pod := &pods[i]; pod.Use == Idle && pod.ready() && !pod.Terminating && !state.unseen.deletes(pod) {
			dst = append(dst, i)
		}
	}
	slices.SortFunc(dst[start:], func(a, b int) int { return oldestFirst(&pods[a], &pods[b]) })
	return dst
}

// round holds the inputs of one call to StepPods.
type round struct {
	config Config
	pods   []Pod
	state  State
	now    time.Time
	// unseenDeletes is set for Steady, which takes those pods as terminating.
	unseenDeletes *changeSet
}

// terminating tells whether the policy sees the pod as on its way out.
func (r *round) terminating(pod *Pod) bool {
	return pod.Terminating || r.unseenDeletes.deletes(pod)
}

// count also returns the time until the next pod is overdue or the next unseen
// change times out, or zero if there is none.
func (r *round) count() (n Counts, nextTimeout time.Duration) {
	for i := range r.pods {
		pod := &r.pods[i]
		switch {
		case r.terminating(pod):
			n.Terminating++
		case pod.Use == Evicting:
			n.Evicting++
		case pod.Use != Idle:
			n.countInUse(pod)
		case pod.ready():
			n.Ready++
		default:
			n.Starting++
			left, overdue := r.deadline(pod)
			if overdue {
				n.Overdue++
			}
			nextTimeout = sooner(nextTimeout, left)
		}
	}
	for _, change := range r.state.changes() {
		if !change.isDelete {
			n.UnseenCreates++
		} else if !r.config.steady() {
			n.UnseenDeletes++
		}
		nextTimeout = sooner(nextTimeout, timeLeft(r.config.unseenTimeout(), change.at, r.now.UnixMilli()))
	}
	return n, nextTimeout
}

func (n *Counts) countInUse(pod *Pod) {
	if pod.Use == Allocated {
		n.Allocated++
	} else {
		n.Recycling++
	}
	if !pod.ready() {
		n.AllocatedNotReady++
	}
}

// deadline tells how long a starting pod still has to become Ready. That is
// zero if it is overdue, or has no deadline.
func (r *round) deadline(pod *Pod) (left time.Duration, overdue bool) {
	since := pod.NotReadySince
	if since.IsZero() {
		since = pod.Created
	}
	if pod.Ended || since.IsZero() || r.config.readyDeadline() == 0 {
		return 0, pod.Ended
	}
	left = timeLeft(r.config.readyDeadline(), since.UnixMilli(), r.now.UnixMilli())
	return left, left == 0
}
