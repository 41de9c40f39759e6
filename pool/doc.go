// Package pool sizes a warm pool: pods that are started ahead of time and
// handed out to requests.
//
//   - [Config] holds the bounds and the [Policy]: [Steady], or OpenSandbox's
//     [Legacy] and [Fixed].
//   - [Step] decides on [Counts] alone and allocates nothing.
//   - [StepPods] decides on a list of [Pod] and names the pods to delete.
//     [AppendAvailable] lists the pods that can be handed out.
//   - [State] is what a controller keeps between rounds: Steady's memory, and
//     its own creates and deletes that its cache has not yet shown.
//   - [Analyze] tells whether a configuration can make Legacy eat itself.
//
// Package kube builds the inputs from API objects, and package sim runs the
// policies against a load.
package pool
