// Package seeded makes property tests repeatable.
package seeded

import (
	"flag"
	"fmt"
	"os"
	"testing"

	_ "pgregory.net/rapid" // registers the flag that Main sets
)

// Main runs a package's tests with a fixed seed for rapid. The flag
// -rapid.seed picks another, and 0 a random one.
func Main(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(m.Run())
}
