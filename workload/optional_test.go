package workload_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/workload"
)

func ExampleOptional() {
	var unset workload.Optional[float64]
	fmt.Println(unset.Or(0.1), workload.Some(0.0).Or(0.1))
	// Output: 0.1 0
}

func TestOptionalTellsZeroFromAbsentInJSON(t *testing.T) {
	values := []workload.Optional[int]{workload.Some(7), workload.Some(7)}
	require.NoError(t, json.Unmarshal([]byte(`[0, null]`), &values))
	assert.Equal(t, []workload.Optional[int]{workload.Some(0), {}}, values)
	assert.True(t, values[0].IsSet())
	assert.False(t, values[1].IsSet())

	data, err := json.Marshal(values)
	require.NoError(t, err)
	assert.JSONEq(t, `[0, null]`, string(data))

	assert.Error(t, json.Unmarshal([]byte(`["text"]`), &values))
}
