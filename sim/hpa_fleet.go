package sim

import "time"

// hpaFleet is the target's pods, oldest first. All take equally long to start,
// and the newest go first, as a ReplicaSet has it. So each stage of their life
// is a prefix: the warm pods, then the Ready ones, then those with a node.
type hpaFleet struct {
	startup, warmup time.Duration

	replicas int32
	// started has, for each pod with a node, when it got it.
	started     []time.Duration
	ready, warm int32
	// shares has each Ready pod's part of the load. They add up to 1.
	shares []float64
}

// longAgo is when the first pods started: before any period that Kubernetes looks at.
const longAgo = -100 * hpaLongestRun

func newHPAFleet(s HPAScenario, replicas, room int32) *hpaFleet {
	f := &hpaFleet{startup: s.Startup, warmup: s.Warmup, replicas: replicas}
	f.schedule(room, longAgo)
	return f
}

func (f *hpaFleet) scheduled() int32 { return int32(len(f.started)) }

func (f *hpaFleet) readyAt(pod int32) time.Duration { return f.started[pod] + f.startup }

func (f *hpaFleet) scaleTo(replicas int32) {
	f.replicas = replicas
	f.started = f.started[:min(f.scheduled(), replicas)]
	f.ready, f.warm = min(f.ready, replicas), min(f.warm, replicas)
}

// schedule gives nodes to Pending pods, up to room pods in all.
func (f *hpaFleet) schedule(room int32, now time.Duration) {
	for f.scheduled() < min(f.replicas, room) {
		f.started = append(f.started, now)
	}
}

// age moves pods on to Ready and warm, and shares the load among them.
func (f *hpaFleet) age(now time.Duration) {
	for f.ready < f.scheduled() && f.readyAt(f.ready) <= now {
		f.ready++
	}
	for f.warm < f.ready && f.readyAt(f.warm)+f.warmup <= now {
		f.warm++
	}

	f.shares = f.shares[:0]
	var total float64
	for pod := range f.ready {
		weight := 1.0
		if pod >= f.warm {
			// Taken at the middle of the tick, so that a lone new pod has a weight.
			weight = min(1, float64(now+time.Second/2-f.readyAt(pod))/float64(f.warmup))
		}
		f.shares = append(f.shares, weight)
		total += weight
	}
	for pod := range f.shares {
		f.shares[pod] /= total
	}
}
