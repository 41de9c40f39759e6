package workload

import "time"

// Budget is a PodDisruptionBudget. Package disruption computes its status.
type Budget struct {
	Ref
	// Selector picks pods in the budget's namespace. Nil picks none.
	Selector *Selector
	// At most one of MinAvailable and MaxUnavailable is set.
	MinAvailable   Optional[CountOrPercent]
	MaxUnavailable Optional[CountOrPercent]
	// AlwaysEvictUnhealthy is unhealthyPodEvictionPolicy: AlwaysAllow. The
	// default is IfHealthyBudget.
	AlwaysEvictUnhealthy bool
	// Disrupted is status.disruptedPods: when the API server granted each
	// eviction that may not show on the pod yet, by the pod's name.
	Disrupted map[string]time.Time
}

// Validate reports the first field that the API server would refuse.
func (b *Budget) Validate() error {
	switch {
	case b == nil:
		return &FieldError{Field: "budget", Problem: "must not be nil"}
	case b.MinAvailable.IsSet() && b.MaxUnavailable.IsSet():
		return &FieldError{Field: "maxUnavailable", Problem: "must not be set together with minAvailable"}
	case !isBudgetLimit(b.MinAvailable.Or(Count(0))):
		return &FieldError{Field: "minAvailable", Problem: badBudgetLimit}
	case !isBudgetLimit(b.MaxUnavailable.Or(Count(0))):
		return &FieldError{Field: "maxUnavailable", Problem: badBudgetLimit}
	}
	if fault := b.Selector.fault(); fault != nil {
		return &FieldError{Field: "selector." + fault.Field, Problem: fault.Problem}
	}
	return nil
}

const badBudgetLimit = "must not be negative, or above 100%"

func isBudgetLimit(limit CountOrPercent) bool {
	return limit.Value >= 0 && (!limit.IsPercent || limit.Value <= 100)
}
