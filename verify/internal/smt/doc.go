// Package smt turns a loop-free Go function, and all that it calls, into an
// SMT-LIB formula, and puts questions about it to z3.
//
// [Load] builds the SSA form, [Translate] makes a [Formula], [Formula.Find]
// searches all inputs, and [Formula.Evaluate] runs the formula on given ones.
//
// Go's values become:
//
//   - integers: unbounded integers. A result outside its type's range, a
//     conversion that loses bits, a division by zero and a panic each set
//     [Fault]. Without a fault, the formula computes what Go does.
//   - strings: their rank in the order of all strings, since they can only be compared.
//   - errors: whether they are non-nil.
//   - structs: their fields.
//   - pointers: the local variable, or field of one, that they point to, or nil.
//
// A value of any other type can be copied, and nothing else. Every instruction
// or use of a value that is not listed here makes Translate return an error,
// unless a constant condition cuts it off from every path.
package smt
