// Package gridtest holds what the tests of maps and of the simulator share.
package gridtest

import (
	"encoding/csv"
	"os"
	"strconv"
	"testing"

	"github.com/carctl/carctl/internal/shareddata"
)

// Table reads a CSV of numbers from the reference data, each row by its headings.
func Table(t testing.TB, name string) []map[string]float64 {
	t.Helper()
	file, err := os.Open(shareddata.Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil || len(records) < 2 {
		t.Fatalf("%s has no rows: %v", name, err)
	}
	rows := make([]map[string]float64, len(records)-1)
	for i, record := range records[1:] {
		rows[i] = map[string]float64{}
		for column, field := range record {
			if rows[i][records[0][column]], err = strconv.ParseFloat(field, 64); err != nil {
				t.Fatal(err)
			}
		}
	}
	return rows
}
