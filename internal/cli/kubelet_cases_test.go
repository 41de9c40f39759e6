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

const kubeletCases = "../../testdata/cases/"

// answerAndExpected runs a command, and decodes its JSON and Kubernetes' answer.
func answerAndExpected[A, E any](t *testing.T, expectedFile string, args ...string) (answer A, expected E) {
	var stdout, stderr bytes.Buffer
	require.Zero(t, cli.Run(append(args, "-o", "json"), nil, &stdout, &stderr), stderr.String())
	require.NoError(t, json.Unmarshal(stdout.Bytes(), &answer))
	data, err := os.ReadFile(kubeletCases + expectedFile)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &expected))
	return answer, expected
}

func TestQOSOfARealCluster(t *testing.T) {
	type listed struct{ Pods []struct{ Name, QOS string } }
	answer, expected := answerAndExpected[listed, struct{ QOS map[string]string }](t, "cluster.expected.json",
		"qos", "-f", kubeletCases+"cluster.json")
	classes := map[string]string{}
	for _, pod := range answer.Pods {
		classes[pod.Name] = pod.QOS
	}
	require.NotEmpty(t, classes)
	assert.Equal(t, expected.QOS, classes)
	assert.Len(t, answer.Pods, len(classes))
}

func TestEvictionOrderOfARealKubelet(t *testing.T) {
	type ranked struct{ Order []struct{ Name string } }
	answer, expected := answerAndExpected[ranked, struct{ Order []string }](t, "summary.expected.json",
		"evict", "node-a", "-f", kubeletCases+"cluster.json", "-f", kubeletCases+"summary.json")
	var names []string
	for _, place := range answer.Order {
		names = append(names, place.Name)
	}
	require.NotEmpty(t, names)
	assert.Equal(t, expected.Order, names)
}
