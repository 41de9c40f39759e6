package smt

import (
	"fmt"
	"go/constant"
	"go/token"
	"math/big"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A frame is one call of a function. Its blocks are each translated once,
// predecessors first, under the condition that control reaches them.
type frame struct {
	*script
	function *ssa.Function
	caller   *frame
	// called is the condition under which the call happens at all. reached and
	// edges are relative to it.
	called  term
	reached term
	edges   map[edge]term
	passed  map[*ssa.BasicBlock]bool
	values  map[ssa.Value]value
	result  value
	at      token.Pos
}

type edge struct{ from, to *ssa.BasicBlock }

// A refusal names Go that cannot be translated. It travels as a panic, up to Translate.
type refusal struct{ error }

func (f *frame) refuse(what string) refusal {
	return refusal{fmt.Errorf("%s: cannot translate %s", f.where(), what)}
}

func (f *frame) where() string {
	return fmt.Sprintf("%s, in %s", f.function.Prog.Fset.Position(f.at), f.function.Name())
}

// require records that the code goes wrong if it gets here and condition is false.
func (f *frame) require(condition term, otherwise string) {
	when := f.and(f.here(), f.not(condition))
	f.faults = append(f.faults, fault{when, otherwise + " at " + f.where()})
}

func (f *frame) here() term { return f.and(f.called, f.reached) }

func (s *script) run(function *ssa.Function, arguments []value, caller *frame, called term) value {
	f := &frame{
		script: s, function: function, caller: caller, called: called,
		edges: map[edge]term{}, passed: map[*ssa.BasicBlock]bool{},
		values: map[ssa.Value]value{}, at: function.Pos(),
	}
	for i, parameter := range function.Params {
		f.values[parameter] = arguments[i]
	}
	for _, block := range orderedBlocks(function) {
		f.enter(block)
	}
	if f.result == nil {
		panic(f.refuse("a function that never returns"))
	}
	return f.result
}

// orderedBlocks puts each block after its predecessors, but for those that loop back.
func orderedBlocks(function *ssa.Function) []*ssa.BasicBlock {
	var finished []*ssa.BasicBlock
	seen := map[*ssa.BasicBlock]bool{}
	var visit func(*ssa.BasicBlock)
	visit = func(block *ssa.BasicBlock) {
		seen[block] = true
		for _, next := range block.Succs {
			if !seen[next] {
				visit(next)
			}
		}
		finished = append(finished, block)
	}
	visit(function.Blocks[0])
	slices.Reverse(finished)
	return finished
}

// enter translates a block, unless no path leads to it, as after a test of a nil pointer.
func (f *frame) enter(block *ssa.BasicBlock) {
	f.passed[block] = true
	f.reached = no
	if block.Index == 0 {
		f.reached = yes
	}
	for _, from := range block.Preds {
		if taken, ok := f.edges[edge{from, block}]; ok {
			f.reached = f.or(f.reached, taken)
		}
	}
	if f.reached == no {
		return
	}
	for _, instruction := range block.Instrs {
		f.execute(instruction)
	}
}

func (f *frame) execute(instruction ssa.Instruction) {
	if instruction.Pos().IsValid() {
		f.at = instruction.Pos()
	}
	block := instruction.Block()
	switch in := instruction.(type) {
	case *ssa.Jump:
		f.follow(edge{block, block.Succs[0]}, yes)
	case *ssa.If:
		condition := f.term(in.Cond)
		f.follow(edge{block, block.Succs[0]}, condition)
		f.follow(edge{block, block.Succs[1]}, f.not(condition))
	case *ssa.Return:
		results := record(f.all(in.Results))
		if len(results) == 1 {
			f.result = f.choose(f.reached, results[0], f.result)
		} else {
			f.result = f.choose(f.reached, results, f.result)
		}
	case *ssa.Panic:
		f.require(no, "panic")
	case *ssa.Store:
		f.store(in)
	case ssa.Value:
		f.values[in] = f.compute(in)
	default:
		panic(f.refuse(instruction.String()))
	}
}

func (f *frame) follow(e edge, condition term) {
	taken := f.and(f.reached, condition)
	if taken == no {
		return
	}
	if f.passed[e.to] {
		panic(f.refuse("a loop"))
	}
	if other, both := f.edges[e]; both {
		taken = f.or(other, taken)
	}
	f.edges[e] = taken
}

// store takes effect only on the paths that run it, so one memory serves all paths.
func (f *frame) store(in *ssa.Store) {
	if element, ok := in.Addr.(*ssa.IndexAddr); ok && isVariadic(element.X) {
		return
	}
	target := f.pointer(in.Addr)
	condition := f.reached
	if target.cell.owner != f {
		condition = f.here()
	}
	stored := f.choose(condition, f.value(in.Val), target.load())
	target.cell.content = replaced(target.cell.content, target.path, stored)
}

func (f *frame) value(v ssa.Value) value {
	if c, ok := v.(*ssa.Const); ok {
		return f.constant(c)
	}
	known, ok := f.values[v]
	if !ok {
		panic(f.refuse("a use of the package variable, function value or captured variable " + v.Name()))
	}
	return known
}

func (f *frame) constant(c *ssa.Const) value {
	if c.Value == nil {
		return zeroOf(c.Type())
	}
	switch kindOf(c.Type()) {
	case boolKind:
		return term{c.Value.String(), boolSort}
	case stringKind:
		return f.text(constant.StringVal(c.Value))
	case intKind:
		if n, ok := new(big.Int).SetString(constant.ToInt(c.Value).ExactString(), 10); ok {
			return number(n)
		}
	}
	return opaque("the constant " + c.String())
}

func (f *frame) all(operands []ssa.Value) []value {
	values := make([]value, len(operands))
	for i, operand := range operands {
		values[i] = f.value(operand)
	}
	return values
}

func (f *frame) term(v ssa.Value) term       { return as[term](f, f.value(v)) }
func (f *frame) pointer(v ssa.Value) pointer { return as[pointer](f, f.value(v)) }

// as is the one door through which values are used, and it is shut to an opaque.
func as[T value](f *frame, v value) T {
	known, ok := v.(T)
	if !ok {
		panic(f.refuse(fmt.Sprint("a use of ", v)))
	}
	return known
}
