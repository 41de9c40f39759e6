package figure

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

type timeAxis struct {
	name    string
	seconds float64 // in one unit of the axis
}

func timeAxisFor(endSeconds float64) timeAxis {
	switch {
	case endSeconds > 4*3600:
		return timeAxis{"hours", 3600}
	case endSeconds > 600:
		return timeAxis{"minutes", 60}
	}
	return timeAxis{"seconds", 1}
}

// roundTicks labels multiples of 1, 2 or 5 times a power of ten. The default
// ticker picks steps such as 90, and often labels only three of them.
type roundTicks struct{}

func (roundTicks) Ticks(low, high float64) []plot.Tick {
	const mostSteps = 8
	power := math.Pow(10, math.Floor(math.Log10((high-low)/mostSteps)))
	step := 10 * power
	for _, multiple := range []float64{5, 2, 1} {
		if (high-low)/(multiple*power) <= mostSteps {
			step = multiple * power
		}
	}
	var ticks []plot.Tick
	for n := math.Ceil(low / step); n*step <= high && len(ticks) <= mostSteps; n++ {
		ticks = append(ticks, plot.Tick{Value: n * step, Label: strconv.FormatFloat(n*step, 'g', 7, 64)})
	}
	return ticks
}
