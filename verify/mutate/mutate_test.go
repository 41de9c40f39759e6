package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMeasureFindsTheGapsOfATest(t *testing.T) {
	var survivors strings.Builder
	s, err := measure(&survivors, "./testdata/clamp", options{dir: ".", match: regexp.MustCompile("")})
	require.NoError(t, err)
	assert.Equal(t, `clamp/clamp.go:5:7: > to >= (survived)
clamp/clamp.go:11:60: <= to < (no test reaches it)
clamp/clamp.go:21:38: min swapped (no test reaches it)
`, survivors.String())
	// Halvings never ends without its division, or when it divides by 3.
	assert.Equal(t, score{all: 14, tried: 14, killed: 11, outOfTime: 2}, s)
}

func TestASampleIsRepeatable(t *testing.T) {
	mutants := strings.Fields("a1 a2 b1 a3 a4 b2 a5 a6")
	o := options{sample: 3, seed: 1, match: regexp.MustCompile("a")}
	chosen := o.choose(mutants)
	assert.Len(t, chosen, 3)
	assert.NotContains(t, chosen, 2)
	assert.NotContains(t, chosen, 5)
	assert.Equal(t, chosen, o.choose(mutants))
}
