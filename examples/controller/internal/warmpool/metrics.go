package warmpool

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"

	"github.com/setpoint/setpoint/examples/controller/api/v1alpha1"
	"github.com/setpoint/setpoint/pool"
)

// Metrics are the controller's Prometheus series. Each is labelled with a
// pool's namespace and name.
type Metrics struct {
	pods, desired, waiting                *prometheus.GaugeVec
	decisions, creates, deletes, refusals *prometheus.CounterVec
	waits                                 *prometheus.HistogramVec
}

// NewMetrics registers the series.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	factory := promauto.With(registry)
	labels := func(more ...string) []string { return append([]string{"namespace", "pool"}, more...) }
	gauge := func(name, help string, more ...string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels(more...))
	}
	counter := func(name, help string, more ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels(more...))
	}
	return &Metrics{
		pods:      gauge("warmpool_pods", "Pods, by state.", "state"),
		desired:   gauge("warmpool_desired_pods", "The size that the policy wants."),
		waiting:   gauge("warmpool_waiting_claims", "Claims that have no pod yet."),
		decisions: counter("warmpool_decisions_total", "Rounds, by the reason of their decision.", "reason"),
		creates:   counter("warmpool_planned_creates_total", "Pods that the policy ordered."),
		deletes:   counter("warmpool_planned_deletes_total", "Pods that the policy chose to delete, by cause.", "cause"),
		refusals:  counter("warmpool_refused_creates_total", "Creates that the API server refused."),
		waits: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "warmpool_claim_wait_seconds",
			Help:    "Time from a claim's creation, which is known to the second, until it got its pod.",
			Buckets: prometheus.ExponentialBuckets(1, 2, 10),
		}, labels()),
	}
}

func (m *Metrics) recordPlan(p *v1alpha1.WarmPool, plan pool.Plan) {
	for state, pods := range map[string]int32{
		"allocated": p.Status.Allocated, "ready": p.Status.Ready, "starting": p.Status.Starting,
		"outdated": p.Status.Outdated, "terminating": p.Status.Terminating,
	} {
		m.pods.WithLabelValues(p.Namespace, p.Name, state).Set(float64(pods))
	}
	m.desired.WithLabelValues(p.Namespace, p.Name).Set(float64(p.Status.Desired))
	m.waiting.WithLabelValues(p.Namespace, p.Name).Set(float64(p.Status.Waiting))
	m.decisions.WithLabelValues(p.Namespace, p.Name, string(plan.Reason)).Inc()
	m.creates.WithLabelValues(p.Namespace, p.Name).Add(float64(plan.Create))
	for _, deletion := range plan.Delete {
		m.deletes.WithLabelValues(p.Namespace, p.Name, string(deletion.Cause)).Inc()
	}
}

func (m *Metrics) recordRefusal(p *v1alpha1.WarmPool) {
	m.refusals.WithLabelValues(p.Namespace, p.Name).Inc()
}

func (m *Metrics) recordWait(p *v1alpha1.WarmPool, wait time.Duration) {
	m.waits.WithLabelValues(p.Namespace, p.Name).Observe(max(0, wait).Seconds())
}

// forget drops the series of a pool that was deleted.
func (m *Metrics) forget(key types.NamespacedName) {
	for _, series := range []*prometheus.MetricVec{
		m.pods.MetricVec, m.desired.MetricVec, m.waiting.MetricVec, m.decisions.MetricVec,
		m.creates.MetricVec, m.deletes.MetricVec, m.refusals.MetricVec, m.waits.MetricVec,
	} {
		series.DeletePartialMatch(prometheus.Labels{"namespace": key.Namespace, "pool": key.Name})
	}
}
