package smt_test

import (
	"fmt"
	"go/token"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/ssa"

	"github.com/setpoint/setpoint/verify/internal/smt"
	"github.com/setpoint/setpoint/verify/internal/smt/testdata/accepted"
)

var load = sync.OnceValues(func() ([]*ssa.Package, error) {
	return smt.Load(".", nil, "./testdata/accepted", "./testdata/refused", "github.com/setpoint/setpoint/workload")
})

// exported returns the exported functions of a package in testdata.
func exported(t *testing.T, packageName string) map[string]*ssa.Function {
	packages, err := load()
	require.NoError(t, err)
	functions := map[string]*ssa.Function{}
	for _, p := range packages {
		for name, member := range p.Members {
			if function, ok := member.(*ssa.Function); ok && p.Pkg.Name() == packageName && token.IsExported(name) {
				functions[name] = function
			}
		}
	}
	require.NotEmpty(t, functions)
	return functions
}

func translate(t *testing.T, name string) *smt.Formula {
	smt.RequireZ3(t)
	formula, err := smt.Translate(exported(t, "accepted")[name])
	require.NoError(t, err)
	return formula
}

// A sample is a compiled function, with an independent account of when it faults.
type sample struct {
	run    func(accepted.In) accepted.Out
	faults func(accepted.In) bool
}

func never(accepted.In) bool { return false }

func overflows(exact func(z, a, b *big.Int) *big.Int) func(accepted.In) bool {
	return func(in accepted.In) bool { return !exact(new(big.Int), big.NewInt(in.A), big.NewInt(in.B)).IsInt64() }
}

func outside32(n int64) bool { return n < math.MinInt32 || n > math.MaxInt32 }

var samples = map[string]sample{
	"Add":       {accepted.Add, overflows((*big.Int).Add)},
	"Subtract":  {accepted.Subtract, overflows((*big.Int).Sub)},
	"Multiply":  {accepted.Multiply, overflows((*big.Int).Mul)},
	"Divide":    {accepted.Divide, func(in accepted.In) bool { return in.B == 0 || overflows((*big.Int).Quo)(in) }},
	"Remainder": {accepted.Remainder, func(in accepted.In) bool { return in.B == 0 }},
	"Negate":    {accepted.Negate, func(in accepted.In) bool { return in.A == math.MinInt64 }},
	"Add32":     {accepted.Add32, func(in accepted.In) bool { return outside32(int64(in.X) + int64(in.Y)) }},
	"Narrow":    {accepted.Narrow, func(in accepted.In) bool { return outside32(in.A) }},
	"Unsigned":  {accepted.Unsigned, func(in accepted.In) bool { return in.X < int32(in.U) || in.X > math.MaxUint8 }},
	"Panic":     {accepted.Panic, func(in accepted.In) bool { return in.P && in.Q }},

	"Comparisons":   {accepted.Comparisons, never},
	"MinMax":        {accepted.MinMax, never},
	"ShortCircuit":  {accepted.ShortCircuit, never},
	"Switch":        {accepted.Switch, never},
	"Strings":       {accepted.Strings, never},
	"Structs":       {accepted.Structs, never},
	"Pointers":      {accepted.Pointers, never},
	"NilGuard":      {accepted.NilGuard, never},
	"Results":       {accepted.Results, never},
	"Errors":        {accepted.Errors, never},
	"Optional":      {accepted.Optional, never},
	"Percent":       {accepted.Percent, never},
	"QuantityAdd":   {accepted.QuantityAdd, never},
	"QuantityTimes": {accepted.QuantityTimes, never},
	"Refs":          {accepted.Refs, never},
}

// inputs pairs every edge value with every other, and fills the rest at random.
func inputs() []accepted.In {
	wide := []int64{math.MinInt64, -math.MaxInt64, math.MinInt32 - 1, -7, -1, 0, 1, 2, 1001, math.MaxInt32, math.MaxInt32 + 1, math.MaxInt64}
	narrow := []int32{math.MinInt32, -101, -7, -1, 0, 1, 2, 3, 100, 255, 256, math.MaxInt32}
	texts := []string{"", "a", "ab", "b", "B", "constant", "zz"}
	random := rand.New(rand.NewPCG(1, 2))
	var all []accepted.In
	for i := range wide {
		for j := range wide {
			all = append(all, accepted.In{
				A: wide[i], B: wide[j], X: narrow[j], Y: narrow[i], U: uint8(random.IntN(5)),
				P: random.IntN(2) == 0, Q: random.IntN(2) == 0,
				S: texts[random.IntN(len(texts))], T: texts[random.IntN(len(texts))],
			})
		}
	}
	return all
}

func valuesOf[T accepted.In | accepted.Out](prefix string, fields T) smt.Values {
	values := smt.Values{}
	for field, value := range reflect.ValueOf(fields).Fields() {
		if !value.IsZero() {
			values[prefix+field.Name] = fmt.Sprint(value)
		}
	}
	return values
}

func TestFormulaAgreesWithGo(t *testing.T) {
	require.Len(t, samples, len(exported(t, "accepted")))
	all := inputs()
	var encoded []smt.Values
	for _, in := range all {
		encoded = append(encoded, valuesOf("", in))
	}
	for name, sample := range samples {
		t.Run(name, func(t *testing.T) {
			runs, err := translate(t, name).Evaluate(encoded)
			require.NoError(t, err)
			for i, in := range all {
				require.Equal(t, sample.faults(in), runs[i].Fault != "", "fault %q on %+v", runs[i].Fault, in)
				if !sample.faults(in) {
					require.Equal(t, valuesOf("result.", sample.run(in)), runs[i].Result, "on %+v", in)
				}
			}
		})
	}
}

func TestUnknownGoIsAnError(t *testing.T) {
	causes := map[string]string{
		"Loop": "a loop", "Recursion": "recursion", "Shift": "<<", "Float": "float64", "Length": "len",
		"Joined": "joined strings", "JoinedOnOnePath": "joined strings", "EitherPointer": "depends on a branch",
		"Library": "errors.New", "ReadGlobal": "global", "TwoArguments": "one struct",
	}
	for name, function := range exported(t, "refused") {
		_, err := smt.Translate(function)
		assert.ErrorContains(t, err, causes[name], name)
	}
}

func TestFindNamesTheFault(t *testing.T) {
	run, err := translate(t, "Remainder").Find(smt.Fault)
	require.NoError(t, err)
	assert.Regexp(t, `^division by zero at .*accepted.go:\d+:\d+, in Remainder$`, run.Fault)
	assert.Empty(t, run.Input["B"])
}

func TestFindProvesThatThereIsNone(t *testing.T) {
	run, err := translate(t, "ShortCircuit").Find(smt.Fault)
	require.NoError(t, err)
	assert.Nil(t, run)
}

func TestFindReturnsInputsThatGoConfirms(t *testing.T) {
	run, err := translate(t, "Strings").Find("(and result.OK (= result.N 4))")
	require.NoError(t, err)
	x, _ := strconv.Atoi(run.Input["X"])
	y, _ := strconv.Atoi(run.Input["Y"])
	out := accepted.Strings(accepted.In{X: int32(x), Y: int32(y), S: run.Input["S"], T: run.Input["T"]})
	assert.True(t, out.OK)
	assert.EqualValues(t, 4, out.N)
}

func TestABadConditionIsNoProof(t *testing.T) {
	_, err := translate(t, "Add").Find("false) (assert misspelt")
	assert.ErrorContains(t, err, "misspelt")
}
