package cli

import (
	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

func allocatableCommand(a *app) *cobra.Command {
	var total map[string]string
	var kubelet kube.KubeletConfiguration
	cmd := &cobra.Command{
		Use:   "allocatable --capacity cpu=N,memory=N",
		Short: "Work out what a node offers to pods",
		Long: `Work out a node's Allocatable, to the byte: its capacity, less what is reserved
for Kubernetes and the system, less the hard eviction thresholds, and for memory
less the huge pages.

The flags are the kubelet's. Without --eviction-hard, its defaults hold:
memory.available<100Mi and nodefs.available<10%.`,
		Example: `  setpoint allocatable --capacity cpu=2,memory=4Gi,ephemeral-storage=100Gi
  setpoint allocatable --capacity cpu=2,memory=4025836Ki \
    --kube-reserved cpu=100m,memory=1Gi --eviction-hard 'memory.available<750Mi'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(total) == 0 {
				return usageError(cmd, "give the node's --capacity, such as cpu=2,memory=4Gi")
			}
			return a.printAllocatable(total, &kubelet)
		},
	}
	pairsFlag(cmd, &total, "capacity", "=", "the node's `resources`, such as cpu=2,memory=4Gi,ephemeral-storage=100Gi,hugepages-2Mi=256Mi")
	pairsFlag(cmd, &kubelet.KubeReserved, "kube-reserved", "=", "the `resources` kept for the kubelet and the runtime, such as cpu=100m,memory=1Gi")
	pairsFlag(cmd, &kubelet.SystemReserved, "system-reserved", "=", "the `resources` kept for the operating system")
	evictionHardFlag(cmd, &kubelet)
	return cmd
}

type allocatableAnswer struct {
	CPUMilli              int64 `json:"cpuMilli"`
	MemoryBytes           int64 `json:"memoryBytes"`
	EphemeralStorageBytes int64 `json:"ephemeralStorageBytes"`
}

func (a *app) printAllocatable(texts map[string]string, kubelet *kube.KubeletConfiguration) error {
	total, err := parseResources("--capacity", texts)
	if err != nil {
		return err
	}
	reservation, err := kube.Reservation(kubelet)
	if err != nil {
		return err
	}
	breakdown, err := capacity.Allocatable(total, reservation)
	if err != nil {
		return err
	}
	if breakdown.Overdrawn {
		a.warn("more is reserved than the node has, so its kubelet would refuse to start")
	}
	a.warnOfMillibytes("--capacity", total)
	a.warnOfMillibytes("--kube-reserved", reservation.Kube)
	a.warnOfMillibytes("--system-reserved", reservation.System)
	a.warnOfMillibytes("--eviction-hard", breakdown.EvictionThreshold)

	left := breakdown.Allocatable
	answer := allocatableAnswer{left.CPU.Milli(), left.Memory.Value(), left.EphemeralStorage.Value()}
	return a.print(answer, func(p *page) {
		hugePages := workload.Resources{Memory: breakdown.HugePages}
		p.table("RESOURCE", "CAPACITY", "KUBE-RESERVED", "SYSTEM-RESERVED", "EVICTION", "HUGE PAGES", "ALLOCATABLE")
		for name, amount := range total.All() {
			less := func(part workload.Resources) string { return amountCell(part.Get(name), name) }
			p.row(name, amount.Format(name), less(reservation.Kube), less(reservation.System),
				less(breakdown.EvictionThreshold), less(hugePages), left.Get(name).Format(name))
		}
	})
}

// warnOfMillibytes catches 512m for 512Mi.
func (a *app) warnOfMillibytes(flag string, amounts workload.Resources) {
	for _, name := range []workload.ResourceName{workload.Memory, workload.EphemeralStorage} {
		if amount := amounts.Get(name); amount > 0 && amount < 100*workload.Byte {
			a.warn("%s: %s of %s is at most a few bytes: did you mean Mi or Gi?", flag, amount.Format(name), name)
		}
	}
}

func amountCell(amount workload.Quantity, name workload.ResourceName) string {
	if amount == 0 {
		return "-"
	}
	return amount.Format(name)
}
