package hpa_test

import (
	"bytes"
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/verify/internal/gen"
	"github.com/setpoint/setpoint/workload"
)

// TestWholeController compares the replica count and the whole status, but for
// the wording of messages, after every sync. Each side keeps its own memory.
func TestWholeController(t *testing.T) {
	tally, syncs := gen.Tally{}, 0
	var saved answers
	for seed, wanted := uint64(0), gen.Cases(15_000, 120_000); syncs < wanted; seed++ {
		synctest.Test(t, func(t *testing.T) {
			trace := compareTrace(t, seed, tally)
			syncs += len(trace)
			saved.add(trace)
		})
		if t.Failed() {
			return
		}
	}
	t.Logf("%d syncs, no disagreement", syncs)
	tally.Report(t, requiredBranches()...)
	if *update {
		saved.save(t)
	}
}

// comparedSync is one sync on which both sides agreed.
type comparedSync struct {
	scene       *scene
	spec        hpa.Spec
	observation hpa.Observation
	decision    hpa.Decision
	// replicas and status are Kubernetes' answer.
	replicas int32
	status   autoscalingv2.HorizontalPodAutoscalerStatus
}

func compareTrace(t *testing.T, seed uint64, tally gen.Tally) (trace []comparedSync) {
	w := newWorld(t, gen.New(seed))
	ours := &controller{flags: newFlags(w.Source)}
	theirs := startUpstream(t, ours.flags)
	length, hurried := 60, seed%50 == 49
	if hurried {
		length = 700
		w.hurry()
	}
	for i := range length {
		time.Sleep(w.gap())
		edit := i > 0 && w.maybeEdit()
		restart := w.Chance(5)
		if restart {
			ours.state = *throughJSON(t, &ours.state)
		}
		sync := comparedSync{scene: w.next(time.Now())}
		sync.replicas, sync.status = theirs.sync(sync.scene)
		ours.sync(t, &sync)
		dropUndefinedAverages(&sync, &ours.status)

		require.Equal(t, sync.replicas, sync.decision.Replicas, "seed %d, sync %d: %v", seed, i, sync.decision)
		require.Equal(t, statusText(t, sync.status), statusText(t, ours.status), "seed %d, sync %d: %v", seed, i, sync.decision)
		w.replicas, trace = sync.replicas, append(trace, sync)
		tally.Note("spec edited", edit)
		tally.Note("state saved and loaded", restart)
		noteBranches(tally, trace)
	}
	saved, err := json.Marshal(ours.state)
	require.NoError(t, err)
	tally.Note("history outgrows its array", bytes.Count(saved, []byte("replicas")) > 300)
	return trace
}

func newFlags(s gen.Source) hpa.Controller {
	if s.Chance(75) {
		return hpa.Controller{}
	}
	return hpa.Controller{
		Tolerance:               workload.Some(gen.Pick(s, 0, 0.05, 0.3)),
		DownscaleStabilization:  workload.Some(gen.Pick(s, 0, 30*time.Second, 45500*time.Millisecond)),
		CPUInitializationPeriod: workload.Some(gen.Pick(s, 0, 2*time.Minute)),
		InitialReadinessDelay:   workload.Some(gen.Pick(s, 0, 10*time.Second)),
	}
}

// controller is setpoint in the role of Kubernetes' controller.
type controller struct {
	flags  hpa.Controller
	state  hpa.State
	status autoscalingv2.HorizontalPodAutoscalerStatus
}

func (c *controller) sync(t *testing.T, sync *comparedSync) {
	s := sync.scene
	autoscaler := *s.Autoscaler
	autoscaler.Status = c.status

	var err error
	sync.spec, err = kube.HPASpec(&autoscaler)
	require.NoError(t, err)
	sync.spec.Controller = c.flags
	sync.observation, err = kube.HPAObservation(&autoscaler, s.Scale, s.Pods, s.Metrics)
	require.NoError(t, err)
	switch {
	case s.Scale.Status.Selector != "app=web":
		sync.observation.SelectorFault = hpa.InvalidSelector
	case s.rival && len(s.Pods) > 0:
		sync.observation.SelectorFault = hpa.AmbiguousSelector
	}
	sync.decision, c.state, err = hpa.Step(sync.spec, sync.observation, c.state, s.Now)
	require.NoError(t, err)
	c.status, err = kube.HPAStatus(&autoscaler, &sync.decision, s.Now)
	require.NoError(t, err)
}

// dropUndefinedAverages clears what Kubernetes gets by dividing a total by zero
// replicas and converting that to an integer, which depends on the processor.
func dropUndefinedAverages(sync *comparedSync, ours *autoscalingv2.HorizontalPodAutoscalerStatus) {
	if sync.scene.Scale.Status.Replicas != 0 {
		return
	}
	for _, status := range []*autoscalingv2.HorizontalPodAutoscalerStatus{&sync.status, ours} {
		for _, metric := range status.CurrentMetrics {
			if metric.Object != nil {
				metric.Object.Current.AverageValue = nil
			}
			if metric.External != nil {
				metric.External.Current.AverageValue = nil
			}
		}
	}
}

func withoutMessages(status autoscalingv2.HorizontalPodAutoscalerStatus) *autoscalingv2.HorizontalPodAutoscalerStatus {
	bare := status.DeepCopy()
	for i := range bare.Conditions {
		bare.Conditions[i].Message = ""
	}
	return bare
}

// statusText compares as the API does, the spelling of quantities included.
func statusText(t *testing.T, status autoscalingv2.HorizontalPodAutoscalerStatus) string {
	text, err := json.MarshalIndent(withoutMessages(status), "", " ")
	require.NoError(t, err)
	return string(text)
}
