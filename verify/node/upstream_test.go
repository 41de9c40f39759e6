package node_test

import (
	"context"
	"unsafe"

	corev1 "k8s.io/api/core/v1"
	stats "k8s.io/kubelet/pkg/apis/stats/v1alpha1"
	kubelet "k8s.io/kubernetes/pkg/kubelet/eviction"
	kubeletapi "k8s.io/kubernetes/pkg/kubelet/eviction/api"
)

// The kubelet does not export these, so the linker reaches them by name.

type (
	statsFunc func(*corev1.Pod) (stats.PodStats, bool)
	rankFunc  func([]*corev1.Pod, statsFunc)
)

//go:linkname cachedStatsFunc k8s.io/kubernetes/pkg/kubelet/eviction.cachedStatsFunc
func cachedStatsFunc([]stats.PodStats) statsFunc

//go:linkname buildSignalToRankFunc k8s.io/kubernetes/pkg/kubelet/eviction.buildSignalToRankFunc
func buildSignalToRankFunc(withImageFS, splitContainerFS bool) map[kubeletapi.Signal]rankFunc

//go:linkname synchronize k8s.io/kubernetes/pkg/kubelet/eviction.(*managerImpl).synchronize
func synchronize(manager unsafe.Pointer, ctx context.Context, disks kubelet.DiskInfoProvider, pods kubelet.ActivePodsFunc) ([]*corev1.Pod, error) //nolint:revive // the receiver comes first

//go:linkname hardEvictionReservation k8s.io/kubernetes/pkg/kubelet/cm.hardEvictionReservation
func hardEvictionReservation([]kubeletapi.Threshold, corev1.ResourceList) corev1.ResourceList

//go:linkname getCPUWeight k8s.io/kubernetes/pkg/kubelet/cm.getCPUWeight
func getCPUWeight(shares *uint64) uint64
