package kube_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

func memoryUsage(pod string, amounts ...string) metricsv1beta1.PodMetrics {
	sample := metricsv1beta1.PodMetrics{ObjectMeta: metav1.ObjectMeta{Name: pod}}
	for _, amount := range amounts {
		usage := corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(amount)}
		sample.Containers = append(sample.Containers, metricsv1beta1.ContainerMetrics{Usage: usage})
	}
	return sample
}

func hpaPod(t *testing.T, name, spec string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}
	require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &pod.Spec))
	return pod
}

const memoryAt50 = "metrics: [{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 50}}}]"

func TestHPAMeasuresAgainstALimitThatStandsAlone(t *testing.T) {
	const limited = "{resources: {limits: {memory: 512Mi}}}"
	var pods []*corev1.Pod
	var metrics kube.HPAMetrics
	for i, used := range []string{"399Mi", "354Mi", "369Mi"} {
		pods = append(pods, hpaPod(t, fmt.Sprint(i), "containers: ["+limited+","+limited+"]"))
		metrics.Pods = append(metrics.Pods, memoryUsage(fmt.Sprint(i), used, "100Mi"))
	}
	autoscaler := autoscalerWith(t, memoryAt50)
	observation, err := kube.HPAObservation(autoscaler, &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: 3}}, pods, metrics)
	require.NoError(t, err)
	decision, _, err := hpa.Step(hpaSpecOf(t, autoscaler), observation, hpa.State{}, time.Time{})
	require.NoError(t, err)
	assert.Equal(t, "stays at 3 (WithinTolerance): memory is 46% against a target of 50%, within tolerance", decision.String())
}

// The observation reads requests from the API object, and must follow the rule of hpa.Metric.Request.
func TestHPARequests(t *testing.T) {
	const app, bare = "{name: app, resources: {requests: {memory: 2}}}", "{name: bare}"
	const sidecar, setup = "{name: proxy, restartPolicy: Always, resources: {limits: {memory: 30}}}", "{name: setup, resources: {requests: {memory: 400}}}"
	for _, c := range []struct{ container, spec, want string }{
		{"", "{containers: [" + app + "], initContainers: [" + setup + "," + sidecar + "]}", "32"},
		{"", "{containers: [" + app + "], resources: {}}", "2"},
		{"", "{containers: [" + bare + "], resources: {requests: {memory: 50}}, overhead: {memory: 1}}", "51"},
		{"", "{containers: [" + bare + "], resources: {limits: {memory: 50}}}", "50"},
		{"", "{containers: [" + app + "," + bare + "], resources: {requests: {cpu: 1}}}", "2"},
		{"", "{containers: [" + bare + "], resources: {requests: {cpu: 1}}}", "resources.requests.memory: is missing in pod web"},
		{"", "{containers: [" + app + "," + bare + "]}", "resources.requests.memory: is missing in container bare of pod web"},
		{"proxy", "{containers: [" + bare + "], initContainers: [" + sidecar + "], resources: {requests: {memory: 50}}}", "30"},
		{"setup", "{containers: [" + app + "], initContainers: [" + setup + "]}", "containers: pod web has no container setup"},
	} {
		spec := memoryAt50
		if c.container != "" {
			spec = "metrics: [{type: ContainerResource, containerResource: {name: memory, container: " + c.container +
				", target: {type: Utilization, averageUtilization: 50}}}]"
		}
		pod := hpaPod(t, "web", c.spec)
		assert.Equal(t, c.want, observedRequest(t, spec, pod), c.spec)

		converted, err := kube.Pod(pod)
		require.NoError(t, err)
		assert.Equal(t, c.want, requestText(hpaSpecOf(t, autoscalerWith(t, spec)).Metrics[0].Request(&converted)), c.spec)
	}
}

func TestHPACountsARequestOfZero(t *testing.T) {
	pod := hpaPod(t, "web", "containers: [{resources: {requests: {memory: 2}}}, {resources: {requests: {memory: 0}, limits: {memory: 9}}}]")
	assert.Equal(t, "2", observedRequest(t, memoryAt50, pod))

	pod = hpaPod(t, "web", "containers: [{name: app, resources: {requests: {memory: -2}}}]")
	assert.Equal(t, "pods[web].containers[app].resources.requests.memory: must not be negative", observedRequest(t, memoryAt50, pod))
}

func observedRequest(t *testing.T, spec string, pod *corev1.Pod) string {
	metrics := kube.HPAMetrics{Pods: []metricsv1beta1.PodMetrics{memoryUsage(pod.Name, "1")}}
	observation, err := kube.HPAObservation(autoscalerWith(t, spec), &autoscalingv1.Scale{}, []*corev1.Pod{pod}, metrics)
	require.NoError(t, err)
	reading := observation.Readings[0]
	if reading.Err != nil {
		return reading.Err.Error()
	}
	return requestText(reading.Pods[0].Request, nil)
}

func requestText(request workload.Quantity, err error) string {
	if err != nil {
		return err.Error()
	}
	return request.Format(workload.Memory)
}

func TestHPAAddsExternalSeriesWithoutWrappingAround(t *testing.T) {
	autoscaler := autoscalerWith(t, "metrics: [{type: External, external: {metric: {name: x}, target: {type: Value, value: 1}}}]")
	for want, series := range map[workload.Quantity][]string{
		-1500: {"1.5", "-3", "0"}, workload.MaxQuantity: {"1e30", "8Pi"}, -workload.MaxQuantity: {"-1e30"},
	} {
		metrics := kube.HPAMetrics{External: map[int][]externalv1beta1.ExternalMetricValue{}}
		for _, value := range series {
			metrics.External[0] = append(metrics.External[0], externalv1beta1.ExternalMetricValue{Value: resource.MustParse(value)})
		}
		observation, err := kube.HPAObservation(autoscaler, &autoscalingv1.Scale{}, nil, metrics)
		require.NoError(t, err)
		assert.Equal(t, workload.Some(want), observation.Readings[0].Value)
	}
}
