package workload_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/workload"
)

func expressions(key string, operator workload.Operator, values ...string) []workload.Expression {
	return []workload.Expression{{Key: key, Operator: operator, Values: values}}
}

func TestSelectorMatches(t *testing.T) {
	type selector = workload.Selector
	labels := map[string]string{"app": "web", "blank": ""}
	for want, selectors := range map[bool][]*selector{
		true: {
			{},
			{MatchLabels: labels},
			{MatchExpressions: expressions("app", workload.In, "db", "web")},
			{MatchExpressions: expressions("app", workload.NotIn, "db")},
			{MatchExpressions: expressions("absent", workload.NotIn, "")},
			{MatchExpressions: expressions("blank", workload.Exists)},
			{MatchExpressions: expressions("absent", workload.DoesNotExist)},
		},
		false: {
			nil,
			{MatchLabels: map[string]string{"app": "db"}},
			{MatchLabels: map[string]string{"absent": ""}},
			{MatchLabels: labels, MatchExpressions: expressions("app", workload.In, "db")},
			{MatchExpressions: expressions("absent", workload.In, "")},
			{MatchExpressions: expressions("app", workload.NotIn, "web")},
			{MatchExpressions: expressions("absent", workload.Exists)},
			{MatchExpressions: expressions("blank", workload.DoesNotExist)},
			{MatchExpressions: expressions("app", "Like", "web")},
			{MatchExpressions: expressions("app", workload.Gt)},
		},
	} {
		for _, s := range selectors {
			require.Equal(t, want, s.Matches(labels), "%+v", s)
		}
	}
}

func TestConstraintsSelectNodes(t *testing.T) {
	type term = workload.NodeSelectorTerm
	node := &workload.Node{Name: "a", Labels: map[string]string{"cores": "8", "rack": "10", "cold": "-4", "zone": "east"}}
	anyOf := func(terms ...term) *workload.Constraints { return &workload.Constraints{NodeAffinity: terms} }
	compare := func(key string, operator workload.Operator, bound string) *workload.Constraints {
		return anyOf(term{MatchExpressions: expressions(key, operator, bound)})
	}
	named := term{MatchFields: expressions("metadata.name", workload.In, "a")}
	for want, constraints := range map[bool][]*workload.Constraints{
		true: {
			nil, {}, {NodeSelector: map[string]string{"zone": "east"}}, anyOf(term{}, named),
			compare("cores", workload.Gt, "7"), compare("rack", workload.Lt, "11"), compare("cold", workload.Lt, "0"),
		},
		false: {
			anyOf(term{}),
			{NodeSelector: map[string]string{"zone": "west"}, NodeAffinity: []term{named}},
			anyOf(term{MatchFields: expressions("metadata.name", workload.NotIn, "a")}),
			anyOf(term{MatchFields: named.MatchFields, MatchExpressions: expressions("gpu", workload.Exists)}),
			compare("cores", workload.Gt, "8"), compare("rack", workload.Lt, "10"), compare("cores", workload.Gt, "-1"),
			compare("cores", workload.Gt, "9223372036854775808"),
			compare("cores", workload.Gt, "x"), compare("zone", workload.Lt, "1"), compare("absent", workload.Lt, "1"),
		},
	} {
		for _, c := range constraints {
			require.Equal(t, want, c.Selects(node), "%+v", c)
		}
	}
	require.False(t, anyOf().Selects(nil))
}

func TestConstraintsTolerateTaints(t *testing.T) {
	taint := workload.Taint{Key: "gpu", Value: "a100", Effect: workload.NoSchedule}
	for toleration, want := range map[workload.Toleration]bool{
		{AnyValue: true}:             true,
		{Key: "gpu", AnyValue: true}: true,
		{Key: "gpu", Value: "a100", Effect: workload.NoSchedule}: true,
		{Key: "gpu"}:                                 false,
		{Key: "spot", AnyValue: true}:                false,
		{AnyValue: true, Effect: workload.NoExecute}: false,
	} {
		c := &workload.Constraints{Tolerations: []workload.Toleration{{Key: "other"}, toleration}}
		require.Equal(t, want, c.Tolerates(taint), "%+v", toleration)
	}
	var none *workload.Constraints
	soft := workload.Taint{Key: "spot", Effect: workload.PreferNoSchedule}
	require.True(t, none.Tolerates(soft))
	require.False(t, none.Tolerates(soft, workload.Taint{Key: "spot", Effect: workload.NoExecute}))
}

