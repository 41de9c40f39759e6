package cli

import (
	"encoding/json"
	"time"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/internal/input"
	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

func hpaExplainCommand(a *app) *cobra.Command {
	var flags controllerFlags
	cmd := &cobra.Command{
		Use:   "explain [NAME] -f FILE",
		Short: "Say what each autoscaler wants, why, and what would move it",
		Long: `Runs one sync of each autoscaler on the pods and metrics in the input, and shows
every stage. "Recommended" is what the metrics ask for, within the bounds.

Without metrics in the input, the values in the autoscaler's status are used. A dump
holds no history, so the sync is that of a controller that has just started. Without
--now, the time is that of the newest sample.`,
		Example: `  kubectl get hpa -A -o json | setpoint hpa explain -f -
  kubectl get hpa,deployments,pods,podmetrics -o json | setpoint hpa explain web -f -`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			explained, err := a.explainHPAs(optionalName(args), flags.controller())
			if err != nil {
				return err
			}
			answer := struct {
				Autoscalers []hpaExplanation `json:"autoscalers"`
			}{list(explained)}
			return a.print(answer, func(p *page) { describeHPAs(p, explained) })
		},
	}
	a.fileFlag(cmd, "HorizontalPodAutoscalers, with their targets, Pods and metrics")
	flags.addTo(cmd)
	return cmd
}

