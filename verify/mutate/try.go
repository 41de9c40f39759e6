package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// An outcome is what became of a mutant.
type outcome string

const (
	killed    outcome = "killed"
	outOfTime outcome = "out of time"
	survived  outcome = "survived"
	unreached outcome = "no test reaches it"
)

// A test is a top-level test, example or fuzz target, as it ran without a mutant.
type test struct {
	name string
	cost time.Duration
	// reaches is non-zero at each mutant that would have changed a value.
	reaches []byte
}

// survey runs each test alone, and returns them cheapest first. All must pass.
func (b *binary) survey(scratch string) ([]test, error) {
	names, err := b.command(time.Minute, "-test.list=^(Test|Example|Fuzz)").Output()
	if err != nil {
		return nil, fmt.Errorf("listing the tests: %w", err)
	}
	trace := filepath.Join(scratch, "trace")
	var tests []test
	for name := range strings.FieldsSeq(string(names)) {
		if err := os.WriteFile(trace, make([]byte, len(b.mutants)), 0o600); err != nil {
			return nil, err
		}
		run := b.command(10*time.Minute, "-test.run=^"+name+"$")
		run.Env = append(run.Env, "MUTANT_TRACE="+trace)
		if output, err := run.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s fails without a mutant: %w\n%s", name, err, output)
		}
		reaches, err := os.ReadFile(trace)
		if err != nil {
			return nil, err
		}
		tests = append(tests, test{name, cpuTime(run), reaches})
	}
	slices.SortStableFunc(tests, func(a, b test) int { return cmp.Compare(a.cost, b.cost) })
	return tests, nil
}

// try runs the tests that reach a mutant until one fails. Tests of like cost share a process.
func (b *binary) try(id int, tests []test) (outcome, error) {
	tests = slices.DeleteFunc(slices.Clone(tests), func(t test) bool { return t.reaches[id] == 0 })
	if len(tests) == 0 {
		return unreached, nil
	}
	for len(tests) > 0 {
		var names []string
		var cost time.Duration
		for ceiling := 2 * tests[0].cost; len(tests) > 0 && tests[0].cost <= ceiling; tests = tests[1:] {
			names = append(names, tests[0].name)
			cost += tests[0].cost
		}
		run := b.command(time.Second+5*cost, "-test.run=^("+strings.Join(names, "|")+")$")
		run.Env = append(run.Env, fmt.Sprint("MUTANT=", id))
		var failure *exec.ExitError
		switch err := run.Run(); {
		case errors.As(err, &failure) && !failure.Exited():
			return outOfTime, nil
		case failure != nil:
			return killed, nil //nolint:nilerr // a failing test is the result
		case err != nil:
			return "", err
		}
	}
	return survived, nil
}

// command limits processor time and not wall time, so that a busy machine kills no mutant.
func (b *binary) command(limit time.Duration, flag string) *exec.Cmd {
	const kibibytes = 4 << 20
	limited := fmt.Sprintf(`ulimit -t %d && ulimit -d %d && exec "$@"`, limit/time.Second+1, kibibytes)
	command := exec.Command("sh", "-c", limited, "sh", b.path, flag, "-test.failfast", "-rapid.nofailfile", "-rapid.shrinktime=1ns")
	command.Dir = b.dir
	command.Env = append(os.Environ(), "GOMAXPROCS=1")
	return command
}

func cpuTime(ended *exec.Cmd) time.Duration {
	return ended.ProcessState.UserTime() + ended.ProcessState.SystemTime()
}
