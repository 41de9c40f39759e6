package workload_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/workload"
)

func TestCountOrPercentRounding(t *testing.T) {
	for _, c := range []struct {
		value    workload.CountOrPercent
		total    int32
		down, up int64
	}{
		{workload.Count(3), 100, 3, 3},
		{workload.Percent(0), 7, 0, 0},
		{workload.Percent(1), 1, 0, 1},
		{workload.Percent(99), 1, 0, 1},
		{workload.Percent(25), 8, 2, 2},
		{workload.Percent(25), 457, 114, 115},
		{workload.Percent(-1), 1, -1, 0},
		{workload.Percent(-50), 2, -1, -1},
		{workload.Percent(200), math.MaxInt32, 2 * math.MaxInt32, 2 * math.MaxInt32},
	} {
		assert.Equal(t, c.down, c.value.RoundDown(c.total), "%v of %d, down", c.value, c.total)
		assert.Equal(t, c.up, c.value.RoundUp(c.total), "%v of %d, up", c.value, c.total)
	}
}

func TestParseCountOrPercent(t *testing.T) {
	for text, want := range map[string]workload.CountOrPercent{
		"0": workload.Count(0), "2147483647": workload.Count(math.MaxInt32), "25%": workload.Percent(25),
		"25 %": workload.Percent(25),
	} {
		got, err := workload.ParseCountOrPercent(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got)
	}
	for _, text := range []string{"", "%", "-1", "2.5%", "25%%", "2147483648"} {
		_, err := workload.ParseCountOrPercent(text)
		assert.ErrorIs(t, err, workload.ErrInvalid, text)
	}
}

func TestCountOrPercentInJSON(t *testing.T) {
	var values []workload.CountOrPercent
	require.NoError(t, json.Unmarshal([]byte(`[3, "4", "25%", null]`), &values))
	data, err := json.Marshal(values)
	require.NoError(t, err)
	assert.JSONEq(t, `[3, 4, "25%", 0]`, string(data))

	assert.ErrorIs(t, json.Unmarshal([]byte(`["many"]`), &values), workload.ErrInvalid)
}

func FuzzParseCountOrPercent(f *testing.F) {
	f.Add("25%")
	f.Add("3")
	f.Fuzz(func(t *testing.T, text string) {
		value, err := workload.ParseCountOrPercent(text)
		if err != nil {
			require.ErrorIs(t, err, workload.ErrInvalid)
			return
		}
		again, err := workload.ParseCountOrPercent(value.String())
		require.NoError(t, err)
		require.Equal(t, value, again)
	})
}
