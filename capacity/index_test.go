package capacity

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/workload"
)

// The indexes change no answer, only how much a question visits and keeps. So
// these tests look inside, where a timed test would be unreliable.

// indexed has nodes n000 to n199 in pools of ten, and node i has i millicores.
// Nodes 3 and 130 each run a pod of web.
func indexed(t *testing.T) *Layout {
	var cluster workload.Cluster
	for i := range 200 {
		name := fmt.Sprintf("n%03d", i)
		cluster.Nodes = append(cluster.Nodes, workload.Node{
			Name: name, Labels: map[string]string{"host": name, "pool": fmt.Sprint(i / 10)},
			Allocatable: workload.Resources{CPU: workload.Quantity(i)},
		})
	}
	delete(cluster.Nodes[199].Labels, "host")
	cluster.Pods = []workload.Pod{
		{Node: "n003", Labels: map[string]string{"app": "web", "copy": "first", "team": "red"}},
		{Node: "n130", Labels: map[string]string{"app": "web", "team": "red"}},
	}
	l, err := NewLayout(&cluster)
	require.NoError(t, err)
	return l
}

func membersOf(set nodeSet) (members []slot) {
	for at := set.after(noSlot); at != noSlot; at = set.after(at) {
		members = append(members, at)
	}
	return members
}

func hasValue(key string, values ...string) workload.Expression {
	return workload.Expression{Key: key, Operator: workload.In, Values: values}
}

func byApp(app, topologyKey string) []workload.PodAffinityTerm {
	return []workload.PodAffinityTerm{{Selector: &workload.Selector{MatchLabels: map[string]string{"app": app}}, TopologyKey: topologyKey}}
}

func TestRulesByNodeLeaveNoCandidateThatFails(t *testing.T) {
	l := indexed(t)
	candidates := func(cpu workload.Quantity, c *workload.Constraints) []slot {
		pod := &workload.Pod{Overhead: workload.Resources{CPU: cpu}, Constraints: c}
		return membersOf(l.candidatesFor(l.rulesOf(pod)))
	}
	require.Equal(t, []slot{197, 198, 199}, candidates(197, nil))
	require.Equal(t, []slot{3, 130}, candidates(0, &workload.Constraints{Affinity: byApp("web", "host")}))
	require.Empty(t, candidates(0, &workload.Constraints{Affinity: byApp("db", "host")}))
	require.Len(t, candidates(0, &workload.Constraints{AntiAffinity: byApp("web", "host")}), 198)
}

func TestARefusalRulesOutTheWholeDomain(t *testing.T) {
	l := indexed(t)
	require.Equal(t, noSlot, l.find(&workload.Pod{Constraints: &workload.Constraints{Affinity: byApp("db", "pool")}}))
	require.Empty(t, membersOf(l.candidates))
}

func TestOnlyThePoolsThatAPodNamesAreTested(t *testing.T) {
	l := indexed(t)
	require.Len(t, membersOf(l.mayBeSelected(&workload.Constraints{})), 200)
	require.Len(t, membersOf(l.mayBeSelected(&workload.Constraints{NodeSelector: map[string]string{"pool": "7"}})), 10)
	terms := []workload.NodeSelectorTerm{{MatchExpressions: []workload.Expression{hasValue("pool", "1", "19")}}}
	require.Len(t, membersOf(l.mayBeSelected(&workload.Constraints{NodeAffinity: terms})), 20)
}

func TestARuleTakesTheNarrowestShelves(t *testing.T) {
	home := indexed(t).scope("")
	web, red, first, none := hasValue("app", "web"), hasValue("team", "red"), hasValue("copy", "first", "first"), hasValue("app", "db")
	for want, expressions := range map[label][]workload.Expression{
		{"copy", "first"}: {web, first, red},
		{"app", "db"}:     {none, first},
		{"team", "red"}:   {red, web},
	} {
		shelves := home.narrowest(expressions)
		require.Len(t, shelves, 1)
		require.Same(t, home.shelf(want), shelves[0], want)
	}
}

func TestManySizesShareLevels(t *testing.T) {
	books := indexed(t).ledger(workload.CPU)
	for amount := range workload.Quantity(exactLevels) {
		require.Len(t, membersOf(books.mayHold(70+amount)), int(130-amount))
	}
	require.Len(t, membersOf(books.mayHold(71)), 129, "an exact level is still used")
	require.Len(t, membersOf(books.mayHold(143)), 200-136, "143 is cut to 136")
	for amount := range workload.Quantity(4096) {
		books.mayHold(4096 + amount)
	}
	require.Len(t, books.levels, 64+1+16)
}

func TestTrialsLeaveNothingBehind(t *testing.T) {
	l := indexed(t)
	pod := &workload.Pod{Labels: map[string]string{"app": "web"}, Constraints: &workload.Constraints{AntiAffinity: byApp("web", "host")}}
	domains := len(l.domains)
	for i := range 1000 {
		l.Try(func() bool {
			require.NoError(t, l.AddNode(&workload.Node{Name: "new", Labels: map[string]string{"host": fmt.Sprint(i)}}))
			require.True(t, l.place(pod))
			return false
		})
	}
	require.NoError(t, l.SetClosed("n000", true))
	require.Empty(t, l.steps)
	require.Len(t, l.hosts, 200)
	require.Len(t, l.domains, domains)
	require.Len(t, l.tallies, 1)
	require.Less(t, len(l.everyPod.all.residents), 20)
	for _, b := range l.bans {
		require.Empty(t, b.owners.above(0).words)
	}
}
