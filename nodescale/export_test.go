package nodescale

import (
	"time"

	"github.com/setpoint/setpoint/workload"
)

// Spread and affinity hold at the moment of a placement, and a plan lists its pods by
// name. These two give the laws the order in which to replay a plan.

// ScaleUpMoves returns the placements of [ScaleUp] in order.
func ScaleUpMoves(config Config, cluster *workload.Cluster, now time.Time) ([]Move, error) {
	g, err := grow(&config, cluster, now)
	if err != nil {
		return nil, err
	}
	return g.plan.Placed, nil
}

// ScaleDownMoves returns the placements of [ScaleDown] in order, with those of pending
// pods, and those onto a node that goes in its turn.
func ScaleDownMoves(config Config, cluster *workload.Cluster, now time.Time) ([]Move, error) {
	d, err := shrink(&config, cluster, State{}, now)
	if err != nil {
		return nil, err
	}
	return d.moves, nil
}
