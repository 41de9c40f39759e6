package hpa

import (
	"time"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// PodCounts says how the pods were treated for one metric.
type PodCounts struct {
	// Measured pods have a sample that counts. They multiply the ratio.
	Measured int32 `json:"measured"`
	// Missing pods have no sample. They are taken as idle on the way up, and as
	// busy on the way down.
	Missing int32 `json:"missing"`
	// Unready pods are Pending or, for CPU, still starting. They are taken as
	// idle on the way up, and left out on the way down.
	Unready int32 `json:"unready"`
	// Ending pods are being deleted or have failed, and are left out.
	Ending int32 `json:"ending"`
	// Unlisted counts the samples without a pod.
	Unlisted int32 `json:"unlisted"`
}

// load is a sum over some pods.
type load struct {
	usage, requests workload.Quantity
	samples         int32
}

func (l load) plus(other load) load {
	return load{l.usage.Add(other.usage), l.requests.Add(other.requests), l.samples + other.samples}
}

// level is the load in the terms of the metric's target.
func (l load) level(target TargetType) workload.Quantity {
	if target == Utilization {
		return utilization(l.usage, l.requests)
	}
	return l.usage / workload.Quantity(l.samples)
}

// tally is all that the formula needs to know about a metric's pods.
type tally struct {
	PodCounts
	measured load
	// assumedIdle is added on the way up, and assumedBusy on the way down.
	assumedIdle, assumedBusy load
}

// uniformTally stands for pods that are all ready, and all at one value.
func uniformTally(value workload.Quantity, pods int32) tally {
	return tally{
		PodCounts: PodCounts{Measured: pods},
		measured:  load{usage: value, requests: 100 * Percent, samples: 1},
	}
}

// startup tells whether a pod's CPU sample may still hold its start-up spike.
type startup struct {
	// A pod that started after this is in its initialization period.
	initializedBy  time.Time
	readinessDelay time.Duration
}

func (c *Controller) startupAt(now time.Time) startup {
	return startup{
		initializedBy:  now.Add(-c.CPUInitializationPeriod.Or(defaultCPUInitialization)),
		readinessDelay: c.InitialReadinessDelay.Or(defaultReadinessDelay),
	}
}

func (s *startup) taints(pod *Pod) bool {
	switch {
	case pod.Status == PodUnreported:
		return true
	case pod.Started.After(s.initializedBy):
		return pod.Status == PodNotReady || pod.Sampled.Before(pod.ReadyChanged.Add(pod.Window))
	}
	neverReady := pod.ReadyChanged.Before(pod.Started.Add(s.readinessDelay))
	return pod.Status == PodNotReady && neverReady
}

func tallyPods(metric *Metric, pods []Pod, start *startup) (tally, error) {
	var t tally
	for i := 0; i < len(pods); i++ {
		settled := sumSettled(pods[i:], start.initializedBy.Unix())
		t.measured = t.measured.plus(settled)
		t.Measured += settled.samples
		if i += int(settled.samples); i == len(pods) {
			break
		}
		if err := t.add(metric, &pods[i], start); err != nil {
			return tally{}, invalid.Within(element("pods", i), err)
		}
	}
	return t, nil
}

// sumSettled is the fast path of [tally.add]. It sums pods for as long as they
// are ready, measured, long started and too small to overflow the sum.
func sumSettled(pods []Pod, startedBefore int64) load {
	var usage, requests workload.Quantity
	for i := range pods {
		pod := &pods[i]
		value, sampled := pod.Usage.Get()
		nextUsage, nextRequests := usage+value, requests+pod.Request
		if pod.Status != PodReady || !sampled || pod.Started.Unix() >= startedBefore ||
			value|pod.Request|nextUsage|nextRequests < 0 {
			return load{usage, requests, int32(i)}
		}
		usage, requests = nextUsage, nextRequests
	}
	return load{usage, requests, int32(len(pods))}
}

func (t *tally) add(metric *Metric, pod *Pod, start *startup) error {
	usage, sampled := pod.Usage.Get()
	idle := load{requests: pod.Request, samples: 1}
	switch {
	case pod.Request < 0:
		return invalid.Field("request", "must not be negative")
	case pod.Status > PodUnlisted:
		return invalid.Field("status", "%d is not a PodStatus", pod.Status)
	case pod.Status == PodEnding:
		t.Ending++
	case pod.Status == PodUnlisted:
		t.addUnlisted(metric, pod)
	case pod.Status == PodPending, sampled && metric.isCPU() && start.taints(pod):
		t.Unready++
		t.assumedIdle = t.assumedIdle.plus(idle)
	case !sampled:
		t.Missing++
		t.assumedIdle = t.assumedIdle.plus(idle)
		t.assumedBusy = t.assumedBusy.plus(load{busyUsage(metric, pod.Request), pod.Request, 1})
	default:
		t.Measured++
		t.measured = t.measured.plus(load{usage, pod.Request, 1})
	}
	return nil
}

func (t *tally) addUnlisted(metric *Metric, pod *Pod) {
	usage, sampled := pod.Usage.Get()
	if !sampled {
		return
	}
	t.Unlisted++
	if metric.Type != Utilization {
		t.measured = t.measured.plus(load{usage: usage, samples: 1})
	}
}

// busyUsage is what a pod without a sample is taken to use on the way down: the
// target, and for a utilization at least its whole request.
func busyUsage(metric *Metric, request workload.Quantity) workload.Quantity {
	if metric.Type == Utilization {
		return mulDiv(request, max(100, metric.Target.Value()), 100)
	}
	return metric.Target
}
