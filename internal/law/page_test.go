package law_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/setpoint/setpoint/internal/law"
)

var update = flag.Bool("update", false, "rewrite the lists in docs/laws.md")

const (
	root = "../.."
	page = root + "/docs/laws.md"
)

// An entry is a law as its doc comment states it.
type entry struct {
	file, name string
	// statement is the comment's first paragraph, and terms its "Assumes:" or "Range:" one.
	statement, terms string
}

// A list is one of the page's generated parts.
type list struct {
	marker string
	// termsHeading is empty if the statements include their assumptions.
	termsHeading string
	holds        func(entry) bool
}

func (e entry) forSolver() bool { return strings.HasPrefix(filepath.Base(e.file), "proved") }

var lists = []list{
	{"proved", "also assumes", func(e entry) bool { return e.forSolver() && law.IsLaw(e.name) }},
	{"refuted", "", func(e entry) bool { return e.forSolver() && law.IsMyth(e.name) }},
	{"exhaustive", "range", func(e entry) bool { return strings.HasPrefix(e.name, "TestExhaustive") }},
	{"tested", "", func(e entry) bool { return strings.HasPrefix(e.name, "TestLaw") }},
}

func TestThePageListsEveryLaw(t *testing.T) {
	data, err := os.ReadFile(page)
	require.NoError(t, err)
	entries, want := testFunctions(t), string(data)
	for _, l := range lists {
		part := regexp.MustCompile("(?s)<!-- " + l.marker + " -->\n.*?<!-- end -->")
		require.Regexp(t, part, want)
		want = part.ReplaceAllLiteralString(want, "<!-- "+l.marker+" -->\n"+l.table(t, entries)+"<!-- end -->")
	}
	if *update {
		require.NoError(t, os.WriteFile(page, []byte(want), 0o644))
		return
	}
	require.Equal(t, strings.Split(want, "\n"), strings.Split(string(data), "\n"), "run go test ./internal/law -update")
}

func (l list) table(t *testing.T, entries []entry) string {
	var rows []string
	for _, e := range entries {
		if !l.holds(e) {
			continue
		}
		require.NotEmpty(t, e.statement, "%s in %s needs a doc comment that states it", e.name, e.file)
		row := fmt.Sprintf("| [%s](../%s %q) | %s |", filepath.Dir(e.file), e.file, e.name, e.statement)
		if l.termsHeading != "" {
			row += strings.TrimRight(" "+e.terms, " ") + " |"
		}
		rows = append(rows, row)
	}
	heading := "| package | statement |\n|---|---|"
	if l.termsHeading != "" {
		heading = "| package | statement | " + l.termsHeading + " |\n|---|---|---|"
	}
	return fmt.Sprintf("There are %d.\n\n%s\n%s\n", len(rows), heading, strings.Join(rows, "\n"))
}

// testFunctions returns the functions of all test files, by file and then by line.
func testFunctions(t *testing.T) []entry {
	var entries []entry
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && path != "." && (d.Name() == "testdata" || d.Name()[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, path), nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && function.Recv == nil {
				entries = append(entries, newEntry(path, function))
			}
		}
		return nil
	}))
	return entries
}

func newEntry(file string, function *ast.FuncDecl) entry {
	e := entry{file: file, name: function.Name.Name}
	for i, paragraph := range strings.Split(function.Doc.Text(), "\n\n") {
		text := strings.NewReplacer("|", `\|`, "*", `\*`).Replace(strings.Join(strings.Fields(paragraph), " "))
		label, rest, _ := strings.Cut(text, ": ")
		switch {
		case i == 0 && label == e.name:
			e.statement = rest
		case i == 0:
			e.statement = text
		case label == "Assumes" || label == "Range":
			e.terms = strings.TrimSuffix(rest, ".")
		}
	}
	return e
}
