package kube_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

func fromYAML[T any](t require.TestingT, text string) *T {
	var object T
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &object))
	return &object
}

// convertedPod also checks that the argument is left as it was.
func convertedPod(t *testing.T, text string) *workload.Pod {
	t.Helper()
	object := fromYAML[corev1.Pod](t, text)
	pod, err := kube.Pod(object)
	require.NoError(t, err)
	require.Equal(t, fromYAML[corev1.Pod](t, text), object)
	return &pod
}

const livePodYAML = `
metadata:
  namespace: shop
  name: web-1
  labels: {app: web}
  creationTimestamp: 2026-01-01T00:00:00Z
  deletionTimestamp: 2026-01-02T00:00:00Z
  ownerReferences:
  - {apiVersion: v1, kind: ConfigMap, name: other, uid: u1}
  - {apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: u2, controller: true}
spec:
  nodeName: node-a
  priority: 7
  priorityClassName: high
  overhead: {cpu: 10m}
  initContainers:
  - {name: setup}
  - {name: proxy, restartPolicy: Always}
  containers:
  - {name: app, resources: {requests: {cpu: 100m, memory: 1Gi}, limits: {memory: 2Gi}}}
status:
  phase: Running
  conditions: [{type: Initialized, status: "False"}, {type: Ready, status: "True"}]
  containerStatuses:
  - {name: app, allocatedResources: {cpu: 100m, memory: 1Gi}, resources: {requests: {cpu: 100m, memory: 1Gi}}}
`

func TestALivePod(t *testing.T) {
	pod := convertedPod(t, livePodYAML)
	pod.Created, pod.Deleted, pod.Removal = pod.Created.UTC(), pod.Deleted.UTC(), workload.Removal{}
	assert.Equal(t, &workload.Pod{
		Ref:            workload.Ref{Namespace: "shop", Name: "web-1"},
		Labels:         map[string]string{"app": "web"},
		Owner:          workload.Owner{Group: "apps", Kind: "ReplicaSet", Name: "web", UID: "u2"},
		InitContainers: []workload.Container{{Name: "setup"}, {Name: "proxy", Sidecar: true}},
		Containers: []workload.Container{{
			Name: "app", Requests: workload.Resources{CPU: 100, Memory: workload.GiB}, Limits: workload.Resources{Memory: 2 * workload.GiB},
		}},
		Overhead: workload.Resources{CPU: 10},
		Priority: 7, PriorityClassName: "high",
		Node: "node-a", Phase: workload.Running, Ready: true,
		Created: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
		Deleted: time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC),
	}, pod)
}

func TestAPodAllocatesOnlyItsContainerLists(t *testing.T) {
	pod := fromYAML[corev1.Pod](t, livePodYAML)
	assert.EqualValues(t, 2, testing.AllocsPerRun(10, func() { _, _ = kube.Pod(pod) }))
}

func TestContainerDefaulting(t *testing.T) {
	for resources, want := range map[string][2]string{
		`{limits: {cpu: 1, memory: 1Gi}}`:                          {"cpu=1,memory=1Gi", "cpu=1,memory=1Gi"},
		`{requests: {cpu: 0}, limits: {cpu: 1, memory: 1Gi}}`:      {"memory=1Gi", "cpu=1,memory=1Gi"},
		`{requests: {cpu: 2}, limits: {cpu: 1}}`:                   {"cpu=2", "cpu=1"},
		`{requests: {cpu: 100u, memory: 1.1Gi}}`:                   {"cpu=1m,memory=1181116006400m", ""},
		`{requests: {memory: 129e6, ephemeral-storage: 1.5Gi}}`:    {"memory=129000000,ephemeral-storage=1536Mi", ""},
		`{requests: {a/x: 1}, limits: {a/x: 2, a/y: 3}}`:           {"a/x=1,a/y=3", "a/x=2,a/y=3"},
		`{requests: {memory: "9223372036854775807m"}}`:             {"memory=9223372036854775807m", ""},
		`{requests: {memory: 1}, limits: {memory: 1Ei}}`:           {"memory=1", "memory=9223372036854775807m"},
		`{requests: {cpu: "0e500"}, limits: {cpu: "1e999999999"}}`: {"", "cpu=9223372036854775807m"},
	} {
		c := convertedPod(t, `spec: {containers: [{resources: `+resources+`}]}`).Containers[0]
		assert.Equal(t, want, [2]string{c.Requests.String(), c.Limits.String()}, resources)
	}
}

