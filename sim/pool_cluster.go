package sim

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/setpoint/setpoint/workload"
)

// poolPhase is where a pod really is in its life, whatever the cache shows.
type poolPhase int

const (
	poolPending poolPhase = iota
	poolStarting
	poolReady
	poolAllocated
	poolTerminating
	poolGone
)

type poolPod struct {
	ref     workload.Ref
	created time.Duration
	phase   poolPhase
}

// poolCluster plays the API server, the scheduler and the kubelets.
type poolCluster struct {
	scenario *PoolScenario
	agenda   *poolAgenda
	random   *rand.Rand
	// publish tells the watchers that a pod has changed.
	publish func(*poolPod)

	made    int
	inPhase [poolGone + 1]int32
	// pending is the scheduler's queue. It may hold pods that were deleted since.
	pending []*poolPod
}

func (c *poolCluster) pods() int32 { return c.inPhase[poolPending] + c.onNodes() }

func (c *poolCluster) onNodes() int32 {
	return c.inPhase[poolStarting] + c.inPhase[poolReady] + c.inPhase[poolAllocated] + c.inPhase[poolTerminating]
}

func (c *poolCluster) hasRoom() bool {
	return c.scenario.ClusterPods == 0 || c.onNodes() < c.scenario.ClusterPods
}

func (c *poolCluster) move(pod *poolPod, to poolPhase) {
	c.inPhase[pod.phase]--
	c.inPhase[to]++
	pod.phase = to
}

func (c *poolCluster) newPod() *poolPod {
	c.made++
	c.inPhase[poolPending]++
	return &poolPod{ref: workload.Ref{Name: fmt.Sprintf("%09d", c.made)}, created: c.agenda.now()}
}

// warmPod makes one of the pods that the pool starts with.
func (c *poolCluster) warmPod() *poolPod {
	pod := c.newPod()
	if c.hasRoom() {
		c.move(pod, poolReady)
	} else {
		c.pending = append(c.pending, pod)
	}
	return pod
}

func (c *poolCluster) create() *poolPod {
	pod := c.newPod()
	c.pending = append(c.pending, pod)
	c.publish(pod)
	c.schedule()
	return pod
}

// schedule gives the free places to the pods that have been Pending longest.
func (c *poolCluster) schedule() {
	for len(c.pending) > 0 && (c.hasRoom() || c.pending[0].phase != poolPending) {
		pod := c.pending[0]
		c.pending = c.pending[1:]
		if pod.phase == poolPending {
			c.start(pod)
		}
	}
}

func (c *poolCluster) start(pod *poolPod) {
	c.move(pod, poolStarting)
	if c.random.Float64() < c.scenario.NeverReady {
		return
	}
	c.agenda.after(c.scenario.Startup.draw(c.random), func() {
		if pod.phase == poolStarting {
			c.move(pod, poolReady)
			c.publish(pod)
		}
	})
}

// delete takes a pod that is not yet terminating.
func (c *poolCluster) delete(pod *poolPod) {
	if pod.phase == poolPending {
		// No kubelet has it, so there is nothing to wait for.
		c.remove(pod)
		return
	}
	c.move(pod, poolTerminating)
	c.publish(pod)
	c.agenda.after(c.scenario.Termination.draw(c.random), func() { c.remove(pod) })
}

func (c *poolCluster) remove(pod *poolPod) {
	c.move(pod, poolGone)
	c.publish(pod)
	c.schedule()
}
