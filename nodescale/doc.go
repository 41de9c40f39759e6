// Package nodescale makes the cluster autoscaler's decisions.
//
//   - A [Group] is a set of like nodes with a minimum and a maximum.
//     [GroupsByLabel] finds groups in a cluster.
//   - [ScaleUp] says which groups grow by how many nodes for the pending pods.
//     An [Expander] chooses between groups.
//   - [ScaleDown] says which nodes can go and where their pods move. Every other
//     node gets each [Obstacle] that keeps it, with the change that lifts it.
//   - [Step] adds the timers, and says which nodes to delete now. Its [State]
//     survives a restart. [Hours] turn scale-down off for part of the day.
//
// A [Config] that sets only Groups has the autoscaler's defaults. Build the
// [workload.Cluster] with kube.Snapshot.
package nodescale
