package hpa

import (
	"encoding/json"
	"math"
	"time"

	"github.com/setpoint/setpoint/internal/invalid"
)

// State is what an autoscaler remembers between syncs: recent proposals for the
// windows, recent changes for the policies, and whether it scaled to zero.
//
// The zero value is a fresh start, whose first sync remembers the current count
// as a proposal. A State is a plain value of about 8 KB; save it as JSON to keep
// the windows across a restart. It never holds more than 4,096 proposals and
// 4,096 changes, enough for any spec at one sync a second, and beyond that
// forgets the oldest.
type State struct {
	lastSync     time.Time
	proposals    history
	changes      history
	scaledToZero bool
}

// advance moves the state to the time of a new sync.
func (s *State) advance(now time.Time, current int32) error {
	if len(s.proposals.all()) == 0 {
		s.lastSync = now
		s.proposals.put(-1, record{replicas: current})
		return nil
	}
	elapsed := now.Sub(s.lastSync)
	if elapsed < 0 {
		return invalid.Field("now", "is %v before the last sync", s.lastSync.Sub(now))
	}
	s.lastSync = now
	s.proposals.addAge(elapsed)
	s.changes.addAge(elapsed)
	return nil
}

const stateVersion = 1

type savedState struct {
	Version      int           `json:"version"`
	LastSync     time.Time     `json:"lastSync,omitzero"`
	ScaledToZero bool          `json:"scaledToZero,omitempty"`
	Proposals    []savedRecord `json:"proposals,omitempty"`
	Changes      []savedRecord `json:"changes,omitempty"`
}

type savedRecord struct {
	Time     time.Time `json:"time"`
	Replicas int32     `json:"replicas"`
	Outdated bool      `json:"outdated,omitempty"`
}

// MarshalJSON implements [json.Marshaler].
func (s State) MarshalJSON() ([]byte, error) {
	lastSync := s.lastSync.UTC()
	return json.Marshal(savedState{
		Version:      stateVersion,
		LastSync:     lastSync,
		ScaledToZero: s.scaledToZero,
		Proposals:    s.proposals.save(lastSync),
		Changes:      s.changes.save(lastSync),
	})
}

// UnmarshalJSON implements [json.Unmarshaler]. It refuses a version that it
// does not know, and content that [Step] cannot have written.
func (s *State) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var saved savedState
	if err := json.Unmarshal(data, &saved); err != nil {
		return invalid.Within("state", err)
	}
	if saved.Version != stateVersion {
		return invalid.Field("state.version", "is %d, but this release reads only version %d", saved.Version, stateVersion)
	}
	if len(saved.Proposals) == 0 && (len(saved.Changes) > 0 || !saved.LastSync.IsZero()) {
		return invalid.Field("state.proposals", "must not be empty after a sync")
	}
	loaded := State{lastSync: saved.LastSync, scaledToZero: saved.ScaledToZero}
	if err := loaded.proposals.load("state.proposals", saved.Proposals, saved.LastSync, 0); err != nil {
		return err
	}
	if err := loaded.changes.load("state.changes", saved.Changes, saved.LastSync, -math.MaxInt32); err != nil {
		return err
	}
	*s = loaded
	return nil
}

func (h *history) save(lastSync time.Time) []savedRecord {
	var saved []savedRecord
	for _, r := range h.all() {
		saved = append(saved, savedRecord{Time: lastSync.Add(-r.age), Replicas: r.replicas, Outdated: r.outdated})
	}
	return saved
}

func (h *history) load(field string, saved []savedRecord, lastSync time.Time, least int32) error {
	if len(saved) > maxRecords {
		return invalid.Field(field, "has %d entries, more than %d", len(saved), maxRecords)
	}
	for i, r := range saved {
		if r.Time.After(lastSync) {
			return invalid.Field(element(field, i)+".time", "is after lastSync")
		}
		if r.Replicas < least {
			return invalid.Field(element(field, i)+".replicas", "must be at least %d", least)
		}
		h.put(-1, record{age: lastSync.Sub(r.Time), replicas: r.Replicas, outdated: r.Outdated})
	}
	return nil
}
