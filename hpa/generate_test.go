package hpa_test

import (
	"math"
	"time"

	"pgregory.net/rapid"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/workload"
)

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func maybe[T any](t *rapid.T, label string, choices ...T) (value workload.Optional[T]) {
	if rapid.Bool().Draw(t, "has "+label) {
		return some(pick(t, label, choices...))
	}
	return value
}

func anyMetric(t *rapid.T) hpa.Metric {
	metric := pick(t, "metric",
		hpa.Metric{Source: hpa.Resource, Name: "cpu", Type: hpa.Utilization},
		hpa.Metric{Source: hpa.ContainerResource, Name: "memory", Container: "app", Type: hpa.Utilization},
		hpa.Metric{Source: hpa.Resource, Name: "cpu", Type: hpa.AverageValue},
		hpa.Metric{Source: hpa.Pods, Name: "sessions", Type: hpa.AverageValue},
		hpa.Metric{Source: hpa.Object, Name: "hits", Type: hpa.Value},
		hpa.Metric{Source: hpa.Object, Name: "hits", Type: hpa.AverageValue},
		hpa.Metric{Source: hpa.External, Name: "lag", Type: hpa.Value},
		hpa.Metric{Source: hpa.External, Name: "queue", Type: hpa.AverageValue},
	)
	metric.Target = pick[workload.Quantity](t, "target", 1, 33, 50, 60, 100, 250) * workload.Unit
	return metric
}

func isTotal(metric hpa.Metric) bool {
	return metric.Source == hpa.Object || metric.Source == hpa.External
}

// anyRules has windows and periods that are multiples of the gaps between syncs,
// so that syncs land on their edges.
func anyRules(t *rapid.T) hpa.Rules {
	policy := rapid.Custom(func(t *rapid.T) hpa.Policy {
		return hpa.Policy{
			Change: pick(t, "change", workload.Count(1), workload.Count(4), workload.Count(math.MaxInt32),
				workload.Percent(10), workload.Percent(50), workload.Percent(100), workload.Percent(math.MaxInt32)),
			Period: seconds(pick(t, "period", 1, 15, 30, 60, 1800)),
		}
	})
	return hpa.Rules{
		Window:    maybe(t, "window", 0, seconds(15), seconds(30), seconds(60), time.Hour),
		Policies:  rapid.SliceOfN(policy, 0, 3).Draw(t, "policies"),
		Select:    pick(t, "select", "", hpa.SelectMax, hpa.SelectMin, hpa.SelectMin, hpa.SelectDisabled),
		Tolerance: maybe(t, "tolerance", 0, 0.05, 0.3, 1),
	}
}

func anySpec(t *rapid.T, metrics ...hpa.Metric) hpa.Spec {
	spec := hpa.Spec{MaxReplicas: pick[int32](t, "max", 40, 12, 3, math.MaxInt32), Metrics: metrics}
	spec.MinReplicas = some(pick[int32](t, "min", 1, 2, 3))
	if isTotal(metrics[0]) && rapid.Bool().Draw(t, "to zero") {
		spec.MinReplicas = some[int32](0)
	}
	if pick(t, "has behavior", true, true, true, false) {
		spec.Behavior = &hpa.Behavior{ScaleUp: anyRules(t), ScaleDown: anyRules(t)}
	}
	return spec.WithDefaults()
}

// anyAmount is near a multiple of the target, or at an end of the range.
func anyAmount(t *rapid.T, label string, target workload.Quantity) workload.Quantity {
	multiple := target / 100 * pick[workload.Quantity](t, label+" percent", 100, 90, 110, 0, 30, 70, 95, 105, 130, 200, 1000)
	return max(0, pick(t, label, multiple, multiple, multiple-1, multiple+1, multiple+workload.Unit, workload.MaxQuantity))
}

// anyPods request 100 units each, so that a usage reads as a utilization too.
func anyPods(t *rapid.T, metric hpa.Metric) []hpa.Pod {
	level := anyAmount(t, "level", metric.Target)
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) hpa.Pod {
		return hpa.Pod{
			Usage:   pick(t, "usage", some(level), some(level), some(level), some(level/2), workload.Optional[workload.Quantity]{}),
			Request: 100 * workload.Unit,
			Status: pick(t, "status", hpa.PodReady, hpa.PodReady, hpa.PodReady, hpa.PodReady,
				hpa.PodNotReady, hpa.PodUnreported, hpa.PodPending, hpa.PodEnding, hpa.PodUnlisted),
		}
	}), 1, 12).Draw(t, "pods")
}

func anyReading(t *rapid.T, metric hpa.Metric, replicas int32) hpa.Reading {
	switch {
	case rapid.IntRange(0, 9).Draw(t, "outage") == 9:
		return hpa.Reading{}
	case isTotal(metric) && metric.Type == hpa.AverageValue:
		return hpa.Reading{Value: some(anyAmount(t, "total", metric.Target.Times(int64(max(replicas, 1)))))}
	case isTotal(metric) || rapid.Bool().Draw(t, "as one number"):
		return hpa.Reading{Value: some(anyAmount(t, "value", metric.Target))}
	}
	return hpa.Reading{Pods: anyPods(t, metric)}
}

// pastSync is what a law may know of an earlier sync.
type pastSync struct {
	at                time.Time
	current, replicas int32
	proposed          workload.Optional[int32]
}

// life is an autoscaler under a random load, and a record of its syncs.
type life struct {
	autoscaler
	now  time.Time
	past []pastSync
	// The last sync's arguments and result.
	observation hpa.Observation
	before      hpa.State
	decision    hpa.Decision
}

// live runs a state machine, and checks the law after every sync.
func live(t *rapid.T, spec hpa.Spec, law func(*life)) {
	l := &life{autoscaler: autoscaler{t: t, spec: spec, replicas: 3}, now: epoch}
	sync := func(t *rapid.T) {
		l.now = l.now.Add(pick(t, "gap", seconds(15), seconds(15), seconds(30), 0, time.Nanosecond, seconds(15)-1, seconds(285), time.Hour))
		l.observation, l.before = hpa.Observation{Replicas: l.replicas}, l.state
		for _, metric := range spec.Metrics {
			l.observation.Readings = append(l.observation.Readings, anyReading(t, metric, l.replicas))
		}
		l.decision = l.observe(l.now, l.observation)
		l.past = append(l.past, pastSync{l.now, l.decision.Current, l.decision.Replicas, l.decision.Proposed})
		law(l)
	}
	t.Repeat(map[string]func(*rapid.T){
		"sync":       sync,
		"sync again": sync,
		"sync twice": func(t *rapid.T) { sync(t); sync(t) },
		"disturb": func(t *rapid.T) {
			if rapid.IntRange(0, 3).Draw(t, "by hand") == 3 {
				l.replicas = pick[int32](t, "replicas", 1, 7, 13, 41, 0, math.MaxInt32)
			} else {
				l.state = loaded(t, saved(t, l.state))
			}
		},
	})
}

func anyLife(t *rapid.T, law func(*life)) {
	live(t, anySpec(t, rapid.SliceOfN(rapid.Custom(anyMetric), 1, 2).Draw(t, "metrics")...), law)
}
