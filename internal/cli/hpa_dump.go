package cli

import (
	"cmp"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/setpoint/setpoint/internal/input"
	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

// hpaDump is what autoscalers read of a cluster, gathered in any order.
type hpaDump struct {
	autoscalers []dumpedHPA
	targets     map[targetKey]*scaleTarget
	pods        hpaPods
	// custom is by namespace and metric name; external has no namespace.
	custom   map[workload.Ref][]customv1beta2.MetricValue
	external map[string][]externalv1beta1.ExternalMetricValue
	// newestSample stands for the time at which the dump was taken.
	newestSample time.Time
}

type dumpedHPA struct {
	*autoscalingv2.HorizontalPodAutoscaler
	wrap func(error) error
}

type targetKey struct {
	workload.Ref
	kind string
}

func (h dumpedHPA) target() targetKey {
	return targetKey{workload.Ref{Namespace: h.Namespace, Name: h.Spec.ScaleTargetRef.Name}, h.Spec.ScaleTargetRef.Kind}
}

// scaleTarget is a workload that an autoscaler may scale.
type scaleTarget struct {
	// A manifest may lack the first count, and does lack the second.
	replicas, statusReplicas workload.Optional[int32]
	selector                 *workload.Selector
	template                 packedPod
}

func newHPADump() *hpaDump {
	return &hpaDump{
		targets:  map[targetKey]*scaleTarget{},
		pods:     newHPAPods(),
		custom:   map[workload.Ref][]customv1beta2.MetricValue{},
		external: map[string][]externalv1beta1.ExternalMetricValue{},
	}
}

func (d *hpaDump) add(object input.Object) error {
	switch v := object.Value.(type) {
	case *corev1.Pod:
		return d.pods.addPod(v)
	case *metricsv1beta1.PodMetrics:
		d.noteSample(v.Timestamp)
		return d.pods.addMetrics(v)
	case *customv1beta2.MetricValue:
		d.noteSample(v.Timestamp)
		key := workload.Ref{Namespace: v.DescribedObject.Namespace, Name: v.Metric.Name}
		if key.Namespace == "" && v.DescribedObject.Kind == "Namespace" {
			key.Namespace = v.DescribedObject.Name
		}
		key.Namespace = cmp.Or(key.Namespace, metav1.NamespaceDefault)
		d.custom[key] = append(d.custom[key], *v)
	case *externalv1beta1.ExternalMetricValue:
		d.noteSample(v.Timestamp)
		d.external[v.MetricName] = append(d.external[v.MetricName], *v)
	case *appsv1.Deployment:
		return d.addTarget(object, v.UID != "", v.Spec.Replicas, v.Status.Replicas, v.Spec.Selector, &v.Spec.Template)
	case *appsv1.ReplicaSet:
		return d.addTarget(object, v.UID != "", v.Spec.Replicas, v.Status.Replicas, v.Spec.Selector, &v.Spec.Template)
	case *appsv1.StatefulSet:
		return d.addTarget(object, v.UID != "", v.Spec.Replicas, v.Status.Replicas, v.Spec.Selector, &v.Spec.Template)
	case *corev1.ReplicationController:
		template := cmp.Or(v.Spec.Template, &corev1.PodTemplateSpec{})
		return d.addTarget(object, v.UID != "", v.Spec.Replicas, v.Status.Replicas, &metav1.LabelSelector{MatchLabels: v.Spec.Selector}, template)
	}
	autoscaler, err := asHPAV2(object)
	if autoscaler != nil {
		autoscaler.ManagedFields, autoscaler.Annotations = nil, nil // the bulk of it
		d.autoscalers = append(d.autoscalers, dumpedHPA{autoscaler, object.Wrap})
	}
	return err
}

func (d *hpaDump) noteSample(taken metav1.Time) {
	if taken.After(d.newestSample) {
		d.newestSample = taken.Time
	}
}

func (d *hpaDump) addTarget(
	object input.Object, live bool, replicas *int32, statusReplicas int32, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec,
) (err error) {
	target := &scaleTarget{}
	if replicas != nil {
		target.replicas = workload.Some(*replicas)
	}
	if live || statusReplicas > 0 {
		target.statusReplicas = workload.Some(statusReplicas)
	}
	if selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		selector = &metav1.LabelSelector{MatchLabels: template.Labels}
	}
	if target.selector, err = kube.Selector(selector); err != nil {
		return invalid.Within("spec.selector", err)
	}
	if target.template, err = pack(&corev1.Pod{Spec: template.Spec, Status: longReady()}); err != nil {
		return err
	}
	d.targets[targetKey{workload.Ref{Namespace: object.Namespace, Name: object.Name}, object.Kind}] = target
	return nil
}

// longReady is the status assumed for a pod of which the dump has only metrics.
func longReady() corev1.PodStatus {
	started := metav1.Unix(1, 0)
	return corev1.PodStatus{
		Phase: corev1.PodRunning, StartTime: &started,
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
	}
}
