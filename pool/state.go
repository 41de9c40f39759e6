package pool

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// State is what a controller keeps between rounds. The zero value is a fresh
// start, and a pool at rest returns to it. Saved as JSON, it carries the
// memory across a restart. It holds a few numbers, and one name for each create
// or delete that is still unseen.
//
// A State is a value: no call changes one in place. Compare with [State.Equal].
// States that only [Step] has made also compare with ==.
type State struct {
	reserve reserve
	surplus surplusTimer
	unseen  *changeSet
}

// Equal reports whether two states hold the same memory. A controller need not
// save a state that equals the one it loaded.
func (s State) Equal(other State) bool {
	return s.reserve == other.reserve && s.surplus == other.surplus && slices.Equal(s.changes(), other.changes())
}

const stateVersion = 1

type savedState struct {
	Version      int           `json:"version"`
	Reserve      savedReserve  `json:"reserve,omitzero"`
	SurplusSince *time.Time    `json:"surplusSince,omitempty"`
	Unseen       []savedChange `json:"unseen,omitempty"`
}

type savedReserve struct {
	Level int64      `json:"level"`
	Slope int32      `json:"slope,omitempty"`
	Since *time.Time `json:"since,omitempty"`
}

type savedChange struct {
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name"`
	Delete    bool      `json:"delete,omitempty"`
	At        time.Time `json:"at"`
}

// MarshalJSON implements [json.Marshaler].
func (s State) MarshalJSON() ([]byte, error) {
	saved := savedState{Version: stateVersion, Reserve: savedReserve{Level: s.reserve.level, Slope: s.reserve.slope}}
	if s.reserve.slope != 0 {
		saved.Reserve.Since = savedTime(s.reserve.since)
	}
	if s.surplus.running {
		saved.SurplusSince = savedTime(s.surplus.since)
	}
	for _, c := range s.changes() {
		saved.Unseen = append(saved.Unseen, savedChange{
			Namespace: c.pod.Namespace, Name: c.pod.Name, Delete: c.isDelete, At: *savedTime(c.at),
		})
	}
	return json.Marshal(saved)
}

func savedTime(millis int64) *time.Time {
	t := time.UnixMilli(millis).UTC()
	return &t
}

// UnmarshalJSON implements [json.Unmarshaler]. It refuses an unknown version
// and corrupt content, and then leaves the state as it was.
func (s *State) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var saved savedState
	if err := json.Unmarshal(data, &saved); err != nil {
		return invalid.Within("state", err)
	}
	state, err := saved.restore()
	if err != nil {
		return invalid.Within("state", err)
	}
	*s = state
	return nil
}

// highestLevel is the level of the widest band under the longest memory.
const highestLevel = math.MaxInt32 * int64(longestDuration/time.Millisecond)

func (saved *savedState) restore() (State, error) {
	r := saved.Reserve
	switch {
	case saved.Version != stateVersion:
		return State{}, invalid.Field("version", "must be %d, not %d", stateVersion, saved.Version)
	case r.Level < 0 || r.Level > highestLevel:
		return State{}, invalid.Field("reserve.level", "must be from 0 to %d", highestLevel)
	case (r.Slope != 0) != (r.Since != nil):
		return State{}, invalid.Field("reserve.since", "must be given with a slope, and only then")
	case r.Since != nil && !inCalendar(*r.Since):
		return State{}, outsideCalendar("reserve.since")
	case saved.SurplusSince != nil && !inCalendar(*saved.SurplusSince):
		return State{}, outsideCalendar("surplusSince")
	}
	state := State{reserve: reserve{level: r.Level, slope: r.Slope}}
	if r.Since != nil {
		state.reserve.since = r.Since.UnixMilli()
	}
	if saved.SurplusSince != nil {
		state.surplus = surplusTimer{running: true, since: saved.SurplusSince.UnixMilli()}
	}
	var changes []change
	for _, c := range saved.Unseen {
		if !inCalendar(c.At) {
			return State{}, outsideCalendar("unseen.at")
		}
		pod := workload.Ref{Namespace: c.Namespace, Name: c.Name}
		changes = append(changes, change{pod: pod, isDelete: c.Delete, at: c.At.UnixMilli()})
	}
	return state.record(changes), nil
}

// The times that JSON can hold, in Unix seconds: the years 1 to 9999.
const (
	firstSecond = -62135596800
	lastSecond  = 253402300799
)

func inCalendar(t time.Time) bool { return firstSecond <= t.Unix() && t.Unix() <= lastSecond }

func outsideCalendar(field string) error {
	return invalid.Field(field, "must lie in the years 1 to 9999")
}
