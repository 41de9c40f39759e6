package kube_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/eviction"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

func TestAKubeletConfigurationFile(t *testing.T) {
	kubelet := fromYAML[kube.KubeletConfiguration](t, `
kubeReserved: {cpu: 100499u, memory: 1Gi, pid: "1000"}
systemReserved: {cpu: 100500u, ephemeral-storage: 1.5Gi}
mergeDefaultEvictionSettings: true
evictionHard: {memory.available: 500Mi, imagefs.available: 0%, imagefs.inodesFree: 100%}
evictionSoft: {nodefs.available: 12.5%}
evictionSoftGracePeriod: {nodefs.available: 1m30s}
evictionMinimumReclaim: {nodefs.available: "0"}
evictionPressureTransitionPeriod: 30s
evictionMaxPodGracePeriod: 20
enforceNodeAllocatable: [none]`)
	hard := eviction.Thresholds{
		eviction.MemoryAvailable:  {Quantity: 500 * workload.MiB},
		eviction.NodeFSAvailable:  {Percent: 10},
		eviction.NodeFSInodesFree: {Percent: 5},
	}

	config, err := kube.EvictionConfig(kubelet)
	require.NoError(t, err)
	assert.Equal(t, eviction.Config{
		Hard:                     hard,
		Soft:                     eviction.Thresholds{eviction.NodeFSAvailable: {Percent: 12.5}},
		SoftGracePeriod:          map[eviction.Signal]time.Duration{eviction.NodeFSAvailable: 90 * time.Second},
		MinReclaim:               eviction.Thresholds{eviction.NodeFSAvailable: {}},
		TransitionPeriod:         workload.Some(30 * time.Second),
		MaxPodGracePeriod:        20 * time.Second,
		NoAllocatableEnforcement: true,
	}, config)

	reservation, err := kube.Reservation(kubelet)
	require.NoError(t, err)
	assert.Equal(t, capacity.Reservation{
		Kube:         workload.Resources{CPU: 100, Memory: workload.GiB},
		System:       workload.Resources{CPU: 101, EphemeralStorage: 1536 * workload.MiB},
		EvictionHard: hard,
	}, reservation)
}

func TestNoKubeletSettingsGiveTheDefaults(t *testing.T) {
	config, err := kube.EvictionConfig(&kube.KubeletConfiguration{MergeDefaultEvictionSettings: true})
	require.NoError(t, err)
	assert.Zero(t, config)

	_, err = kube.EvictionConfig(nil)
	require.EqualError(t, err, "kubelet: must not be nil")
	_, err = kube.Reservation(nil)
	require.EqualError(t, err, "kubelet: must not be nil")
}

func TestBadKubeletSettingsNameTheField(t *testing.T) {
	for text, message := range map[string]string{
		`evictionHard: {memory: 1Gi}`:                       `evictionHard.signal: "memory" is none of memory.available,`,
		`evictionHard: {pid.available: "0"}`:                `evictionHard[pid.available]: must be positive; 0% turns a threshold off`,
		`evictionHard: {pid.available: 1GB}`:                `evictionHard[pid.available]: "1GB" is not a quantity`,
		`evictionHard: {pid.available: "1e-999999999"}`:     `evictionHard[pid.available]: "1e-999999999" has an exponent beyond 99`,
		`evictionSoft: {pid.available: NaN%}`:               `evictionSoft[pid.available]: "NaN%" is not a percentage`,
		`evictionSoft: {pid.available: 5%}`:                 `evictionSoftGracePeriod[pid.available]: must be set`,
		`evictionSoftGracePeriod: {pid.available: "90"}`:    `evictionSoftGracePeriod[pid.available]: "90" is not a duration`,
		`evictionMinimumReclaim: {pid.available: 0%}`:       `evictionMinimumReclaim[pid.available]: must be above 0%`,
		`evictionMaxPodGracePeriod: -1`:                     `evictionMaxPodGracePeriod: must not be negative`,
		`kubeReserved: {cpu: "-1"}`:                         `kubeReserved[cpu]: must not be negative`,
		`systemReserved: {hugepages-2Mi: 2Mi, memory: 1Gi}`: `systemReserved[hugepages-2Mi]: cannot be reserved`,
	} {
		kubelet := fromYAML[kube.KubeletConfiguration](t, text)
		_, err := kube.EvictionConfig(kubelet)
		if err == nil {
			_, err = kube.Reservation(kubelet)
		}
		assert.ErrorContains(t, err, message)
		assert.ErrorIs(t, err, workload.ErrInvalid)
	}
}

// FuzzKubeletSettings checks that any text is refused, or gives settings that the
// core packages take.
func FuzzKubeletSettings(f *testing.F) {
	for _, text := range []string{"100Mi", "10%", "0%", "1e2%", "5m", "1e-999999999", "8Ei", "0x1p-2%", ""} {
		f.Add("memory.available", text)
		f.Add("cpu", text)
	}
	f.Fuzz(func(t *testing.T, key, text string) {
		setting := map[string]string{key: text}
		for _, kubelet := range []*kube.KubeletConfiguration{
			{EvictionHard: setting}, {EvictionSoft: setting, EvictionSoftGracePeriod: setting}, {EvictionMinimumReclaim: setting}, {KubeReserved: setting},
		} {
			if config, err := kube.EvictionConfig(kubelet); err != nil {
				require.ErrorIs(t, err, workload.ErrInvalid)
			} else {
				require.NoError(t, config.Validate())
			}
			if reservation, err := kube.Reservation(kubelet); err != nil {
				require.ErrorIs(t, err, workload.ErrInvalid)
			} else {
				_, err := capacity.Allocatable(workload.Resources{CPU: workload.Core, Memory: workload.GiB}, reservation)
				require.NoError(t, err)
			}
		}
	})
}
