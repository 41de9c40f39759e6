package sim

import "github.com/setpoint/setpoint/pool"

// PoolAtEqualCost runs the scenario under [pool.Fixed] with BufferMin raised
// just far enough that it uses at least idlePodSeconds. BufferMax rises with it
// where it must. That shows whether another policy is better than Fixed or only
// more expensive.
//
// It bisects, and so takes about ten runs, each of which it shows to observe
// as [RunPool] does. If not even a BufferMin of PoolMax costs that much, it
// returns that run.
func PoolAtEqualCost(scenario PoolScenario, idlePodSeconds float64, observe func(PoolSample)) (bufferMin int32, result PoolResult, err error) {
	scenario.Pool.Policy = pool.Fixed
	original := scenario.Pool
	if result, err = RunPool(scenario, observe); err != nil {
		return 0, PoolResult{}, err
	}
	runWith := func(bufferMin int32) (PoolResult, error) {
		scenario.Pool.BufferMin, scenario.Pool.BufferMax = bufferMin, max(bufferMin, original.BufferMax)
		return RunPool(scenario, observe)
	}

	// The result is always that of enough.
	tooFew, enough := original.BufferMin, original.BufferMin
	for limit := min(original.PoolMax, poolMaxPods); result.IdlePodSeconds < idlePodSeconds; {
		if enough >= limit {
			return enough, result, nil
		}
		tooFew, enough = enough, min(2*enough+1, limit)
		if result, err = runWith(enough); err != nil {
			return 0, PoolResult{}, err
		}
	}
	for enough-tooFew > 1 {
		middle := (tooFew + enough) / 2
		tried, err := runWith(middle)
		switch {
		case err != nil:
			return 0, PoolResult{}, err
		case tried.IdlePodSeconds < idlePodSeconds:
			tooFew = middle
		default:
			enough, result = middle, tried
		}
	}
	return enough, result, nil
}
