package smt

import (
	"os"
	"os/exec"
	"testing"
)

// RequireZ3 skips the test if z3 is not installed, or fails it under CI.
func RequireZ3(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("z3"); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip("z3 is not installed (Debian: apt-get install z3)")
	}
}
