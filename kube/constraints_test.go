package kube_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

func podWithSpec(t *testing.T, spec string) *corev1.Pod {
	t.Helper()
	var pod corev1.Pod
	require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &pod.Spec))
	return &pod
}

func constraintsOf(t *testing.T, pod *corev1.Pod) *workload.Constraints {
	t.Helper()
	converted, err := kube.Pod(pod)
	require.NoError(t, err)
	return converted.Constraints
}

const everyConstraint = `
runtimeClassName: kata
nodeSelector: {disk: ssd}
tolerations:
- {key: gpu, value: a100, effect: NoSchedule}
- {key: tier, operator: Gt, value: "3"}
- {operator: Exists}
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
      - matchExpressions: [{key: cores, operator: Gt, values: ["4"]}]
        matchFields: [{key: metadata.name, operator: NotIn, values: [a]}]
  podAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
    - {topologyKey: zone, labelSelector: {}, namespaces: [shop], namespaceSelector: {matchLabels: {team: red}}}
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
    - {topologyKey: host, labelSelector: {}, matchLabelKeys: [hash], mismatchLabelKeys: [tenant]}
topologySpreadConstraints:
- {maxSkew: 9, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}
- {maxSkew: 1, topologyKey: host, whenUnsatisfiable: DoNotSchedule, nodeAffinityPolicy: Honor, nodeTaintsPolicy: Ignore}
- {maxSkew: 2, topologyKey: zone, minDomains: 3, matchLabelKeys: [hash], nodeAffinityPolicy: Ignore, nodeTaintsPolicy: Honor,
   labelSelector: {matchExpressions: [{key: app, operator: Exists}]}}
`

func TestConstraintsOfAManifestAndOfAStoredPod(t *testing.T) {
	want := &workload.Constraints{
		NodeSelector: map[string]string{"disk": "ssd"},
		Tolerations:  []workload.Toleration{{Key: "gpu", Value: "a100", Effect: workload.NoSchedule}, {AnyValue: true}},
		NodeAffinity: []workload.NodeSelectorTerm{{
			MatchExpressions: []workload.Expression{{Key: "cores", Operator: workload.Gt, Values: []string{"4"}}},
			MatchFields:      []workload.Expression{{Key: "metadata.name", Operator: workload.NotIn, Values: []string{"a"}}},
		}},
		Affinity: []workload.PodAffinityTerm{{
			TopologyKey: "zone", Selector: &workload.Selector{}, Namespaces: []string{"shop"},
			NamespaceSelector: &workload.Selector{MatchLabels: map[string]string{"team": "red"}},
		}},
		AntiAffinity: []workload.PodAffinityTerm{{
			TopologyKey: "host", Selector: &workload.Selector{}, MatchLabelKeys: []string{"hash"}, MismatchLabelKeys: []string{"tenant"},
		}},
		Spread: []workload.SpreadConstraint{{MaxSkew: 1, TopologyKey: "host"}, {
			MaxSkew: 2, TopologyKey: "zone", MinDomains: 3, MatchLabelKeys: []string{"hash"}, IgnoreNodeAffinity: true, HonorTaints: true,
			Selector: &workload.Selector{MatchExpressions: []workload.Expression{{Key: "app", Operator: workload.Exists}}},
		}},
		Unchecked: []workload.Unchecked{workload.UncheckedRuntimeClass},
	}
	pod := podWithSpec(t, everyConstraint)
	require.Equal(t, want, constraintsOf(t, pod))

	// The API server has by now written these into the rest of the spec.
	pod.UID = "stored"
	want.AntiAffinity[0].MatchLabelKeys, want.AntiAffinity[0].MismatchLabelKeys, want.Unchecked = nil, nil, nil
	require.Equal(t, want, constraintsOf(t, pod))
}

