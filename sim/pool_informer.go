package sim

import (
	"math/rand/v2"

	"github.com/setpoint/setpoint/pool"
)

// poolInformer is the controller's cache of pods, which lags and loses events.
type poolInformer struct {
	settings PoolCache
	agenda   *poolAgenda
	random   *rand.Rand
	// changed wakes the controller.
	changed func()

	// seen is what the controller decides on, and real the pod behind each entry.
	seen     []pool.Pod
	real     []*poolPod
	position map[*poolPod]int
}

func (f *poolInformer) publish(pod *poolPod) {
	if f.random.Float64() >= f.settings.Loss {
		f.send(pod)
	} else if relist := f.settings.Relist; relist > 0 {
		f.agenda.after(relist-f.agenda.now()%relist, func() { f.send(pod) })
	}
}

func (f *poolInformer) send(pod *poolPod) {
	phase := pod.phase
	f.agenda.after(f.settings.Lag, func() { f.show(pod, phase) })
}

func (f *poolInformer) show(pod *poolPod, phase poolPhase) {
	f.changed()
	if phase == poolGone {
		f.drop(pod)
		return
	}
	at, known := f.position[pod]
	if !known {
		at = len(f.seen)
		f.position[pod] = at
		f.seen = append(f.seen, pool.Pod{Ref: pod.ref, Created: wallTime(pod.created)})
		f.real = append(f.real, pod)
	}
	f.seen[at].Ready = phase == poolReady || phase == poolAllocated
	f.seen[at].Terminating = phase == poolTerminating
}

func (f *poolInformer) drop(pod *poolPod) {
	at, known := f.position[pod]
	if !known {
		return
	}
	last := len(f.seen) - 1
	f.seen[at], f.real[at] = f.seen[last], f.real[last]
	f.position[f.real[at]] = at
	f.seen, f.real = f.seen[:last], f.real[:last]
	delete(f.position, pod)
}

// setUse needs no event: the controller keeps the allocations itself.
func (f *poolInformer) setUse(pod *poolPod, use pool.Use) {
	f.seen[f.position[pod]].Use = use
}
