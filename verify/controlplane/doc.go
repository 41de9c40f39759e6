// Package controlplane runs etcd, kube-apiserver, the scheduler and the
// controller manager on loopback, with a stand-in for the kubelet. Its tests
// run examples/controller there, and check setpoint's predictions against what
// these programs do.
//
// It needs Linux. scripts/controlplane installs the programs and runs the tests.
package controlplane
