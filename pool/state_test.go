package pool_test

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/pool"
	"github.com/setpoint/setpoint/workload"
)

func savedV1(t require.TestingT) []byte {
	saved, err := os.ReadFile("testdata/state-v1.json")
	require.NoError(t, err)
	return saved
}

func reloaded(t require.TestingT, state pool.State) (loaded pool.State) {
	saved, err := json.Marshal(state)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(saved, &loaded))
	return loaded
}

func TestStateOfVersion1Opens(t *testing.T) {
	var state pool.State
	require.NoError(t, json.Unmarshal(savedV1(t), &state))
	saved, err := json.Marshal(state)
	require.NoError(t, err)
	assert.JSONEq(t, string(savedV1(t)), string(saved))
	assert.Equal(t, []pool.Change{{Ref: ref("pool-a")}, {Ref: ref("pool-b"), Delete: true}}, state.AppendUnseen(nil))

	// The reserve was 10 pods, and 50 pods have idled for 30s since.
	c := &controller{t: t, config: medium(pool.Steady), state: state, now: noon}
	assert.EqualValues(t, 10+10-5, c.after(0, pool.Counts{}).WantedBuffer)
	c.state = state
	assert.Equal(t, 250*time.Millisecond, c.after(0, pool.Counts{Ready: 50}).RequeueAfter)
}

func TestFreshStateIsOnlyAVersion(t *testing.T) {
	saved, err := json.Marshal(pool.State{})
	require.NoError(t, err)
	assert.JSONEq(t, `{"version":1}`, string(saved))
	assert.Equal(t, pool.State{}, reloaded(t, pool.State{}))
}

func TestEqualSeesEveryPartOfTheState(t *testing.T) {
	for _, counts := range []pool.Counts{{Waiting: 1}, {Ready: 50}} {
		c := newController(t, medium(pool.Steady))
		c.after(0, counts)
		assert.False(t, c.state.Equal(pool.State{}))
		assert.True(t, c.state.Equal(reloaded(t, c.state)))
	}
}

func TestCorruptStateIsRefused(t *testing.T) {
	const beforeYear1 = `"0000-06-01T00:00:00Z"`
	for saved, field := range map[string]string{
		`{}`:                                    "state.version",
		`{"version":2}`:                         "state.version",
		`[1]`:                                   "state",
		`{"version":1,"surplusSince":"Monday"}`: "state",
		`{"version":1,"reserve":{"level":-1}}`:  "state.reserve.level",
		`{"version":1,"reserve":{"level":185542587100800001}}`:            "state.reserve.level",
		`{"version":1,"reserve":{"slope":1}}`:                             "state.reserve.since",
		`{"version":1,"reserve":{"since":"2026-03-01T12:00:00Z"}}`:        "state.reserve.since",
		`{"version":1,"reserve":{"slope":1,"since":` + beforeYear1 + `}}`: "state.reserve.since",
		`{"version":1,"surplusSince":` + beforeYear1 + `}`:                "state.surplusSince",
		`{"version":1,"unseen":[{"at":` + beforeYear1 + `}]}`:             "state.unseen.at",
	} {
		before := pool.State{}.ExpectCreate(noon, ref("a"))
		state := before
		var fieldError *workload.FieldError
		require.ErrorAs(t, json.Unmarshal([]byte(saved), &state), &fieldError, saved)
		assert.Equal(t, field, fieldError.Field, saved)
		assert.Equal(t, before, state)
	}
	for _, saved := range []string{`null`, `{"version":1,"reserve":{"level":185542587100800000}}`} {
		assert.NoError(t, json.Unmarshal([]byte(saved), new(pool.State)))
	}
}

// FuzzState checks that whatever loads also saves, and cannot lead Steady astray.
func FuzzState(f *testing.F) {
	f.Add(savedV1(f))
	f.Add([]byte(`{"version":1,"reserve":{"level":9,"slope":2147483647,"since":"0001-01-01T00:00:00Z"}}`))
	f.Fuzz(func(t *testing.T, saved []byte) {
		var state pool.State
		if err := state.UnmarshalJSON(saved); err != nil {
			require.ErrorIs(t, err, workload.ErrInvalid)
			return
		}
		require.True(t, state.Equal(reloaded(t, state)))

		c := &controller{t: t, config: medium(pool.Steady), state: state, now: noon}
		plan := c.plan(0, ready("pool-a", 0), ready("pool-b", 0))
		require.Empty(t, plan.Delete)
		require.True(t, 10 <= plan.WantedBuffer && plan.WantedBuffer <= 40)
	})
}
