package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/workload"
)

// fleet is the target: build machines that take jobs from a queue. Anything
// with a size and a measure of load would do.
type fleet interface {
	Size() (int32, error)
	Resize(machines int32) error
	Jobs() (int64, error)
}

// spec keeps one machine for every four jobs. It lets go of machines only after
// ten quiet minutes, because a new one starts with cold caches.
var spec = hpa.Spec{
	MinReplicas: workload.Some[int32](0),
	MaxReplicas: 20,
	Metrics:     []hpa.Metric{{Source: hpa.External, Name: "jobs", Type: hpa.AverageValue, Target: 4 * workload.Unit}},
	Behavior:    &hpa.Behavior{ScaleDown: hpa.Rules{Window: workload.Some(10 * time.Minute)}},
}

type autoscaler struct {
	fleet     fleet
	stateFile string
	state     hpa.State
}

// startAutoscaler goes on from the saved state, if there is one.
func startAutoscaler(target fleet, stateFile string) (*autoscaler, error) {
	a := &autoscaler{fleet: target, stateFile: stateFile}
	data, err := os.ReadFile(stateFile)
	if errors.Is(err, fs.ErrNotExist) {
		return a, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &a.state); err != nil {
		return nil, fmt.Errorf("%s: %w", stateFile, err)
	}
	return a, nil
}

// sync is one round. Call it from a ticker.
func (a *autoscaler) sync(now time.Time) (hpa.Decision, error) {
	size, err := a.fleet.Size()
	if err != nil {
		return hpa.Decision{}, err
	}
	// A queue that cannot be read is a failed metric, which holds the size.
	jobs, err := a.fleet.Jobs()
	reading := hpa.Reading{Err: err, Value: workload.Some(workload.Unit.Times(jobs))}
	// Nobody else resizes this fleet, so an empty one is always ours to refill.
	observation := hpa.Observation{Replicas: size, Readings: []hpa.Reading{reading}, ScaledToZero: workload.Some(true)}

	decision, next, err := hpa.Step(spec, observation, a.state, now)
	if err != nil {
		return decision, err
	}
	if decision.Replicas != size {
		if err := a.fleet.Resize(decision.Replicas); err != nil {
			return decision, err // the old state stays, as no change was made
		}
	}
	a.state = next
	return decision, a.save()
}

// save replaces the file in one step, so that a crash never leaves half of it.
func (a *autoscaler) save() error {
	data, err := json.Marshal(a.state)
	if err != nil {
		return err
	}
	draft := a.stateFile + ".new"
	if err := os.WriteFile(draft, data, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, a.stateFile)
}
