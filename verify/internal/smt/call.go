package smt

import (
	"math/big"

	"golang.org/x/tools/go/ssa"
)

const module = "github.com/setpoint/setpoint"

// wrapsOnPurpose is the one function that lets a product wrap around, to detect
// that it did. Its arithmetic is translated modulo 2^64, without a fault.
const wrapsOnPurpose = "(" + module + "/workload.Quantity).Times"

func (f *frame) call(in *ssa.Call) value {
	arguments := f.all(in.Call.Args)
	if builtin, ok := in.Call.Value.(*ssa.Builtin); ok {
		return f.builtin(builtin.Name(), arguments)
	}
	callee, ok := in.Call.Value.(*ssa.Function)
	if !ok {
		panic(f.refuse("the dynamic call " + in.String()))
	}
	if result, ok := f.summary(callee, arguments); ok {
		return result
	}
	if len(callee.Blocks) == 0 {
		panic(f.refuse("a call of " + callee.String() + ", whose source is not loaded"))
	}
	for active := f; active != nil; active = active.caller {
		if active.function == callee {
			panic(f.refuse("recursion"))
		}
	}
	return f.run(callee, arguments, f, f.here())
}

func (f *frame) builtin(name string, arguments []value) term {
	better, ok := map[string]string{"min": "<", "max": ">"}[name]
	if !ok {
		panic(f.refuse("the built-in function " + name))
	}
	best := as[term](f, arguments[0])
	for _, argument := range arguments[1:] {
		next := as[term](f, argument)
		best = f.ite(f.apply(boolSort, better, next, best), next, best)
	}
	return best
}

// summary stands in for the four functions that are trusted, not translated.
func (f *frame) summary(callee *ssa.Function, arguments []value) (result value, known bool) {
	if generic := callee.Origin(); generic != nil {
		callee = generic
	}
	switch callee.String() {
	case "cmp.Compare", "strings.Compare":
		a, b := as[term](f, arguments[0]), as[term](f, arguments[1])
		notLess := f.ite(f.apply(boolSort, ">", a, b), number(big.NewInt(1)), zero)
		return f.ite(f.apply(boolSort, "<", a, b), number(big.NewInt(-1)), notLess), true
	case module + "/internal/invalid.Field":
		return yes, true
	case module + "/internal/invalid.Within":
		return arguments[1], true
	}
	return nil, false
}
