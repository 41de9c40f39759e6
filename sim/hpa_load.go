package sim

import (
	"fmt"
	"math"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// hpaLoad is how one metric's demand meets a pod. Amounts are in thousandths.
type hpaLoad struct {
	metric  hpa.Metric
	request workload.Quantity // set for a Utilization target
	// atTarget is what one pod carries when the metric is exactly on target.
	atTarget float64
	// limit is the most that one pod can use: infinite but for a CPU limit.
	limit float64
}

func hpaLoadsOf(s HPAScenario) ([]hpaLoad, error) {
	var loads []hpaLoad
	for i, metric := range s.Spec.WithDefaults().Metrics {
		field := fmt.Sprintf("spec.metrics[%d]", i)
		load := hpaLoad{metric: metric, atTarget: float64(metric.Target), limit: math.Inf(1)}
		switch metric.Type {
		case hpa.Value:
			return nil, invalid.Field(field, "a Value target does not fall as pods are added, so it can be replayed but not simulated")
		case hpa.Utilization:
			request, err := metric.Request(&s.Pod)
			if err != nil {
				return nil, invalid.Field(field, "%v", err)
			}
			if request <= 0 {
				return nil, invalid.Field(field, "needs a pod with a positive request for %s", metric.Name)
			}
			load.request = request
			load.atTarget = float64(request) * float64(metric.Target) / float64(100*hpa.Percent)
		}
		if limit := cpuLimit(&s.Pod, metric.Container); load.isCPU() && limit > 0 {
			load.limit = float64(limit)
		}
		loads = append(loads, load)
	}
	return loads, nil
}

func (l hpaLoad) isCPU() bool {
	return l.metric.Name == string(workload.CPU) && (l.metric.Source == hpa.Resource || l.metric.Source == hpa.ContainerResource)
}

func (l hpaLoad) isPerPod() bool {
	return l.metric.Source != hpa.Object && l.metric.Source != hpa.External
}

// podsFor returns how many warm pods carry the total at or below the target.
func (l hpaLoad) podsFor(total workload.Quantity) int32 {
	return int32(min(math.Ceil(float64(total)/l.atTarget), math.MaxInt32))
}

// usage returns what a pod with that share of the total uses.
func (l hpaLoad) usage(total workload.Quantity, share float64) float64 {
	return min(float64(total)*share, l.limit)
}

// cpuLimit returns what caps the CPU of the running pod, or of one container if
// it is named. Zero means that nothing does.
func cpuLimit(pod *workload.Pod, container string) workload.Quantity {
	var sum, ofPod workload.Quantity
	if pod.PodLevel != nil {
		ofPod = pod.PodLevel.Limits.CPU
	}
	running := append([]workload.Container{}, pod.Containers...)
	for _, c := range pod.InitContainers {
		if c.Sidecar {
			running = append(running, c)
		}
	}
	for _, c := range running {
		if container != "" && c.Name != container {
			continue
		}
		if c.Limits.CPU <= 0 {
			return ofPod
		}
		sum = sum.Add(c.Limits.CPU)
	}
	if ofPod > 0 {
		return min(sum, ofPod)
	}
	return sum
}
