package smt

import (
	"fmt"
	"slices"
	"strconv"
)

// ranks lists known strings in order, the empty one first. The i-th stands for
// the integer i*gap, and the integers between stand for the strings between.
// Code that only compares strings cannot tell the difference, as long as it has
// fewer than gap string inputs.
type ranks []string

const gap = 1000

func newRanks(known []string) ranks {
	sorted := append([]string{""}, known...)
	slices.Sort(sorted)
	return slices.Compact(sorted)
}

func (r ranks) of(text string) string { return strconv.Itoa(slices.Index(r, text) * gap) }

// text returns a string of the given rank.
func (r ranks) text(rank int) string {
	below := min(rank/gap, len(r)-1)
	if beyond := rank - below*gap; beyond > 0 {
		return fmt.Sprintf("%s %06d", r[below], beyond)
	}
	return r[below]
}
