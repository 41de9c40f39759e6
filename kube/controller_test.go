package kube_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

func withSpec[T runtime.Object](t *testing.T, object T, spec string) T {
	t.Helper()
	require.NoError(t, yaml.UnmarshalStrict([]byte("{metadata: {namespace: shop, name: web, uid: u}, spec: {"+spec+"}}"), object))
	return object
}

func TestControllerDefaults(t *testing.T) {
	count, percent := workload.Count, workload.Percent
	for _, c := range []struct {
		object      runtime.Object
		spec        string
		group, kind string
		scale       int32
		rollout     workload.Rollout
	}{
		{&appsv1.Deployment{}, "", "apps", "Deployment", 1, workload.Rollout{MaxSurge: percent(25), MaxUnavailable: percent(25)}},
		{&appsv1.Deployment{}, "replicas: 0, strategy: {rollingUpdate: {maxSurge: 0}}", "apps", "Deployment", 0, workload.Rollout{MaxUnavailable: percent(25)}},
		{&appsv1.Deployment{}, "strategy: {type: Recreate}", "apps", "Deployment", 1, workload.Rollout{Recreate: true}},
		{&appsv1.ReplicaSet{}, "replicas: 3", "apps", "ReplicaSet", 3, workload.Rollout{}},
		{&appsv1.StatefulSet{}, "replicas: 3", "apps", "StatefulSet", 3, workload.Rollout{MaxUnavailable: count(1)}},
		{&appsv1.StatefulSet{}, "updateStrategy: {rollingUpdate: {maxUnavailable: 2}}", "apps", "StatefulSet", 1, workload.Rollout{MaxUnavailable: count(2)}},
		{&appsv1.StatefulSet{}, "updateStrategy: {type: OnDelete}", "apps", "StatefulSet", 1, workload.Rollout{}},
		{&appsv1.DaemonSet{}, "updateStrategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}}", "apps", "DaemonSet", 1, workload.Rollout{MaxSurge: percent(10)}},
		{&appsv1.DaemonSet{}, "updateStrategy: {type: OnDelete}", "apps", "DaemonSet", 1, workload.Rollout{}},
		{&batchv1.Job{}, "parallelism: 4", "batch", "Job", 4, workload.Rollout{}},
		{&batchv1.CronJob{}, "jobTemplate: {spec: {parallelism: 5}}", "batch", "CronJob", 5, workload.Rollout{}},
		{&corev1.ReplicationController{}, "replicas: 2", "", "ReplicationController", 2, workload.Rollout{}},
	} {
		got, err := kube.Controller(withSpec(t, c.object, c.spec))
		require.NoError(t, err, c.spec)
		assert.Equal(t, workload.Owner{Group: c.group, Kind: c.kind, Name: "web", UID: "u"}, got.Template.Owner)
		assert.Equal(t, workload.Ref{Namespace: "shop", Name: "web"}, got.Template.Ref)
		assert.Equal(t, c.scale, got.Scale(), c.spec)
		assert.Equal(t, c.rollout, got.Rollout, c.spec)
	}

	rc, err := kube.Controller(withSpec(t, &corev1.ReplicationController{}, "template: {metadata: {labels: {app: web}}}"))
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"app": "web"}, rc.Selector.MatchLabels)
	assert.False(t, rc.Replicas.IsSet())
}

