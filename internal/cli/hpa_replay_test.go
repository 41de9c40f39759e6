package cli_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/internal/cli"
)

func TestReplayGivesKubernetesAnswers(t *testing.T) {
	const cases = "../../testdata/cases/"
	data, err := os.ReadFile(cases + "queue.expected.json")
	require.NoError(t, err)
	var expected map[string][]int32
	require.NoError(t, json.Unmarshal(data, &expected))
	require.Len(t, expected, 2)

	for manifest, want := range expected {
		var stdout, stderr bytes.Buffer
		args := []string{"hpa", "replay", "-f", cases + manifest, "--trace", cases + "queue.csv", "--replicas", "2", "-o", "json"}
		require.Zero(t, cli.Run(args, nil, &stdout, &stderr), stderr.String())
		var answer struct {
			Steps []struct{ Seconds, Replicas int32 }
		}
		require.NoError(t, json.Unmarshal(stdout.Bytes(), &answer))
		require.Len(t, answer.Steps, len(want))
		for i, step := range answer.Steps {
			assert.Equal(t, [2]int32{15 * int32(i), want[i]}, [2]int32{step.Seconds, step.Replicas}, manifest)
		}
	}
}