func (a *app) explainHPAs(name string, controller hpa.Controller) ([]hpaExplanation, error) {
	if err := (hpa.Spec{MaxReplicas: 1, Controller: controller}).Validate(); err != nil {
		return nil, err
	}
	dump := newHPADump()
	err := a.read(func(object input.Object) error {
		if object.Kind == "MetricValue" || object.Kind == "ExternalMetricValue" || a.reports(object.Namespace) {
			return dump.add(object)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	cases := dump.takeCases(name)
	if len(cases) == 0 && name != "" {
		return nil, errNoHPA(name)
	}
	now := a.now()
	if !dump.newestSample.IsZero() {
		now = a.nowOr(dump.newestSample)
	}
	var explained []hpaExplanation
	for i, c := range cases {
		cases[i] = nil // its pods make room for the explanations
		explanation, err := dump.explain(c, controller, now)
		switch {
		case err == nil:
			explained = append(explained, explanation)
		case c.UID != "" && len(cases) > 1: // one odd object should not hide a cluster's others
			a.warn("skipped %v", c.wrap(err))
		default:
			return nil, c.wrap(err)
		}
	}
	return explained, nil
}

func (d *hpaDump) explain(c *hpaCase, controller hpa.Controller, now time.Time) (_ hpaExplanation, err error) {
	if c.spec, err = kube.HPASpec(c.HorizontalPodAutoscaler); err != nil {
		return hpaExplanation{}, err
	}
	if target := c.target(); target.kind == "" || target.Name == "" {
		return hpaExplanation{}, invalid.Field("spec.scaleTargetRef", "needs a kind and a name")
	}
	c.spec.Controller = controller
	observation, err := d.observe(c)
	if err != nil {
		return hpaExplanation{}, err
	}
	decision, _, err := hpa.Step(c.spec, observation, hpa.State{}, now)
	if err != nil {
		return hpaExplanation{}, err
	}
	return newHPAExplanation(c, &decision, now), nil
}

type hpaExplanation struct {
	workload.Ref
	Target      string                     `json:"target"`
	MinReplicas int32                      `json:"minReplicas"`
	MaxReplicas int32                      `json:"maxReplicas"`
	Current     int32                      `json:"current"`
	Proposed    workload.Optional[int32]   `json:"proposed"`
	Recommended int32                      `json:"recommended"`
	Stabilized  workload.Optional[int32]   `json:"stabilized"`
	RateLimit   workload.Optional[int32]   `json:"rateLimit"`
	NextSync    int32                      `json:"nextSync"`
	HoldSeconds workload.Optional[float64] `json:"holdSeconds"`
	Reason      hpa.Reason                 `json:"reason"`
	Message     string                     `json:"message"`
	Conditions  hpa.Conditions             `json:"conditions"`
	Metrics     []metricExplanation        `json:"metrics"`
	Notes       []string                   `json:"notes"`
}

type metricExplanation struct {
	Name        string                         `json:"name"`
	Source      hpa.Source                     `json:"source"`
	TargetType  hpa.TargetType                 `json:"targetType"`
	Target      metricValue                    `json:"target"`
	Tolerated   [2]metricValue                 `json:"tolerated"`
	Value       workload.Optional[metricValue] `json:"value"`
	Ratio       workload.Optional[float64]     `json:"ratio"`
	Pods        hpa.PodCounts                  `json:"pods"`
	Proposed    workload.Optional[int32]       `json:"proposed"`
	ScaleDownAt workload.Optional[metricValue] `json:"scaleDownAt"`
	ScaleUpAt   workload.Optional[metricValue] `json:"scaleUpAt"`
	Reason      hpa.Reason                     `json:"reason"`
	Error       string                         `json:"error,omitempty"`

	metric hpa.Metric
}

// metricValue is spelled for people in a table, and is a number in JSON: of
// percent, cores, bytes or the metric's own unit.
type metricValue struct {
	metric hpa.Metric
	amount workload.Quantity
}

func (v metricValue) String() string { return v.metric.Format(v.amount) }

func (v metricValue) MarshalJSON() ([]byte, error) { return json.Marshal(inUnits(v.amount)) }

func newHPAExplanation(c *hpaCase, decision *hpa.Decision, now time.Time) hpaExplanation {
	explanation := hpaExplanation{
		Ref:         workload.Ref{Namespace: c.Namespace, Name: c.Name},
		Target:      c.target().kind + "/" + c.target().Name,
		MinReplicas: c.spec.MinReplicas.Or(1), MaxReplicas: c.spec.MaxReplicas,
		Current: decision.Current, Proposed: decision.Proposed, Recommended: decision.Recommended,
		Stabilized: decision.Stabilized, RateLimit: decision.RateLimit, NextSync: decision.Replicas,
		Reason: decision.Reason, Conditions: decision.Conditions,
		Metrics: []metricExplanation{}, Notes: list(c.notes),
	}
	timeless := *decision
	timeless.HoldEnds = time.Time{} // the wait is shown instead, which does not depend on the clock
	explanation.Message = timeless.String()
	if !decision.HoldEnds.IsZero() {
		explanation.HoldSeconds = workload.Some(decision.HoldEnds.Sub(now).Seconds())
	}
	for _, proposal := range decision.Proposals() {
		explanation.Metrics = append(explanation.Metrics, newMetricExplanation(c.spec, proposal))
	}
	return explanation
}

func newMetricExplanation(spec hpa.Spec, proposal hpa.Proposal) metricExplanation {
	metric := proposal.Metric
	low, high := spec.Band(metric)
	explanation := metricExplanation{
		Name: metric.String(), Source: metric.Source, TargetType: metric.Type, Target: metricValue{metric, metric.Target},
		Tolerated: [2]metricValue{{metric, low}, {metric, high}}, Pods: proposal.Pods, Reason: proposal.Reason, metric: metric,
	}
	if proposal.Err != nil {
		explanation.Error = proposal.Err.Error()
		return explanation
	}
	explanation.Value = workload.Some(metricValue{metric, proposal.Value})
	explanation.Ratio, explanation.Proposed = workload.Some(proposal.AdjustedRatio), workload.Some(proposal.Replicas)
	if at, ok := proposal.ScaleDownAt(); ok {
		explanation.ScaleDownAt = workload.Some(metricValue{metric, at})
	}
	if at, ok := proposal.ScaleUpAt(); ok {
		explanation.ScaleUpAt = workload.Some(metricValue{metric, at})
	}
	return explanation
}
