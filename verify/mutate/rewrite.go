package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/packages"
)

// A rewriter puts a switch (see switches.go.txt) at each place that can be mutated.
type rewriter struct {
	*packages.Package
	file    *ast.File
	mutants []string
}

// An edit builds a node's replacement, once its children have been replaced.
type edit func() ast.Node

func (r *rewriter) rewrite(file *ast.File) {
	r.file = file
	file.Comments = nil
	// Edits are planned on the way down, while the children still have their types.
	edits := map[ast.Node]edit{}
	astutil.Apply(file, func(c *astutil.Cursor) bool {
		if r.mustStay(c) {
			return false
		}
		if e, ok := c.Node().(ast.Expr); ok && r.TypesInfo.Types[e].Value != nil {
			c.Replace(r.constant(e))
			return false
		}
		edits[c.Node()] = r.plan(c)
		return true
	}, func(c *astutil.Cursor) bool {
		if planned := edits[c.Node()]; planned != nil {
			c.Replace(planned())
		}
		return true
	})
}

// mustStay finds the places where Go wants a constant, and the sizes given to
// make, which are mostly hints.
func (r *rewriter) mustStay(c *astutil.Cursor) bool {
	switch n := c.Node().(type) {
	case *ast.GenDecl:
		return n.Tok != token.VAR
	case *ast.ArrayType:
		return true
	case *ast.BinaryExpr:
		return n.Op == token.SHL || n.Op == token.SHR
	case *ast.CallExpr:
		return r.builtin(n) == "make"
	}
	_, inPair := c.Parent().(*ast.KeyValueExpr)
	return inPair && c.Name() == "Key"
}

func (r *rewriter) plan(c *astutil.Cursor) edit {
	switch n := c.Node().(type) {
	case *ast.BinaryExpr:
		return r.binary(n)
	case *ast.UnaryExpr:
		return r.unary(n)
	case *ast.CallExpr:
		if name := r.builtin(n); name == "min" || name == "max" {
			id := r.add(n.Pos(), name+" swapped")
			function := map[string]string{"min": "mutantMin", "max": "mutantMax"}[name]
			return func() ast.Node { return call(function, id, n.Args...) }
		}
	case *ast.IfStmt:
		switch n.Cond.(type) {
		case *ast.Ident, *ast.SelectorExpr, *ast.CallExpr, *ast.IndexExpr:
			id := r.add(n.Cond.Pos(), "condition negated")
			return func() ast.Node { n.Cond = flip(id, n.Cond); return n }
		}
	case ast.Stmt:
		if c.Index() >= 0 && r.removable(n) {
			return r.statement(n)
		}
	}
	return nil
}

// swaps gives, for an operator, its switch and the operator that the mutant has.
var swaps = map[token.Token]struct{ function, wrong string }{
	token.LSS: {"mutantLess", "<="}, token.LEQ: {"mutantAtMost", "<"},
	token.GTR: {"mutantGreater", ">="}, token.GEQ: {"mutantAtLeast", ">"},
	token.ADD: {"mutantAdd", "-"}, token.SUB: {"mutantSubtract", "+"},
	token.MUL: {"mutantMultiply", "/"}, token.QUO: {"mutantDivide", "*"}, token.REM: {"mutantRemainder", "/"},
}

func (r *rewriter) binary(n *ast.BinaryExpr) edit {
	swap, swappable := swaps[n.Op]
	switch {
	case n.Op == token.LAND || n.Op == token.LOR:
		// By De Morgan, negating both sides and the whole swaps && and ||.
		id := r.add(n.OpPos, n.Op.String()+" swapped")
		return func() ast.Node { return flip(id, &ast.BinaryExpr{X: flip(id, n.X), Op: n.Op, Y: flip(id, n.Y)}) }
	case n.Op == token.EQL || n.Op == token.NEQ:
		id := r.add(n.OpPos, n.Op.String()+" negated")
		return func() ast.Node { return flip(id, n) }
	case swappable && r.is(n, types.IsBoolean):
		id, negated := r.add(n.OpPos, n.Op.String()+" to "+swap.wrong), r.add(n.OpPos, n.Op.String()+" negated")
		return func() ast.Node { return flip(negated, call(swap.function, id, n.X, n.Y)) }
	case swappable && r.is(n, types.IsNumeric):
		id := r.add(n.OpPos, n.Op.String()+" to "+swap.wrong)
		return func() ast.Node { return call(swap.function, id, n.X, n.Y) }
	}
	return nil
}

