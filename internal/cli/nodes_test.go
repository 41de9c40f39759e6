package cli_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/internal/cli"
)

func TestNodesOnTheRealDump(t *testing.T) {
	type amounts struct{ CPUMilli, MemoryBytes int64 }
	var expected struct{ Requested map[string]amounts }
	text, err := os.ReadFile("../../testdata/cases/cluster.expected.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &expected))

	var stdout, stderr bytes.Buffer
	require.Zero(t, cli.Run([]string{"nodes", "-f", "../../testdata/cases/cluster.json", "-o", "json"}, nil, &stdout, &stderr))
	var got struct {
		Nodes []struct {
			Name                             string
			Requested, RequestedByContainers amounts
		}
	}
	require.NoError(t, json.Unmarshal(stdout.Bytes(), &got))

	// The file's totals leave out pod-level requests, which the scheduler counts.
	podLevel := map[string]amounts{"node-b": {500, 1 << 30}}
	require.Len(t, got.Nodes, len(expected.Requested))
	for _, node := range got.Nodes {
		want, more := expected.Requested[node.Name], podLevel[node.Name]
		require.Equal(t, want, node.RequestedByContainers, node.Name)
		require.Equal(t, amounts{want.CPUMilli + more.CPUMilli, want.MemoryBytes + more.MemoryBytes}, node.Requested, node.Name)
	}
}
