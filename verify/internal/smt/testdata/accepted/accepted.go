// Package accepted holds one function for each kind of Go that the translator knows.
package accepted

import (
	"cmp"
	"strings"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

type In struct {
	A, B int64
	X, Y int32
	U    uint8
	P, Q bool
	S, T string
}

type Out struct {
	N  int64
	OK bool
	S  string
}

func Add(in In) Out       { return Out{N: in.A + in.B} }
func Subtract(in In) Out  { return Out{N: in.A - in.B} }
func Multiply(in In) Out  { return Out{N: in.A * in.B} }
func Divide(in In) Out    { return Out{N: in.A / in.B} }
func Remainder(in In) Out { return Out{N: in.A % in.B} }
func Negate(in In) Out    { return Out{N: -in.A} }
func Add32(in In) Out     { return Out{N: int64(in.X + in.Y)} }
func Narrow(in In) Out    { return Out{N: int64(int32(in.A))} }
func Unsigned(in In) Out  { return Out{N: int64(uint8(in.X) - in.U)} }

func Comparisons(in In) Out {
	return Out{N: bit(in.X < in.Y) + 2*bit(in.X <= in.Y) + 4*bit(in.X > in.Y) + 8*bit(in.X >= in.Y) +
		16*bit(in.X == in.Y) + 32*bit(in.X != in.Y) + 64*bit(in.P == in.Q) + 128*bit(!in.P)}
}

func bit(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

func MinMax(in In) Out { return Out{N: max(min(in.A, in.B, 7), int64(in.X), -3), S: min(in.S, in.T)} }

// ShortCircuit never divides by zero.
func ShortCircuit(in In) Out {
	x, y := int64(in.X), int64(in.Y)
	return Out{OK: y != 0 && quotient(x, y) > 0 || x == 0 || y%x == 0 && in.P}
}

func quotient(a, b int64) int64 { return a / b }

func Switch(in In) Out {
	n := int64(in.X)
	switch in.U {
	case 0:
		n++
		fallthrough
	case 1, 2:
		n *= 3
	case 3:
		if in.P {
			break
		}
		return Out{N: n, S: "early"}
	default:
		n = -n
	}
	return Out{N: n, OK: true}
}

func Strings(in In) Out {
	out := Out{N: int64(3*strings.Compare(in.S, in.T) + cmp.Compare(in.X, in.Y)), OK: in.S < "b" && in.T != "", S: in.T}
	if in.S == "ab" {
		out.S = "constant"
	}
	return out
}

type pair struct{ first, second int64 }

type nest struct {
	inner   pair
	flag    bool
	carried []int
}

func Structs(in In) Out {
	original := nest{inner: pair{in.A, in.B}, flag: in.P}
	duplicate := original
	if in.Q {
		duplicate.inner.second = in.A
	}
	return Out{N: original.inner.second, OK: duplicate.inner == original.inner && swapped(duplicate.inner).first != 1}
}

func swapped(p pair) pair {
	p.first, p.second = p.second, p.first
	return p
}

func Pointers(in In) Out {
	n := nest{inner: pair{int64(in.X), int64(in.Y)}}
	alias := &n.inner
	before := alias.first
	if in.P {
		alias.raise(in.Q)
	}
	n.inner.raise(in.U > 1)
	return Out{N: n.inner.first - before + 2*alias.second}
}

func (p *pair) raise(both bool) {
	if p == nil {
		return
	}
	p.first += 5
	if both {
		increase(&p.second)
	}
}

func increase(n *int64) { *n++ }

// NilGuard never reaches the loop.
func NilGuard(in In) Out {
	var holder struct{ missing *nest }
	if in.P {
		return Out{N: holder.missing.sum(in.A)}
	}
	return Out{N: in.B, OK: holder.missing != nil || in.Q}
}

func (n *nest) sum(total int64) int64 {
	if n != nil {
		for _, next := range n.carried {
			total += int64(next)
		}
	}
	return total
}

func Results(in In) Out {
	low, high := ordered(in.A, in.B)
	_, last := ordered(in.S, in.T)
	return Out{N: low, OK: high > 2, S: last}
}

func ordered[T cmp.Ordered](a, b T) (low, high T) {
	if a > b {
		return b, a
	}
	low, high = a, b
	return
}

func Errors(in In) Out {
	err := invalid.Within("outer."+in.S, check(in))
	return Out{OK: err == nil, N: bit(nil != check(in))}
}

func check(in In) error {
	switch {
	case in.X < 0:
		return invalid.Field("x", "%d is negative", in.X)
	case in.P:
		return &workload.FieldError{Field: "p"}
	}
	return nil
}

func Panic(in In) Out {
	if in.P && in.Q {
		panic("both")
	}
	return Out{OK: in.P}
}

func Optional(in In) Out {
	var o workload.Optional[int64]
	if in.P {
		o = workload.Some(in.A)
	}
	value, set := o.Get()
	return Out{N: o.Or(in.B), OK: set && o.IsSet() && value > 0}
}

func Percent(in In) Out {
	c := workload.CountOrPercent{Value: in.X, IsPercent: in.P}
	return Out{N: c.RoundUp(in.Y), OK: c.RoundDown(in.Y) == c.RoundUp(in.Y)}
}

func QuantityAdd(in In) Out {
	return Out{N: workload.Quantity(in.A).Add(workload.Quantity(in.B)).Value()}
}

func QuantityTimes(in In) Out { return Out{N: workload.Quantity(in.A).Times(in.B).Milli()} }

func Refs(in In) Out {
	return Out{N: int64(workload.Ref{Namespace: in.S, Name: in.T}.Compare(workload.Ref{Namespace: in.T, Name: "a"}))}
}
