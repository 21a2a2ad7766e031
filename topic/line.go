package topic

import "github.com/carctl/carctl/bus"

// What the line pilot sees.
var (
	// LineWatch is sent each second by whoever wants [LineSeen].
	LineWatch = bus.NewTopic[Empty]("line.watch", bus.KeepLatest(1))
	// LineSeen is published five times a second, until 3 s after the last [LineWatch].
	LineSeen = bus.NewTopic[Sighting]("line.seen", bus.KeepLatest(1))
)

// Sighting is the painted line in one picture.
type Sighting struct {
	Tick Tick `json:"tick"`
	// Points run from near to far, as shares of the picture's width and height
	// from its top left corner. There are none if the line is out of sight.
	Points []Point `json:"points"`
	Metres float64 `json:"metres"` // from the car to the last point
}