func TestWhatDoesNotConstrainAPod(t *testing.T) {
	require.Nil(t, constraintsOf(t, podWithSpec(t, `
nodeName: a
schedulerName: default-scheduler
hostUsers: false
affinity: {nodeAffinity: {}, podAffinity: {}, podAntiAffinity: {}}
volumes: [{name: v, emptyDir: {}}, {name: w, configMap: {name: c}}]
initContainers: [{name: i, ports: [{containerPort: 1, hostPort: 1}]}]
containers: [{name: c, ports: [{containerPort: 80}], restartPolicyRules: [{action: Restart}]}]`)))
}

func TestRequiredNodeAffinityWithoutTermsMatchesNoNode(t *testing.T) {
	pod := podWithSpec(t, `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: []}}}`)
	require.False(t, constraintsOf(t, pod).Selects(&workload.Node{Name: "a"}))
}

func TestHostNetworkOpensEveryContainerPort(t *testing.T) {
	require.Equal(t, []workload.HostPort{{Protocol: "UDP", Port: 53}, {IP: "192.0.2.1", Protocol: "TCP", Port: 80}},
		constraintsOf(t, podWithSpec(t, `
hostNetwork: true
initContainers: [{name: dns, restartPolicy: Always, ports: [{containerPort: 53, protocol: UDP}]}]
containers: [{name: web, ports: [{containerPort: 80, hostIP: 192.0.2.1}]}]`)).HostPorts)
}

func TestUncheckedConstraints(t *testing.T) {
	for spec, want := range map[string]workload.Unchecked{
		`volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]`:                   workload.UncheckedVolumes,
		`volumes: [{name: v, ephemeral: {}}]`:                                           workload.UncheckedVolumes,
		`volumes: [{name: v, gcePersistentDisk: {pdName: d}}]`:                          workload.UncheckedVolumes,
		`resourceClaims: [{name: gpu}]`:                                                 workload.UncheckedResourceClaims,
		`schedulingGates: [{name: quota}]`:                                              workload.UncheckedSchedulingGates,
		`schedulerName: volcano`:                                                        workload.UncheckedScheduler,
		`{hostNetwork: true, hostUsers: false}`:                                         workload.UncheckedNodeFeatures,
		`containers: [{name: c, restartPolicyRules: [{action: RestartAllContainers}]}]`: workload.UncheckedNodeFeatures,
	} {
		require.Equal(t, []workload.Unchecked{want}, constraintsOf(t, podWithSpec(t, spec)).Unchecked, spec)
	}
}

func TestATemplatesNodeNameIsAConstraint(t *testing.T) {
	pod, err := kube.TemplatePod(workload.Ref{}, &corev1.PodTemplateSpec{Spec: corev1.PodSpec{NodeName: "a"}})
	require.NoError(t, err)
	require.Empty(t, pod.Node)
	require.Equal(t, &workload.Constraints{NodeName: "a"}, pod.Constraints)
}

func TestBadConstraintsNameTheirField(t *testing.T) {
	for spec, want := range map[string]string{
		`tolerations: [{}, {operator: exists}]`:                                              `spec.tolerations[1].operator: "exists" is not Equal or Exists`,
		`topologySpreadConstraints: [{whenUnsatisfiable: ScheduleAnyway}, {topologyKey: z}]`: "spec.topologySpreadConstraints[1].maxSkew: must be at least 1",
		`topologySpreadConstraints: [{whenUnsatisfiable: Never}]`:                            `spec.topologySpreadConstraints[0].whenUnsatisfiable: "Never" is not DoNotSchedule or ScheduleAnyway`,
		`containers: [{name: c, ports: [{containerPort: 1, hostPort: 70000}]}]`:              "spec.containers[0].ports[0].hostPort: must be from 1 to 65535",
		`initContainers: [{name: c, restartPolicy: Always, ports: [{hostPort: -1}]}]`:        "spec.initContainers[0].ports[0].hostPort: must be from 1 to 65535",
	} {
		_, err := kube.Pod(podWithSpec(t, spec))
		require.EqualError(t, err, want)
	}
	_, err := kube.Selector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: "In"}}})
	require.EqualError(t, err, "matchExpressions[0].values: must not be empty for In")
}
