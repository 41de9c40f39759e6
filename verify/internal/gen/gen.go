// Package gen makes seeded Kubernetes API objects for the comparisons.
package gen

import (
	"math/rand/v2"
	"os"
)

// Source is a seeded generator. The same seed gives the same objects.
type Source struct{ *rand.Rand }

// New returns a Source for a seed.
func New(seed uint64) Source { return Source{rand.New(rand.NewPCG(seed, 0))} }

// Chance returns true in the given percentage of calls.
func (s Source) Chance(percent int) bool { return s.IntN(100) < percent }

// Pick returns one of the choices.
func Pick[T any](s Source, choices ...T) T { return choices[s.IntN(len(choices))] }

// Cases returns how many cases to run: long under SETPOINT_LONG=1, else slice.
func Cases(slice, long int) int {
	if os.Getenv("SETPOINT_LONG") == "1" {
		return long
	}
	return slice
}
