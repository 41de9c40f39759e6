package proof_test

import (
	"flag"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/internal/law"
)

var update = flag.Bool("update", false, "save the solver's witnesses in each package's testdata")

func TestProofs(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(root, "*", "proved*_test.go"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	laws := load(t, nil, packagesOf(files)...)
	for _, name := range packagesOf(files) {
		t.Run(name, func(t *testing.T) {
			require.NotEmpty(t, laws[name])
			var witnesses, nearby []law.Witness
			for _, function := range laws[name] {
				t.Run(function.Name(), func(t *testing.T) {
					p := newProver(t, function)
					witness := p.settle()
					witnesses = append(witnesses, witness)
					nearby = append(nearby, p.around(witness)...)
				})
			}
			replay(t, name, slices.Concat(witnesses, nearby))
			if *update && len(witnesses) == len(laws[name]) {
				save(t, filepath.Join(root, name, law.WitnessFile), witnesses)
			}
		})
	}
}

func packagesOf(files []string) []string {
	names := map[string]bool{}
	for _, file := range files {
		names[filepath.Base(filepath.Dir(file))] = true
	}
	return slices.Sorted(maps.Keys(names))
}
