package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"go/printer"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/tools/go/packages"
)

//go:embed switches.go.txt
var switches string

// A binary is a package's tests, compiled with all of its mutants.
type binary struct {
	path string
	// dir is the package's folder, where its tests expect to run.
	dir string
	// mutants describes each mutant, by its number.
	mutants []string
}

func build(dir, pattern, scratch string) (*binary, error) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax, Dir: dir}, pattern)
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(loaded) > 0 || len(loaded) != 1 {
		return nil, errors.New("not one package that compiles")
	}
	p := loaded[0]
	r := rewriter{Package: p}
	sources := map[string][]byte{filepath.Join(p.Dir, "mutant_switches.go"): []byte("package " + p.Name + "\n\n" + switches)}
	for _, file := range p.Syntax {
		r.rewrite(file)
		var source bytes.Buffer
		if err := printer.Fprint(&source, p.Fset, file); err != nil {
			return nil, err
		}
		sources[p.Fset.File(file.Pos()).Name()] = source.Bytes()
	}
	overlay, err := writeOverlay(scratch, sources)
	if err != nil {
		return nil, err
	}
	b := &binary{path: filepath.Join(scratch, "mutants.test"), dir: p.Dir, mutants: r.mutants}
	compile := exec.Command("go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-overlay", overlay, "-o", b.path, pattern)
	compile.Dir = dir
	if output, err := compile.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("compiling the mutants: %w\n%s", err, output)
	}
	return b, nil
}

// writeOverlay returns a file for the go command's -overlay flag.
func writeOverlay(scratch string, sources map[string][]byte) (string, error) {
	replace := map[string]string{}
	for path, source := range sources {
		replace[path] = filepath.Join(scratch, filepath.Base(path))
		if err := os.WriteFile(replace[path], source, 0o600); err != nil {
			return "", err
		}
	}
	data, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	overlay := filepath.Join(scratch, "overlay.json")
	return overlay, os.WriteFile(overlay, data, 0o600)
}
