package sim

import (
	"cmp"
	"time"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/workload"
)

// RunHPA runs the scenario. Every sync is a call to [hpa.Step], and sees only
// what the metrics pipeline has delivered. If observe is not nil, it gets a
// sample for each second.
func RunHPA(scenario HPAScenario, observe func(HPASample)) (HPAResult, error) {
	if err := scenario.Validate(); err != nil {
		return HPAResult{}, err
	}
	run, err := newHPARun(scenario)
	if err != nil {
		return HPAResult{}, err
	}
	var previous HPASample
	for now := time.Duration(0); now < scenario.Duration; now += time.Second {
		sample, err := run.tick(now, previous)
		if err != nil {
			return HPAResult{}, err
		}
		run.result.add(previous, sample)
		if observe != nil {
			observe(sample)
		}
		previous = sample
	}
	return run.result, nil
}

type hpaRun struct {
	spec       hpa.Spec
	syncPeriod time.Duration
	loads      []hpaLoad

	// totals is the demand now, by metric, and demand what is still to come.
	totals []workload.Quantity
	demand []HPADemand

	fleet    *hpaFleet
	pipeline *hpaPipeline
	nodes    *hpaNodeGroup // nil if there is always room

	state    hpa.State
	decision hpa.Decision
	result   HPAResult
}

func newHPARun(s HPAScenario) (*hpaRun, error) {
	loads, err := hpaLoadsOf(s)
	if err != nil {
		return nil, err
	}
	r := &hpaRun{spec: s.Spec, syncPeriod: cmp.Or(s.SyncPeriod, hpaDefaultPeriod), loads: loads, demand: s.Demand}
	r.followDemand(s.Demand[0].At)

	replicas := s.Replicas.Or(min(max(r.needed(), s.Spec.MinReplicas.Or(1)), s.Spec.MaxReplicas))
	if s.Nodes != nil {
		if r.nodes, err = newHPANodeGroup(*s.Nodes, s.Pod, replicas); err != nil {
			return nil, err
		}
	}
	r.fleet = newHPAFleet(s, replicas, r.room())
	r.fleet.age(0)

	r.pipeline = &hpaPipeline{loads: loads, period: cmp.Or(s.ScrapePeriod, hpaDefaultPeriod), lag: s.MetricLag, used: make([][]float64, len(loads))}
	r.pipeline.scrapes = []hpaScrape{r.pipeline.instant(r.fleet, r.totals, 0)}
	return r, nil
}

func (r *hpaRun) tick(now time.Duration, previous HPASample) (HPASample, error) {
	demandChanged := r.followDemand(now)
	r.fleet.age(now)
	r.pipeline.advance(r.fleet, r.totals, now)
	syncs := isDue(now, r.syncPeriod)
	if syncs {
		if err := r.sync(now); err != nil {
			return HPASample{}, err
		}
	}
	sample := HPASample{Time: now, Needed: r.needed(), Reason: r.decision.Reason}
	if r.nodes != nil {
		added, err := r.nodes.advance(r.fleet.replicas, now)
		if err != nil {
			return HPASample{}, err
		}
		r.result.NodesAdded += added
		sample.Nodes = r.nodes.count
	}
	r.fleet.schedule(r.room(), now)
	r.fleet.age(now)
	r.pipeline.meter(r.fleet, r.totals)

	sample.Replicas, sample.Scheduled = r.fleet.replicas, r.fleet.scheduled()
	sample.Ready, sample.Warm = r.fleet.ready, r.fleet.warm
	sample.UnservedCPU = r.unservedCPU()

	// Finding the cause costs a sync, and most ticks repeat the one before.
	previous.Time, sample.Cause = now, previous.Cause
	if sample == previous && sample.Warm == sample.Ready && !demandChanged && !syncs {
		return sample, nil
	}
	var err error
	sample.Cause, err = r.cause(sample)
	return sample, err
}

func (r *hpaRun) followDemand(now time.Duration) (changed bool) {
	for len(r.demand) > 0 && r.demand[0].At <= now {
		r.totals = make([]workload.Quantity, len(r.loads))
		for i, load := range r.loads {
			r.totals[i] = r.demand[0].Totals[load.metric.Name]
		}
		r.demand, changed = r.demand[1:], true
	}
	return changed
}

func (r *hpaRun) sync(now time.Duration) (err error) {
	seen := r.pipeline.observe(r.fleet, r.pipeline.scrapes[0])
	if r.decision, r.state, err = hpa.Step(r.spec, r.resumable(seen), r.state, wallTime(now)); err != nil {
		return err
	}
	switch {
	case r.decision.Replicas > r.fleet.replicas:
		r.result.ScaleUps++
	case r.decision.Replicas < r.fleet.replicas:
		r.result.ScaleDowns++
	}
	r.fleet.scaleTo(r.decision.Replicas)
	return nil
}

// resumable takes an empty target as the autoscaler's own doing, if its minimum allows that.
func (r *hpaRun) resumable(observation hpa.Observation) hpa.Observation {
	observation.ScaledToZero = workload.Some(observation.Replicas == 0 && r.spec.MinReplicas.Or(1) == 0)
	return observation
}

func (r *hpaRun) room() int32 {
	if r.nodes == nil {
		return hpaMostPods
	}
	return r.nodes.room()
}

func (r *hpaRun) needed() int32 {
	var pods int32
	for i, load := range r.loads {
		pods = max(pods, load.podsFor(r.totals[i]))
	}
	return pods
}

func (r *hpaRun) unservedCPU() workload.Quantity {
	var most workload.Quantity
	for i, load := range r.loads {
		if !load.isCPU() {
			continue
		}
		if r.fleet.ready == 0 {
			return r.totals[i]
		}
		var unserved float64
		for _, share := range r.fleet.shares {
			unserved += max(0, float64(r.totals[i])*share-load.limit)
		}
		most = max(most, nearestQuantity(unserved))
	}
	return most
}

// cause names what keeps the tick short of warm pods, if anything does.
func (r *hpaRun) cause(s HPASample) (HPACause, error) {
	if s.Warm >= s.Needed {
		return "", nil
	}
	if s.Replicas < s.Needed {
		if r.decision.Recommended > s.Replicas {
			return HPARateLimit, nil
		}
		// A decision is a pure function, so it can be asked what it would do with no lag.
		fresh := r.pipeline.observe(r.fleet, r.pipeline.instant(r.fleet, r.totals, s.Time))
		unlagged, _, err := hpa.Step(r.spec, r.resumable(fresh), r.state, wallTime(s.Time))
		if err != nil || unlagged.Recommended > s.Replicas {
			return HPAMetricLag, err
		}
	}
	switch asked := min(s.Replicas, s.Needed); {
	case s.Scheduled < asked:
		return HPANodeProvisioning, nil
	case s.Ready < asked:
		return HPAStartup, nil
	case s.Warm < asked:
		return HPAWarmup, nil
	case s.Replicas >= r.spec.MaxReplicas || s.Replicas == 0:
		return HPABounds, nil
	case s.UnservedCPU > 0:
		return HPACPULimit, nil
	}
	return HPATolerance, nil
}
