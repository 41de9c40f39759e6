package doctor

import (
	"cmp"
	"maps"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/internal/owners"
	"github.com/setpoint/setpoint/workload"
)

const kedaDefaultMaxReplicas = 100

// addScaledObject keeps the target and bounds of the autoscaler that KEDA will make.
func (o *Objects) addScaledObject(at object, manifest *unstructured.Unstructured) error {
	var spec struct {
		Target autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
		Min    int32                                     `json:"minReplicaCount"`
		Max    int32                                     `json:"maxReplicaCount"`
	}
	fields, _ := manifest.Object["spec"].(map[string]any) // without one it targets nothing
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spec); err != nil {
		return invalid.Within("spec", err)
	}
	spec.Target.Kind = cmp.Or(spec.Target.Kind, owners.Deployment)
	bounds := hpa.Spec{MinReplicas: workload.Some(max(1, spec.Min)), MaxReplicas: cmp.Or(spec.Max, kedaDefaultMaxReplicas)}
	if bounds.MaxReplicas < max(1, spec.Min) {
		return invalid.Field("spec.maxReplicaCount", "must be at least 1 and at least minReplicaCount, not %d", bounds.MaxReplicas)
	}
	put(&o.scaledObjects, at.Ref, autoscaler{at, targetKey(at.Namespace, spec.Target), bounds}, true)
	return nil
}

// applyScaledObjects serves manifests, which lack the HPA that a dump would have.
func (e *exam) applyScaledObjects() {
	for _, ref := range slices.SortedFunc(maps.Keys(e.scaledObjects), workload.Ref.Compare) {
		a := e.scaledObjects[ref]
		if target := e.subjects[a.target]; target != nil && target.autoscaler == nil {
			target.autoscaler = &a
		}
	}
}
