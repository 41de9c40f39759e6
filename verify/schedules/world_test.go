package schedules_test

import (
	"fmt"

	"github.com/setpoint/setpoint/pool"
)

// A world is a pool at one moment, and what its controller remembers.
type world struct {
	allocated, waiting, ready, starting, recycling, terminating int8
	memory                                                      memoryID
}

func (w world) String() string {
	return fmt.Sprintf("allocated %d, waiting %d, ready %d, starting %d, terminating %d",
		w.allocated+w.recycling, w.waiting, w.ready, w.starting, w.terminating)
}

func (w world) pods() int8 { return w.allocated + w.ready + w.starting + w.recycling + w.terminating }

// An event is one thing that can happen. Events are bits, so that they also make sets.
type event uint8

const (
	arrival event = 1 << iota
	timeout
	release
	podReady
	termination
	reconcile
	tick

	anything = tick<<1 - 1
	// quiet is what happens once demand has stopped changing.
	quiet = podReady | termination | reconcile | tick
)

// A step leads from one world to the next.
type step struct {
	to           int32
	event        event
	create, trim int8
	deletes      int8
}

func (s step) String() string {
	name := map[event]string{
		arrival: "a request arrives", timeout: "a request times out", release: "a pod is released",
		podReady: "a pod becomes Ready", termination: "a pod is gone", reconcile: "reconcile", tick: "time passes",
	}[s.event]
	switch {
	case s.create > 0:
		return fmt.Sprintf("%s: create %d", name, s.create)
	case s.trim > 0:
		return fmt.Sprintf("%s: trim %d", name, s.trim)
	}
	return name
}

// A model is a pool's configuration and the bounds of its search.
type model struct {
	config      pool.Config
	mostWaiting int8
	memories    memories
}

// next calls visit for everything that can happen in w.
func (m *model) next(w world, visit func(step, world)) {
	happen := func(e event, possible bool, change func(*world)) {
		if possible {
			after := w
			change(&after)
			visit(step{event: e}, after)
		}
	}
	happen(arrival, w.waiting < m.mostWaiting, func(w *world) { w.waiting++ })
	happen(timeout, w.waiting > 0, func(w *world) { w.waiting-- })
	// A released pod is either deleted or used again.
	happen(release, w.allocated > 0, func(w *world) { w.allocated--; w.recycling++ })
	happen(release, w.allocated > 0, func(w *world) { w.allocated--; w.ready++ })
	happen(podReady, w.starting > 0, func(w *world) { w.starting--; w.ready++ })
	happen(termination, w.terminating > 0, func(w *world) { w.terminating-- })
	happen(tick, true, func(w *world) { w.memory = m.memories.older(w.memory) })
	visit(m.reconcile(w))
}

// reconcile hands out Ready pods, decides, and carries the decision out.
func (m *model) reconcile(w world) (step, world) {
	served := min(w.waiting, w.ready)
	w.allocated, w.waiting, w.ready = w.allocated+served, w.waiting-served, w.ready-served

	d, state, err := pool.Step(m.config, pool.Counts{
		Allocated: int32(w.allocated), Waiting: int32(w.waiting), Ready: int32(w.ready), Starting: int32(w.starting),
		Recycling: int32(w.recycling), Terminating: int32(w.terminating),
	}, m.memories.state(w.memory), now)
	must(err)

	w.memory = m.memories.id(state)
	w.starting += int8(d.Create - d.TrimStarting)
	w.ready -= int8(d.Trim - d.TrimStarting)
	w.recycling -= int8(d.Recycle)
	w.terminating += int8(d.Deletes())
	return step{event: reconcile, create: int8(d.Create), trim: int8(d.Trim), deletes: int8(d.Deletes())}, w
}

// must stops at what only a fault of the search itself can cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
