package law

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// An input is a law's argument, with each integer, bool and string in it laid
// open, unexported ones too. Fields of other types stay zero.
type input struct {
	whole  reflect.Value
	fields []field
}

type field struct {
	path string
	reflect.Value
}

func (l Law) newInput() input {
	in := input{whole: reflect.New(l.input).Elem()}
	in.open("", in.whole)
	return in
}

func (in *input) open(path string, v reflect.Value) {
	switch {
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			in.open(strings.TrimPrefix(path+"."+v.Type().Field(i).Name, "."), v.Field(i))
		}
	case v.CanInt(), v.CanUint(), v.Kind() == reflect.Bool, v.Kind() == reflect.String:
		writable := reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
		in.fields = append(in.fields, field{path, writable})
	}
}

// values lists the fields that are not zero, in the form of [Witness.Input].
func (in input) values() map[string]string {
	values := map[string]string{}
	for _, f := range in.fields {
		if !f.IsZero() {
			values[f.path] = f.text()
		}
	}
	return values
}

func (in input) set(values map[string]string) error {
	used := 0
	for _, f := range in.fields {
		if text, ok := values[f.path]; ok {
			used++
			if err := f.parse(text); err != nil {
				return fmt.Errorf("%s: %w", f.path, err)
			}
		}
	}
	if used < len(values) {
		return fmt.Errorf("%s lacks a field of %q", in.whole.Type(), values)
	}
	return nil
}

// text avoids fmt, which would call the field's own String method.
func (f field) text() string {
	switch {
	case f.CanInt():
		return strconv.FormatInt(f.Int(), 10)
	case f.CanUint():
		return strconv.FormatUint(f.Uint(), 10)
	case f.Kind() == reflect.Bool:
		return strconv.FormatBool(f.Bool())
	}
	return f.String()
}

func (f field) parse(text string) error {
	switch {
	case f.CanInt():
		n, err := strconv.ParseInt(text, 10, f.Type().Bits())
		f.SetInt(n)
		return err
	case f.CanUint():
		n, err := strconv.ParseUint(text, 10, f.Type().Bits())
		f.SetUint(n)
		return err
	case f.Kind() == reflect.Bool:
		f.SetBool(text == "true")
	default:
		f.SetString(text)
	}
	return nil
}

// setNumber derives any field from a number, which picks a string from words.
func (f field) setNumber(n int64, words []string) {
	switch {
	case f.CanInt():
		f.SetInt(n)
	case f.CanUint():
		f.SetUint(uint64(n))
	case f.Kind() == reflect.Bool:
		f.SetBool(n%2 != 0)
	default:
		f.SetString(words[uint64(n)%uint64(len(words))])
	}
}

// edges are where arithmetic tends to go wrong.
var edges = []int64{-1, 99, 100, 101, 1000, math.MinInt32, math.MaxInt32 - 1, math.MaxInt32, math.MinInt64, math.MaxInt64}
