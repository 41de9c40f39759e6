package eviction

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

// Breach is a threshold that a signal is below. Amounts are in bytes, inodes or processes.
type Breach struct {
	Signal    Signal
	Available int64
	Threshold int64
	// Shortfall is how much must be freed to reach the threshold plus its minimum reclaim.
	Shortfall int64
	// GracePeriod is zero for a hard threshold.
	GracePeriod time.Duration
}

// String returns a sentence such as "memory.available is 80Mi, below the hard
// threshold of 100Mi".
func (b Breach) String() string {
	kind, side := "hard", "below"
	if b.GracePeriod > 0 {
		kind = "soft"
	}
	if b.Available >= b.Threshold {
		side = b.Signal.Format(b.Shortfall) + " short of the minimum reclaim over"
	}
	return fmt.Sprintf("%s is %s, %s the %s threshold of %s",
		b.Signal, b.Signal.Format(b.Available), side, kind, b.Signal.Format(b.Threshold))
}

// AppendBreaches appends the thresholds that the observed signals are below,
// however briefly: by signal, and hard before soft. [Step] follows them over time.
func AppendBreaches(dst []Breach, config Config, observation Observation) ([]Breach, error) {
	if err := cmp.Or(config.Validate(), observation.validateReadings()); err != nil {
		return dst, err
	}
	for _, slot := range slots {
		if breach, ok := slot.check(config, observation); ok && breach.Available < breach.Threshold {
			dst = append(dst, breach)
		}
	}
	return dst, nil
}

// slot is one threshold that a kubelet can have.
type slot struct {
	Signal Signal `json:"signal"`
	Soft   bool   `json:"soft,omitempty"`
	// Inherited marks the copy of a threshold of memory.available.
	Inherited bool `json:"inherited,omitempty"`
}

var slots = [...]slot{
	{Signal: MemoryAvailable}, {Signal: MemoryAvailable, Soft: true},
	{Signal: AllocatableMemoryAvailable, Inherited: true}, {Signal: AllocatableMemoryAvailable, Inherited: true, Soft: true},
	{Signal: AllocatableMemoryAvailable}, {Signal: AllocatableMemoryAvailable, Soft: true},
	{Signal: NodeFSAvailable}, {Signal: NodeFSAvailable, Soft: true},
	{Signal: NodeFSInodesFree}, {Signal: NodeFSInodesFree, Soft: true},
	{Signal: ImageFSAvailable}, {Signal: ImageFSAvailable, Soft: true},
	{Signal: ImageFSInodesFree}, {Signal: ImageFSInodesFree, Soft: true},
	{Signal: ContainerFSAvailable}, {Signal: ContainerFSAvailable, Soft: true},
	{Signal: ContainerFSInodesFree}, {Signal: ContainerFSInodesFree, Soft: true},
	{Signal: PIDAvailable}, {Signal: PIDAvailable, Soft: true},
}

// setting returns the signal under which the slot's threshold is configured.
func (s slot) setting(layout DiskLayout) Signal {
	switch {
	case s.Inherited:
		return MemoryAvailable
	case s.Signal == ContainerFSAvailable && layout == RuntimeDisk:
		return ImageFSAvailable
	case s.Signal == ContainerFSAvailable:
		return NodeFSAvailable
	case s.Signal == ContainerFSInodesFree && layout == RuntimeDisk:
		return ImageFSInodesFree
	case s.Signal == ContainerFSInodesFree:
		return NodeFSInodesFree
	}
	return s.Signal
}

// check measures the slot's signal against its threshold, crossed or not. It
// returns false if there is no such threshold or no reading.
func (s slot) check(config Config, observation Observation) (Breach, bool) {
	setting := s.setting(observation.Layout)
	threshold, configured := config.HardThreshold(setting)
	var gracePeriod time.Duration
	if s.Soft {
		threshold, configured = config.Soft[setting]
		gracePeriod = config.SoftGracePeriod[setting]
	}
	// A soft threshold without a grace period is hard, and so is inherited too.
	if s.Inherited && (config.NoAllocatableEnforcement || gracePeriod > 0) {
		return Breach{}, false
	}
	reading, observed := observation.Readings[s.Signal]
	if !configured || !observed {
		return Breach{}, false
	}
	goal := reclaimGoal(threshold, config.MinReclaim[setting], reading.Capacity)
	return Breach{
		Signal:      s.Signal,
		Available:   reading.Available,
		Threshold:   threshold.Of(reading.Capacity),
		Shortfall:   shortfall(goal, reading.Available),
		GracePeriod: gracePeriod,
	}, true
}

// reclaimGoal adds two quantities before it rounds them.
func reclaimGoal(threshold, minReclaim Amount, capacity int64) int64 {
	if threshold.Percent == 0 && minReclaim.Percent == 0 {
		return threshold.Quantity.Add(minReclaim.Quantity).Value()
	}
	return plus(threshold.Of(capacity), minReclaim.Of(capacity))
}

func shortfall(goal, available int64) int64 {
	if available < 0 {
		return plus(goal, -max(available, -math.MaxInt64))
	}
	return max(goal-available, 0)
}