func TestConstraintsValidate(t *testing.T) {
	const (
		required = ".requiredDuringSchedulingIgnoredDuringExecution"
		nodeTerm = "affinity.nodeAffinity" + required + ".nodeSelectorTerms[1]."
		spread   = "topologySpreadConstraints[0]."
	)
	onLabels := func(e []workload.Expression) workload.Constraints {
		return workload.Constraints{NodeAffinity: []workload.NodeSelectorTerm{{}, {MatchExpressions: e}}}
	}
	onFields := func(e []workload.Expression) workload.Constraints {
		return workload.Constraints{NodeAffinity: []workload.NodeSelectorTerm{{}, {MatchFields: e}}}
	}
	numeric := &workload.Selector{MatchExpressions: expressions("n", workload.Gt, "1")}
	const notHere = `Selector.matchExpressions[0].operator: "Gt" is not an operator of this selector`

	for want, c := range map[string]workload.Constraints{
		nodeTerm + "matchExpressions[0].values: must not be empty for NotIn": onLabels(expressions("a", workload.NotIn)),
		nodeTerm + "matchExpressions[0].values: must be empty for Exists":    onLabels(expressions("a", workload.Exists, "x")),
		nodeTerm + "matchExpressions[0].values: must hold one value for Lt":  onLabels(expressions("a", workload.Lt, "1", "2")),
		nodeTerm + "matchFields[0].key: must be metadata.name":               onFields(expressions("name", workload.In, "a")),
		nodeTerm + "matchFields[0].operator: must be In or NotIn":            onFields(expressions("metadata.name", workload.Exists)),
		nodeTerm + "matchFields[0].values: must hold one node name":          onFields(expressions("metadata.name", workload.In)),

		"affinity.podAffinity" + required + "[0].topologyKey: must not be empty": {Affinity: []workload.PodAffinityTerm{{}}},
		"affinity.podAffinity" + required + "[0].label" + notHere:                {Affinity: []workload.PodAffinityTerm{{TopologyKey: "z", Selector: numeric}}},
		"affinity.podAntiAffinity" + required + "[0].namespace" + notHere:        {AntiAffinity: []workload.PodAffinityTerm{{TopologyKey: "z", NamespaceSelector: numeric}}},

		spread + "maxSkew: must be at least 1":      {Spread: []workload.SpreadConstraint{{}}},
		spread + "minDomains: must not be negative": {Spread: []workload.SpreadConstraint{{MaxSkew: 1, MinDomains: -1}}},
		spread + "topologyKey: must not be empty":   {Spread: []workload.SpreadConstraint{{MaxSkew: 1}}},
		spread + "label" + notHere:                  {Spread: []workload.SpreadConstraint{{MaxSkew: 1, TopologyKey: "z", Selector: numeric}}},

		"ports[1].hostPort: must be from 1 to 65535": {HostPorts: []workload.HostPort{{Port: 1}, {Port: 0}}},
		"ports[2].hostPort: must be from 1 to 65535": {HostPorts: []workload.HostPort{{Port: 1}, {Port: 65535}, {Port: 65536}}},
	} {
		require.EqualError(t, c.Validate(), want)
		require.ErrorIs(t, c.Validate(), workload.ErrInvalid)
	}
	for _, c := range []workload.Constraints{
		{}, onLabels(numeric.MatchExpressions), onLabels(expressions("a", workload.DoesNotExist)), onLabels(expressions("a", workload.In, "x")),
		onFields(expressions("metadata.name", workload.NotIn, "a")), onFields(expressions("metadata.name", workload.In, "a")),
	} {
		require.NoError(t, c.Validate())
	}
	require.NoError(t, (*workload.Constraints)(nil).Validate())
	require.NoError(t, (*workload.Selector)(nil).Validate())
	require.NoError(t, workload.SpreadConstraint{MaxSkew: 1, TopologyKey: "z"}.Validate())
	require.Error(t, numeric.Validate())
}
