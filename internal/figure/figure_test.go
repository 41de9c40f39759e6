package figure

import (
	"encoding/xml"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/plot/plotter"
)

func oneLine(name string) Figure {
	line := Line{Name: name, Seconds: []float64{0, 10, 20}, Values: []float64{1, 3, 2}}
	return Figure{Panels: []Panel{{Title: "load", Unit: "pods", Lines: []Line{line}}}}
}

func TestSVGKeepsUsersTextAsText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "figure.svg")
	require.NoError(t, oneLine("<script>&\x01").Save(path))

	data, err := os.ReadFile(path)
	require.NoError(t, err)
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	require.NoError(t, xml.Unmarshal(data, &svg))
	assert.Contains(t, svg.Texts, "<script>& ")
}

func TestPNG(t *testing.T) {
	path := filepath.Join(t.TempDir(), "figure.PNG")
	require.NoError(t, oneLine("ready").Save(path))

	file, err := os.Open(path)
	require.NoError(t, err)
	config, err := png.DecodeConfig(file)
	require.NoError(t, err)
	require.NoError(t, file.Close())
	assert.Equal(t, 10*96, config.Width)
}

func TestOtherFormatsAreRefused(t *testing.T) {
	assert.EqualError(t, oneLine("ready").Save("figure.jpg"), "figure.jpg: a figure's name must end in .svg or .png")
}

func TestMissingValuesLeaveAGap(t *testing.T) {
	line := Line{Seconds: []float64{0, 10, 20, 30}, Values: []float64{1, math.NaN(), 2, 2}}
	want := []plotter.XYs{{{X: 0, Y: 1}, {X: 10, Y: 1}}, {{X: 20, Y: 2}, {X: 30, Y: 2}}}
	assert.Equal(t, want, line.stretches(1, 30))
}

func TestThinningKeepsASpike(t *testing.T) {
	points := make(plotter.XYs, 100_000)
	for i := range points {
		points[i] = plotter.XY{X: float64(i), Y: float64(i % 2)}
	}
	points[54_321].Y = 9

	kept := thin(points, 100)
	assert.Contains(t, kept, plotter.XY{X: 54_321, Y: 9})
	assert.LessOrEqual(t, len(kept), 4*1000)
}

func TestTicksAreRound(t *testing.T) {
	var labels []string
	for _, tick := range (roundTicks{}).Ticks(0, 270) {
		labels = append(labels, tick.Label)
	}
	assert.Equal(t, []string{"0", "50", "100", "150", "200", "250"}, labels)
}

func TestCSVKeepsUsersTextAsText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "series.csv")
	require.NoError(t, SaveCSV(path, [][]string{{"=SUM(A1)", "a,b", "@x"}, {Number(-1.5), Number(math.NaN()), "-x"}}))

	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "'=SUM(A1),\"a,b\",'@x\n-1.5,,'-x\n", string(data))
}
