package smt

import (
	"errors"
	"fmt"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"
)

// Load builds the SSA form of the packages in dir that match the patterns, with
// their test files. Only their functions can be translated, so the patterns
// must cover every callee. The overlay replaces files, by absolute path.
func Load(dir string, overlay map[string][]byte, patterns ...string) ([]*ssa.Package, error) {
	config := &packages.Config{Mode: packages.LoadSyntax, Dir: dir, Tests: true, Overlay: overlay}
	loaded, err := packages.Load(config, patterns...)
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(loaded) > 0 {
		return nil, fmt.Errorf("%v does not compile", patterns)
	}
	if len(loaded) == 0 {
		return nil, errors.New("no package matches")
	}
	program, built := ssautil.Packages(loaded, ssa.InstantiateGenerics)
	program.Build()
	return built, nil
}
