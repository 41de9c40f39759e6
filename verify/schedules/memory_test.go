package schedules_test

import (
	"encoding/json"
	"regexp"
	"time"

	"github.com/setpoint/setpoint/pool"
)

// The clock of the search stands still at now, and a tick makes the memory a
// second older. No age beyond a horizon matters (lawOnlyRecentAgesMatter), so
// there are only finitely many memories.
var now = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// period is Steady's Memory and its ScaleInDelay.
const period = 2 * time.Second

type memoryID int16

// memories numbers the states that the search has met. The fresh one is 0.
type memories struct {
	horizon time.Duration
	states  []pool.State
	ids     map[pool.State]memoryID
	aged    map[memoryID]memoryID
}

func newMemories(c pool.Config) memories {
	return memories{
		horizon: period * time.Duration(max(1, c.BufferMax-c.BufferMin)),
		states:  []pool.State{{}},
		ids:     map[pool.State]memoryID{{}: 0},
		aged:    map[memoryID]memoryID{},
	}
}

func (m *memories) state(id memoryID) pool.State { return m.states[id] }

func (m *memories) id(state pool.State) memoryID {
	id, known := m.ids[state]
	if !known {
		id = memoryID(len(m.states))
		m.ids[state], m.states = id, append(m.states, state)
	}
	return id
}

var savedTime = regexp.MustCompile(`\d{4}-[\d-]+T[\d:]+Z`)

// older moves every time in the saved form of a state back by a second.
func (m *memories) older(id memoryID) memoryID {
	if aged, known := m.aged[id]; known {
		return aged
	}
	saved, err := json.Marshal(m.states[id])
	must(err)
	saved = savedTime.ReplaceAllFunc(saved, func(text []byte) []byte {
		then, err := time.Parse(time.RFC3339, string(text))
		must(err)
		age := min(now.Sub(then)+time.Second, m.horizon)
		return now.Add(-age).AppendFormat(nil, time.RFC3339)
	})
	var state pool.State
	must(json.Unmarshal(saved, &state))
	m.aged[id] = m.id(state)
	return m.aged[id]
}
