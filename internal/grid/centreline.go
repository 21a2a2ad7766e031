package grid

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxCSVBytes   = 16 << 20
	maxPathLength = 100_000 // m
)

// CentreLineBeside returns the path of the centre line that goes with a map's YAML:
// NAME_centerline.csv for NAME.yaml or NAME_map.yaml, in any letter case, and in
// either spelling. It returns "" if there is none.
func CentreLineBeside(yamlPath string) string {
	name := strings.TrimSuffix(strings.ToLower(stem(yamlPath)), "_map")
	wanted := regexp.MustCompile(`^` + regexp.QuoteMeta(strings.ToValidUTF8(name, "\uFFFD")) + `(_map)?[_ -]cent(er|re)[_ -]?line\.csv$`)
	entries, _ := os.ReadDir(filepath.Dir(yamlPath)) // a folder that cannot be listed offers none
	for _, entry := range entries {
		if wanted.MatchString(strings.ToLower(entry.Name())) {
			return filepath.Join(filepath.Dir(yamlPath), entry.Name())
		}
	}
	return ""
}

// LoadPath reads a closed path from a CSV of points in metres. They are in the
// columns that a header names x and y, or else in the first two.
func LoadPath(path string) (*Path, error) {
	line, err := loadPath(path)
	if err != nil {
		return nil, fmt.Errorf("centre line %s: %w", path, err)
	}
	return line, nil
}

func loadPath(path string) (*Path, error) {
	data, err := readAtMost(path, maxCSVBytes)
	if err != nil {
		return nil, err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data); err != nil {
		return nil, err
	}
	points, err := parsePoints(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	if err != nil {
		return nil, err
	}
	line, err := NewPath(points)
	if err != nil {
		return nil, fmt.Errorf("%w; write one point on each line, as x, y", err)
	}
	if line.Length() > maxPathLength {
		return nil, fmt.Errorf("it is longer than the limit of %d km; give the points in metres", maxPathLength/1000)
	}
	return line, nil
}

// columnName matches headings such as x, x_m, "X (m)" and pos_x.
var columnName = regexp.MustCompile(`(?i)^[#\s]*(?:pos[a-z]*[_. ])?([xy])(?:[_ ]*[(\[]?m[)\]]?)?$`)

func parsePoints(text string) ([]Point, error) {
	var points []Point
	columnX, columnY, lineNumber := 0, 1, 0
	for line := range strings.Lines(text) {
		lineNumber++
		fields := splitRow(line)
		if x, y := columnNamed(fields, "x"), columnNamed(fields, "y"); x >= 0 && y >= 0 {
			columnX, columnY = x, y
			continue
		}
		if content := strings.Join(fields, ""); content == "" || content[0] == '#' {
			continue
		}
		x, okX := numberIn(fields, columnX)
		y, okY := numberIn(fields, columnY)
		switch {
		case okX && okY:
			points = append(points, Point{x, y})
		case len(points) > 0 || okX && len(fields) > 1:
			return nil, fmt.Errorf("line %d: columns %d and %d must hold x and y as numbers, but the line is %.60q; correct or remove it",
				lineNumber, columnX+1, columnY+1, strings.TrimSpace(line))
		}
	}
	return points, nil
}

// splitRow takes a comma as the separator only where there is no other, since it
// may be a decimal mark.
func splitRow(line string) []string {
	at := strings.IndexAny(line, ";\t|")
	if at < 0 {
		at = strings.IndexByte(line, ',')
	}
	if at < 0 {
		return strings.Fields(strings.Replace(line, "# ", "#", 1))
	}
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = rune(line[at]), true, line[at] != '\t'
	fields, _ := reader.Read() // lazy quotes leave no error in a single line
	for i := range fields {
		fields[i] = strings.Trim(fields[i], " \u00a0\n\"',")
	}
	return fields
}

func columnNamed(fields []string, name string) int {
	return slices.IndexFunc(fields, func(field string) bool {
		match := columnName.FindStringSubmatch(field)
		return match != nil && strings.EqualFold(match[1], name)
	})
}

var plainNumber = strings.NewReplacer(",", ".", "\u2212", "-")

func numberIn(fields []string, column int) (float64, bool) {
	if column >= len(fields) {
		return 0, false
	}
	value, err := strconv.ParseFloat(plainNumber.Replace(fields[column]), 64)
	return value, err == nil && finite(value)
}
