package smt

import (
	"fmt"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// Fault is the condition that the function overflows, divides by zero or panics.
const Fault = "fault"

// Result is the function's result in a condition. A field of it is Result + ".Name".
const Result = "result"

// A Formula gives a function's result, and whether it faults, for every input.
type Formula struct {
	script
	inputs, results []leaf
}

// A leaf is an integer, bool or string in the function's argument or result.
type leaf struct {
	path string
	kind kind
	term term
}

// Translate translates a function that takes one struct and returns one value.
func Translate(function *ssa.Function) (formula *Formula, err error) {
	signature := function.Signature
	if len(function.Params) != 1 || kindOf(function.Params[0].Type()) != structKind || signature.Results().Len() != 1 {
		return nil, fmt.Errorf("%s must take one struct and return one value", function)
	}
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case refusal:
			formula, err = nil, problem.error
		default:
			panic(problem)
		}
	}()
	formula = &Formula{script: script{names: map[string]term{}}}
	argument := formula.declare("", function.Params[0].Type())
	formula.define(Result, signature.Results().At(0).Type(), formula.run(function, []value{argument}, nil, yes))
	anyFault := no
	for _, f := range formula.faults {
		anyFault = formula.or(anyFault, f.when)
	}
	fmt.Fprintf(&formula.definitions, "(define-fun %s () Bool %s)\n", Fault, anyFault.text)
	return formula, nil
}

// declare makes the part of the argument at path range over all values of its type.
func (f *Formula) declare(path string, t types.Type) value {
	input := leaf{path, kindOf(t), term{fmt.Sprint("in", len(f.inputs)), intSort}}
	switch input.kind {
	case structKind:
		var fields record
		for field := range t.Underlying().(*types.Struct).Fields() {
			fields = append(fields, f.declare(strings.TrimPrefix(path+"."+field.Name(), "."), field.Type()))
		}
		return fields
	case boolKind:
		input.term.sort = boolSort
	case errorKind, otherKind:
		return opaque("an input of type " + t.String())
	}
	f.inputs = append(f.inputs, input)
	fmt.Fprintf(&f.definitions, "(declare-const %s %s) ; %s\n", input.term.text, input.term.sort, path)
	switch input.kind {
	case intKind:
		fmt.Fprintf(&f.definitions, "(assert %s)\n", f.inRange(input.term, t).text)
	case stringKind:
		fmt.Fprintf(&f.definitions, "(assert (>= %s 0))\n", input.term.text)
	}
	return input.term
}

// define names the part of the result at path.
func (f *Formula) define(path string, t types.Type, v value) {
	switch v := v.(type) {
	case record:
		fields := t.Underlying().(*types.Struct)
		for i := range v {
			f.define(path+"."+fields.Field(i).Name(), fields.Field(i).Type(), v[i])
		}
	case term:
		f.results = append(f.results, leaf{path, kindOf(t), v})
		fmt.Fprintf(&f.definitions, "(define-fun %s () %s %s)\n", path, v.sort, v.text)
	default:
		panic(refusal{fmt.Errorf("cannot translate %s, which is %v", path, v)})
	}
}

// Within returns the condition that every integer input lies between 0 and limit.
func (f *Formula) Within(limit int) string {
	condition := "(and true"
	for _, input := range f.inputs {
		if input.kind == intKind {
			condition += fmt.Sprintf(" (<= 0 %s %d)", input.term.text, limit)
		}
	}
	return condition + ")"
}

// Integers returns the paths of the integer inputs.
func (f *Formula) Integers() []string {
	var paths []string
	for _, input := range f.inputs {
		if input.kind == intKind {
			paths = append(paths, input.path)
		}
	}
	return paths
}
