package setpoint_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/setpoint/setpoint"

var core = []string{"workload", "pool", "hpa", "qos", "eviction", "capacity", "disruption", "nodescale", "sim"}

// coreAndItsImports lists the packages outside the standard library that the core links.
func coreAndItsImports(t *testing.T) []string {
	t.Helper()
	args := []string{"list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}"}
	for _, name := range core {
		args = append(args, "./"+name)
	}
	out, err := exec.CommandContext(t.Context(), "go", args...).Output()
	require.NoError(t, err)
	return strings.Fields(string(out))
}

func TestCoreImportsOnlyTheStandardLibraryAndItself(t *testing.T) {
	for _, path := range coreAndItsImports(t) {
		name, ours := strings.CutPrefix(path, module+"/")
		assert.True(t, ours && (slices.Contains(core, name) || strings.HasPrefix(name, "internal/")), "the core imports %s", path)
	}
}

func TestCoreHasNoClockIOOrGoroutine(t *testing.T) {
	impure := []string{`"os"`, `"net"`, `"net/http"`, `"log"`, `"log/slog"`, `"crypto/rand"`, `"math/rand"`, `"unsafe"`}
	clock := []string{"Now", "Since", "Until", "Sleep", "After", "Tick", "NewTimer", "NewTicker"}

	for _, path := range coreAndItsImports(t) {
		files, err := filepath.Glob(filepath.Join(strings.TrimPrefix(path, module+"/"), "*.go"))
		require.NoError(t, err)
		for _, name := range files {
			if strings.HasSuffix(name, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
			require.NoError(t, err)
			for node := range ast.Preorder(file) {
				switch node := node.(type) {
				case *ast.ImportSpec:
					assert.NotContains(t, impure, node.Path.Value, name)
				case *ast.GoStmt:
					t.Errorf("%s starts a goroutine", name)
				case *ast.SelectorExpr:
					if from, ok := node.X.(*ast.Ident); ok && from.Name == "time" {
						assert.NotContains(t, clock, node.Sel.Name, name)
					}
				}
			}
		}
	}
}

func TestImportingUsForcesNoUpgrade(t *testing.T) {
	data, err := os.ReadFile("go.mod")
	require.NoError(t, err)
	for _, line := range []string{"\ngo 1.24.0\n", "k8s.io/api v0.34.3\n", "k8s.io/apimachinery v0.34.3\n"} {
		assert.Contains(t, string(data), line)
	}
	assert.NotContains(t, string(data), "replace")
}
