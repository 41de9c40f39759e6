// Package figure writes the simulators' time series as pictures and as CSV.
package figure

import (
	"errors"
	"fmt"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	_ "gonum.org/v1/plot/vg/vgimg" // registers PNG
	_ "gonum.org/v1/plot/vg/vgsvg" // registers SVG
)

// Figure is a stack of panels over one time axis.
type Figure struct {
	Panels []Panel
	// SameScale gives all panels one vertical range, so that they compare by eye.
	SameScale bool
}

// Panel is one chart. A line's colour follows from its place in Lines.
type Panel struct {
	Title string
	Unit  string // labels the vertical axis
	Lines []Line
}

// Line is a value that holds from each time to the next. NaN leaves a gap.
type Line struct {
	Name    string
	Seconds []float64
	Values  []float64
	Dashed  bool
}

const (
	width       = 10 * vg.Inch
	panelHeight = 2.3 * vg.Inch
	legendWidth = 2 * vg.Inch
	margin      = 8
)

// The Okabe-Ito colours, which colour-blind readers can tell apart.
var palette = []color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xd5, 0x5e, 0x00, 0xff},
	{0xcc, 0x79, 0xa7, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x00, 0x00, 0x00, 0xff},
}

// CheckPath refuses a path that Save would, so that a long run is not wasted.
func CheckPath(path string) error {
	if format := formatOf(path); format != "svg" && format != "png" {
		return fmt.Errorf("%s: a figure's name must end in .svg or .png", path)
	}
	return nil
}

func formatOf(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

// Save draws the figure as SVG or PNG, by the ending of path.
func (f Figure) Save(path string) error {
	if err := CheckPath(path); err != nil {
		return err
	}
	if len(f.Panels) == 0 {
		return fmt.Errorf("%s: nothing to draw", path)
	}
	canvas, err := draw.NewFormattedCanvas(width, panelHeight*vg.Length(len(f.Panels)), formatOf(path))
	if err != nil {
		return err
	}
	if err := f.draw(draw.New(canvas)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = canvas.WriteTo(file)
	return errors.Join(err, file.Close())
}

func (f Figure) draw(page draw.Canvas) error {
	// An SVG is transparent otherwise, and unreadable on a dark page.
	page.SetColor(color.White)
	page.Fill(page.Path())

	end, top := extent(f.Panels)
	axis := timeAxisFor(end)
	charts := make([][]*plot.Plot, len(f.Panels))
	legends := make([]plot.Legend, len(f.Panels))
	for i, panel := range f.Panels {
		chart, legend, err := panel.chart(axis, end)
		if err != nil {
			return err
		}
		if !f.SameScale {
			_, top = extent(f.Panels[i : i+1])
		}
		chart.Y.Min, chart.Y.Max = min(chart.Y.Min, 0), top*1.05
		charts[i], legends[i] = []*plot.Plot{chart}, legend
	}
	charts[len(charts)-1][0].X.Label.Text = axis.name

	tiles := draw.Tiles{Rows: len(charts), Cols: 1, PadY: margin, PadTop: margin, PadBottom: margin, PadLeft: margin, PadRight: legendWidth}
	for i, row := range plot.Align(charts, tiles, page) {
		charts[i][0].Draw(row[0])
		legends[i].Draw(draw.Crop(row[0], row[0].Size().X+margin, legendWidth, 0, -3*margin))
	}
	return nil
}

func (p Panel) chart(axis timeAxis, end float64) (*plot.Plot, plot.Legend, error) {
	chart, legend := plot.New(), plot.NewLegend()
	legend.Top, legend.Left, legend.Padding = true, true, 3
	chart.Title.Text, chart.Y.Label.Text = printable(p.Title), printable(p.Unit)
	chart.X.Tick.Marker, chart.Y.Tick.Marker = roundTicks{}, roundTicks{}
	chart.Title.TextStyle.Font = sans(12)
	for _, small := range []*font.Font{
		&legend.TextStyle.Font, &chart.X.Label.TextStyle.Font, &chart.Y.Label.TextStyle.Font,
		&chart.X.Tick.Label.Font, &chart.Y.Tick.Label.Font,
	} {
		*small = sans(10)
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 0xe8}, color.Gray{Y: 0xe8}
	chart.Add(grid)

	for i, line := range p.Lines {
		style := draw.LineStyle{Color: palette[i%len(palette)], Width: 1.3}
		if line.Dashed {
			style.Dashes = []vg.Length{4, 3}
		}
		if len(line.Seconds) != len(line.Values) {
			return nil, legend, fmt.Errorf("line %q has %d times and %d values", line.Name, len(line.Seconds), len(line.Values))
		}
		for _, points := range line.stretches(axis.seconds, end) {
			chart.Add(&plotter.Line{XYs: points, StepStyle: plotter.PostStep, LineStyle: style})
		}
		legend.Add(printable(line.Name), &plotter.Line{LineStyle: style})
	}
	chart.X.Min, chart.X.Max = 0, end/axis.seconds
	return chart, legend, nil
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// printable drops control characters, which XML cannot hold.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' {
			return ' '
		}
		return r
	}, text)
}

// extent returns the last time and the highest value, each at least 1.
func extent(panels []Panel) (end, top float64) {
	end, top = 1, 1
	for _, panel := range panels {
		for _, line := range panel.Lines {
			for _, at := range line.Seconds {
				end = max(end, at)
			}
			for _, value := range line.Values {
				if drawable(value) {
					top = max(top, value)
				}
			}
		}
	}
	return end, top
}

func drawable(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }
