package capacity_test

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/workload"
)

// schedulerRound is what Kubernetes' scheduler said of some pods on one
// cluster. Package verify/placement saves them.
type schedulerRound struct {
	Cluster *workload.Cluster
	Pods    []workload.Pod
	Answers []struct {
		Refusals map[string][]capacity.Reason
		Message  string
	}
}

func TestTheSchedulersSavedAnswers(t *testing.T) {
	file, err := os.Open("testdata/scheduler.json.gz")
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	var rounds []schedulerRound
	require.NoError(t, json.NewDecoder(answered(gzip.NewReader(file))).Decode(&rounds))
	require.Greater(t, len(rounds), 200)

	for r, round := range rounds {
		layout := answered(capacity.NewLayout(round.Cluster))
		for i, want := range round.Answers {
			pod, first := &round.Pods[i], ""
			for _, node := range round.Cluster.Nodes {
				reasons := answered(layout.Check(pod, node.Name)).Reasons
				slices.Sort(reasons)
				require.Equal(t, want.Refusals[node.Name], reasons, "round %d, pod %d, node %s", r, i, node.Name)
				if reasons == nil && first == "" {
					first = node.Name
				}
			}
			require.Equal(t, first, answered(layout.FindNode(pod)), "round %d, pod %d", r, i)
			if first == "" {
				require.Equal(t, want.Message, answered(layout.Explain(pod)).String(), "round %d, pod %d", r, i)
			}
		}
	}
}
