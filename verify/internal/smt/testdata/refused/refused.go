// Package refused holds Go that the translator must not pass over.
package refused

import (
	"errors"
	"math"
	"time"
)

type In struct {
	N       int64
	S       string
	F       float64
	List    []int64
	Table   map[string]int64
	Pointer *int64
	When    time.Time
	Err     error
	Call    func() int64
}

var global int64

func Loop(in In) (sum int64) {
	for i := range in.N {
		sum += i
	}
	return sum
}

func Recursion(in In) int64 {
	if in.N > 0 {
		return Recursion(In{N: in.N - 1})
	}
	return 0
}

func Shift(in In) int64         { return in.N << 1 }
func BitAnd(in In) int64        { return in.N & 1 }
func Complement(in In) int64    { return ^in.N }
func Float(in In) bool          { return in.F > 1 }
func FloatMax(in In) float64    { return max(in.F, 1) }
func FloatResult(in In) float64 { return in.F }
func ToFloat(in In) int64       { return int64(float64(in.N)) }
func ToString(in In) string     { return string(rune(in.N)) }
func Length(in In) int          { return len(in.S) }
func Joined(in In) bool         { return in.S+"a" == "ba" }
func Index(in In) int64         { return in.List[0] }
func Lookup(in In) int64        { return in.Table["a"] }
func InputPointer(in In) int64  { return *in.Pointer }
func NilPointer(in In) bool     { return in.Pointer == nil }
func Time(in In) bool           { return in.When.IsZero() }
func SameTime(in In) bool       { return in.When == time.Time{} }
func InputError(in In) bool     { return in.Err == nil }
func SameError(in In) bool      { return failure() == failure() }
func Library(in In) bool        { return errors.New("a") != nil || math.IsNaN(in.F) }
func Dynamic(in In) int64       { return in.Call() }
func Closure(in In) int64       { return func() int64 { return in.N }() }
func ReadGlobal(In) int64       { return global }
func Variadic(in In) int64      { return first(in.N, 2) }
func NeverReturns(In) int64     { panic("always") }
func TwoArguments(a, b In) bool { return a.N < b.N }

func WriteGlobal(in In) bool {
	global = in.N
	return true
}

func Array(in In) int64 {
	var pair [2]int64
	return pair[in.N]
}

func EitherPointer(in In) int64 {
	var a, b int64
	chosen := &a
	if in.N > 0 {
		chosen = &b
	}
	*chosen = 1
	return a
}

func MaybeNil(in In) bool {
	var chosen *int64
	if in.N > 0 {
		chosen = &in.N
	}
	return chosen == nil
}

func NilDereference(In) int64 {
	var missing *int64
	return *missing
}

func JoinedOnOnePath(in In) bool {
	if in.N > 0 {
		in.S += "a"
	}
	return in.S == "a"
}

func Defer(in In) bool {
	defer first()
	return true
}

func Goroutine(in In) bool {
	go first()
	return true
}

func first(list ...int64) int64 { return list[0] }

type problem struct{}

func (problem) Error() string { return "problem" }

func failure() error { return problem{} }
