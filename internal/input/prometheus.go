package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/setpoint/setpoint/workload"
)

// PrometheusSeries is one series of the reply to a range query.
type PrometheusSeries struct {
	Labels map[string]string
	// Values are rounded up to thousandths, and leave out NaN.
	Values []workload.Quantity
}

// ParsePrometheus reads what /api/v1/query_range replies. Path is for messages.
func ParsePrometheus(path string, text []byte) ([]PrometheusSeries, error) {
	series, err := parseRangeReply(text)
	if err != nil {
		return nil, Position{File: DisplayName(path)}.wrap(err)
	}
	return series, nil
}

type rangeReply struct {
	Status string `json:"status"`
	Error  string `json:"error"`
	Data   struct {
		ResultType string          `json:"resultType"`
		Result     json.RawMessage `json:"result"`
	} `json:"data"`
}

func parseRangeReply(text []byte) ([]PrometheusSeries, error) {
	var reply rangeReply
	if err := json.Unmarshal(text, &reply); err != nil {
		return nil, fmt.Errorf("not a Prometheus reply: %w", err)
	}
	switch {
	case reply.Status == "error":
		return nil, fmt.Errorf("the query failed: %s", reply.Error)
	case reply.Status != "success":
		return nil, errors.New(`not a Prometheus reply: it has no "status": "success"`)
	case reply.Data.ResultType != "matrix":
		return nil, fmt.Errorf("the result is a %q, not a matrix; ask /api/v1/query_range", reply.Data.ResultType)
	}
	var matrix []struct {
		Metric map[string]string `json:"metric"`
		Values []point           `json:"values"`
	}
	if err := json.Unmarshal(reply.Data.Result, &matrix); err != nil {
		return nil, fmt.Errorf("data.result: %w", err)
	}
	series := make([]PrometheusSeries, len(matrix))
	for i, entry := range matrix {
		series[i].Labels = entry.Metric
		for _, p := range entry.Values {
			if amount, known := p.amount.Get(); known {
				series[i].Values = append(series[i].Values, amount)
			}
		}
	}
	return series, nil
}

// A point is [time, "value"], of which the time is not needed.
type point struct {
	amount workload.Optional[workload.Quantity]
}

func (p *point) UnmarshalJSON(data []byte) error {
	var when float64
	var text string
	// The elements differ in type, hence any.
	if err := json.Unmarshal(data, &[2]any{&when, &text}); err != nil {
		return fmt.Errorf(`%s is not [time, "value"]`, excerpt(data))
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.Abs(value) >= float64(workload.MaxQuantity/workload.Unit) {
		return fmt.Errorf("the value %q is not a number in range", excerpt([]byte(text)))
	}
	if !math.IsNaN(value) {
		// Rounding to millionths first keeps 0.007 from becoming 8 thousandths.
		whole, fraction := math.Modf(value)
		thousandths := math.Ceil(math.Round(fraction*1e6) / 1e3)
		p.amount = workload.Some(workload.Quantity(whole)*workload.Unit + workload.Quantity(thousandths))
	}
	return nil
}
