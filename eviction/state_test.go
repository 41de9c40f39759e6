package eviction_test

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/eviction"
	"github.com/setpoint/setpoint/workload"
)

func savedState(t require.TestingT) []byte {
	data, err := os.ReadFile("testdata/state-v1.json")
	require.NoError(t, err)
	return data
}

func TestTheSavedFormatOpens(t *testing.T) {
	k := kubelet{t: t, config: softConfig(eviction.MemoryAvailable)}
	require.NoError(t, json.Unmarshal(savedState(t), &k.state))
	again, err := json.Marshal(k.state)
	require.NoError(t, err)
	assert.JSONEq(t, string(savedState(t)), string(again))

	decision := k.memory(45*time.Second, 200)
	assert.Equal(t, 15*time.Second, decision.GraceLeft)
	assert.True(t, decision.PIDPressure)
}

func TestTheZeroStateInJSON(t *testing.T) {
	data, err := json.Marshal(eviction.State{})
	require.NoError(t, err)
	assert.JSONEq(t, `{"version":1}`, string(data))
	for _, text := range []string{string(data), "null"} {
		var state eviction.State
		require.NoError(t, json.Unmarshal([]byte(text), &state))
		assert.Zero(t, state)
	}
}

func TestCorruptStateIsRefused(t *testing.T) {
	const (
		head  = `{"version":1,"time":"2026-01-01T00:00:00Z",`
		timer = `{"signal":"pid.available","since":"2026-01-01T00:00:00Z"}`
	)
	for text, field := range map[string]string{
		`[]`:                       "state",
		`{"version":1,"time":"x"}`: "state",
		`{}`:                       "state.version",
		`{"version":2}`:            "state.version",

		head + `"thresholds":[{"signal":"cpu","since":"2026-01-01T00:00:00Z"}]}`:           "state.thresholds[0]",
		head + `"thresholds":[` + timer + `,` + timer + `]}`:                               "state.thresholds[1]",
		head + `"thresholds":[{"signal":"memory.available"}]}`:                             "state.thresholds[0].since",
		head + `"thresholds":[{"signal":"pid.available","since":"2026-01-01T00:00:01Z"}]}`: "state.thresholds[0].since",
		`{"version":1,"breached":{"PIDPressure":"0001-01-01T00:00:00Z"}}`:                  "state.breached",
		head + `"breached":{"Ready":"2026-01-01T00:00:00Z"}}`:                              "state.breached",
		head + `"breached":{"DiskPressure":"2026-01-01T00:00:01Z"}}`:                       "state.breached",
		head + `"sampled":{"cpu":"2026-01-01T00:00:00Z"}}`:                                 "state.sampled.signal",
	} {
		var state eviction.State
		require.NoError(t, json.Unmarshal(savedState(t), &state))
		before := state
		var fieldErr *workload.FieldError
		require.ErrorAs(t, json.Unmarshal([]byte(text), &state), &fieldErr, text)
		assert.Equal(t, field, fieldErr.Field, text)
		assert.Equal(t, before, state, text)
	}
}

// FuzzSavedState checks that whatever opens can be saved again, and stepped from.
func FuzzSavedState(f *testing.F) {
	f.Add(savedState(f))
	f.Add([]byte(`{"version":1}`))
	f.Add([]byte(`{"version":1,"time":"2026-01-01T00:00:00+24:00"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var state, reopened eviction.State
		if err := state.UnmarshalJSON(data); err != nil {
			require.ErrorIs(t, err, workload.ErrInvalid)
			return
		}
		saved, err := json.Marshal(state)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(saved, &reopened))

		config, observation, late := softConfig(eviction.MemoryAvailable), reading(eviction.MemoryAvailable, 200), start.AddDate(9000, 0, 0)
		want, _, err := eviction.Step(config, observation, state, late)
		require.NoError(t, err)
		got, _, err := eviction.Step(config, observation, reopened, late)
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}