func TestPodLevelDefaulting(t *testing.T) {
	const (
		limited = `{resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 2, memory: 2Gi}}}`
		stored  = `metadata: {uid: u, creationTimestamp: 2026-01-01T00:00:00Z}` + "\n"
	)
	for name, test := range map[string]struct{ meta, level, containers, requests, limits string }{
		"requests from limits":            {"", `{limits: {cpu: 4}}`, `{}`, "cpu=4", "cpu=4"},
		"requests from containers":        {"", `{limits: {cpu: 4}}`, limited + `, {}`, "cpu=1,memory=1Gi", "cpu=4"},
		"limits from all containers":      {"", `{requests: {cpu: 3}}`, limited + `,` + limited, "cpu=3,memory=2Gi", "cpu=4,memory=4Gi"},
		"limits rise to the request":      {"", `{requests: {cpu: 3}}`, limited, "cpu=3,memory=1Gi", "cpu=3,memory=2Gi"},
		"a container's zero is a request": {"", `{limits: {cpu: 4}}`, `{resources: {requests: {cpu: 0}}}`, "", "cpu=4"},
		"huge pages": {"", `{requests: {cpu: 3}}`, `{resources: {limits: {hugepages-2Mi: 4Mi}}}, {}`,
			"cpu=3,hugepages-2Mi=4Mi", "hugepages-2Mi=4Mi"},
		"stored before 1.37":  {stored, `{requests: {cpu: 3}}`, limited, "cpu=3", ""},
		"stored with a limit": {stored, `{limits: {cpu: 4}}`, limited, "cpu=1,memory=1Gi", "cpu=4"},
	} {
		level := convertedPod(t, test.meta+`spec: {resources: `+test.level+`, containers: [`+test.containers+`]}`).PodLevel
		assert.Equal(t, []string{test.requests, test.limits}, []string{level.Requests.String(), level.Limits.String()}, name)
	}
	assert.Nil(t, convertedPod(t, `spec: {resources: {}, containers: [`+limited+`]}`).PodLevel)
}

func TestInPlaceResize(t *testing.T) {
	const (
		spec       = `spec: {overhead: {cpu: 10m}, containers: [{name: app, resources: {requests: {cpu: 500m}}}]}` + "\n"
		infeasible = `conditions: [{type: PodResizePending, status: "True", reason: Infeasible}], `
	)
	for name, test := range map[string]struct {
		conditions, status string
		held               workload.Quantity
	}{
		"settled":            {"", `allocatedResources: {cpu: 500m}`, 510},
		"growing":            {"", `allocatedResources: {cpu: 100m}`, 510},
		"shrink not granted": {"", `allocatedResources: {cpu: 900m}`, 910},
		"shrink not done":    {"", `allocatedResources: {cpu: 500m}, resources: {requests: {cpu: 800m}}`, 810},
		"infeasible growth":  {infeasible, `allocatedResources: {cpu: 100m}`, 110},
	} {
		pod := convertedPod(t, spec+`status: {`+test.conditions+`containerStatuses: [{name: app, `+test.status+`}]}`)
		assert.Equal(t, test.held, pod.Held().CPU, name)
		assert.Equal(t, test.held == 510, pod.Resized == nil, name)
	}

	zeroAtPodLevel := convertedPod(t, `
spec: {resources: {requests: {cpu: 0}}, containers: [{name: app}]}
status: {containerStatuses: [{name: app, allocatedResources: {cpu: 672m}}]}`)
	assert.Zero(t, zeroAtPodLevel.Held().CPU)
}

