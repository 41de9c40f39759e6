package hpa

import "math"

// bounds are minReplicas and maxReplicas.
type bounds struct {
	least, most int32
}

func (b bounds) clamp(replicas int32) int32 { return min(max(replicas, b.least), b.most) }

// doublingLimit is how far one sync may go up when the spec has no behavior.
func doublingLimit(current int32) int32 {
	return int32(min(max(2*int64(current), 4), math.MaxInt32))
}

// limitByDoubling is the last stage of a spec without behavior.
func (b bounds) limitByDoubling(current, desired int32) (int32, Reason) {
	if desired < b.least {
		return b.least, TooFewReplicas
	}
	return b.limitRise(desired, doublingLimit(current))
}

// limitByPolicies is the last stage of a spec with behavior. The rate limit
// lies on the same side of current as desired does, or on it.
func (b bounds) limitByPolicies(current, desired, rateLimit int32) (int32, Reason) {
	if desired < current {
		return b.limitFall(desired, rateLimit)
	}
	return b.limitRise(desired, rateLimit)
}

// limitRise lifts its result to the minimum, whatever the rate limit. That
// matters only when a target at zero has had its minimum raised.
func (b bounds) limitRise(desired, rateLimit int32) (int32, Reason) {
	replicas := b.clamp(min(desired, rateLimit))
	switch {
	case desired <= min(rateLimit, b.most):
		return replicas, DesiredWithinRange
	case rateLimit < b.most:
		return replicas, ScaleUpLimit
	}
	return replicas, TooManyReplicas
}

func (b bounds) limitFall(desired, rateLimit int32) (int32, Reason) {
	replicas := b.clamp(max(desired, rateLimit))
	switch {
	case desired >= max(rateLimit, b.least):
		return replicas, DesiredWithinRange
	case rateLimit > b.least:
		return replicas, ScaleDownLimit
	}
	return replicas, TooFewReplicas
}
