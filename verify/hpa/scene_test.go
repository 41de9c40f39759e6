package hpa_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/verify/internal/gen"
)

// scene is the cluster at one sync.
type scene struct {
	Now        time.Time
	Autoscaler *autoscalingv2.HorizontalPodAutoscaler
	Scale      *autoscalingv1.Scale
	Pods       []*corev1.Pod
	Metrics    kube.HPAMetrics
	// rival adds a second autoscaler for the same pods.
	rival bool
}

// world makes the scenes of one trace.
type world struct {
	gen.Source
	manifest *autoscalingv2.HorizontalPodAutoscaler
	replicas int32
	// templates are the pod specs in use; two stand for a rollout.
	templates []corev1.PodSpec
	// trouble is the percentage of pods, samples and counts that are amiss.
	trouble int
	// level is the load, as a multiple of the target.
	level float64
	// hurried syncs every second, on a load that never rests.
	hurried bool
}

func newWorld(t *testing.T, s gen.Source) *world {
	w := &world{Source: s, manifest: newManifest(s), replicas: 1 + s.Int32N(8), trouble: gen.Pick(s, 0, 0, 3, 10, 30), level: 1}
	for range gen.Pick(s, 1, 1, 2) {
		template := plainPodSpec()
		if s.Chance(35) {
			// As from the wire. Kubernetes adds the overhead into a pod-level request
			// that is still spelled like 2.5Gi, and so changes the pod at every sync.
			template = throughJSON(t, gen.Created(s.Pod(""))).Spec
		}
		w.templates = append(w.templates, template)
	}
	return w
}

func plainPodSpec() corev1.PodSpec {
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("200m"), corev1.ResourceMemory: resource.MustParse("256Mi")}
	return corev1.PodSpec{Containers: []corev1.Container{
		{Name: "app0", Resources: corev1.ResourceRequirements{Requests: requests}},
		{Name: "app1", Resources: corev1.ResourceRequirements{Requests: requests}},
	}}
}

// hurry makes a trace whose history outgrows the state's array.
func (w *world) hurry() {
	w.hurried, w.trouble, w.templates = true, 0, []corev1.PodSpec{plainPodSpec()}
	w.manifest.Spec.MinReplicas, w.manifest.Spec.MaxReplicas, w.manifest.Spec.Metrics = nil, 12, nil
	rules := func() *autoscalingv2.HPAScalingRules {
		return &autoscalingv2.HPAScalingRules{
			StabilizationWindowSeconds: ptr.To(gen.Pick[int32](w.Source, 0, 0, 0, 0, 0, 0, 400)),
			Policies:                   []autoscalingv2.HPAScalingPolicy{{Type: "Pods", Value: 5, PeriodSeconds: gen.Pick[int32](w.Source, 500, 1800)}},
		}
	}
	w.manifest.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: rules(), ScaleDown: rules()}
}

func (w *world) gap() time.Duration {
	if w.hurried {
		return time.Second
	}
	return gen.Pick[time.Duration](w.Source, 15, 15, 15, 15, 15, 15, 15, 15, 30, 60, 1, 0, 14, 16, 285, 300) * time.Second
}

// maybeEdit leaves a hurried trace alone: past 256 proposals setpoint merges
// equal ones, which an edit that lengthens a window could reveal.
func (w *world) maybeEdit() bool {
	switch {
	case w.hurried:
		return false
	case w.replicas == 0 && w.Chance(10):
		w.manifest = w.manifest.DeepCopy()
		w.manifest.Spec.MinReplicas = ptr.To(gen.Pick[int32](w.Source, 1, 6))
	case w.Chance(4):
		w.manifest = edited(w.Source, w.manifest)
	default:
		return false
	}
	w.manifest.Generation++
	return true
}

func (w *world) next(now time.Time) *scene {
	if w.hurried {
		w.level = gen.Pick(w.Source, 0.8, 1.1, 2.4, 3.2)
	} else if w.Chance(25) {
		w.level = gen.Pick(w.Source, 0, 0, 0.1, 0.3, 0.5, 0.7, 0.89, 0.9, 0.95, 1, 1.05, 1.1, 1.12, 1.3, 1.7, 2, 5, 3*w.Float64())
	}
	if !w.hurried && w.Chance(2) { // someone scales by hand
		w.replicas = gen.Pick(w.Source, 0, 1, 2, 5, 10, w.manifest.Spec.MaxReplicas+2)
	}
	s := &scene{Now: now, Autoscaler: w.manifest, rival: w.IntN(200) == 0}
	s.Scale = &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"},
		Spec:       autoscalingv1.ScaleSpec{Replicas: w.replicas},
		Status:     autoscalingv1.ScaleStatus{Replicas: w.near(w.replicas), Selector: "app=web"},
	}
	if w.IntN(200) == 0 {
		s.Scale.Status.Selector = gen.Pick(w.Source, "", "app in")
	}
	for i := range w.near(s.Scale.Status.Replicas) {
		s.Pods = append(s.Pods, w.pod(i, now))
	}
	w.measure(s)
	return s
}

func (w *world) near(count int32) int32 {
	if w.Chance(w.trouble) {
		return max(0, count+w.Int32N(7)-3)
	}
	return count
}

