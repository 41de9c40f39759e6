// Package proof has z3 prove the laws in the core packages' proved_*test.go
// files, on the Go code that they call. It holds only tests; scripts/prove runs
// them, and docs/laws.md lists the laws.
package proof
