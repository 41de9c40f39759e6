package figure

import (
	"encoding/csv"
	"errors"
	"os"
	"strconv"
	"strings"
)

// SaveCSV writes rows, the header first. A cell that a spreadsheet would run as
// a formula gets a leading apostrophe, so that users' text stays text.
func SaveCSV(path string, rows [][]string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	safe := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			safe[i] = append(safe[i], asText(cell))
		}
	}
	return errors.Join(csv.NewWriter(file).WriteAll(safe), file.Close())
}

func asText(cell string) string {
	if strings.IndexAny(cell, "=+-@\t\r") != 0 {
		return cell
	}
	if _, err := strconv.ParseFloat(cell, 64); err == nil {
		return cell
	}
	return "'" + cell
}

// Number spells a value for a CSV cell; NaN is an empty cell.
func Number(value float64) string {
	if !drawable(value) {
		return ""
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
