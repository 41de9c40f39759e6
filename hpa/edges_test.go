package hpa

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/workload"
)

func upEvery(period time.Duration) *Behavior {
	return &Behavior{ScaleUp: Rules{Policies: []Policy{{Change: workload.Count(9), Period: period}}}}
}

func TestAnOutdatedChangeStaysSoWhenThePeriodGrows(t *testing.T) {
	var s State
	s.recordChange(upEvery(time.Minute), 1, 2)
	s.recordChange(upEvery(time.Minute), 2, 4)
	s.changes.addAge(2 * time.Minute)
	s.recordChange(upEvery(time.Minute), 4, 7)
	s.recordChange(upEvery(10*time.Minute), 7, 11)
	assert.Equal(t, []record{{replicas: 4}, {replicas: 3}}, s.changes.all())
}

func TestAPeriodEndsAtHalfAnHour(t *testing.T) {
	assert.NoError(t, Spec{MaxReplicas: 1, Behavior: upEvery(30 * time.Minute)}.Validate())
	assert.ErrorIs(t, Spec{MaxReplicas: 1, Behavior: upEvery(30*time.Minute + 1)}.Validate(), workload.ErrInvalid)
}

func TestScaleUpAtWhilePodsOutnumberTheReplicas(t *testing.T) {
	for target, want := range map[TargetType]workload.Quantity{
		AverageValue: 40_001, // past 4 times the target, however many pods share it
		Value:        11_001, // past the tolerance
	} {
		spec := Spec{MaxReplicas: 20, Metrics: []Metric{{Source: External, Name: "queue", Type: target, Target: 10 * workload.Unit}}}
		eight := workload.Some[int32](8)
		observation := Observation{Replicas: 4, StatusReplicas: eight, ReadyReplicas: eight, Readings: []Reading{{Value: workload.Some(workload.Unit)}}}
		decision, _, err := Step(spec, observation, State{}, time.Unix(1e9, 0))
		require.NoError(t, err)
		proposal := decision.Proposals()[0]
		got, found := proposal.ScaleUpAt()
		assert.True(t, found)
		assert.Equal(t, want, got, target)
		if target == AverageValue {
			assert.Equal(t, int32(8), proposal.Pods.Measured)
		}
	}
}

func TestBandIsExactToAThousandth(t *testing.T) {
	low, high := Spec{}.Band(Metric{Source: Pods, Name: "requests", Type: AverageValue, Target: 1010})
	assert.Equal(t, []workload.Quantity{909, 1111}, []workload.Quantity{low, high})
}
