package cli

import (
	"cmp"
	"fmt"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

// hpaCase is one autoscaler with what the dump holds for it. Where the dump
// falls short, it assumes the likeliest, and notes that.
type hpaCase struct {
	dumpedHPA
	spec hpa.Spec
	// scaled is nil if the dump lacks the target.
	scaled *scaleTarget
	pods   []*dumpedPod
	notes  []string
}

// note takes the arguments of [fmt.Sprintf], hence any.
func (c *hpaCase) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// takeCases returns the autoscalers of a name, or all for "". They take their
// targets and pods with them, and the dump lets go of the rest.
func (d *hpaDump) takeCases(name string) (cases []*hpaCase) {
	for _, autoscaler := range d.autoscalers {
		if c := d.locate(autoscaler); name == "" || c.Name == name {
			cases = append(cases, c)
		}
	}
	d.autoscalers, d.targets, d.pods = nil, nil, hpaPods{}
	return cases
}

// locate finds the autoscaler's target and pods, and counts its claim on them.
func (d *hpaDump) locate(autoscaler dumpedHPA) *hpaCase {
	c := &hpaCase{dumpedHPA: autoscaler, scaled: d.targets[autoscaler.target()]}
	if c.scaled != nil {
		c.pods = d.pods.matching(c.Namespace, c.scaled.selector)
	}
	if len(c.pods) == 0 {
		c.pods = d.pods.byOwner[c.target()]
	}
	for _, pod := range c.pods {
		pod.autoscalers++
	}
	return c
}

func (d *hpaDump) observe(c *hpaCase) (hpa.Observation, error) {
	var standIn packedPod
	dumped := func(pod *dumpedPod) bool { return pod.pod != nil }
	if c.scaled != nil && len(c.pods) > 0 && !slices.ContainsFunc(c.pods, dumped) {
		standIn = c.scaled.template
		c.note("the input has metrics but no pods, so each pod is taken to be ready and as the template says")
	}
	pods, podMetrics, err := unpack(c.pods, standIn)
	if err != nil {
		return hpa.Observation{}, err
	}
	c.completeStatuses(pods)
	scale := c.scale(pods)
	metrics := d.customMetrics(c, pods)
	metrics.Pods = podMetrics
	observation, err := kube.HPAObservation(c.HorizontalPodAutoscaler, scale, pods, metrics)
	if err != nil {
		return hpa.Observation{}, err
	}
	if len(pods) == 0 && scale.Status.Replicas > 0 {
		observation.NoPods, observation.ReadyReplicas = false, observation.StatusReplicas
	}
	if slices.ContainsFunc(c.pods, func(pod *dumpedPod) bool { return pod.autoscalers > 1 }) {
		observation.SelectorFault = hpa.AmbiguousSelector
	}
	c.fillFromStatus(&observation)
	return observation, nil
}

// completeStatuses takes a pod without any status, which no cluster returns, to be
// ready. A partial status stands, as it does for the controller.
func (c *hpaCase) completeStatuses(pods []*corev1.Pod) {
	var assumed, partial int
	for _, pod := range pods {
		switch status := &pod.Status; {
		case status.Phase == "" && status.StartTime == nil && len(status.Conditions) == 0:
			*status = longReady()
			assumed++
		case status.Phase == corev1.PodRunning && (status.StartTime == nil || len(status.Conditions) == 0):
			partial++
		}
	}
	if assumed > 0 {
		c.note("the input has %s without a status, taken to be ready", plural(assumed, "pod"))
	}
	if partial > 0 {
		c.note("the input has %s without status.startTime or a Ready condition, which is unready for cpu", plural(partial, "running pod"))
	}
}

func (c *hpaCase) scale(pods []*corev1.Pod) *autoscalingv1.Scale {
	var known scaleTarget
	lack := fmt.Sprintf("the input has no %s %s", c.target().kind, c.target().Name)
	if c.scaled != nil {
		known, lack = *c.scaled, fmt.Sprintf("%s %s states no replicas", c.target().kind, c.target().Name)
	}
	replicas, stated := known.replicas.Get()
	if !stated {
		var source string
		replicas, source = c.likelyReplicas(pods)
		c.note("%s, so the count is %s", lack, source)
	}
	return &autoscalingv1.Scale{
		Spec:   autoscalingv1.ScaleSpec{Replicas: replicas},
		Status: autoscalingv1.ScaleStatus{Replicas: known.statusReplicas.Or(replicas)},
	}
}

func (c *hpaCase) likelyReplicas(pods []*corev1.Pod) (replicas int32, source string) {
	atZero := slices.ContainsFunc(c.Status.Conditions, func(condition autoscalingv2.HorizontalPodAutoscalerCondition) bool {
		return condition.Reason == string(hpa.ScalingDisabled) || condition.Reason == string(hpa.ScaledToZero)
	})
	if c.Status.CurrentReplicas > 0 || atZero {
		return c.Status.CurrentReplicas, "the autoscaler's status.currentReplicas"
	}
	for _, pod := range pods {
		if pod.DeletionTimestamp == nil && !workload.Phase(pod.Status.Phase).Terminal() {
			replicas++
		}
	}
	if replicas > 0 {
		return replicas, "that of its pods"
	}
	return max(1, c.spec.MinReplicas.Or(1)), "taken to be the lowest that runs"
}

// customMetrics picks the values that the custom and external APIs would return.
func (d *hpaDump) customMetrics(c *hpaCase, pods []*corev1.Pod) kube.HPAMetrics {
	metrics := kube.HPAMetrics{Custom: map[int][]customv1beta2.MetricValue{}, External: map[int][]externalv1beta1.ExternalMetricValue{}}
	isPod := map[string]bool{}
	for _, pod := range pods {
		isPod[pod.Name] = true
	}
	for i, spec := range c.Spec.Metrics {
		switch {
		case spec.Pods != nil:
			metrics.Custom[i] = d.customValues(c.Namespace, spec.Pods.Metric, func(object corev1.ObjectReference) bool {
				return object.Kind == "Pod" && isPod[object.Name]
			})
		case spec.Object != nil:
			metrics.Custom[i] = d.customValues(c.Namespace, spec.Object.Metric, func(object corev1.ObjectReference) bool {
				return object.Kind == spec.Object.DescribedObject.Kind && object.Name == spec.Object.DescribedObject.Name
			})
		case spec.External != nil:
			metrics.External[i] = d.externalValues(spec.External.Metric)
		}
	}
	return metrics
}

// customValues accepts a value that does not repeat its query's selector.
func (d *hpaDump) customValues(
	namespace string, id autoscalingv2.MetricIdentifier, describes func(corev1.ObjectReference) bool,
) (values []customv1beta2.MetricValue) {
	for _, value := range d.custom[workload.Ref{Namespace: namespace, Name: id.Name}] {
		if describes(value.DescribedObject) && (value.Metric.Selector == nil || equality.Semantic.DeepEqual(value.Metric.Selector, id.Selector)) {
			values = append(values, value)
		}
	}
	return values
}

// externalValues accepts a series without labels, as some adapters send none.
func (d *hpaDump) externalValues(id autoscalingv2.MetricIdentifier) (values []externalv1beta1.ExternalMetricValue) {
	selector, err := kube.Selector(cmp.Or(id.Selector, &metav1.LabelSelector{}))
	if err != nil {
		return nil // the controller cannot read such a metric either
	}
	for _, value := range d.external[id.Name] {
		if len(value.MetricLabels) == 0 || selector.Matches(value.MetricLabels) {
			values = append(values, value)
		}
	}
	return values
}
