package doctor

import (
	"fmt"

	"github.com/setpoint/setpoint/pool"
)

func (e *exam) checkPools() error {
	for ref, config := range e.pools {
		analysis, err := pool.Analyze(config)
		if err != nil {
			return err
		}
		if analysis.CanEatItself {
			e.report(PoolEatsItself, object{ref, kindPool},
				fmt.Sprintf("from %d allocated pods on, with %d waiting, the legacy controller trims the pods that it has just created, round after round",
					analysis.Onset.Allocated, analysis.Onset.Waiting),
				fmt.Sprintf("raise bufferMax from %d to %d, or run a controller with the fixed or steady policy", config.BufferMax, analysis.SafeBufferMax))
		}
	}
	return nil
}
