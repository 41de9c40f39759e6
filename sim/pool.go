package sim

import (
	"math/rand/v2"
	"time"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/pool"
	"github.com/setpoint/setpoint/workload"
)

// RunPool runs the scenario under the policy that its Pool names. Every round
// is a call to [pool.StepPods]. If observe is not nil, it gets a sample after
// each tick. A pool that grows past 150,000 pods ends the run with an error.
func RunPool(scenario PoolScenario, observe func(PoolSample)) (PoolResult, error) {
	if err := scenario.Validate(); err != nil {
		return PoolResult{}, err
	}
	run := newPoolRun(&scenario)
	var idleTicks int64
	var last PoolSample
	for tick, arrivals := range scenario.load() {
		idleTicks += int64(last.Starting + last.Ready)
		run.agenda.tick = int64(tick)
		if err := run.step(arrivals); err != nil {
			return PoolResult{}, err
		}
		if last = run.sample(); observe != nil {
			observe(last)
		}
	}
	run.result.IdlePodSeconds = float64(idleTicks) * scenario.tick().Seconds()
	return run.finish(), nil
}

// poolRun is the controller, with the world around it.
type poolRun struct {
	scenario *PoolScenario
	agenda   poolAgenda
	cluster  poolCluster
	informer poolInformer
	queue    poolWorkqueue
	requests poolRequests
	holds    *rand.Rand

	config    pool.Config
	state     pool.State
	available []int
	desired   int32
	// heldSince is set while the controller waits to see its own changes.
	heldSince workload.Optional[time.Duration]

	result PoolResult
}

func newPoolRun(s *PoolScenario) *poolRun {
	r := &poolRun{scenario: s, config: s.Pool, holds: s.random(poolHoldStream)}
	r.agenda = poolAgenda{scenario: s, due: map[int64][]func(){}}
	r.informer = poolInformer{
		settings: s.Cache, agenda: &r.agenda, random: s.random(poolCacheStream),
		changed: r.queue.wake, position: map[*poolPod]int{},
	}
	r.cluster = poolCluster{scenario: s, agenda: &r.agenda, random: s.random(poolPodStream), publish: r.informer.publish}
	r.requests = poolRequests{waits: map[time.Duration]int64{}}

	for range s.Pool.PoolMin {
		pod := r.cluster.warmPod()
		r.informer.show(pod, pod.phase)
	}
	for _, resize := range s.Resizes {
		r.agenda.after(resize.At, func() {
			r.config.PoolMax = resize.PoolMax
			r.queue.wake()
		})
	}
	r.queue.wake()
	return r
}

// step plays one tick. A request whose pod is Ready just as its time runs out is served.
func (r *poolRun) step(arrivals int32) error {
	now := r.agenda.now()
	r.agenda.workOff()
	if arrivals > 0 {
		r.requests.arrive(arrivals, now)
		r.queue.wake()
	}
	if r.requests.waiting > 0 && r.queue.due(now) {
		r.handOut()
	}
	if timeout := r.scenario.Timeout; timeout > 0 {
		if expired := r.requests.expire(now - timeout); expired > 0 {
			r.result.TimedOut += int64(expired)
			r.queue.wake()
		}
	}
	if r.queue.due(now) {
		if err := r.reconcile(); err != nil {
			return err
		}
	}
	r.agenda.workOff()
	return nil
}

func (r *poolRun) handOut() {
	r.available = pool.AppendAvailable(r.available[:0], r.informer.seen, r.state)
	for _, at := range r.available {
		// The claim on a pod fails if the cache has missed its deletion.
		if pod := r.informer.real[at]; pod.phase == poolReady && r.requests.waiting > 0 {
			r.requests.serveFirst(r.agenda.now())
			r.result.Served++
			r.allocate(pod)
		}
	}
}

func (r *poolRun) allocate(pod *poolPod) {
	r.cluster.move(pod, poolAllocated)
	r.informer.setUse(pod, pool.Allocated)

	busy := r.scenario.Hold.draw(r.holds)
	if r.scenario.Recycle == PoolRestart {
		busy += r.scenario.Startup.draw(r.holds)
	}
	r.agenda.after(busy, func() {
		r.queue.wake()
		if r.scenario.Recycle == PoolRestart || r.scenario.Recycle == PoolNoop {
			r.cluster.move(pod, poolReady)
			r.informer.setUse(pod, pool.Idle)
		} else {
			r.informer.setUse(pod, pool.Recycling)
		}
	})
}

func (r *poolRun) reconcile() error {
	now := wallTime(r.agenda.now())
	plan, state, err := pool.StepPods(r.config, pool.Observation{Pods: r.informer.seen, Waiting: r.requests.waiting}, r.state, now)
	if err != nil {
		return err
	}
	if plan.Create > poolMaxPods-r.cluster.pods() {
		return invalid.Field("pool.poolMax", "lets the pool grow past %d pods, the most that a run can hold", poolMaxPods)
	}
	r.queue.done(plan.Decision, r.agenda.now())
	r.noteDecision(plan.Decision)

	created := make([]workload.Ref, plan.Create)
	for i := range created {
		created[i] = r.cluster.create().ref
	}
	r.result.Created += int64(plan.Create)
	r.state = state.ExpectCreate(now, created...)

	for _, deletion := range plan.Delete {
		// A stale cache makes Legacy delete some pods twice.
		if pod := r.informer.real[deletion.Index]; pod.phase < poolTerminating {
			r.noteDeletion(pod, deletion.Cause)
			r.cluster.delete(pod)
		}
	}
	return nil
}

func (r *poolRun) noteDecision(decision pool.Decision) {
	if decision.Reason != pool.ChangesUnseen {
		r.desired = decision.Desired
		r.endGap()
	} else if !r.heldSince.IsSet() {
		r.heldSince = workload.Some(r.agenda.now())
	}
}

func (r *poolRun) endGap() {
	now := r.agenda.now()
	r.result.LongestGap = max(r.result.LongestGap, now-r.heldSince.Or(now))
	r.heldSince = workload.Optional[time.Duration]{}
}

func (r *poolRun) noteDeletion(pod *poolPod, cause pool.Cause) {
	switch cause {
	case pool.Recycled:
		r.result.Recycled++
	case pool.Replaced:
		r.result.Replaced++
	case pool.Shed:
		r.result.Shed++
	case pool.Trimmed:
		r.result.Trimmed++
		if pod.phase != poolReady {
			r.result.TrimmedStarting++
		}
		if r.requests.waiting > 0 {
			r.result.TrimmedWhileWaiting++
		}
	}
}

func (r *poolRun) sample() PoolSample {
	pods := &r.cluster.inPhase
	return PoolSample{
		Time:    r.agenda.now(),
		Pending: pods[poolPending], Starting: pods[poolStarting], Ready: pods[poolReady],
		Allocated: pods[poolAllocated], Terminating: pods[poolTerminating],
		Waiting: r.requests.waiting, Desired: r.desired,
		Created: r.result.Created, Trimmed: r.result.Trimmed, Served: r.result.Served, TimedOut: r.result.TimedOut,
	}
}

func (r *poolRun) finish() PoolResult {
	r.endGap()
	r.result.StillWaiting = int64(r.requests.waiting)
	r.result.WaitP50 = r.requests.percentile(50, r.result.Served)
	r.result.WaitP95 = r.requests.percentile(95, r.result.Served)
	r.result.WaitP99 = r.requests.percentile(99, r.result.Served)
	return r.result
}
