package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/internal/input"
)

// read hands each object in the files of -f to visit, whatever its namespace.
// An error from visit comes back with the file and the object in front of it.
func (a *app) read(visit func(input.Object) error) error {
	return a.readFiles(a.files, visit)
}

// readFiles is [app.read] for the given paths. Within one call, an object that
// comes a second time is left out.
func (a *app) readFiles(paths []string, visit func(input.Object) error) error {
	if len(paths) == 0 {
		return errors.New("no input: give -f with a file, a folder or - for standard input")
	}
	inNamespace := false
	skipped, err := a.reader().Objects(paths, func(object input.Object) error {
		inNamespace = inNamespace || object.Namespace == a.namespace
		return visit(object)
	})
	if err != nil {
		return err
	}
	a.noteSkipped(skipped)
	if a.namespace != "" && !inNamespace {
		a.warn("nothing is in the namespace %q; objects that name none are in \"default\"", a.namespace)
	}
	return nil
}

func (a *app) noteSkipped(kinds map[string]int) {
	total := 0
	var counts []string
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		total += kinds[kind]
		counts = append(counts, fmt.Sprintf("%d %s", kinds[kind], kind))
	}
	if total > 0 {
		a.note("skipped %s of other kinds: %s", plural(total, "object"), strings.Join(counts, ", "))
	}
}

// reader reads users' files, with warnings and progress on standard error.
func (a *app) reader() *input.Reader {
	return &input.Reader{
		Stdin: a.stdin,
		Warn:  func(message string) { a.warn("%s", message) },
		Progress: func(file string, read, size int64) {
			paceCollector(max(read, size))
			if size > 0 {
				a.progress.show("reading "+file, float64(read)/float64(size))
			}
		},
	}
}

// plural returns "1 pod" or "2 pods".
func plural[N ~int | ~int32 | ~int64](count N, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
