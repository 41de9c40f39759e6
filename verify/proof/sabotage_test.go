package proof_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/ssa"

	"github.com/setpoint/setpoint/internal/law"
	"github.com/setpoint/setpoint/verify/internal/smt"
)

// sabotage returns a prover for one of the pool's laws, with a change made to
// the pool's source, and the build flag that compiles the same change.
func sabotage(t *testing.T, lawName, right, wrong string) (p prover, buildFlag string) {
	path, err := filepath.Abs(filepath.Join(root, "pool", "opensandbox.go"))
	require.NoError(t, err)
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(source), right), "the code has changed: update this test")
	changed := []byte(strings.Replace(string(source), right, wrong, 1))

	dir := t.TempDir()
	changedPath, overlayPath := filepath.Join(dir, "changed.go"), filepath.Join(dir, "overlay.json")
	overlay, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{path: changedPath}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(changedPath, changed, 0o600))
	require.NoError(t, os.WriteFile(overlayPath, overlay, 0o600))

	laws := load(t, map[string][]byte{path: changed}, "pool")["pool"]
	i := slices.IndexFunc(laws, func(f *ssa.Function) bool { return f.Name() == lawName })
	return newProver(t, laws[i]), "-overlay=" + overlayPath
}

func TestChangingLegacysInBandComparisonBreaksAProof(t *testing.T) {
	p, buildFlag := sabotage(t, "lawLegacyNoTrimInBand", "buffer > c.BufferMax", "buffer >= c.BufferMax")
	counterexample := p.example(law.Broken)
	require.NotNil(t, counterexample)
	t.Logf("broken by %v", counterexample.Input)
	replay(t, "pool", []law.Witness{p.witness(*counterexample)}, buildFlag)
}

func TestAMidpointThatCanOverflowBreaksAProof(t *testing.T) {
	p, _ := sabotage(t, "lawLegacyTrimCondition", "c.BufferMin + (c.BufferMax-c.BufferMin)/2", "(c.BufferMin + c.BufferMax) / 2")
	run := p.find(smt.Fault)
	require.NotNil(t, run)
	require.Regexp(t, "^overflow of int32 at .*, in midpoint$", run.Fault)
}
