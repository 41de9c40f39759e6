package main

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/workload"
)

func Example() {
	main()
	// Output:
	// 09:00 the process starts
	// 09:00 30 jobs, 4 machines: ScaleUpLimit until 09:00:15
	// 09:01 30 jobs, 8 machines: AboveTarget
	// 09:02  0 jobs, 8 machines: ScaleDownStabilized until 09:11:00
	// 09:08 the process starts
	// 09:08  0 jobs, 8 machines: ScaleDownStabilized until 09:11:00
	// 09:11  0 jobs, 0 machines: BelowTarget
	// 09:12  6 jobs, 2 machines: AboveTarget
}

type refusingFleet struct{ simulatedFleet }

func (*refusingFleet) Resize(int32) error { return errors.New("quota exceeded") }

func TestARefusedResizeDoesNotUseUpTheRateLimit(t *testing.T) {
	a, err := startAutoscaler(&refusingFleet{simulatedFleet{jobs: 30}}, filepath.Join(t.TempDir(), "state.json"))
	require.NoError(t, err)
	now := time.Unix(0, 0)
	_, err = a.sync(now)
	require.EqualError(t, err, "quota exceeded")

	a.fleet = &simulatedFleet{jobs: 30}
	decision, err := a.sync(now.Add(time.Second))
	require.NoError(t, err)
	assert.Equal(t, int32(4), decision.Replicas)
}

func TestAStateOfAnotherVersionStopsTheStart(t *testing.T) {
	stateFile := filepath.Join(t.TempDir(), "state.json")
	require.NoError(t, os.WriteFile(stateFile, []byte(`{"version":2}`), 0o600))
	_, err := startAutoscaler(&simulatedFleet{}, stateFile)
	assert.ErrorIs(t, err, workload.ErrInvalid)
}
