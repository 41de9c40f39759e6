package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUsersTextStaysText(t *testing.T) {
	var out bytes.Buffer
	a := &app{stdout: &out, format: formatTable}
	require.NoError(t, a.print(nil, func(p *page) {
		p.table("NAME", "PODS", "NOTE")
		p.row("a\x1b[2J\n", 1, "")
		p.row("größe", 20, "\u202ex\xff")
		p.line("%s", "tab\there")
	}))
	assert.Equal(t, `NAME        PODS  NOTE
a\x1b[2J\n  1
größe       20    \u202ex`+"\ufffd"+`
tab\there
`, out.String())
}

func TestStreamedJSONIsThatOfTheStandardLibrary(t *testing.T) {
	for _, answer := range []map[string][]map[string][]int{
		{"pods": {{"a": {1, 2}}, {}, nil}},
		{"pods": {}},
		{"pods": {{}}, "nodes": {{}}},
	} {
		want, err := json.MarshalIndent(answer, "", "  ")
		require.NoError(t, err)
		var out bytes.Buffer
		require.NoError(t, (&app{stdout: &out, format: formatJSON}).print(answer, nil))
		assert.Equal(t, string(want)+"\n", out.String())
	}
}

func TestWarningsAreCapped(t *testing.T) {
	var messages bytes.Buffer
	a := &app{stderr: &messages}
	for i := range maxWarnings + 3 {
		a.warn("number %d", i+1)
	}
	a.countHiddenWarnings()
	assert.True(t, strings.HasSuffix(messages.String(), "warning: number 20\nwarning: and 3 more\n"), messages.String())
}

func TestProgressGivesWayToMessages(t *testing.T) {
	var screen bytes.Buffer
	a := &app{stderr: &screen, progress: newProgressLine(&screen)}
	a.progress.show("reading", 0.1)
	assert.Empty(t, screen.String(), "a buffer is no terminal")

	a.progress.terminal = &screen
	a.progress.show("reading", 0.5)
	a.progress.next = time.Now().Add(time.Hour)
	a.progress.show("reading", 0.6)
	a.note("done")
	assert.Equal(t, eraseLine+"reading 50%"+eraseLine+"done\n", screen.String())
}

func TestHeapGrowsLessAsItNearsTheFileSize(t *testing.T) {
	for live, want := range map[int64]int{0: 100, 100: 100, 125: 60, 160: 25, 200: 20, 900: 20} {
		assert.Equal(t, want, heapGrowthPercent(300, live), live)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestLostOutputIsAnError(t *testing.T) {
	var messages bytes.Buffer
	assert.Equal(t, exitBadInput, Run([]string{"version"}, nil, fullDisk{}, &messages))
	assert.Equal(t, "setpoint: no space left\n", messages.String())
}
