package sim

import "time"

// poolAgenda is the clock of a run, and what is due at each later tick.
type poolAgenda struct {
	scenario *PoolScenario
	tick     int64
	due      map[int64][]func()
}

func (a *poolAgenda) now() time.Duration { return time.Duration(a.tick) * a.scenario.tick() }

// after schedules an action. With no delay it runs when the agenda is next
// worked off, which may still be in this tick.
func (a *poolAgenda) after(delay time.Duration, action func()) {
	tick := a.tick + a.scenario.ticksIn(delay)
	a.due[tick] = append(a.due[tick], action)
}

// workOff runs the actions that are due, in the order in which they were scheduled.
func (a *poolAgenda) workOff() {
	for len(a.due[a.tick]) > 0 {
		actions := a.due[a.tick]
		delete(a.due, a.tick)
		for _, action := range actions {
			action()
		}
	}
}
