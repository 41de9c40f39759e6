package sim

import "time"

// PoolResult sums up a run.
type PoolResult struct {
	// Created counts the pods made during the run, without those it starts with.
	Created int64
	// Trimmed counts the pods deleted as surplus. TrimmedStarting of them were
	// not yet Ready, and TrimmedWhileWaiting went while a request waited.
	Trimmed, TrimmedStarting, TrimmedWhileWaiting int64
	// Recycled, Replaced and Shed count the pods deleted for those other causes.
	Recycled, Replaced, Shed int64

	// Every request was served, has timed out, or still waits at the end.
	Served, TimedOut, StillWaiting int64
	// WaitP50, WaitP95 and WaitP99 are percentiles of the served requests' waits.
	WaitP50, WaitP95, WaitP99 time.Duration

	// IdlePodSeconds is the pool's cost: the time that its pods spent on a
	// node and not in use, starting or Ready.
	IdlePodSeconds float64
	// LongestGap is the longest time that the controller went without a
	// decision because it was waiting to see its own changes.
	LongestGap time.Duration
}

// PoolSample is the pool as it really is at the end of a tick.
type PoolSample struct {
	Time time.Duration
	// Each pod is in one of these. Pending pods have no node yet.
	Pending, Starting, Ready, Allocated, Terminating int32
	Waiting                                          int32
	// Desired is the size that the latest decision aimed for.
	Desired int32
	// These count from the start of the run.
	Created, Trimmed, Served, TimedOut int64
}
