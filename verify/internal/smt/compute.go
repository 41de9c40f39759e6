package smt

import (
	"go/token"
	"go/types"
	"math/big"

	"golang.org/x/tools/go/ssa"
)

// compute translates an instruction that yields a value.
func (f *frame) compute(instruction ssa.Value) value {
	switch in := instruction.(type) {
	case *ssa.Phi:
		var merged value
		for i, from := range in.Block().Preds {
			if taken, ok := f.edges[edge{from, in.Block()}]; ok {
				merged = f.choose(taken, f.value(in.Edges[i]), merged)
			}
		}
		return merged
	case *ssa.BinOp:
		return f.binary(in)
	case *ssa.UnOp:
		return f.unary(in)
	case *ssa.Call:
		return f.call(in)
	case *ssa.Convert:
		if kindOf(in.X.Type()) == intKind && kindOf(in.Type()) == intKind {
			return f.fit(f.term(in.X), in.Type())
		}
	case *ssa.ChangeType:
		if kindOf(in.X.Type()) == kindOf(in.Type()) {
			return f.value(in.X)
		}
	case *ssa.Alloc:
		return pointer{cell: &cell{zeroOf(in.Type().Underlying().(*types.Pointer).Elem()), f}}
	case *ssa.FieldAddr:
		return f.pointer(in.X).field(in.Field)
	case *ssa.Field:
		return as[record](f, f.value(in.X))[in.Field]
	case *ssa.Extract:
		return as[record](f, f.value(in.Tuple))[in.Index]
	case *ssa.MakeInterface:
		if kindOf(in.Type()) == errorKind {
			return yes
		}
		return opaque("an interface value")
	case *ssa.IndexAddr:
		if _, fixed := in.Index.(*ssa.Const); fixed && isVariadic(in.X) {
			return opaque("a variadic argument")
		}
	case *ssa.Slice:
		if in.Low == nil && in.High == nil && isVariadic(in.X) {
			return opaque("variadic arguments")
		}
	}
	panic(f.refuse(instruction.String()))
}

// isVariadic recognizes the array that the compiler fills for a variadic call,
// such as one that formats an error. Its content is dropped: the callee gets an opaque.
func isVariadic(v ssa.Value) bool {
	array, ok := v.(*ssa.Alloc)
	return ok && array.Comment == "varargs"
}

func (f *frame) unary(in *ssa.UnOp) value {
	switch in.Op {
	case token.MUL:
		return f.pointer(in.X).load()
	case token.NOT:
		return f.not(f.term(in.X))
	case token.SUB:
		return f.fit(f.apply(intSort, "-", f.term(in.X)), in.Type())
	}
	panic(f.refuse(in.String()))
}

func (f *frame) binary(in *ssa.BinOp) value {
	operands := kindOf(in.X.Type())
	switch in.Op {
	case token.EQL:
		return f.equal(in)
	case token.NEQ:
		return f.not(f.equal(in))
	case token.LSS, token.LEQ, token.GTR, token.GEQ:
		return f.apply(boolSort, in.Op.String(), f.term(in.X), f.term(in.Y))
	case token.ADD, token.SUB, token.MUL:
		if operands == stringKind {
			return opaque("joined strings")
		}
		return f.fit(f.apply(intSort, in.Op.String(), f.term(in.X), f.term(in.Y)), in.Type())
	case token.QUO:
		return f.fit(f.truncated("div", f.term(in.X), f.term(in.Y)), in.Type())
	case token.REM:
		return f.truncated("mod", f.term(in.X), f.term(in.Y))
	}
	panic(f.refuse(in.String()))
}

// truncated applies div or mod as Go does. SMT-LIB's agree with Go's only for a
// dividend that is not negative.
func (f *frame) truncated(operator string, dividend, divisor term) term {
	f.require(f.not(f.apply(boolSort, "=", divisor, zero)), "division by zero")
	mirrored := f.apply(intSort, "-", f.apply(intSort, operator, f.apply(intSort, "-", dividend), divisor))
	return f.ite(f.apply(boolSort, ">=", dividend, zero), f.apply(intSort, operator, dividend, divisor), mirrored)
}

// fit gives an exact result its Go type.
func (f *frame) fit(exact term, t types.Type) term {
	if f.function.String() != wrapsOnPurpose {
		f.require(f.inRange(exact, t), "overflow of "+t.String())
		return exact
	}
	least, greatest := rangeOf(t)
	size := new(big.Int).Sub(greatest, least)
	size.Add(size, big.NewInt(1))
	offset := f.apply(intSort, "mod", f.apply(intSort, "-", exact, number(least)), number(size))
	return f.ite(f.inRange(exact, t), exact, f.apply(intSort, "+", offset, number(least)))
}

func (f *frame) equal(in *ssa.BinOp) term {
	if kindOf(in.X.Type()) == errorKind && (isNil(in.X) || isNil(in.Y)) {
		return f.apply(boolSort, "=", f.term(in.X), f.term(in.Y))
	}
	if isNil(in.Y) {
		switch f.value(in.X).(type) {
		case pointer:
			return no
		case null:
			return yes
		}
	}
	return f.same(f.value(in.X), f.value(in.Y), in.X.Type())
}

func isNil(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.IsNil()
}

func (f *frame) same(a, b value, t types.Type) term {
	switch kindOf(t) {
	case boolKind, intKind, stringKind:
		return f.apply(boolSort, "=", as[term](f, a), as[term](f, b))
	case structKind:
		all, fields := yes, t.Underlying().(*types.Struct)
		for i := range fields.NumFields() {
			if field := fields.Field(i); field.Name() != "_" {
				all = f.and(all, f.same(a.(record)[i], b.(record)[i], field.Type()))
			}
		}
		return all
	}
	panic(f.refuse("a comparison of values of type " + t.String()))
}
