package workload

// Removal holds the facts about a pod that a drain or the cluster autoscaler
// weighs before it removes the pod from its node.
type Removal struct {
	// LocalStorage is true if the pod would lose data in a node-local volume.
	LocalStorage bool
}