func TestSnapshotNamesTheBadField(t *testing.T) {
	const badSelector = "selector: {matchExpressions: [{key: a, operator: In}]}"
	const badContainer = "containers: [{resources: {requests: {cpu: -1}}}]"
	budget := func(spec string) runtime.Object { return withSpec(t, &policyv1.PodDisruptionBudget{}, spec) }
	for _, c := range []struct {
		field  string
		object runtime.Object
	}{
		{"object", nil},
		{"object", (*appsv1.Deployment)(nil)},
		{"spec.replicas", withSpec(t, &appsv1.ReplicaSet{}, "replicas: -1")},
		{"spec.jobTemplate.spec.parallelism", withSpec(t, &batchv1.CronJob{}, "jobTemplate: {spec: {parallelism: -1}}")},
		{"spec.selector.matchExpressions[0].values", withSpec(t, &appsv1.Deployment{}, badSelector)},
		{"spec.strategy.rollingUpdate.maxSurge", withSpec(t, &appsv1.Deployment{}, "strategy: {rollingUpdate: {maxSurge: lots}}")},
		{"spec.updateStrategy.rollingUpdate.maxUnavailable", withSpec(t, &appsv1.DaemonSet{}, "updateStrategy: {rollingUpdate: {maxUnavailable: -1}}")},
		{"spec.template.spec.containers[0].resources.requests.cpu", withSpec(t, &batchv1.Job{}, "template: {spec: {"+badContainer+"}}")},
		{"spec.containers[0].resources.requests.cpu", withSpec(t, &corev1.Pod{}, badContainer)},
		{"spec.selector.matchExpressions[0].values", budget(badSelector)},
		{"spec.minAvailable", budget("minAvailable: '2'")},
		{"spec.minAvailable", budget("minAvailable: 101%")},
		{"spec.maxUnavailable", budget("maxUnavailable: -1")},
		{"spec.maxUnavailable", budget("minAvailable: 1, maxUnavailable: 1")},
		{"spec.unhealthyPodEvictionPolicy", budget("unhealthyPodEvictionPolicy: Always")},
	} {
		var fault *workload.FieldError
		require.ErrorAs(t, new(kube.Snapshot).Add(c.object), &fault, c.field)
		assert.Equal(t, c.field, fault.Field)
	}
	_, err := kube.Controller(&corev1.Pod{})
	require.EqualError(t, err, "kind: *v1.Pod does not make pods")
	_, err = kube.Controller(nil)
	require.ErrorIs(t, err, workload.ErrInvalid)
	_, err = kube.Budget(nil)
	require.ErrorIs(t, err, workload.ErrInvalid)
}

func TestRemovalFacts(t *testing.T) {
	const prefix = "cluster-autoscaler.kubernetes.io/"
	usual := workload.Some(30 * time.Second)
	for _, c := range []struct {
		spec, annotation, value string
		want                    workload.Removal
	}{
		{"", "safe-to-evict", "on-completion", workload.Removal{SafeToEvict: workload.EvictOnCompletion, GracePeriod: usual}},
		{"terminationGracePeriodSeconds: 0", "daemonset-pod", "true", workload.Removal{Daemon: true, GracePeriod: workload.Some[time.Duration](0)}},
		{"terminationGracePeriodSeconds: -5", "daemonset-pod", "false", workload.Removal{GracePeriod: workload.Some(time.Second)}},
		{"terminationGracePeriodSeconds: 99999999999", "", "", workload.Removal{GracePeriod: workload.Some(math.MaxInt64 / time.Second * time.Second)}},
		{"volumes: [{name: a, hostPath: {path: /}}, {name: b, secret: {}}]", "", "", workload.Removal{LocalStorage: true, GracePeriod: usual}},
		{"volumes: [{name: a}]", "", "", workload.Removal{LocalStorage: true, EmptyDir: true, GracePeriod: usual}},
		{"volumes: [{name: a, emptyDir: {medium: Memory}}]", "", "", workload.Removal{EmptyDir: true, GracePeriod: usual}},
		{"volumes: [{name: a, emptyDir: {}}, {name: b, hostPath: {path: /}}]", "safe-to-evict-local-volumes", "b,a", workload.Removal{EmptyDir: true, GracePeriod: usual}},
		{"volumes: [{name: a, emptyDir: {}}, {name: b, hostPath: {path: /}}]", "safe-to-evict-local-volumes", "b", workload.Removal{LocalStorage: true, EmptyDir: true, GracePeriod: usual}},
	} {
		object := withSpec(t, &corev1.Pod{}, c.spec)
		object.Annotations = map[string]string{prefix + c.annotation: c.value}
		pod, err := kube.Pod(object)
		require.NoError(t, err)
		assert.Equal(t, c.want, pod.Removal, c.spec)
	}
}
