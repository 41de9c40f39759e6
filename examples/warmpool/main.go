// Warmpool shows a pool eating itself. The load never changes and no pod has
// had time to start, yet Legacy creates and trims in turn. Steady leaves the
// starting pods alone.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/setpoint/setpoint/pool"
)

func main() {
	now := time.Now()
	for _, policy := range []pool.Policy{pool.Legacy, pool.Steady} {
		config := pool.Config{Policy: policy, PoolMin: 20, PoolMax: 1000, BufferMin: 20, BufferMax: 100}
		counts := pool.Counts{Allocated: 319, Waiting: 39, Starting: 99}
		var state pool.State
		for range 4 {
			decision, next, err := pool.Step(config, counts, state, now)
			if err != nil {
				log.Fatal(err)
			}
			fmt.Printf("%s, %3d starting: create %2d, trim %2d\n", policy, counts.Starting, decision.Create, decision.Trim)
			counts.Starting += decision.Create - decision.Trim
			state = next
		}
	}
}
