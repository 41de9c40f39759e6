package sim

import (
	"math"
	"time"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/workload"
)

// hpaScrape is one round of samples.
type hpaScrape struct {
	at, window time.Duration
	// totals and usage are by metric; usage is then by Ready pod.
	totals []workload.Quantity
	usage  [][]float64
}

// hpaPipeline is the way from the pods' usage to the autoscaler.
type hpaPipeline struct {
	loads       []hpaLoad
	period, lag time.Duration

	// used is by metric and pod: the CPU used in the ticks since the last scrape.
	used  [][]float64
	ticks int
	// scrapes starts with the newest that the autoscaler can see.
	scrapes []hpaScrape
}

// instant samples the pods as they are now, with no averaging.
func (p *hpaPipeline) instant(fleet *hpaFleet, totals []workload.Quantity, now time.Duration) hpaScrape {
	scrape := hpaScrape{at: now, totals: totals, usage: make([][]float64, len(p.loads))}
	for i, load := range p.loads {
		scrape.usage[i] = make([]float64, len(fleet.shares))
		for pod, share := range fleet.shares {
			scrape.usage[i][pod] = load.usage(totals[i], share)
		}
	}
	return scrape
}

// meter adds one tick's CPU usage.
func (p *hpaPipeline) meter(fleet *hpaFleet, totals []workload.Quantity) {
	p.ticks++
	for i, load := range p.loads {
		if !load.isCPU() {
			continue
		}
		// A pod that was removed takes its usage with it.
		p.used[i] = p.used[i][:min(len(p.used[i]), len(fleet.shares))]
		p.used[i] = append(p.used[i], make([]float64, len(fleet.shares)-len(p.used[i]))...)
		for pod, share := range fleet.shares {
			p.used[i][pod] += load.usage(totals[i], share)
		}
	}
}

// advance takes a scrape if one is due, and lets those through that are old enough.
func (p *hpaPipeline) advance(fleet *hpaFleet, totals []workload.Quantity, now time.Duration) {
	if isDue(now, p.period) && p.ticks > 0 {
		scrape := p.instant(fleet, totals, now)
		scrape.window = time.Duration(p.ticks) * time.Second
		for i, load := range p.loads {
			if !load.isCPU() {
				continue
			}
			for pod := range p.used[i] {
				p.used[i][pod] /= float64(p.ticks)
			}
			scrape.usage[i], p.used[i] = p.used[i], nil
		}
		p.scrapes, p.ticks = append(p.scrapes, scrape), 0
	}
	for len(p.scrapes) > 1 && p.scrapes[1].at+p.lag <= now {
		p.scrapes = p.scrapes[1:]
	}
}

// isDue reports whether a multiple of period falls in the tick that ends at now.
func isDue(now, period time.Duration) bool { return now%period < time.Second }

// observe returns what a sync sees if the scrape is the newest there is.
func (p *hpaPipeline) observe(fleet *hpaFleet, scrape hpaScrape) hpa.Observation {
	observation := hpa.Observation{Replicas: fleet.replicas, ReadyReplicas: workload.Some(fleet.ready)}
	for i, load := range p.loads {
		reading := hpa.Reading{Value: workload.Some(scrape.totals[i])}
		if load.isPerPod() {
			reading = hpa.Reading{Pods: scrape.pods(fleet, i, load.request)}
		}
		observation.Readings = append(observation.Readings, reading)
	}
	return observation
}

func (s hpaScrape) pods(fleet *hpaFleet, metric int, request workload.Quantity) []hpa.Pod {
	pods := make([]hpa.Pod, fleet.replicas)
	for i := range fleet.replicas {
		pod := &pods[i]
		pod.Request, pod.Status = request, hpa.PodPending
		if i >= fleet.scheduled() {
			continue
		}
		pod.Status, pod.Started = hpa.PodNotReady, wallTime(fleet.started[i])
		pod.ReadyChanged = pod.Started
		if i >= fleet.ready {
			continue
		}
		pod.Status, pod.ReadyChanged = hpa.PodReady, wallTime(fleet.readyAt(i))
		// An older sample at this place is that of a pod that has since gone.
		if int(i) < len(s.usage[metric]) && fleet.readyAt(i) <= s.at {
			pod.Usage = workload.Some(nearestQuantity(s.usage[metric][i]))
			pod.Sampled, pod.Window = wallTime(s.at), s.window
		}
	}
	return pods
}

func nearestQuantity(thousandths float64) workload.Quantity {
	if thousandths >= float64(workload.MaxQuantity) {
		return workload.MaxQuantity
	}
	return workload.Quantity(math.Round(thousandths))
}