func (r *rewriter) unary(n *ast.UnaryExpr) edit {
	switch n.Op {
	case token.NOT:
		id := r.add(n.Pos(), "! dropped")
		return func() ast.Node { return flip(id, n) }
	case token.SUB:
		id := r.add(n.Pos(), "- dropped")
		return func() ast.Node { return call("mutantSign", id, n) }
	}
	return nil
}

func (r *rewriter) constant(e ast.Expr) ast.Expr {
	if r.is(e, types.IsBoolean) {
		return flip(r.add(e.Pos(), types.ExprString(e)+" negated"), e)
	}
	if name, ok := r.spell(r.TypesInfo.TypeOf(e)); ok && r.is(e, types.IsNumeric) {
		return call("mutantConstant["+name+"]", r.add(e.Pos(), types.ExprString(e)+" raised by 1"), e)
	}
	return e
}

// spell returns a type's name, if this file can write it.
func (r *rewriter) spell(t types.Type) (name string, ok bool) {
	ok = true
	name = types.TypeString(types.Default(t), func(p *types.Package) string {
		if p == r.Types {
			return ""
		}
		ok = slices.ContainsFunc(r.file.Imports, func(i *ast.ImportSpec) bool {
			return i.Name == nil && i.Path.Value == strconv.Quote(p.Path())
		})
		return p.Name()
	})
	return name, ok
}

func (r *rewriter) removable(statement ast.Stmt) bool {
	switch n := statement.(type) {
	case *ast.AssignStmt:
		return n.Tok != token.DEFINE
	case *ast.BranchStmt:
		return n.Tok == token.BREAK || n.Tok == token.CONTINUE
	case *ast.ExprStmt:
		called, ok := n.X.(*ast.CallExpr)
		return ok && r.builtin(called) != "panic"
	case *ast.IncDecStmt:
		return true
	}
	return false
}

func (r *rewriter) statement(n ast.Stmt) edit {
	if sum, ok := n.(*ast.AssignStmt); ok && r.addsVariable(sum) {
		id := r.add(sum.TokPos, sum.Tok.String()+" reversed")
		return func() ast.Node { sum.Rhs[0] = call("mutantSign", id, sum.Rhs[0]); return sum }
	}
	id := r.add(n.Pos(), "statement removed")
	return func() ast.Node {
		return &ast.IfStmt{Cond: &ast.UnaryExpr{Op: token.NOT, X: call("mutantOn", id)}, Body: &ast.BlockStmt{List: []ast.Stmt{n}}}
	}
}

func (r *rewriter) addsVariable(n *ast.AssignStmt) bool {
	adds := n.Tok == token.ADD_ASSIGN || n.Tok == token.SUB_ASSIGN
	return adds && r.is(n.Lhs[0], types.IsNumeric) && r.TypesInfo.Types[n.Rhs[0]].Value == nil
}

// add numbers a mutant.
func (r *rewriter) add(pos token.Pos, change string) int {
	at := r.Fset.Position(pos)
	r.mutants = append(r.mutants, fmt.Sprintf("%s/%s:%d:%d: %s", r.Name, filepath.Base(at.Filename), at.Line, at.Column, change))
	return len(r.mutants) - 1
}

func (r *rewriter) is(e ast.Expr, class types.BasicInfo) bool {
	basic, ok := r.TypesInfo.TypeOf(e).Underlying().(*types.Basic)
	return ok && basic.Info()&class != 0
}

func (r *rewriter) builtin(n *ast.CallExpr) string {
	if name, ok := n.Fun.(*ast.Ident); ok && r.TypesInfo.Types[name].IsBuiltin() {
		return name.Name
	}
	return ""
}

func call(function string, id int, arguments ...ast.Expr) ast.Expr {
	number := &ast.BasicLit{Kind: token.INT, Value: strconv.Itoa(id)}
	return &ast.CallExpr{Fun: ast.NewIdent(function), Args: append([]ast.Expr{number}, arguments...)}
}

// flip negates a condition while the mutant is on.
func flip(id int, condition ast.Expr) ast.Expr { return call("mutantNot", id, condition) }
