package pool

import (
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// Policy is a rule for sizing a pool. The zero value means [Steady].
type Policy string

const (
	// Legacy is OpenSandbox's Pool controller as of v0.2.0. It counts starting
	// pods as surplus and trims the oldest first, so it can eat itself.
	Legacy Policy = "legacy"
	// Fixed is the same controller after its pull request 1425. It caps the
	// trimming, but still throws away starting pods while requests wait.
	Fixed Policy = "fixed"
	// Steady is the recommended policy. It keeps more pods after requests had
	// to wait, and trims only Ready pods that have stood above the band for a while.
	Steady Policy = "steady"
)

// ParsePolicy reads a policy's name in any letter case.
func ParsePolicy(name string) (Policy, error) {
	policy := Policy(strings.ToLower(strings.TrimSpace(name)))
	if !policy.known() {
		return "", unknownPolicy(name)
	}
	return policy, nil
}

func (p Policy) known() bool { return p == Legacy || p == Fixed || p == Steady }

func unknownPolicy(name string) error {
	return invalid.Field("policy", "must be legacy, fixed or steady, not %q", name)
}

// Config describes a pool. No number in it may be negative, and no duration
// longer than a day. Time is measured in whole milliseconds.
type Config struct {
	Policy Policy

	// PoolMin and PoolMax bound the number of pods, allocated ones included.
	PoolMin, PoolMax int32
	// BufferMin and BufferMax are the band for the number of idle pods.
	BufferMin, BufferMax int32
	// MaxUnavailable is the budget: how many pods may be starting at once and,
	// except under Legacy, how many one round may delete. A percentage is of
	// the desired size, rounded up. The budget is at least 1. Default 25%.
	MaxUnavailable workload.Optional[workload.CountOrPercent]
	// UnseenTimeout is how long [StepPods] waits for the cache to show a create
	// or delete before it takes the event for lost. Default 5m.
	UnseenTimeout workload.Optional[time.Duration]

	// ScaleInDelay is how long the Ready buffer must stay above the band, with
	// no request waiting, before Steady trims it. Default 2m.
	ScaleInDelay workload.Optional[time.Duration]
	// Memory is how slowly Steady's wanted buffer moves: it falls by one pod
	// for each Memory that a Ready pod stands idle. Zero turns the memory off.
	// Default 5m.
	Memory workload.Optional[time.Duration]
	// WaitCost is how many idle pods Steady deems as costly as one waiting
	// request: its wanted buffer rises by WaitCost pods for each Memory that a
	// request waits. Default 10, which is one pod for 30s of waiting.
	WaitCost workload.Optional[int32]
	// ReadyDeadline is how long an idle pod may be not Ready before Steady
	// replaces it. Keep it well above the slowest start-up. Zero means never.
	// Default 10m.
	ReadyDeadline workload.Optional[time.Duration]
}

const longestDuration = 24 * time.Hour

func (c *Config) steady() bool { return c.Policy == Steady || c.Policy == "" }

func (c *Config) maxUnavailable() workload.CountOrPercent {
	return c.MaxUnavailable.Or(workload.Percent(25))
}
func (c *Config) unseenTimeout() time.Duration { return c.UnseenTimeout.Or(5 * time.Minute) }
func (c *Config) scaleInDelay() time.Duration  { return c.ScaleInDelay.Or(2 * time.Minute) }
func (c *Config) memory() time.Duration        { return c.Memory.Or(5 * time.Minute) }
func (c *Config) waitCost() int32              { return c.WaitCost.Or(10) }
func (c *Config) readyDeadline() time.Duration { return c.ReadyDeadline.Or(10 * time.Minute) }

// Validate returns an error that names the first bad field.
func (c Config) Validate() error {
	switch {
	case c.Policy != "" && !c.Policy.known():
		return unknownPolicy(string(c.Policy))
	case c.PoolMin < 0:
		return negative("poolMin")
	case c.PoolMax < c.PoolMin:
		return invalid.Field("poolMax", "must be at least poolMin (%d), not %d", c.PoolMin, c.PoolMax)
	case c.BufferMin < 0:
		return negative("bufferMin")
	case c.BufferMax < c.BufferMin:
		return invalid.Field("bufferMax", "must be at least bufferMin (%d), not %d", c.BufferMin, c.BufferMax)
	case c.maxUnavailable().Value < 0:
		return negative("maxUnavailable")
	case !withinADay(c.unseenTimeout()):
		return badDuration("unseenTimeout")
	case !withinADay(c.scaleInDelay()):
		return badDuration("scaleInDelay")
	case !withinADay(c.memory()):
		return badDuration("memory")
	case c.waitCost() < 0:
		return negative("waitCost")
	case !withinADay(c.readyDeadline()):
		return badDuration("readyDeadline")
	}
	return nil
}

func withinADay(d time.Duration) bool { return 0 <= d && d <= longestDuration }

func negative(field string) error { return invalid.Field(field, "must not be negative") }

func badDuration(field string) error { return invalid.Field(field, "must be from 0s to 24h") }
