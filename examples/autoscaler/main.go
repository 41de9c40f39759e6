// Autoscaler embeds package hpa to size a fleet of build machines, and keeps its
// scale-down window across a restart. The fleet and the clock are simulated;
// autoscaler.go is the part to copy.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"
)

func main() {
	folder, err := os.MkdirTemp("", "autoscaler")
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(run(filepath.Join(folder, "state.json")), os.RemoveAll(folder)); err != nil {
		log.Fatal(err)
	}
}

// run plays a burst of jobs, and restarts the autoscaler while the window holds
// the fleet. Kubernetes' own autoscaler would begin the ten minutes again.
func run(stateFile string) error {
	start := time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC)
	machines := &simulatedFleet{}
	var a *autoscaler
	for _, round := range []struct {
		minute, jobs int64
		restart      bool
	}{{0, 30, true}, {1, 30, false}, {2, 0, false}, {8, 0, true}, {11, 0, false}, {12, 6, false}} {
		now := start.Add(time.Duration(round.minute) * time.Minute)
		if round.restart {
			var err error
			if a, err = startAutoscaler(machines, stateFile); err != nil {
				return err
			}
			fmt.Println(now.Format("15:04"), "the process starts")
		}
		machines.jobs = round.jobs
		decision, err := a.sync(now)
		if err != nil {
			return err
		}
		fmt.Printf("%s %2d jobs, %d machines: %s", now.Format("15:04"), round.jobs, machines.size, decision.Reason)
		if !decision.HoldEnds.IsZero() {
			fmt.Print(" until ", decision.HoldEnds.Format(time.TimeOnly))
		}
		fmt.Println()
	}
	return nil
}

type simulatedFleet struct {
	size int32
	jobs int64
}

func (f *simulatedFleet) Size() (int32, error) { return f.size, nil }

func (f *simulatedFleet) Jobs() (int64, error) { return f.jobs, nil }

func (f *simulatedFleet) Resize(machines int32) error {
	f.size = machines
	return nil
}
