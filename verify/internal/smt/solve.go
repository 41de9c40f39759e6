package smt

import (
	"bytes"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

// Values maps paths such as "config.Min" to values: integers in decimal, true
// or false, and strings as they are. A missing path stands for the zero value.
type Values map[string]string

// A Run is one input, and what the formula makes of it.
type Run struct {
	Input, Result Values
	// Fault describes the first fault, and is empty if there is none. After a
	// fault, Result means nothing.
	Fault string
}

// Find searches all inputs for one that meets an SMT-LIB condition on [Result]
// and [Fault]. It returns nil if z3 proves that there is none, and an error if
// z3 cannot tell.
func (f *Formula) Find(condition string) (*Run, error) {
	order := newRanks(f.texts)
	problem := f.preamble(order) + "(assert " + condition + ")\n"
	for attempt := range attempts {
		lines, err := z3(problem + f.questions(strategy(attempt)))
		switch {
		case err != nil || lines[0] == "unsat":
			return nil, err
		case lines[0] != "unknown" && lines[0] != "timeout":
			run, _, err := f.read(lines, order)
			return &run, err
		}
	}
	return nil, fmt.Errorf("z3 cannot settle %s in %d attempts", condition, attempts)
}

const attempts = 12

// strategy varies the search, because products of variables can lead z3 astray
// on a formula that it otherwise settles at once. An attempt that runs out of
// steps or of time gives no answer, and so never a wrong one.
func strategy(attempt int) string {
	tactic := []string{"(then simplify solve-eqs smt)", "smt"}[attempt%2]
	return fmt.Sprintf("(set-option :smt.random_seed %d) (set-option :rlimit %d) (check-sat-using %s)",
		attempt, 2_000_000<<(attempt/4), tactic)
}

// Evaluate runs the formula on each input.
func (f *Formula) Evaluate(inputs []Values) ([]Run, error) {
	known := append([]string(nil), f.texts...)
	for _, input := range inputs {
		for _, l := range f.inputs {
			if l.kind == stringKind {
				known = append(known, input[l.path])
			}
		}
	}
	order := newRanks(known)
	var text strings.Builder
	text.WriteString(f.preamble(order))
	for _, input := range inputs {
		text.WriteString("(push)\n")
		for _, l := range f.inputs {
			fmt.Fprintf(&text, "(assert (= %s %s))\n", l.term.text, l.encode(input[l.path], order))
		}
		text.WriteString(f.questions("(check-sat-using (then simplify propagate-values solve-eqs smt))") + "(pop)\n")
	}
	lines, err := z3(text.String())
	runs := make([]Run, len(inputs))
	for i := 0; i < len(runs) && err == nil; i++ {
		runs[i], lines, err = f.read(lines, order)
	}
	return runs, err
}

func (f *Formula) preamble(order ranks) string {
	var text strings.Builder
	for i, constant := range f.texts {
		fmt.Fprintf(&text, "(define-fun text%d () Int %s)\n", i, order.of(constant))
	}
	text.WriteString(f.definitions.String())
	text.WriteString("(define-fun firstFault () Int ")
	for i, fault := range f.faults {
		fmt.Fprintf(&text, "(ite %s %d ", fault.when.text, i)
	}
	return text.String() + "(- 1)" + strings.Repeat(")", len(f.faults)) + ")\n"
}

// questions asks for the lines that read reads.
func (f *Formula) questions(check string) string {
	var text strings.Builder
	text.WriteString(check + "\n(eval firstFault :completion true)\n")
	for _, leaves := range [][]leaf{f.inputs, f.results} {
		for _, l := range leaves {
			fmt.Fprintf(&text, "(eval %s :completion true)\n", l.term.text)
		}
	}
	return text.String()
}

func (f *Formula) read(lines []string, order ranks) (run Run, rest []string, err error) {
	count := 2 + len(f.inputs) + len(f.results)
	if len(lines) < count || lines[0] != "sat" {
		return Run{}, nil, fmt.Errorf("z3 answered %.200q", strings.Join(lines, "; "))
	}
	if index, err := strconv.Atoi(lines[1]); err == nil {
		run.Fault = f.faults[index].description
	} else if lines[1] != "(- 1)" {
		return Run{}, nil, fmt.Errorf("z3 answered %q", lines[1])
	}
	run.Input = decode(f.inputs, lines[2:], order)
	run.Result = decode(f.results, lines[2+len(f.inputs):], order)
	return run, lines[count:], nil
}

func decode(leaves []leaf, lines []string, order ranks) Values {
	values := Values{}
	for i, l := range leaves {
		text := lines[i]
		if text == "0" || text == "false" {
			continue
		}
		if magnitude, negative := strings.CutPrefix(text, "(- "); negative {
			text = "-" + strings.TrimSuffix(magnitude, ")")
		}
		if rank, err := strconv.Atoi(text); err == nil && l.kind == stringKind {
			text = order.text(rank)
		}
		values[l.path] = text
	}
	return values
}

func (l leaf) encode(text string, order ranks) string {
	switch {
	case l.kind == stringKind:
		return order.of(text)
	case l.kind == boolKind:
		return strconv.FormatBool(text == "true")
	case text == "":
		return "0"
	case text[0] == '-':
		return "(- " + text[1:] + ")"
	}
	return text
}

// z3 returns the solver's output, of one line at least. Its exit status says
// nothing: after "unsat", the questions about the model fail. An error in the
// script comes before the verdict, and so hides it.
func z3(script string) ([]string, error) {
	command := exec.Command("z3", "-in", "-T:30")
	command.Stdin = strings.NewReader(script)
	output, err := command.Output()
	if len(output) == 0 {
		return nil, fmt.Errorf("z3 gave no answer: %w", err)
	}
	return strings.Split(string(bytes.TrimSpace(output)), "\n"), nil
}
