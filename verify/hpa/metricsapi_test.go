package hpa_test

import (
	"context"
	"errors"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/controller/podautoscaler/metrics"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	resourceclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	customclient "k8s.io/metrics/pkg/client/custom_metrics"
	externalclient "k8s.io/metrics/pkg/client/external_metrics"
)

// metricsAPI serves a scene's metrics to Kubernetes' own metrics client.
type metricsAPI struct{ scene *scene }

func (api *metricsAPI) client() metrics.MetricsClient {
	return metrics.NewRESTMetricsClient(resourceAPI{api: api}, customAPI{api}, externalAPI{api})
}

// A custom or external metric is named after its index in the spec.
func metricName(index int) string { return "metric" + strconv.Itoa(index) }

func metricIndex(name string) int {
	index, _ := strconv.Atoi(strings.TrimPrefix(name, "metric"))
	return index
}

type resourceAPI struct {
	resourceclient.PodMetricsInterface
	api *metricsAPI
}

func (r resourceAPI) PodMetricses(string) resourceclient.PodMetricsInterface { return r }

func (r resourceAPI) List(context.Context, metav1.ListOptions) (*metricsv1beta1.PodMetricsList, error) {
	return &metricsv1beta1.PodMetricsList{Items: r.api.scene.Metrics.Pods}, nil
}

type customAPI struct{ *metricsAPI }

func (c customAPI) RootScopedMetrics() customclient.MetricsInterface       { return c }
func (c customAPI) NamespacedMetrics(string) customclient.MetricsInterface { return c }

func (c customAPI) GetForObject(_ schema.GroupKind, _, name string, _ labels.Selector) (*customv1beta2.MetricValue, error) {
	values := c.scene.Metrics.Custom[metricIndex(name)]
	if len(values) == 0 {
		return nil, errors.New("not found")
	}
	return &values[0], nil
}

func (c customAPI) GetForObjects(_ schema.GroupKind, _ labels.Selector, name string, _ labels.Selector) (*customv1beta2.MetricValueList, error) {
	return &customv1beta2.MetricValueList{Items: c.scene.Metrics.Custom[metricIndex(name)]}, nil
}

type externalAPI struct{ *metricsAPI }

func (e externalAPI) NamespacedMetrics(string) externalclient.MetricsInterface { return e }

func (e externalAPI) List(name string, _ labels.Selector) (*externalv1beta1.ExternalMetricValueList, error) {
	return &externalv1beta1.ExternalMetricValueList{Items: e.scene.Metrics.External[metricIndex(name)]}, nil
}
