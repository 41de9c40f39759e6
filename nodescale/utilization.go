package nodescale

import (
	"time"

	"github.com/setpoint/setpoint/workload"
)

// load is a node's requests and what they are measured against.
type load struct {
	requested, available workload.Resources
	// resources are those that count. Of two that are equally full, the first decides.
	resources []workload.ResourceName
	threshold float64
}

func loadOf(at *site, config *DownConfig, now time.Time) load {
	l := load{
		available: at.node.Allocatable,
		resources: []workload.ResourceName{workload.Memory, workload.CPU},
		threshold: config.Threshold.Or(defaultThreshold),
	}
	if gpu := gpuOf(at.node); gpu != "" {
		l.resources, l.threshold = []workload.ResourceName{gpu}, config.GPUThreshold.Or(defaultThreshold)
	}
	var ignored workload.Resources
	for _, pod := range at.pods {
		switch {
		case config.IgnoreDaemonSets && isDaemon(pod), config.IgnoreMirrorPods && pod.Static:
			ignored = ignored.Add(pod.Held())
		case !longTerminating(pod, now):
			l.requested = l.requested.Add(pod.Held())
		}
	}
	for _, name := range l.resources {
		l.available = l.available.With(name, max(0, l.available.Get(name).Add(-ignored.Get(name))))
	}
	return l
}

func (l *load) utilization() Utilization {
	fullest := Utilization{Resource: l.resources[0]}
	for _, name := range l.resources {
		if used := share(l.requested.Get(name), l.available.Get(name)); used > fullest.Share {
			fullest = Utilization{name, used}
		}
	}
	return fullest
}

// excess returns the least that has to leave for the node to be within the
// threshold, in whole millicores, MiB and devices.
func (l *load) excess() workload.Resources {
	var excess workload.Resources
	for _, name := range l.resources {
		requested, available := l.requested.Get(name), l.available.Get(name)
		if share(requested, available) <= l.threshold {
			continue
		}
		step := stepOf(name)
		// The estimate is rounded down, and the real test then has the last word.
		steps := max(1, int64((float64(requested)-l.threshold*float64(available))/float64(step)))
		for share(requested.Add(-step.Times(steps)), available) > l.threshold {
			steps++
		}
		excess = excess.With(name, min(requested, step.Times(steps)))
	}
	return excess
}

func stepOf(name workload.ResourceName) workload.Quantity {
	switch name {
	case workload.CPU:
		return workload.Millicore
	case workload.Memory:
		return workload.MiB
	}
	return workload.Unit
}

// longTerminating reports whether the pod should have ended a while ago.
func longTerminating(pod *workload.Pod, now time.Time) bool {
	const patience = 30 * time.Second
	return pod.Terminating() && pod.Deleted.Add(pod.Removal.Grace()).Add(patience).Before(now)
}