func TestPriorityAndStaticPods(t *testing.T) {
	for spec, want := range map[string]int32{
		`priorityClassName: system-node-critical`:              2_000_001_000,
		`priorityClassName: system-cluster-critical`:           2_000_000_000,
		`priorityClassName: high`:                              0,
		`priorityClassName: system-node-critical, priority: 5`: 5,
	} {
		assert.Equal(t, want, convertedPod(t, `spec: {`+spec+`}`).Priority, spec)
	}
	for annotation, want := range map[string]bool{
		`kubernetes.io/config.mirror: ""`:   true,
		`kubernetes.io/config.source: file`: true,
		`kubernetes.io/config.source: api`:  false,
	} {
		assert.Equal(t, want, convertedPod(t, `metadata: {annotations: {`+annotation+`}}`).Static, annotation)
	}
}

func TestBadPodsNameTheField(t *testing.T) {
	for text, field := range map[string]string{
		`spec: {containers: [{}, {resources: {requests: {cpu: -1}}}]}`:                                               "spec.containers[1].resources.requests.cpu",
		`spec: {initContainers: [{resources: {limits: {memory: -1m}}}]}`:                                             "spec.initContainers[0].resources.limits.memory",
		`spec: {containers: [{resources: {requests: {memory: "9223372036854775808m"}}}]}`:                            "spec.containers[0].resources.requests.memory",
		`spec: {containers: [{resources: {requests: {c/x: -1, a/x: 1Ei, b/x: -1}}}]}`:                                "spec.containers[0].resources.requests.a/x",
		`spec: {overhead: {memory: 9Pi}}`:                                                                            "spec.overhead.memory",
		`spec: {resources: {requests: {cpu: -1}}}`:                                                                   "spec.resources.requests.cpu",
		`spec: {resources: {limits: {cpu: -1}}}`:                                                                     "spec.resources.limits.cpu",
		`{spec: {containers: [{name: a}]}, status: {containerStatuses: [{name: a, allocatedResources: {cpu: -1}}]}}`: "status.containerStatuses[a].resources.cpu",
	} {
		pod, err := kube.Pod(fromYAML[corev1.Pod](t, text))
		var fieldErr *workload.FieldError
		require.ErrorAs(t, err, &fieldErr, text)
		assert.Equal(t, field, fieldErr.Field)
		assert.Zero(t, pod)
	}

	_, err := kube.Pods([]*corev1.Pod{{}, fromYAML[corev1.Pod](t, `{metadata: {namespace: shop, name: web}, spec: {overhead: {cpu: -1}}}`)})
	require.EqualError(t, err, "pods[shop/web].spec.overhead.cpu: must not be negative")
	_, err = kube.Pods([]*corev1.Pod{{}, nil})
	require.EqualError(t, err, "pods[1]: must not be nil")
	_, err = kube.Pod(nil)
	require.EqualError(t, err, "pod: must not be nil")
	_, err = kube.TemplatePod(workload.Ref{}, nil)
	require.EqualError(t, err, "template: must not be nil")
}

func TestATemplateGivesThePodThatItMakes(t *testing.T) {
	const spec = `spec: {containers: [{name: app, resources: {limits: {cpu: 1}}}], resources: {limits: {memory: 1Gi}}}`
	template := fromYAML[corev1.PodTemplateSpec](t, "metadata: {name: ignored, labels: {app: web}}\n"+spec)
	pod, err := kube.TemplatePod(workload.Ref{Namespace: "shop", Name: "web"}, template)
	require.NoError(t, err)
	assert.Equal(t, convertedPod(t, "metadata: {namespace: shop, name: web, labels: {app: web}}\n"+spec), &pod)
}
