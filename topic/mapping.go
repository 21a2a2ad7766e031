package topic

import "github.com/carctl/carctl/bus"

// Making maps, and choosing the one that the pilots use.
var (
	// MapStatus is published on change, and each second.
	MapStatus = bus.NewTopic[Maps]("map.status", bus.KeepLatest(1))
	// MapPose is published at up to 10 Hz while a map is being made.
	MapPose = bus.NewTopic[Pose]("map.pose", bus.KeepLatest(1))
	// MapStart begins a new map. An empty name, or one that is taken, gets a number.
	MapStart = bus.NewTopic[MapName]("map.start", bus.Mailbox(16))
	// MapFinish saves the new map without waiting for the lap to close.
	MapFinish = bus.NewTopic[Empty]("map.finish", bus.Mailbox(16))
	// MapCancel discards the new map.
	MapCancel = bus.NewTopic[Empty]("map.cancel", bus.Mailbox(16))
	// MapList answers with the [MapNames].
	MapList = bus.NewTopic[Empty]("map.list", bus.Mailbox(64))
	// MapChoose gives the pilots a saved map. An empty name is the map that the car started with.
	MapChoose = bus.NewTopic[MapName]("map.choose", bus.Mailbox(16))
	// MapPlace tells the pilots roughly where the car is on the map in use.
	MapPlace = bus.NewTopic[Pose]("map.place", bus.Mailbox(16))
	// MapView answers with a [MapPicture] of the map being made, or else of the one in use.
	MapView = bus.NewTopic[Empty]("map.view", bus.Mailbox(64))
)

// Maps says what the car is doing about maps. Each request that changes it answers with it.
type Maps struct {
	Refusal   string  `json:"refusal"`   // why the car cannot make a map; empty if it can
	Making    string  `json:"making"`    // the name of the map being made; empty if none is
	Travelled float64 `json:"travelled"` // m driven for it
	Note      string  `json:"note"`      // its progress, or how it ended, in plain words
	HasMap    bool    `json:"has_map"`   // the pilots have a map
	Using     string  `json:"using"`     // its name, as in MapChoose
	Given     bool    `json:"given"`     // the car started with a map, as a simulated one does
	Pose      *Pose   `json:"pose"`      // where the car was last put or found on the map in use; nil if nobody knows
	Picture   int     `json:"picture"`   // changes when MapView has something new
}

// MapName names a map.
type MapName struct {
	Name string `json:"name"`
}

// MapNames lists the saved maps, in order.
type MapNames struct {
	Names []string `json:"names"`
}

// MapPicture is a map to look at. Without one, it is empty.
type MapPicture struct {
	// PNG is at most 1024 pixels each way: walls are light, floor is dark, and the rest is clear.
	PNG        []byte  `json:"png"`
	Origin     Pose    `json:"origin"`     // of the bottom-left corner
	Resolution float64 `json:"resolution"` // m per pixel
	Path       []Point `json:"path"`       // as driven, while the map is being made; at most 1000 points
}
