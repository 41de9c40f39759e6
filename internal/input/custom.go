package input

import (
	"encoding/json"
	"reflect"
)

// customShapes has the fields that setpoint reads of each custom resource, so that
// a misspelling of one is noticed.
var customShapes = map[string]reflect.Type{
	"Pool":                  reflect.TypeFor[poolShape](),
	"ScaledObject":          reflect.TypeFor[scaledObjectShape](),
	"VerticalPodAutoscaler": reflect.TypeFor[vpaShape](),
}

type poolShape struct {
	Spec struct {
		CapacitySpec struct {
			PoolMin   json.RawMessage `json:"poolMin"`
			PoolMax   json.RawMessage `json:"poolMax"`
			BufferMin json.RawMessage `json:"bufferMin"`
			BufferMax json.RawMessage `json:"bufferMax"`
		} `json:"capacitySpec"`
		ScaleStrategy struct {
			MaxUnavailable json.RawMessage `json:"maxUnavailable"`
		} `json:"scaleStrategy"`
	} `json:"spec"`
}

type scaledObjectShape struct {
	Spec struct {
		ScaleTargetRef  json.RawMessage `json:"scaleTargetRef"`
		MinReplicaCount json.RawMessage `json:"minReplicaCount"`
		MaxReplicaCount json.RawMessage `json:"maxReplicaCount"`
	} `json:"spec"`
}

type vpaShape struct {
	Spec struct {
		TargetRef    json.RawMessage `json:"targetRef"`
		UpdatePolicy struct {
			UpdateMode json.RawMessage `json:"updateMode"`
		} `json:"updatePolicy"`
		ResourcePolicy struct {
			ContainerPolicies []struct {
				ContainerName       json.RawMessage `json:"containerName"`
				Mode                json.RawMessage `json:"mode"`
				ControlledResources json.RawMessage `json:"controlledResources"`
			} `json:"containerPolicies"`
		} `json:"resourcePolicy"`
	} `json:"spec"`
}
