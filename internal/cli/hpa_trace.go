package cli

import (
	"math"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/internal/input"
	"github.com/setpoint/setpoint/sim"
	"github.com/setpoint/setpoint/workload"
)

// readTrace reads a column for each metric.
func (a *app) readTrace(path string, metrics []hpa.Metric) ([]sim.ReplayRow, error) {
	series, err := a.reader().Series(path)
	if err != nil {
		return nil, err
	}
	names, readers := make([]string, len(metrics)), map[string]int{}
	for m, metric := range metrics {
		if names[m] = metric.Name; series.Has(metric.String()) {
			names[m] = metric.String()
		}
		readers[names[m]]++
	}
	trace := make([]sim.ReplayRow, series.Len())
	taken := map[string]int{}
	for m, name := range names {
		source := series
		switch columns := series.Split(name); {
		case len(columns) == readers[name]:
			source = columns[taken[name]]
		case len(columns) == 1 && taken[name] == 1:
			a.warn("%d metrics read the one column %q; repeat the heading to give each its own", readers[name], name)
		}
		taken[name]++
		values, err := traceColumn(source, name, metrics[m].Type)
		if err != nil {
			return nil, err
		}
		for row, value := range values {
			trace[row].At, trace[row].Values = series.Times[row], append(trace[row].Values, value)
		}
	}
	return trace, nil
}

func traceColumn(series *input.Series, name string, target hpa.TargetType) ([]workload.Optional[workload.Quantity], error) {
	if target != hpa.Utilization {
		return series.Quantities(name)
	}
	// Quantities rounds up, and would make 65.9999% a whole percent more.
	numbers, err := series.Numbers(name)
	values := make([]workload.Optional[workload.Quantity], len(numbers))
	for row, number := range numbers {
		if percent, ok := number.Get(); ok {
			values[row] = workload.Some(workload.Quantity(math.Trunc(percent)) * hpa.Percent)
		}
	}
	return values, err
}
