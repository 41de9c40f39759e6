package hpa_test

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/verify/internal/gen"
)

func requiredBranches() (branches []string) {
	for _, reason := range []hpa.Reason{
		hpa.SucceededGetScale, hpa.ReadyForNewScale, hpa.ScaleUpStabilized, hpa.ScaleDownStabilized, hpa.SucceededRescale,
		hpa.ValidMetricFound, hpa.ScalingDisabled, hpa.InvalidSelector, hpa.AmbiguousSelector,
		hpa.FailedGetResourceMetric, hpa.FailedGetContainerResourceMetric, hpa.FailedGetPodsMetric,
		hpa.FailedGetObjectMetric, hpa.FailedGetExternalMetric,
		hpa.DesiredWithinRange, hpa.ScaleUpLimit, hpa.ScaleDownLimit, hpa.TooManyReplicas, hpa.TooFewReplicas,
		hpa.ScaledToZero, hpa.NotScaledToZero,
	} {
		branches = append(branches, "condition "+string(reason))
	}
	for _, kind := range []string{
		"Resource Utilization", "Resource AverageValue", "ContainerResource Utilization", "ContainerResource AverageValue",
		"Pods AverageValue", "Object Value", "Object AverageValue", "External Value", "External AverageValue",
	} {
		for _, reason := range []hpa.Reason{hpa.AboveTarget, hpa.BelowTarget, hpa.WithinTolerance} {
			branches = append(branches, fmt.Sprint("metric ", kind, " ", reason))
		}
	}
	return branches
}

// noteBranches counts what the last sync of a trace went through.
func noteBranches(tally gen.Tally, trace []comparedSync) {
	sync := &trace[len(trace)-1]
	d, behavior := &sync.decision, sync.spec.Behavior
	for _, condition := range sync.status.Conditions {
		tally["condition "+condition.Reason]++
	}
	anyFailed := false
	for _, proposal := range d.Proposals() {
		anyFailed = anyFailed || proposal.Err != nil
		if proposal.Err == nil {
			noteProposal(tally, sync, proposal)
		}
	}
	tally.Note("a failed metric lets a scale-up pass", anyFailed && d.Proposed.Or(0) > d.Current)
	tally.Note("a failed metric blocks the others", anyFailed && !d.Proposed.IsSet() &&
		slices.ContainsFunc(d.Proposals(), func(p hpa.Proposal) bool { return p.Err == nil }))
	tally.Note("spec differs from status", sync.scene.Scale.Spec.Replicas != sync.scene.Scale.Status.Replicas)
	tally.Note("count above the maximum", d.Current > sync.spec.MaxReplicas)
	tally.Note("count below the minimum", d.Current > 0 && d.Current < sync.spec.MinReplicas.Or(1))
	tally.Note("scaled from zero", d.Current == 0 && d.Replicas > 0)
	tally.Note("scaled from zero to a raised minimum", d.Current == 0 && d.Replicas > d.Proposed.Or(0))
	tally.Note("without behavior, an old proposal raises the count", behavior == nil && d.Proposed.IsSet() && d.Replicas > max(d.Current, d.Recommended))
	tally.Note("without behavior, a sync at the window's edge", behavior == nil && proposedAgo(trace, 5*time.Minute))
	if behavior == nil {
		return
	}
	for name, rules := range map[string]hpa.Rules{"ScaleUp": behavior.ScaleUp, "ScaleDown": behavior.ScaleDown} {
		limited := string(d.Conditions.ScalingLimited.Reason) == name+"Limit"
		for _, selected := range []hpa.Select{hpa.SelectMax, hpa.SelectMin, hpa.SelectDisabled} {
			tally.Note(fmt.Sprint(name, " limited under ", selected), limited && rules.Select == selected)
		}
		tally.Note(name+" limited with mixed periods", limited && rules.Policies[0].Period != rules.Policies[len(rules.Policies)-1].Period)
		tally.Note(name+" sync at the window's edge", rules.Window.Or(0) > 0 && proposedAgo(trace, rules.Window.Or(0)))
		tally.Note(name+" has its own tolerance", rules.Tolerance.IsSet())
	}
}

func proposedAgo(trace []comparedSync, age time.Duration) bool {
	then := trace[len(trace)-1].scene.Now.Add(-age)
	for i := range trace {
		if trace[i].scene.Now.Equal(then) && trace[i].decision.Proposed.IsSet() {
			return true
		}
	}
	return false
}

func noteProposal(tally gen.Tally, sync *comparedSync, p hpa.Proposal) {
	tally[fmt.Sprint("metric ", p.Metric.Source, " ", p.Metric.Type, " ", p.Reason)]++
	low, high := sync.spec.Band(p.Metric)
	tally.Note("value on the tolerance's lower edge", p.Value == low && low < high)
	tally.Note("value on the tolerance's upper edge", p.Value == high && low < high)
	tally.Note("negative value", p.Value < 0)
	tally.Note("unmeasured pods stop a change", p.Reason == hpa.UnmeasuredPods)
	tally.Note("missing pods on the way up", p.Pods.Missing > 0 && p.Reason == hpa.AboveTarget)
	tally.Note("missing pods on the way down", p.Pods.Missing > 0 && p.Reason == hpa.BelowTarget)
	tally.Note("unready pods on the way up", p.Pods.Unready > 0 && p.Reason == hpa.AboveTarget)
	tally.Note("unready pods on the way down", p.Pods.Unready > 0 && p.Reason == hpa.BelowTarget)
	tally.Note("ending pods", p.Pods.Ending > 0)
	tally.Note("samples without a pod", p.Pods.Unlisted > 0)
	if p.Metric.Type == hpa.Utilization && p.Metric.Source == hpa.Resource {
		spec := &sync.scene.Pods[0].Spec
		tally.Note("pod-level requests", spec.Resources != nil)
		tally.Note("sidecars", slices.ContainsFunc(spec.InitContainers, func(c corev1.Container) bool { return c.RestartPolicy != nil }))
	}
}
