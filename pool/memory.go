package pool

import (
	"math"
	"time"
)

// reserve is Steady's memory of demand: the pods to keep on top of BufferMin.
// It weighs the two costs of a pool against each other over time:
//
//	growth of the reserve = (WaitCost * waiting - ready) / Memory
//
// So it comes to rest where idle pods cost as much as waiting requests do,
// whatever the load and the start-up time, and neither has to be measured.
//
// The value is a straight line through time. It is rewritten only when its
// slope changes, so rounds in which nothing happened leave the state alone.
type reserve struct {
	// level is the reserve at the time since, multiplied by Memory in
	// milliseconds, which keeps the arithmetic exact.
	level int64
	// slope is what each millisecond adds to level.
	slope int32
	// since is in Unix milliseconds.
	since int64
}

// fullLevel is the level at which the wanted buffer reaches BufferMax.
func fullLevel(c Config) int64 {
	return int64(c.BufferMax-c.BufferMin) * int64(c.memory()/time.Millisecond)
}

// The line is followed for three weeks at most, which keeps slope * time inside
// an int64. A round that finds it older than a day draws it anew.
const (
	longestLine = 21 * redrawAfter
	redrawAfter = int64(24 * time.Hour / time.Millisecond)
)

func (r reserve) levelAt(c Config, now int64) int64 {
	return clamp(r.level+int64(r.slope)*clamp(now-r.since, 0, longestLine), 0, fullLevel(c))
}

func (r reserve) update(c Config, n Counts, now int64) reserve {
	level := r.levelAt(c, now)
	slope := int32(min(int64(c.waitCost())*int64(n.Waiting)-int64(n.Ready), math.MaxInt32))
	switch {
	case fullLevel(c) == 0 || level == 0 && slope <= 0:
		return reserve{}
	case slope == 0 || level == fullLevel(c) && slope > 0:
		return reserve{level: level}
	case slope == r.slope && now-r.since < redrawAfter:
		return r
	case r.slope != 0:
		// A clock that went back must not count the same time twice.
		now = max(now, r.since)
	}
	return reserve{level: level, slope: slope, since: now}
}

// pods returns the reserve in whole pods.
func (r reserve) pods(c Config, now int64) int32 {
	return saturate(r.levelAt(c, now) / max(1, int64(c.memory()/time.Millisecond)))
}

func (r reserve) growing() bool { return r.slope > 0 }

// surplusTimer tells since when, in Unix milliseconds, there has been a surplus.
type surplusTimer struct {
	running bool
	since   int64
}

func (t surplusTimer) update(hasSurplus bool, now int64) surplusTimer {
	switch {
	case !hasSurplus:
		return surplusTimer{}
	case !t.running:
		return surplusTimer{running: true, since: now}
	}
	return t
}

// left returns how much of the delay is still to come.
func (t surplusTimer) left(delay time.Duration, now int64) time.Duration {
	if !t.running {
		return delay
	}
	return timeLeft(delay, t.since, now)
}

// timeLeft returns what remains at now of a period that began at start.
func timeLeft(period time.Duration, start, now int64) time.Duration {
	millis := int64(period / time.Millisecond)
	return time.Duration(millis-clamp(now-start, 0, millis)) * time.Millisecond
}
