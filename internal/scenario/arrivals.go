package scenario

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/setpoint/setpoint/internal/input"
	"github.com/setpoint/setpoint/sim"
)

// latestArrival is well below the seconds since 1970, which some tools export.
const latestArrival = 365 * 24 * time.Hour

// ReadArrivals reads a CSV file with the columns time and requests. Each row is
// one burst, and an empty cell is none.
func ReadArrivals(reader *input.Reader, path string) ([]sim.PoolArrivals, error) {
	series, err := reader.Series(path)
	if err != nil {
		return nil, err
	}
	cells, err := series.Numbers("requests")
	if err != nil {
		return nil, err
	}
	var arrivals []sim.PoolArrivals
	for row, cell := range cells {
		at, requests := series.Times[row], cell.Or(0)
		switch {
		case at > latestArrival:
			return nil, series.RowError(row, fmt.Errorf("time: must be at most a year into the run, not %v", at))
		case requests < 0 || requests > math.MaxInt32 || requests != math.Trunc(requests):
			return nil, series.RowError(row, fmt.Errorf("requests: must be a whole number from 0 to %d, not %s", math.MaxInt32, strconv.FormatFloat(requests, 'f', -1, 64)))
		case requests > 0:
			arrivals = append(arrivals, sim.PoolArrivals{At: at, Requests: int32(requests)})
		}
	}
	return arrivals, nil
}
