// Package workload holds the words that setpoint's other packages share.
//
//   - [Pod], [Container] and [Node] describe a cluster, as far as scaling
//     decisions read it. Package kube builds them from API objects.
//   - [Cluster] is a snapshot of them, with each [Controller] and [Budget].
//   - [Quantity] and [Resources] are amounts of CPU, memory and the like.
//     [Pod.Requests] is what a pod takes from its node.
//   - [Constraints] say where a pod may run. A [Selector] picks by labels.
//   - [CountOrPercent] is a field such as maxUnavailable.
//   - [Optional] tells "use Kubernetes' default" from an explicit zero.
//   - [FieldError] and [ErrInvalid] are how every package reports bad input.
package workload
