package law

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type sample struct {
	inner struct {
		wait  time.Duration
		count int32
	}
	Use     uint8
	set     bool
	name    string
	ignored []int
}

func lawCountIsSmall(s sample) Verdict {
	if !s.set {
		return Unmet
	}
	return That(s.inner.count < 5)
}

func mythCountIsSmall(s sample) Verdict { return lawCountIsSmall(s) }

var values = map[string]string{"inner.wait": "-7", "inner.count": "5", "Use": "200", "set": "true", "name": "a"}

func TestAnInputReachesUnexportedFields(t *testing.T) {
	in := On(lawCountIsSmall)[0].newInput()
	require.NoError(t, in.set(values))
	want := sample{Use: 200, set: true, name: "a", ignored: nil}
	want.inner.wait, want.inner.count = -7, 5
	assert.Equal(t, want, in.whole.Interface())
	assert.Equal(t, values, in.values())
	assert.Equal(t, []byte{13, 10, 0x90, 3, 2, 2}, in.varints([]string{"", "a"}))
}

func TestAStaleWitnessIsAnError(t *testing.T) {
	in := On(lawCountIsSmall)[0].newInput()
	assert.ErrorContains(t, in.set(map[string]string{"renamed": "1"}), "renamed")
	assert.ErrorContains(t, in.set(map[string]string{"inner.count": "2147483648"}), "inner.count")
}

func TestOnlyAMythMayBeBroken(t *testing.T) {
	set := On(lawCountIsSmall, mythCountIsSmall)
	in := set[0].newInput()
	verdict, err := set[0].judge(in)
	require.NoError(t, err)
	assert.Equal(t, Unmet, verdict)

	require.NoError(t, in.set(values))
	_, err = set[0].judge(in)
	assert.ErrorContains(t, err, "lawCountIsSmall is broken")
	verdict, err = set[1].judge(in)
	require.NoError(t, err)
	assert.Equal(t, Broken, verdict)
}
