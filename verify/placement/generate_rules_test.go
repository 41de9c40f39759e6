package placement_test

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/setpoint/setpoint/verify/internal/gen"
)

func (g *generator) addNodeRules(spec *corev1.PodSpec) {
	if g.Chance(40) {
		spec.Tolerations = several(g, 3, g.toleration)
	}
	if g.Chance(g.ruleChance / 2) {
		spec.NodeSelector = map[string]string{}
		g.maybeLabel(spec.NodeSelector, 70, zone, "a", "b")
		g.maybeLabel(spec.NodeSelector, 30, "rack", "1", "")
	}
	spec.Affinity = &corev1.Affinity{
		NodeAffinity: &corev1.NodeAffinity{}, PodAffinity: &corev1.PodAffinity{}, PodAntiAffinity: &corev1.PodAntiAffinity{},
	}
	if g.Chance(g.ruleChance) {
		required := &corev1.NodeSelector{}
		if g.Chance(97) {
			required.NodeSelectorTerms = several(g, 2, g.nodeSelectorTerm)
		}
		spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = required
	}
	if g.Chance(g.ruleChance / 4) {
		spec.NodeName = g.nodeName()
	}
}

func (g *generator) toleration() corev1.Toleration {
	toleration := corev1.Toleration{
		Key:      gen.Pick(g.Source, "gpu", "spot", corev1.TaintNodeUnschedulable, ""),
		Operator: gen.Pick[corev1.TolerationOperator](g.Source, "", "Equal", "Exists", "Exists", "Gt"),
		Effect:   gen.Pick(g.Source, "", g.effect()),
	}
	if toleration.Operator != corev1.TolerationOpExists {
		toleration.Value = gen.Pick(g.Source, "", "0", "1")
	}
	return toleration
}

func (g *generator) nodeSelectorTerm() corev1.NodeSelectorTerm {
	type requirement = corev1.NodeSelectorRequirement
	var term corev1.NodeSelectorTerm
	if g.Chance(75) {
		term.MatchExpressions = several(g, 2, func() requirement {
			return gen.Pick(g.Source,
				requirement{Key: zone, Operator: "In", Values: several(g, 3, func() string { return gen.Pick(g.Source, "a", "b", "c", "d") })},
				requirement{Key: "rack", Operator: "NotIn", Values: []string{"1", ""}},
				requirement{Key: "rack", Operator: gen.Pick[corev1.NodeSelectorOperator](g.Source, "Exists", "DoesNotExist")},
				requirement{
					Key: "rack", Operator: gen.Pick[corev1.NodeSelectorOperator](g.Source, "Gt", "Lt"),
					Values: []string{gen.Pick(g.Source, "1", "2", "3", "03", "x", "-5")},
				})
		})
	}
	if g.Chance(35) {
		term.MatchFields = several(g, 2, func() requirement {
			operator := gen.Pick[corev1.NodeSelectorOperator](g.Source, "In", "In", "NotIn")
			return requirement{Key: "metadata.name", Operator: operator, Values: []string{g.nodeName()}}
		})
	}
	return term
}

func (g *generator) addPorts(spec *corev1.PodSpec) {
	spec.HostNetwork = g.Chance(10)
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			if !g.Chance(g.ruleChance) {
				continue
			}
			port := gen.Pick[int32](g.Source, 80, 80, 443)
			containers[i].Ports = []corev1.ContainerPort{{
				ContainerPort: port,
				HostPort:      gen.Pick(g.Source, port, port, 0),
				HostIP:        gen.Pick(g.Source, "", "0.0.0.0", "192.0.2.1", "192.0.2.2", "::"),
				Protocol:      gen.Pick(g.Source, "", corev1.ProtocolTCP, corev1.ProtocolUDP),
			}}
		}
	}
}

func (g *generator) addPodRules(pod *corev1.Pod) {
	term := func() corev1.PodAffinityTerm { return g.podAffinityTerm(pod) }
	if g.Chance(g.ruleChance) {
		pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution = several(g, 2, term)
	}
	if g.Chance(g.ruleChance) {
		pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution = several(g, 2, term)
	}
	if g.Chance(2 * g.ruleChance) {
		pod.Spec.TopologySpreadConstraints = several(g, 2, func() corev1.TopologySpreadConstraint { return g.spread(pod) })
	}
}

func (g *generator) topologyKey() string {
	return gen.Pick(g.Source, hostname, hostname, zone, zone, "rack")
}

func (g *generator) selector(pod *corev1.Pod) *metav1.LabelSelector {
	type requirement = metav1.LabelSelectorRequirement
	switch {
	case g.Chance(4):
		return nil
	case g.Chance(6):
		return &metav1.LabelSelector{}
	case g.Chance(55):
		return &metav1.LabelSelector{MatchLabels: maps.Clone(pod.Labels)}
	}
	return &metav1.LabelSelector{MatchExpressions: several(g, 2, func() requirement {
		return gen.Pick(g.Source,
			requirement{Key: "app", Operator: "In", Values: several(g, 3, func() string { return gen.Pick(g.Source, "web", "db", "none") })},
			requirement{Key: "tier", Operator: gen.Pick[metav1.LabelSelectorOperator](g.Source, "In", "NotIn"), Values: []string{"front", ""}},
			requirement{Key: "tier", Operator: gen.Pick[metav1.LabelSelectorOperator](g.Source, "Exists", "DoesNotExist")})
	})}
}

func (g *generator) podAffinityTerm(pod *corev1.Pod) corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{LabelSelector: g.selector(pod), TopologyKey: g.topologyKey()}
	if g.Chance(20) {
		term.Namespaces = several(g, 2, func() string { return gen.Pick(g.Source, "default", "shop", "bank") })
	}
	if g.Chance(25) {
		term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: gen.Pick(g.Source,
			nil, map[string]string{"team": "red"}, map[string]string{"team": "blue"}, map[string]string{corev1.LabelMetadataName: "shop"})}
	}
	if g.Chance(20) {
		term.MatchLabelKeys = []string{"revision"}
	} else if g.Chance(15) {
		term.MismatchLabelKeys = []string{"revision"}
	}
	return term
}

func (g *generator) spread(pod *corev1.Pod) corev1.TopologySpreadConstraint {
	policy := func() *corev1.NodeInclusionPolicy {
		return gen.Pick(g.Source, nil, ptr.To(corev1.NodeInclusionPolicyHonor), ptr.To(corev1.NodeInclusionPolicyIgnore))
	}
	spread := corev1.TopologySpreadConstraint{
		MaxSkew:            gen.Pick[int32](g.Source, 1, 1, 1, 2, 3),
		TopologyKey:        g.topologyKey(),
		WhenUnsatisfiable:  corev1.DoNotSchedule,
		LabelSelector:      g.selector(pod),
		NodeAffinityPolicy: policy(),
		NodeTaintsPolicy:   policy(),
	}
	if g.Chance(10) {
		spread.WhenUnsatisfiable = corev1.ScheduleAnyway
	} else if g.Chance(30) {
		spread.MinDomains = ptr.To(1 + g.Int32N(4))
	}
	if g.Chance(20) {
		spread.MatchLabelKeys = []string{"revision"}
	}
	return spread
}
