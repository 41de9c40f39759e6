package smt

import (
	"go/types"
	"math/big"
	"slices"
)

// A value is what a Go variable holds: a term, a record, a pointer, null or an opaque.
type value interface{ isValue() }

// A term is an SMT expression of sort Int or Bool.
type term struct {
	text string
	sort string
}

// A record holds the fields of a struct, or the results of a call.
type record []value

// A pointer leads to a local variable, and through the fields in path.
type pointer struct {
	cell *cell
	path []int
}

// null is a pointer that is known to be nil.
type null struct{}

// An opaque is a value that the formula knows nothing about. It can be copied;
// any other use is an error. The text says what it is.
type opaque string

func (term) isValue()    {}
func (record) isValue()  {}
func (pointer) isValue() {}
func (null) isValue()    {}
func (opaque) isValue()  {}

func (null) String() string { return "a nil pointer" }

// A cell is a local variable whose address is taken.
type cell struct {
	content value
	owner   *frame
}

const (
	boolSort = "Bool"
	intSort  = "Int"
)

var (
	yes  = term{"true", boolSort}
	no   = term{"false", boolSort}
	zero = term{"0", intSort}
)

// A kind is a class of Go types that are translated alike.
type kind int

const (
	otherKind kind = iota
	boolKind
	intKind
	stringKind
	errorKind
	structKind
)

func kindOf(t types.Type) kind {
	if types.Identical(t, types.Universe.Lookup("error").Type()) {
		return errorKind
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		return structKind
	case *types.Basic:
		switch {
		case t.Info()&types.IsBoolean != 0:
			return boolKind
		case t.Info()&types.IsInteger != 0:
			return intKind
		case t.Info()&types.IsString != 0:
			return stringKind
		}
	}
	return otherKind
}

func zeroOf(t types.Type) value {
	switch kindOf(t) {
	case boolKind, errorKind:
		return no
	case intKind, stringKind: // the empty string has rank 0
		return zero
	case structKind:
		var fields record
		for field := range t.Underlying().(*types.Struct).Fields() {
			fields = append(fields, zeroOf(field.Type()))
		}
		return fields
	}
	if _, isPointer := t.Underlying().(*types.Pointer); isPointer {
		return null{}
	}
	return opaque("a value of type " + t.String())
}

// rangeOf returns the least and greatest value of an integer type, on a 64-bit machine.
func rangeOf(t types.Type) (least, greatest *big.Int) {
	bits := uint(8 * types.SizesFor("gc", "amd64").Sizeof(t))
	one := big.NewInt(1)
	if t.Underlying().(*types.Basic).Info()&types.IsUnsigned != 0 {
		limit := new(big.Int).Lsh(one, bits)
		return new(big.Int), limit.Sub(limit, one)
	}
	limit := new(big.Int).Lsh(one, bits-1)
	return new(big.Int).Neg(limit), limit.Sub(limit, one)
}

func number(n *big.Int) term {
	if n.Sign() < 0 {
		return term{"(- " + new(big.Int).Neg(n).String() + ")", intSort}
	}
	return term{n.String(), intSort}
}

func (p pointer) field(index int) pointer {
	return pointer{p.cell, append(slices.Clone(p.path), index)}
}

func (p pointer) load() value {
	content := p.cell.content
	for _, index := range p.path {
		content = content.(record)[index]
	}
	return content
}

// replaced returns whole with the part at path set. Records are never changed
// in place, because copies of a struct share them.
func replaced(whole value, path []int, part value) value {
	if len(path) == 0 {
		return part
	}
	fields := slices.Clone(whole.(record))
	fields[path[0]] = replaced(fields[path[0]], path[1:], part)
	return fields
}
