package eviction

import (
	"math"
	"time"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// Observation is one look at a node.
type Observation struct {
	// Readings holds the signals that were measured. A threshold on any other
	// is not crossed.
	Readings map[Signal]Reading
	Layout   DiskLayout
	// Pods are the pods on the node.
	Pods []Candidate
}

// Reading is the value of one signal, in bytes, inodes or processes.
type Reading struct {
	// Available may be negative, as when more processes run than the node allows.
	Available int64
	// Capacity is what a percentage is taken of.
	Capacity int64
	// Time is when it was measured. [Step] evicts only once for the same Time,
	// unless it is zero.
	Time time.Time
}

// DiskLayout says how a node's disks are divided, and so what a pod frees on each.
type DiskLayout string

// The layouts. Logs and local volumes are always on nodefs.
const (
	// SingleDisk has everything on nodefs. The empty layout means the same.
	SingleDisk DiskLayout = "single"
	// RuntimeDisk has images and the containers' writable layers on imagefs.
	RuntimeDisk DiskLayout = "runtime"
	// ImageDisk has only images on imagefs; the writable layers are on nodefs.
	ImageDisk DiskLayout = "image"
)

// Candidate is a pod and what it uses.
type Candidate struct {
	Pod *workload.Pod
	// Usage is nil if the kubelet has no stats for the pod.
	Usage *Usage
}

// Usage is what a pod uses. A negative amount counts as zero.
type Usage struct {
	// MemoryBytes is the working set.
	MemoryBytes int64
	Processes   int64
	// Writable is the containers' writable layers. Volumes are the local ones:
	// emptyDir on disk, hostPath, configMap and gitRepo.
	Writable, Logs, Volumes DiskUsage
}

// DiskUsage is what some files take of a filesystem.
type DiskUsage struct{ Bytes, Inodes int64 }

func (l DiskLayout) validate() error {
	switch l {
	case "", SingleDisk, RuntimeDisk, ImageDisk:
		return nil
	}
	return invalid.Field("layout", "%q is none of single, runtime, image", string(l))
}

func (o Observation) validateReadings() error {
	if err := checkSignals("readings", o.Readings); err != nil {
		return err
	}
	for _, signal := range signals {
		if o.Readings[signal].Capacity < 0 {
			return invalid.Field("readings["+string(signal)+"].capacity", "must not be negative")
		}
	}
	return o.Layout.validate()
}

// meter reads a pod's usage of one signal.
type meter struct {
	measure measure
	// writable and local say which files are on the signal's disk: the writable
	// layers, and the logs and volumes.
	writable, local bool
}

func meterFor(signal Signal, layout DiskLayout) meter {
	onNodeFS := signal == NodeFSAvailable || signal == NodeFSInodesFree
	onImageFS := signal == ImageFSAvailable || signal == ImageFSInodesFree
	switch layout {
	case RuntimeDisk:
		return meter{measure: signal.measure(), writable: !onNodeFS, local: onNodeFS}
	case ImageDisk:
		return meter{measure: signal.measure(), writable: !onImageFS, local: !onImageFS}
	}
	return meter{measure: signal.measure(), writable: true, local: true}
}

func (m meter) read(usage *Usage) int64 {
	switch m.measure {
	case memoryBytes:
		return max(usage.MemoryBytes, 0)
	case processes:
		return max(usage.Processes, 0)
	case inodes:
		return m.onDisk(usage.Writable.Inodes, usage.Logs.Inodes, usage.Volumes.Inodes)
	}
	return m.onDisk(usage.Writable.Bytes, usage.Logs.Bytes, usage.Volumes.Bytes)
}

func (m meter) onDisk(writable, logs, volumes int64) int64 {
	var total int64
	if m.writable {
		total = plus(total, writable)
	}
	if m.local {
		total = plus(plus(total, logs), volumes)
	}
	return total
}

// plus adds an amount to a total that is not negative, and stops at the largest
// int64. A negative amount counts as zero.
func plus(total, amount int64) int64 {
	return total + min(max(amount, 0), math.MaxInt64-total)
}
