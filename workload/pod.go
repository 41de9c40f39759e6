package workload

import (
	"cmp"
	"time"
)

// Ref names an object in a namespace.
type Ref struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// String returns "namespace/name", or the name alone if there is no namespace.
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Name
	}
	return r.Namespace + "/" + r.Name
}

// Compare orders by namespace and then by name. It is the last tie-break of
// every order in setpoint.
func (r Ref) Compare(other Ref) int {
	if c := cmp.Compare(r.Namespace, other.Namespace); c != 0 {
		return c
	}
	return cmp.Compare(r.Name, other.Name)
}

// Phase is a pod's status.phase. The zero value counts as running.
type Phase string

// The phases of a pod.
const (
	Pending   Phase = "Pending"
	Running   Phase = "Running"
	Succeeded Phase = "Succeeded"
	Failed    Phase = "Failed"
	Unknown   Phase = "Unknown"
)

// Terminal reports whether the pod has ended and holds no resources.
func (p Phase) Terminal() bool { return p == Succeeded || p == Failed }

// Container is a container's resources after the API server's defaulting, which
// copies a missing request from its limit. Package kube does that defaulting.
type Container struct {
	Name     string
	Requests Resources
	Limits   Resources
	// Sidecar marks an init container with restartPolicy: Always.
	Sidecar bool
	// ZeroCPURequest marks a CPU request that is stated as 0 rather than left
	// out. Only the container's CPU shares under a pod-level limit depend on it.
	ZeroCPURequest bool
}

// Requirements are the requests and limits of a pod as a whole (spec.resources).
// Only CPU, memory and huge pages can be set at this level.
type Requirements struct {
	Requests Resources
	Limits   Resources
}

// Owner is the controller of a pod, in the pod's namespace. The zero value
// means that the pod has none.
type Owner struct {
	// Group is the API group, such as "apps". It is empty for the core group.
	Group string
	Kind  string
	Name  string
	UID   string
}

// The priority classes that every cluster has.
const (
	SystemClusterCritical = "system-cluster-critical"
	SystemNodeCritical    = "system-node-critical"
)

// CriticalPriority is the priority of [SystemClusterCritical], the lowest at
// which a pod is critical.
const CriticalPriority int32 = 2_000_000_000

// Pod is what scaling decisions read of a pod. Its methods take a nil Pod for
// an empty one.
type Pod struct {
	Ref
	Labels map[string]string
	Owner  Owner

	InitContainers []Container
	Containers     []Container
	// PodLevel is nil unless the pod sets resources for itself as a whole.
	PodLevel *Requirements
	// Overhead is what the pod's RuntimeClass adds.
	Overhead Resources
	// Resized is nil unless an in-place resize makes the node hold other
	// requests for the pod than its spec asks for. It includes Overhead.
	Resized *Resources

	Priority          int32
	PriorityClassName string
	// Static marks a pod that the kubelet runs from a file, or its mirror in the API.
	Static bool

	// Constraints is nil if nothing but resources limits where the pod runs.
	Constraints *Constraints
	// Removal is what matters when the pod's node is drained or removed.
	Removal Removal

	// Node is empty until the pod is scheduled.
	Node    string
	Phase   Phase
	Ready   bool
	Created time.Time
	// Deleted is the deletionTimestamp: zero unless the pod is terminating.
	Deleted time.Time
}

// Terminating reports whether the pod's deletion has begun.
func (p *Pod) Terminating() bool { return p != nil && !p.Deleted.IsZero() }

// Critical reports whether the kubelet spares the pod under node pressure: it is
// static, or has at least [CriticalPriority].
func (p *Pod) Critical() bool { return p != nil && (p.Static || p.Priority >= CriticalPriority) }
