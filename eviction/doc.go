// Package eviction gives the kubelet's decisions under node pressure.
//
//   - [AppendOrder] ranks a node's pods for a [Signal], with the reason for each
//     place. The QoS class plays no part in it.
//   - [AppendBreaches] lists the thresholds of a [Config] that a node is below,
//     and [Relieve] counts the victims that it takes to clear one.
//   - [Step] is one round of the kubelet's eviction manager: grace periods,
//     minimum reclaim, node conditions, and the next victim. The caller keeps
//     its [State].
//
// All of them read an [Observation]. Package kube builds one from the kubelet's
// stats summary, and a Config from the kubelet's settings.
//
// For the eviction API and disruption budgets, see package disruption.
package eviction
