// Package node compares setpoint with Kubernetes' API server and kubelet: pod
// defaulting, QoS, cgroups, effective requests, eviction and Allocatable.
//
// SETPOINT_LONG=1 runs over a million cases, and the flag -update saves the first
// few for the tests of package kube.
package node
