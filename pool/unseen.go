package pool

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/workload"
)

// Change is a create or delete that the controller's cache has not yet shown.
type Change struct {
	workload.Ref
	Delete bool
}

// AppendUnseen appends the changes that the state expects, ordered by pod. A
// controller that saves its state before it acts can send them again after a
// crash: a name can be created, and deleted, only once.
func (s State) AppendUnseen(dst []Change) []Change {
	for _, c := range s.changes() {
		dst = append(dst, Change{Ref: c.pod, Delete: c.isDelete})
	}
	return dst
}

// change is a [Change] as the state keeps it.
type change struct {
	pod      workload.Ref
	isDelete bool
	// at is in Unix milliseconds.
	at int64
}

// ExpectCreate returns a state that expects the pods to appear. Until one does,
// or [Config.UnseenTimeout] has passed, [StepPods] will not order it again.
// Deletes need no such call: StepPods records the ones that it plans.
//
// To be safe against a crash, pick the names, save the state, and then create.
func (s State) ExpectCreate(now time.Time, pods ...workload.Ref) State {
	changes := make([]change, len(pods))
	for i, pod := range pods {
		changes[i] = change{pod: pod, at: now.UnixMilli()}
	}
	return s.record(changes)
}

// Forget returns a state that expects nothing of the pods. Call it when the API
// server has refused to create or delete them. After a call that timed out, and
// so may have worked, do not.
func (s State) Forget(pods ...workload.Ref) State {
	kept := slices.DeleteFunc(slices.Clone(s.changes()), func(c change) bool { return slices.Contains(pods, c.pod) })
	return s.withChanges(kept)
}

// changes are sorted by pod, with one for each pod at most.
func (s State) changes() []change {
	if s.unseen == nil {
		return nil
	}
	return *s.unseen
}

func (s State) withChanges(changes []change) State {
	s.unseen = nil
	if len(changes) > 0 {
		kept := changes // only this copy escapes, so an empty list costs no allocation
		s.unseen = &kept
	}
	return s
}

// record adds changes. Each replaces an earlier one to the same pod.
func (s State) record(changes []change) State {
	if len(changes) == 0 {
		return s
	}
	all := slices.Concat(changes, s.changes())
	slices.SortStableFunc(all, func(a, b change) int { return a.pod.Compare(b.pod) })
	return s.withChanges(slices.CompactFunc(all, func(a, b change) bool { return a.pod == b.pod }))
}

// find returns the position of the change to a pod.
func (s State) find(pod workload.Ref) (int, bool) {
	changes := s.changes()
	// This runs for every pod of every round, and a search written out takes
	// a third of the time of slices.BinarySearchFunc.
	low, high := 0, len(changes)
	for low < high {
		middle := (low + high) / 2
		switch order := changes[middle].pod.Compare(pod); {
		case order == 0:
			return middle, true
		case order < 0:
			low = middle + 1
		default:
			high = middle
		}
	}
	return 0, false
}

// deleting reports whether the pod's deletion has begun, seen or not.
func (s State) deleting(pod *Pod) bool {
	if pod.Terminating || s.unseen == nil {
		return pod.Terminating
	}
	i, found := s.find(pod.Ref)
	return found && s.changes()[i].isDelete
}

// settle drops the changes that the pods show, and those that have timed out.
func (s State) settle(c Config, pods []Pod, now int64) State {
	changes := s.changes()
	if len(changes) == 0 {
		return s
	}
	seen := make([]*Pod, len(changes))
	for i := range pods {
		if at, found := s.find(pods[i].Ref); found {
			seen[at] = &pods[i]
		}
	}
	var kept []change
	for i, change := range changes {
		if change.awaited(c, seen[i]) && timeLeft(c.unseenTimeout(), change.at, now) > 0 {
			kept = append(kept, change)
		}
	}
	return s.withChanges(kept)
}

// awaited reports whether the policy still waits for the change, given the pod
// as the cache shows it, or nil.
func (ch change) awaited(c Config, pod *Pod) bool {
	switch {
	case !ch.isDelete:
		return pod == nil
	case c.Policy == Legacy || pod == nil:
		return false
	default:
		// Fixed waits until a deleted pod is gone.
		return c.Policy == Fixed || !pod.Terminating
	}
}
