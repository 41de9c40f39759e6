package proof_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/ssa"

	"github.com/setpoint/setpoint/internal/law"
	"github.com/setpoint/setpoint/verify/internal/smt"
)

const root = "../.."

// load returns the laws and myths of each package, by name.
func load(t *testing.T, overlay map[string][]byte, names ...string) map[string][]*ssa.Function {
	smt.RequireZ3(t)
	patterns := []string{"./internal/law", "./workload"}
	for _, name := range names {
		patterns = append(patterns, "./"+name)
	}
	packages, err := smt.Load(root, overlay, patterns...)
	require.NoError(t, err)
	laws := map[string][]*ssa.Function{}
	for _, p := range packages {
		for name, member := range p.Members {
			function, isFunction := member.(*ssa.Function)
			file := filepath.Base(p.Prog.Fset.Position(member.Pos()).Filename)
			if isFunction && strings.HasPrefix(file, "proved") && (law.IsLaw(name) || law.IsMyth(name)) {
				owner := strings.TrimSuffix(p.Pkg.Name(), "_test")
				laws[owner] = append(laws[owner], function)
			}
		}
	}
	for _, functions := range laws {
		slices.SortFunc(functions, func(a, b *ssa.Function) int { return cmp.Compare(a.Name(), b.Name()) })
	}
	return laws
}

// A prover puts the questions about one law to the solver.
type prover struct {
	t       *testing.T
	name    string
	formula *smt.Formula
}

func newProver(t *testing.T, function *ssa.Function) prover {
	formula, err := smt.Translate(function)
	require.NoError(t, err)
	return prover{t, function.Name(), formula}
}

func verdictIs(verdict law.Verdict) string {
	return fmt.Sprintf("(and (not %s) (= %s %d))", smt.Fault, smt.Result, verdict)
}

func (p prover) find(condition string) *smt.Run {
	run, err := p.formula.Find(condition)
	require.NoError(p.t, err)
	return run
}

// example returns an input with the verdict, in small numbers if there is one.
func (p prover) example(verdict law.Verdict) *smt.Run {
	for _, limit := range []int{3, 2000} {
		if small := p.find("(and " + verdictIs(verdict) + p.formula.Within(limit) + ")"); small != nil {
			return small
		}
	}
	return p.find(verdictIs(verdict))
}

func (p prover) witness(run smt.Run) law.Witness {
	verdict, err := strconv.Atoi(cmp.Or(run.Result[smt.Result], "0"))
	require.NoError(p.t, err)
	return law.Witness{Law: p.name, Verdict: law.Verdict(verdict).String(), Input: run.Input}
}

// settle proves a law or refutes a myth, and returns its witness.
func (p prover) settle() law.Witness {
	if run := p.find(smt.Fault); run != nil {
		p.t.Fatalf("%s, on %q", run.Fault, run.Input)
	}
	if law.IsMyth(p.name) {
		counterexample := p.example(law.Broken)
		require.NotNil(p.t, counterexample, "it has no counterexample")
		p.t.Logf("refuted by %v", counterexample.Input)
		return p.witness(*counterexample)
	}
	if run := p.find(verdictIs(law.Broken)); run != nil {
		p.t.Fatalf("broken by %q", run.Input)
	}
	example := p.example(law.Holds)
	require.NotNil(p.t, example, "no input meets its assumptions")
	return p.witness(*example)
}

// around runs the formula on inputs near a witness, for the compiled code to confirm.
func (p prover) around(w law.Witness) []law.Witness {
	random := rand.New(rand.NewPCG(1, 2))
	paths := p.formula.Integers()
	inputs := make([]smt.Values, 12)
	for i := range inputs {
		inputs[i] = maps.Clone(w.Input)
		for range min(1+i/3, len(paths)) {
			inputs[i][paths[random.IntN(len(paths))]] = strconv.Itoa(random.IntN(60))
		}
	}
	runs, err := p.formula.Evaluate(inputs)
	require.NoError(p.t, err)
	witnesses := make([]law.Witness, len(runs))
	for i, run := range runs {
		witnesses[i] = p.witness(run)
	}
	return witnesses
}

// save writes one witness to a line.
func save(t *testing.T, path string, witnesses []law.Witness) {
	var lines []string
	for _, w := range witnesses {
		line, err := json.Marshal(w)
		require.NoError(t, err)
		lines = append(lines, string(line))
	}
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte("[\n"+strings.Join(lines, ",\n")+"\n]\n"), 0o644))
}

// replay has the compiled package confirm the verdict on each witness.
func replay(t *testing.T, name string, witnesses []law.Witness, buildFlags ...string) {
	file := filepath.Join(t.TempDir(), "witnesses.json")
	save(t, file, witnesses)
	arguments := slices.Concat([]string{"test", "-v", "-count=1", "-vet=off", "-run=^TestWitnesses$"}, buildFlags, []string{"./" + name})
	command := exec.Command("go", arguments...)
	command.Dir = root
	command.Env = append(os.Environ(), law.WitnessVariable+"="+file)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: TestWitnesses")
}
