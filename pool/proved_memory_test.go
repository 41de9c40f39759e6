package pool

import (
	"time"

	"github.com/setpoint/setpoint/internal/law"
)

// provedMemory is Steady's memory at two times, in Unix milliseconds.
type provedMemory struct {
	Config
	Counts
	reserve    reserve
	timer      surplusTimer
	now, later int64
}

// valid admits every state that can be loaded from JSON.
func (m provedMemory) valid() bool {
	return m.Config.Validate() == nil && m.Counts.Validate() == nil &&
		0 <= m.reserve.level && m.reserve.level <= highestLevel &&
		min(m.reserve.since, m.timer.since, m.now, m.later) >= 1000*firstSecond &&
		max(m.reserve.since, m.timer.since, m.now, m.later) <= 1000*lastSecond+999
}

// Steady's remembered level stays between zero and the top of the band,
// whatever the clock does.
//
// Assumes: a state that loads from JSON.
func lawReserveStaysInBand(m provedMemory) law.Verdict {
	if !m.valid() {
		return law.Unmet
	}
	next := m.reserve.update(m.Config, m.Counts, m.now)
	pods := next.pods(m.Config, m.later)
	return law.That(0 <= next.level && next.level <= highestLevel && 0 <= pods && pods <= m.BufferMax-m.BufferMin)
}

// Steady's remembered level does not rise while no request waits, and does not
// fall while no pod is Ready.
//
// Assumes: a state that loads from JSON.
func lawReserveFollowsDemand(m provedMemory) law.Verdict {
	if !m.valid() || m.later < m.now {
		return law.Unmet
	}
	before := m.reserve.levelAt(m.Config, m.now)
	after := m.reserve.update(m.Config, m.Counts, m.now).levelAt(m.Config, m.later)
	return law.That((m.Waiting > 0 || after <= before) && (m.Ready > 0 || after >= before))
}

// Steady cannot tell apart two memories that are older than its scale-in delay
// and than one Memory for each pod of the band's width. The schedule search
// relies on this.
//
// Assumes: a level within the band; those Memories come to at most three weeks.
func lawOnlyRecentAgesMatter(m provedMemory) law.Verdict {
	if !m.valid() || m.reserve.level > fullLevel(m.Config) || fullLevel(m.Config) > longestLine {
		return law.Unmet
	}
	horizon := max(fullLevel(m.Config), int64(m.scaleInDelay()/time.Millisecond))
	if m.now-max(m.reserve.since, m.timer.since, m.later) < horizon {
		return law.Unmet
	}
	reserve, timer := m.reserve, m.timer
	reserve.since, timer.since = m.later, m.later
	return law.That(reserve.update(m.Config, m.Counts, m.now) == m.reserve.update(m.Config, m.Counts, m.now) &&
		timer.left(m.scaleInDelay(), m.now) == m.timer.left(m.scaleInDelay(), m.now))
}

// The scale-in delay is over exactly when a surplus has lasted that many whole milliseconds.
//
// Assumes: a delay of 1ms or more.
func lawScaleInDelayIsServed(m provedMemory) law.Verdict {
	if !m.valid() || m.scaleInDelay() < time.Millisecond {
		return law.Unmet
	}
	timer := m.timer.update(false, m.now).update(true, m.now).update(true, m.later)
	lasted := m.later-m.now >= int64(m.scaleInDelay()/time.Millisecond)
	return law.That(lasted == (timer.left(m.scaleInDelay(), m.later) == 0))
}
