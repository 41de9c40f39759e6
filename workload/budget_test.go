package workload_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/setpoint/setpoint/workload"
)

func TestBudgetValidate(t *testing.T) {
	count := func(pods int32) workload.Optional[workload.CountOrPercent] {
		return workload.Some(workload.Count(pods))
	}
	percent := func(n int32) workload.Optional[workload.CountOrPercent] { return workload.Some(workload.Percent(n)) }
	for _, budget := range []workload.Budget{{}, {MinAvailable: count(0)}, {MinAvailable: count(101)}, {MaxUnavailable: percent(100)}} {
		assert.NoError(t, budget.Validate())
	}
	for want, budget := range map[string]*workload.Budget{
		"budget: must not be nil":                                    nil,
		"maxUnavailable: must not be set together with minAvailable": {MinAvailable: count(0), MaxUnavailable: count(0)},
		"minAvailable: must not be negative, or above 100%":          {MinAvailable: count(-1)},
		"maxUnavailable: must not be negative, or above 100%":        {MaxUnavailable: percent(101)},
		"selector.matchExpressions[0].values: must not be empty for In": {
			Selector: &workload.Selector{MatchExpressions: []workload.Expression{{Operator: workload.In}}},
		},
	} {
		assert.EqualError(t, budget.Validate(), want)
	}
}

func TestDefaultsOfScaleAndGrace(t *testing.T) {
	assert.Equal(t, int32(1), new(workload.Controller).Scale())
	assert.Equal(t, int32(0), (&workload.Controller{Replicas: workload.Some[int32](0)}).Scale())
	assert.Equal(t, 30*time.Second, workload.Removal{}.Grace())
	assert.Zero(t, workload.Removal{GracePeriod: workload.Some[time.Duration](0)}.Grace())
}
