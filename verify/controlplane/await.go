//go:build linux

package controlplane

import (
	"testing"
	"time"
)

// patience bounds every wait. It is far above what a quiet machine needs, since
// only a failing test ever spends it.
const patience = 5 * time.Minute

// Await calls check until it returns nil. If that never happens, the test fails
// with check's last error.
func Await(t *testing.T, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited %v until %s: %v", patience, what, err)
		}
		time.Sleep(pause)
	}
}
