package gen

import (
	"maps"
	"slices"
	"testing"
)

// Tally counts how often a comparison reached each reason or branch.
type Tally map[string]int

// Note counts the branch if it was reached. Either way, Report then expects it.
func (tally Tally) Note(branch string, reached bool) {
	count := tally[branch]
	if reached {
		count++
	}
	tally[branch] = count
}

// Report logs the counts. It fails the test for each branch, noted or required,
// that was never reached.
func (tally Tally) Report(t testing.TB, required ...string) {
	t.Helper()
	for _, branch := range required {
		tally.Note(branch, false)
	}
	for _, branch := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%9d  %s", tally[branch], branch)
		if tally[branch] == 0 {
			t.Errorf("no case reached %q", branch)
		}
	}
}
