package pool

// recall is what Steady's arithmetic needs to know of the past.
type recall struct {
	// reserve is how many pods to keep on top of BufferMin.
	reserve int32
	// delayOver tells that a surplus has lasted for the scale-in delay.
	delayOver bool
}

func decideSteady(c Config, n Counts, past recall) Decision {
	if n.UnseenDeletes > 0 {
		return Decision{Reason: ChangesUnseen}
	}
	starting := n.Starting + n.UnseenCreates
	schedulable := n.Allocated + n.Ready + starting

	// The requests that wait now show by how much the buffer fell short, before
	// the reserve has had time to learn it.
	lowestBuffer := c.BufferMin + min(max(past.reserve, n.Waiting), c.BufferMax-c.BufferMin)
	wantedBuffer := clamp(n.Ready, lowestBuffer, c.BufferMax)

	d := sized(c, n.Allocated, n.Waiting, n.Ready, wantedBuffer, schedulable+n.Recycling+n.Evicting+n.Terminating)
	// Allocated pods that are not Ready are left out of the budget: the pool
	// cannot mend them, and enough of them would stop it from ever refilling.
	d.grow(schedulable, starting)

	// Every delete comes out of one budget, the most pressing first.
	d.Evict = min(n.Evicting, d.Budget)
	d.Recycle = min(n.Recycling, d.Budget-d.Deletes())
	d.Shed = min(abovePoolMax(c, n), n.Ready+n.Starting, d.Budget-d.Deletes())
	d.Replace = min(max(0, n.Overdue-d.Shed), d.Budget-d.Deletes())

	switch excess := surplus(c, n); {
	case abovePoolMax(c, n) > 0:
		d.Reason = AbovePoolMax
	case excess > 0 && past.delayOver:
		d.trim(excess, d.Budget-d.Deletes())
	case excess > 0:
		d.Reason = ScaleInDelayed
	case schedulable > d.Desired:
		d.Reason = SurplusKept
	}
	return d
}

// abovePoolMax counts the pods past PoolMax that nothing else is about to remove.
func abovePoolMax(c Config, n Counts) int32 {
	return max(0, n.Allocated+n.Ready+n.Starting-c.PoolMax)
}

// surplus counts the pods that Steady may trim: Ready ones above the band that
// nobody waits for and PoolMin does not need.
func surplus(c Config, n Counts) int32 {
	if n.Waiting > 0 {
		return 0
	}
	healthy := n.Allocated + n.Ready + n.Starting - n.Overdue
	return max(0, min(n.Ready-c.BufferMax, healthy-c.PoolMin))
}
