package doctor

import (
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/internal/owners"
	"github.com/setpoint/setpoint/workload"
)

// vpa holds the fields of a VerticalPodAutoscaler that say what it changes.
type vpa struct {
	at   object
	Spec struct {
		TargetRef    autoscalingv2.CrossVersionObjectReference `json:"targetRef"`
		UpdatePolicy struct {
			UpdateMode vpaMode `json:"updateMode"`
		} `json:"updatePolicy"`
		ResourcePolicy struct {
			ContainerPolicies []containerPolicy `json:"containerPolicies"`
		} `json:"resourcePolicy"`
	}
}

type containerPolicy struct {
	ContainerName string  `json:"containerName"`
	Mode          vpaMode `json:"mode"`
	// ControlledResources is CPU and memory if it is nil.
	ControlledResources *[]string `json:"controlledResources"`
}

const anyContainers = "*"

type vpaMode struct{ off bool }

// UnmarshalJSON also takes false, which is how YAML reads Off without quotes.
func (m *vpaMode) UnmarshalJSON(data []byte) error {
	m.off = string(data) == `"Off"` || string(data) == "false"
	return nil
}

func (o *Objects) addVPA(at object, manifest *unstructured.Unstructured) error {
	v := vpa{at: at}
	spec, _ := manifest.Object["spec"].(map[string]any) // without one it targets nothing
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &v.Spec); err != nil {
		return invalid.Within("spec", err)
	}
	put(&o.vpas, at.Ref, v, true)
	return nil
}

func (e *exam) vpasByTarget() map[owners.Key][]vpa {
	byTarget := map[owners.Key][]vpa{}
	for ref, v := range e.vpas {
		if !v.Spec.UpdatePolicy.UpdateMode.off {
			key := targetKey(ref.Namespace, v.Spec.TargetRef)
			byTarget[key] = append(byTarget[key], v)
		}
	}
	return byTarget
}

func (e *exam) checkVPAs(a *autoscaler, metric hpa.Metric, target *subject, vpas []vpa) {
	containers := []workload.Container{{Name: metric.Container}}
	if specs := target.specs(); len(specs) > 0 {
		containers = measuredContainers(specs[0], metric)
	}
	for _, v := range vpas {
		if slices.ContainsFunc(containers, func(c workload.Container) bool { return v.controls(c.Name, metric.Name) }) {
			e.report(HPAVPAConflict, a.object,
				fmt.Sprintf("it holds %s at %s while %s resizes the %s requests of %s, so both answer the same load",
					metric, metric.Format(metric.Target), v.at, metric.Name, target.object),
				fmt.Sprintf(`leave %s out of the VPA's controlledResources, or set its updateMode to "Off"`, metric.Name))
		}
	}
}

// controls follows the container's own policy, or else the one for "*".
func (v *vpa) controls(container, resource string) bool {
	var policy containerPolicy
	for _, candidate := range v.Spec.ResourcePolicy.ContainerPolicies {
		if candidate.ContainerName == container {
			policy = candidate
			break
		}
		if candidate.ContainerName == anyContainers {
			policy = candidate
		}
	}
	controlled := []string{string(workload.CPU), string(workload.Memory)}
	if policy.ControlledResources != nil {
		controlled = *policy.ControlledResources
	}
	return !policy.Mode.off && slices.Contains(controlled, resource)
}
