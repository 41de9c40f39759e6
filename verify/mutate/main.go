// Command mutate measures how many small faults a package's own tests notice.
//
//	scripts/mutate [-sample N] [-match REGEXP] PACKAGE...
//
// All of a package's mutants are compiled into one test binary, and an
// environment variable switches one on. The source tree is never changed.
package main

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
)

// options are the command's flags.
type options struct {
	dir    string
	sample int
	seed   uint64
	match  *regexp.Regexp
}

func main() {
	o := options{match: regexp.MustCompile("")}
	flag.StringVar(&o.dir, "C", ".", "the module's `folder`")
	flag.IntVar(&o.sample, "sample", 0, "try at most this many mutants of each package; 0 tries all")
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of the sample")
	flag.TextVar(o.match, "match", regexp.MustCompile(""), "try only mutants whose description matches this `regexp`")
	least := flag.Float64("least", 90, "fail if a package's tests kill less than this `percent`")
	flag.Parse()

	status := 0
	for _, pattern := range flag.Args() {
		s, err := measure(os.Stdout, pattern, o)
		if err != nil {
			fmt.Fprintf(os.Stderr, "mutate: %s: %v\n", pattern, err)
			os.Exit(2)
		}
		fmt.Printf("%s: %s\n", pattern, s)
		if s.percent() < *least {
			status = 1
		}
	}
	os.Exit(status)
}

// A score counts a package's mutants. Those that ran out of time count as killed too.
type score struct{ all, tried, killed, outOfTime int }

func (s score) percent() float64 { return 100 * float64(s.killed) / float64(s.tried) }

func (s score) String() string {
	return fmt.Sprintf("killed %d of %d (%.1f%%), %d of them by the time limit; the package has %d mutants",
		s.killed, s.tried, s.percent(), s.outOfTime, s.all)
}

// measure tries the mutants of one package, and lists those that survive.
func measure(survivors io.Writer, pattern string, o options) (score, error) {
	scratch, err := os.MkdirTemp("", "mutate")
	if err != nil {
		return score{}, err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // only a temporary folder is left behind

	b, err := build(o.dir, pattern, scratch)
	if err != nil {
		return score{}, err
	}
	tests, err := b.survey(scratch)
	if err != nil {
		return score{}, err
	}
	s := score{all: len(b.mutants)}
	for _, id := range o.choose(b.mutants) {
		result, err := b.try(id, tests)
		if err != nil {
			return score{}, err
		}
		s.tried++
		switch result {
		case outOfTime:
			s.outOfTime++
			s.killed++
		case killed:
			s.killed++
		default:
			fmt.Fprintf(survivors, "%s (%s)\n", b.mutants[id], result)
		}
	}
	if s.tried == 0 {
		return score{}, fmt.Errorf("none of its %d mutants was chosen", s.all)
	}
	return s, nil
}

func (o options) choose(mutants []string) []int {
	var ids []int
	for _, id := range rand.New(rand.NewPCG(o.seed, 0)).Perm(len(mutants)) {
		if o.match.MatchString(mutants[id]) && (o.sample == 0 || len(ids) < o.sample) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
