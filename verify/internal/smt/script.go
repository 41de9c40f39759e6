package smt

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// A script collects the definitions of a formula. Equal expressions share one name.
type script struct {
	definitions strings.Builder
	names       map[string]term
	// texts are the string constants. The rank of texts[i] is named "textI".
	texts  []string
	faults []fault
}

// A fault is one way for the code to go wrong, and the condition under which it does.
type fault struct {
	when        term
	description string
}

func (s *script) apply(sort, operator string, operands ...term) term {
	expression := "(" + operator
	for _, operand := range operands {
		expression += " " + operand.text
	}
	expression += ")"
	named, known := s.names[expression]
	if !known {
		named = term{fmt.Sprint("t", len(s.names)), sort}
		s.names[expression] = named
		// z3 takes minutes to read a long chain of define-fun.
		fmt.Fprintf(&s.definitions, "(declare-const %[1]s %[2]s) (assert (= %[1]s %[3]s))\n", named.text, sort, expression)
	}
	return named
}

func (s *script) not(a term) term {
	switch a {
	case yes:
		return no
	case no:
		return yes
	}
	return s.apply(boolSort, "not", a)
}

func (s *script) and(a, b term) term {
	switch {
	case a == yes || b == no:
		return b
	case b == yes:
		return a
	}
	return s.apply(boolSort, "and", a, b)
}

func (s *script) or(a, b term) term {
	if a == no {
		return b
	}
	return s.apply(boolSort, "or", a, b)
}

func (s *script) ite(condition, then, otherwise term) term {
	if condition == yes || then == otherwise {
		return then
	}
	return s.apply(then.sort, "ite", condition, then, otherwise)
}

func (s *script) inRange(n term, t types.Type) term {
	least, greatest := rangeOf(t)
	return s.apply(boolSort, "<=", number(least), n, number(greatest))
}

func (s *script) text(constant string) term {
	if !slices.Contains(s.texts, constant) {
		s.texts = append(s.texts, constant)
	}
	return term{fmt.Sprint("text", slices.Index(s.texts, constant)), intSort}
}

// choose is ite for any value. A nil otherwise means that there is no other case.
func (s *script) choose(condition term, then, otherwise value) value {
	if condition == yes || otherwise == nil {
		return then
	}
	switch then := then.(type) {
	case term:
		if otherwise, ok := otherwise.(term); ok {
			return s.ite(condition, then, otherwise)
		}
		return otherwise
	case record:
		fields := make(record, len(then))
		for i := range then {
			fields[i] = s.choose(condition, then[i], otherwise.(record)[i])
		}
		return fields
	case null:
		if _, ok := otherwise.(null); ok {
			return then
		}
	case opaque:
		return then
	}
	return opaque("a pointer that depends on a branch")
}
