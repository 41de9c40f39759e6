package pool

// OpenSandbox's controller evicts before it sizes the pool, so evictions wait
// for nothing and lie outside the budget. A pod that was given back stays
// allocated there until its deletion shows.

func decideLegacy(c Config, n Counts) Decision {
	if n.UnseenCreates > 0 {
		return Decision{Reason: ChangesUnseen, Evict: n.Evicting, Backoff: true}
	}
	allocated := n.Allocated + n.Recycling
	buffer := n.Ready + n.Starting
	schedulable := allocated + buffer

	wantedBuffer := buffer
	if buffer < c.BufferMin || buffer > c.BufferMax {
		wantedBuffer = midpoint(c)
	}

	d := sized(c, allocated, n.Waiting, buffer, wantedBuffer, schedulable+n.Evicting)
	d.Evict, d.Recycle = n.Evicting, n.Recycling
	d.grow(schedulable, n.Starting+n.AllocatedNotReady)
	d.trim(schedulable-d.Desired, buffer)
	d.TrimStarting = max(0, d.Trim-n.Ready)
	return d
}

func midpoint(c Config) int32 { return c.BufferMin + (c.BufferMax-c.BufferMin)/2 }

func decideFixed(c Config, n Counts) Decision {
	if n.UnseenCreates > 0 || n.UnseenDeletes > 0 {
		return Decision{Reason: ChangesUnseen, Evict: n.Evicting}
	}
	allocated := n.Allocated + n.Recycling
	schedulable := allocated + n.Ready + n.Starting

	wantedBuffer := clamp(n.Ready, c.BufferMin, c.BufferMax)

	d := sized(c, allocated, n.Waiting, n.Ready, wantedBuffer, schedulable+n.Evicting+n.Terminating)
	d.Evict, d.Recycle = n.Evicting, min(n.Recycling, d.Budget)
	d.grow(schedulable, n.Starting+n.AllocatedNotReady)
	d.trim(schedulable-d.Desired, d.Budget-d.Recycle)
	d.TrimStarting = min(d.Trim, n.Starting)
	return d
}