func (w *world) pod(index int32, now time.Time) *corev1.Pod {
	ago := func(seconds int) metav1.Time { return metav1.NewTime(now.Add(-time.Duration(seconds) * time.Second)) }
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "default", Name: fmt.Sprint("web-", index), Labels: map[string]string{"app": "web"},
			UID: "stored", CreationTimestamp: metav1.Unix(1, 0),
		},
		Spec: w.templates[int(index)%len(w.templates)],
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning, StartTime: ptr.To(metav1.Unix(10, 0)),
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Unix(20, 0)}},
		},
	}
	if !w.Chance(w.trouble) {
		return pod
	}
	switch w.IntN(9) {
	case 0:
		pod.DeletionTimestamp = ptr.To(ago(0))
	case 1, 2:
		pod.Status.Phase = gen.Pick(w.Source, corev1.PodPending, corev1.PodPending, corev1.PodFailed, corev1.PodSucceeded, corev1.PodUnknown)
	case 3:
		pod.Status.Conditions = nil
	case 4:
		pod.Status.StartTime = nil
	default: // around the edges of the initialization period, the readiness delay and the sample's window
		age := gen.Pick(w.Source, 20, 45, 60, 120, 299, 300, 301, 900)
		pod.Status.StartTime = ptr.To(ago(age))
		pod.Status.Conditions[0].Status = gen.Pick(w.Source, corev1.ConditionTrue, corev1.ConditionFalse, corev1.ConditionFalse, corev1.ConditionUnknown)
		pod.Status.Conditions[0].LastTransitionTime = ago(gen.Pick(w.Source, age, age-10, age-29, age-30, age-31, 14, 15, 16))
	}
	return pod
}

// measure gives the scene its metrics. Some are missing, and some outlive their pod.
func (w *world) measure(s *scene) {
	sampled := slices.DeleteFunc(slices.Clone(s.Pods), func(*corev1.Pod) bool { return w.Chance(w.trouble) })
	if w.Chance(w.trouble) {
		sampled = append(sampled, w.pod(1000, s.Now))
	}
	outage := func() bool { return w.Chance(w.trouble / 2) }
	if !outage() {
		for _, pod := range sampled {
			s.Metrics.Pods = append(s.Metrics.Pods, w.podMetrics(pod, s.Now))
		}
	}
	s.Metrics.Custom, s.Metrics.External = map[int][]customv1beta2.MetricValue{}, map[int][]externalv1beta1.ExternalMetricValue{}
	for i, metric := range w.manifest.Spec.Metrics {
		switch {
		case outage():
		case metric.Pods != nil:
			for _, pod := range sampled {
				value := customv1beta2.MetricValue{DescribedObject: corev1.ObjectReference{Name: pod.Name}}
				value.Value = w.amount(float64(metric.Pods.Target.AverageValue.MilliValue()) * w.sign())
				s.Metrics.Custom[i] = append(s.Metrics.Custom[i], value)
			}
		case metric.Object != nil:
			s.Metrics.Custom[i] = []customv1beta2.MetricValue{{Value: w.amount(onTarget(metric.Object.Target, s) * w.sign())}}
		case metric.External != nil:
			series, sign := gen.Pick(w.Source, 1, 1, 2), w.sign()
			for range series {
				value := w.amount(onTarget(metric.External.Target, s) * sign / float64(series))
				s.Metrics.External[i] = append(s.Metrics.External[i], externalv1beta1.ExternalMetricValue{Value: value})
			}
		}
	}
}

// onTarget is the total, in thousandths, that meets the target.
func onTarget(target autoscalingv2.MetricTarget, s *scene) float64 {
	if target.Value != nil {
		return float64(target.Value.MilliValue())
	}
	return float64(target.AverageValue.MilliValue() * int64(max(1, s.Scale.Status.Replicas)))
}

func (w *world) sign() float64 {
	if w.Chance(w.trouble / 10) {
		return -1
	}
	return 1
}

// amount is the level's share of so many thousandths. Without trouble it is exact,
// which lands on the edges of the tolerance.
func (w *world) amount(milli float64) resource.Quantity {
	if w.Chance(w.trouble) {
		return *resource.NewScaledQuantity(int64(milli*w.level*(0.5+w.Float64())*1000), resource.Micro)
	}
	return *resource.NewMilliQuantity(int64(math.Round(milli*w.level)), resource.DecimalSI)
}

func (w *world) podMetrics(pod *corev1.Pod, now time.Time) metricsv1beta1.PodMetrics {
	sample := metricsv1beta1.PodMetrics{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Timestamp: metav1.NewTime(now), Window: metav1.Duration{Duration: 15 * time.Second},
	}
	// Only running containers have usage, in proportion to their requests. That keeps
	// a utilization within int32, past which Kubernetes wraps around.
	sidecars := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(c corev1.Container) bool { return c.RestartPolicy == nil })
	for _, container := range slices.Concat(pod.Spec.Containers, sidecars) {
		usage := corev1.ResourceList{}
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request := container.Resources.Requests[name]
			if !w.Chance(w.trouble / 10) {
				usage[name] = w.amount(float64(request.MilliValue()) * w.targetShare(name))
			}
		}
		if !w.Chance(w.trouble / 10) {
			sample.Containers = append(sample.Containers, metricsv1beta1.ContainerMetrics{Name: container.Name, Usage: usage})
		}
	}
	return sample
}

func (w *world) targetShare(name corev1.ResourceName) float64 {
	for _, metric := range w.manifest.Spec.Metrics {
		if source := metric.Resource; source != nil && source.Name == name && source.Target.AverageUtilization != nil {
			return float64(*source.Target.AverageUtilization) / 100
		}
	}
	return 0.5
}
