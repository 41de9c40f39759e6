// Package disruption computes PodDisruptionBudgets, and what follows from them.
//
//   - [Statuses] is the disruption controller: each budget's expected, healthy
//     and desired pods, and the disruptions it allows. [Allowed] is its
//     arithmetic on counts alone.
//   - [Evict] is the eviction API's verdict on one pod.
//   - [Drain] plans the drain of some nodes: the waves of evictions, where each
//     pod lands, and what blocks it for good.
//
// Build the [workload.Cluster] that they read with kube.Snapshot.
package disruption
