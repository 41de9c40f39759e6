//go:build linux

package controlplane_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

// write is one change to a pod or to a claim.
type write struct {
	revision int64
	pod      *podState
	claim    *claimState
	gone     bool
}

type podState struct {
	name, claim        string
	ready, terminating bool
}

type claimState struct {
	name, pod string
	// waiting is the phase that the controller wrote, so it knew of the claim.
	waiting bool
}

// tally is what a pool did, by its history.
type tally struct {
	Created, Trimmed, TrimmedStarting, TrimmedWhileWaiting int64
	Served, TimedOut                                       int64
}

// audit follows a pool's history write by write.
type audit struct {
	tally
	peakPods   int32
	violations []string

	pods   map[string]podState
	claims map[string]claimState
	// holders maps each pod that was ever handed out to its first claim.
	holders map[string]string
}

func auditOf(history []write, poolMax int32) *audit {
	a := &audit{pods: map[string]podState{}, claims: map[string]claimState{}, holders: map[string]string{}}
	for _, w := range history {
		if w.pod != nil {
			a.notePod(*w.pod, w.gone)
		} else {
			a.noteClaim(*w.claim, w.gone)
		}
		a.peakPods = max(a.peakPods, int32(len(a.pods)))
	}
	if a.peakPods > poolMax {
		a.violations = append(a.violations, fmt.Sprintf("%d pods existed at once, with poolMax %d", a.peakPods, poolMax))
	}
	return a
}

func (a *audit) notePod(pod podState, gone bool) {
	before, known := a.pods[pod.name]
	if !known {
		a.Created++
	}
	if pod.claim != before.claim && pod.claim != "" {
		a.noteHandOut(pod.name, pod.claim)
		if !pod.ready || pod.terminating {
			a.violations = append(a.violations, pod.name+" was handed out while unusable")
		}
	}
	if (gone || pod.terminating) && !before.terminating {
		a.noteDeletion(pod)
	}
	a.pods[pod.name] = pod
	if gone {
		delete(a.pods, pod.name)
	}
}

func (a *audit) noteDeletion(pod podState) {
	if holder, handedOut := a.holders[pod.name]; handedOut {
		if _, stillHeld := a.claims[holder]; stillHeld {
			a.violations = append(a.violations, pod.name+" was deleted while "+holder+" held it")
		}
		return
	}
	a.Trimmed++
	if !pod.ready {
		a.TrimmedStarting++
	}
	for _, claim := range a.claims {
		if claim.waiting {
			a.TrimmedWhileWaiting++
			return
		}
	}
}

func (a *audit) noteClaim(claim claimState, gone bool) {
	if claim.pod != a.claims[claim.name].pod {
		a.Served++
		a.noteHandOut(claim.pod, claim.name)
	}
	a.claims[claim.name] = claim
	if gone {
		delete(a.claims, claim.name)
		if claim.pod == "" {
			a.TimedOut++
		}
	}
}

func (a *audit) noteHandOut(pod, claim string) {
	if first, handedOut := a.holders[pod]; handedOut && first != claim {
		a.violations = append(a.violations, pod+" was handed to "+first+" and to "+claim)
		return
	}
	a.holders[pod] = claim
}

func TestAuditFindsEachViolation(t *testing.T) {
	idle, held := write{pod: &podState{name: "p", ready: true}}, write{pod: &podState{name: "p", ready: true, claim: "a"}}
	bound := write{claim: &claimState{name: "a", pod: "p"}}
	deleted := write{pod: &podState{name: "p", ready: true, claim: "a", terminating: true}}
	for want, history := range map[string][]write{
		"p was deleted while a held it":          {idle, held, bound, deleted},
		"p was handed to a and to b":             {idle, held, bound, {claim: &claimState{name: "b", pod: "p"}}},
		"p was handed to a and to c":             {idle, held, {pod: &podState{name: "p", ready: true, claim: "c"}}},
		"p was handed out while unusable":        {{pod: &podState{name: "p", claim: "a"}}},
		"2 pods existed at once, with poolMax 1": {idle, {pod: &podState{name: "p", terminating: true}}, {pod: &podState{name: "q"}}},
	} {
		assert.Equal(t, []string{want}, auditOf(history, 1).violations)
	}

	sound := auditOf([]write{
		idle, held, bound, {claim: bound.claim, gone: true}, deleted, {pod: deleted.pod, gone: true},
		{claim: &claimState{name: "b", waiting: true}},
		{pod: &podState{name: "q"}}, {pod: &podState{name: "q"}, gone: true},
		{claim: &claimState{name: "b", waiting: true}, gone: true},
		{pod: &podState{name: "r", ready: true}}, {pod: &podState{name: "r", ready: true, terminating: true}},
	}, 1)
	assert.Empty(t, sound.violations)
	assert.Equal(t, tally{Created: 3, Trimmed: 2, TrimmedStarting: 1, TrimmedWhileWaiting: 1, Served: 1, TimedOut: 1}, sound.tally)
}
