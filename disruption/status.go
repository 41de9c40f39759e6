package disruption

import (
	"fmt"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// deletionTimeout is how long a granted eviction counts against its budget while
// the pod shows no sign of it.
const deletionTimeout = 2 * time.Minute

// Status is a budget's status as the disruption controller computes it.
type Status struct {
	// Budget points into the cluster.
	Budget *workload.Budget
	// Pods are the pods that the budget selects, by name. They point into the cluster.
	Pods []*workload.Pod

	// The four counts are all zero if Reason is SyncFailed.
	ExpectedPods       int32
	CurrentHealthy     int32
	DesiredHealthy     int32
	DisruptionsAllowed int32
	Reason             Reason

	// Disrupted is what remains of Budget.Disrupted: the granted evictions that
	// are still awaited.
	Disrupted map[string]time.Time
	// Unmanaged counts the pods that have no owner although the budget counts by
	// scale. They can be healthy but are not expected.
	Unmanaged int32
	// Assumed lists the owners that the cluster lacks, with the scale taken instead.
	Assumed []Assumption
	// Unscalable is the owner that made the sync fail.
	Unscalable workload.Owner
}

// Statuses computes the status of every budget in the cluster, in order of
// namespace and name. now matters only to [workload.Budget.Disrupted].
func Statuses(cluster *workload.Cluster, now time.Time) ([]Status, error) {
	statuses, _, err := statusesAndScales(cluster, now)
	return statuses, err
}

func statusesAndScales(cluster *workload.Cluster, now time.Time) ([]Status, *scales, error) {
	if cluster == nil {
		return nil, nil, invalid.Field("cluster", "must not be nil")
	}
	budgets := make([]*workload.Budget, len(cluster.Budgets))
	for i := range cluster.Budgets {
		budgets[i] = &cluster.Budgets[i]
		if err := budgets[i].Validate(); err != nil {
			return nil, nil, invalid.Within(fmt.Sprintf("budgets[%s]", budgets[i].Ref), err)
		}
	}
	for i := range cluster.Controllers {
		if c := &cluster.Controllers[i]; c.Scale() < 0 {
			return nil, nil, invalid.Field(fmt.Sprintf("controllers[%s].replicas", c.Ref), "must not be negative")
		}
	}
	slices.SortFunc(budgets, func(a, b *workload.Budget) int { return a.Compare(b.Ref) })

	scales := newScales(cluster)
	statuses := make([]Status, len(budgets))
	for i, pods := range selectPods(budgets, cluster.Pods) {
		slices.SortFunc(pods, byName)
		statuses[i] = statusOf(budgets[i], pods, scales, now)
	}
	return statuses, scales, nil
}

func byName(a, b *workload.Pod) int { return a.Compare(b.Ref) }

func statusOf(budget *workload.Budget, pods []*workload.Pod, scales *scales, now time.Time) Status {
	status := Status{Budget: budget, Pods: pods, Reason: InsufficientPods}
	minAvailable, hasMinimum := budget.MinAvailable.Get()
	switch {
	case budget.MaxUnavailable.IsSet() || minAvailable.IsPercent:
		if !scales.expect(&status) {
			return Status{Budget: budget, Pods: pods, Reason: SyncFailed, Unscalable: status.Unscalable}
		}
	case hasMinimum:
		status.ExpectedPods = int32(len(pods))
	}
	status.countHealthy(now)
	status.DesiredHealthy = desiredHealthy(budget, status.ExpectedPods)
	status.DisruptionsAllowed = disruptionsAllowed(status.ExpectedPods, status.CurrentHealthy, status.DesiredHealthy)
	if status.DisruptionsAllowed > 0 {
		status.Reason = SufficientPods
	}
	return status
}

func (s *Status) countHealthy(now time.Time) {
	for _, pod := range s.Pods {
		if pod.Terminating() {
			continue
		}
		granted, listed := s.Budget.Disrupted[pod.Name]
		deadline := granted.Add(deletionTimeout)
		// At the deadline itself the pod is healthy again and yet still listed.
		if listed && !deadline.Before(now) {
			s.await(pod, granted)
		}
		if leaving := listed && deadline.After(now); pod.Ready && !leaving {
			s.CurrentHealthy++
		}
	}
}

func (s *Status) await(pod *workload.Pod, granted time.Time) {
	if s.Disrupted == nil {
		s.Disrupted = map[string]time.Time{}
	}
	s.Disrupted[pod.Name] = granted
}

// String gives the figures behind DisruptionsAllowed.
func (s Status) String() string {
	switch {
	case s.Reason == SyncFailed && hasScale(s.Unscalable):
		return fmt.Sprintf("allows 0: its pods' owner, %s %s, is gone", s.Unscalable.Kind, s.Unscalable.Name)
	case s.Reason == SyncFailed:
		return fmt.Sprintf("allows 0: %s %s has no scale, so only a whole number in minAvailable works",
			s.Unscalable.Kind, s.Unscalable.Name)
	case len(s.Pods) == 0:
		return "allows 0: it selects no pod"
	case s.ExpectedPods == 0 && s.Unmanaged > 0:
		return "allows 0: its pods have no owner, so only a whole number in minAvailable works"
	case s.ExpectedPods == 0:
		return "allows 0: it expects no pod"
	}
	return fmt.Sprintf("allows %d: it needs %d healthy of %d expected, and has %d",
		s.DisruptionsAllowed, s.DesiredHealthy, s.ExpectedPods, s.CurrentHealthy)
}
