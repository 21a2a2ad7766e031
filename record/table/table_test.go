package table_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/record/table"
	"github.com/carctl/carctl/topic"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func message(ms time.Duration, address string, body any) record.Message {
	return record.Message{Address: address, At: time.Minute + ms*time.Millisecond, Body: body}
}

var drive = []record.Message{
	message(0, "car.state", topic.State{Steer: -0.5, Reason: "=SUM(A1), \"quoted\"\nand café"}),
	message(10, "sensor.scan", topic.Scan{Ranges: []float32{1.1, 2}}),
	message(20, "car.state", topic.State{Steer: 1e-7, Reason: " @home"}),
	message(20, "sensor.imu", topic.IMU{Accel: [3]float64{0, 0, 9.81}}),
	message(25, "sensor.frame", topic.Frame{JPEG: []byte("picture")}),
	message(30, "=mine", json.RawMessage(`{"a":1}`)),
	message(1525, "car.state", topic.State{Reason: "-"}),
}

// export returns the table's columns, by name.
func export(t *testing.T, topics ...string) (map[string][]string, error) {
	var file, out bytes.Buffer
	w, err := record.NewWriter(&file, record.Info{})
	must(t, err)
	for _, m := range drive {
		must(t, w.Write(m))
	}
	must(t, w.Close())
	r, err := record.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	must(t, err)
	plan, err := table.New(r, topics)
	if err != nil {
		return nil, err
	}
	count, err := plan.Write(&out, func(yield func(record.Message, error) bool) {
		for m, err := r.Next(); !errors.Is(err, io.EOF) && yield(m, err); {
			m, err = r.Next()
		}
	})
	must(t, err)
	text, marked := strings.CutPrefix(out.String(), "\uFEFF")
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if must(t, err); !marked || count != len(rows)-1 {
		t.Errorf("counted %d rows in %q", count, text)
	}
	columns := map[string][]string{}
	for _, row := range rows[1:] {
		for i, name := range rows[0] {
			columns[name] = append(columns[name], row[i])
		}
	}
	return columns, nil
}

func expect(t *testing.T, want map[string][]string, topics ...string) {
	t.Helper()
	got, err := export(t, topics...)
	must(t, err)
	for name, cells := range want {
		if !slices.Equal(got[name], cells) {
			t.Errorf("%s is %q, want %q", name, got[name], cells)
		}
	}
}

func TestEachStateMakesARowWithWhatIsCurrent(t *testing.T) {
	expect(t, map[string][]string{
		"seconds":            {"0.000", "0.020", "1.525"},
		"car.state.steer":    {"-0.5", "0.0000001", "0"},
		"sensor.imu.accel.2": {"", "9.81", ""},
		"sensor.scan.ranges": nil,
		"sensor.frame.jpeg":  nil,
	})
}

func TestTextStaysText(t *testing.T) {
	expect(t, map[string][]string{
		"car.state.reason": {"'=SUM(A1), \"quoted\"\nand café", "' @home", "'-"},
		"'=mine":           {"", "", `{"a":1}`},
	})
}

func TestAChosenTopicHasItsLists(t *testing.T) {
	expect(t, map[string][]string{"seconds": {"0.010"}, "sensor.scan.ranges": {"[1.1,2]"}, "car.state.steer": {"-0.5"}}, "sensor.scan", "car.state")
	if _, err := export(t, "sensor.scans"); err == nil || !strings.Contains(err.Error(), `"sensor.scan"`) {
		t.Errorf("a wrong topic gave %v", err)
	}
}
