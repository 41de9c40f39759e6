package capacity

import "github.com/setpoint/setpoint/workload"

// Reason says why a node refuses a pod, in the scheduler's words. A shortage
// of an extended resource is "Insufficient " and its name. A
// [RolloutCheck] has reasons of its own.
type Reason string

// The reasons of the scheduler's filters, in the order in which they run.
const (
	ReasonCordoned             Reason = "node(s) were unschedulable"
	ReasonTaint                Reason = "node(s) had untolerated taint(s)"
	ReasonNodeAffinity         Reason = "node(s) didn't match Pod's node affinity/selector"
	ReasonHostPort             Reason = "node(s) didn't have free ports for the requested pod ports"
	ReasonTooManyPods          Reason = "Too many pods"
	ReasonInsufficientCPU      Reason = "Insufficient cpu"
	ReasonInsufficientMemory   Reason = "Insufficient memory"
	ReasonInsufficientStorage  Reason = "Insufficient ephemeral-storage"
	ReasonSpreadLabelMissing   Reason = "node(s) didn't match pod topology spread constraints (missing required label)"
	ReasonSpread               Reason = "node(s) didn't match pod topology spread constraints"
	ReasonPodAffinity          Reason = "node(s) didn't match pod affinity rules"
	ReasonPodAntiAffinity      Reason = "node(s) didn't match pod anti-affinity rules"
	ReasonExistingAntiAffinity Reason = "node(s) didn't satisfy existing pods anti-affinity rules"
)

// The reasons for a pod that names its nodes, by nodeName or by matchFields in
// its node affinity. They come before all others.
const (
	ReasonNotNodeName    Reason = "node(s) didn't satisfy plugin(s) [NodeName]"
	ReasonNotMatchFields Reason = "node(s) didn't satisfy plugin(s) [NodeAffinity]"
	ReasonNotNamedByBoth Reason = "node(s) didn't satisfy plugin(s) [NodeAffinity NodeName]"
	// With these two the names contradict each other, so no node can ever fit.
	ReasonMatchFieldsConflict Reason = "pod affinity terms conflict"
	ReasonNodeNameConflict    Reason = "node(s) didn't satisfy plugin(s) [NodeAffinity NodeName] simultaneously"
)

// The reasons of a [RolloutCheck].
const (
	// ReasonNoRollout: the controller has no pods to replace, or never replaces them.
	ReasonNoRollout Reason = "NoRollout"
	// ReasonNoSurge: old pods make room for new ones, and that is enough.
	ReasonNoSurge Reason = "NoSurge"
	// ReasonSurgeFits: the whole surge fits beside the replicas.
	ReasonSurgeFits Reason = "SurgeFits"
	// ReasonSurgeSlowed: surge pods stay Pending for a while, but the rollout ends.
	ReasonSurgeSlowed Reason = "SurgeSlowed"
	// ReasonRolloutStalls: no new pod fits, and no more old ones may end.
	ReasonRolloutStalls Reason = "RolloutStalls"
	// ReasonReplicasDoNotFit: not even the replicas fit.
	ReasonReplicasDoNotFit Reason = "ReplicasDoNotFit"
)

func shortageReason(name workload.ResourceName) Reason {
	if name == PodSlots {
		return ReasonTooManyPods
	}
	return "Insufficient " + Reason(name)
}
