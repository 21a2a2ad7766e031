package record

import (
	"encoding/json"
	"math"

	"github.com/carctl/carctl/topic"
)

// Pictures, scans and poses are stored once, with the fields that Foxglove
// knows them by beside the car's own. Each reader ignores the other's.

// The frames of reference.
const (
	mapFrame    = "map"
	carFrame    = "car"
	cameraFrame = "camera"
)

// transformAddress is the one channel that was never on the bus. It places the car, and so its scans, on the map.
const transformAddress = "foxglove.tf"

type stamp struct {
	Sec  uint64 `json:"sec"`
	Nsec uint64 `json:"nsec"`
}

func stampOf(logTime uint64) stamp { return stamp{logTime / 1e9, logTime % 1e9} }

type framed struct {
	Timestamp stamp  `json:"timestamp"`
	FrameID   string `json:"frame_id"`
}

type vector struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	Z float64 `json:"z"`
}

type quaternion struct {
	vector
	W float64 `json:"w"`
}

type placement struct {
	Position    vector     `json:"position"`
	Orientation quaternion `json:"orientation"`
}

func placed(x, y, yaw float64) placement {
	sin, cos := math.Sincos(yaw / 2)
	return placement{vector{X: x, Y: y}, quaternion{vector{Z: sin}, cos}}
}

type compressedImage struct {
	framed
	Format string     `json:"format"`
	Tick   topic.Tick `json:"tick"`
	View   topic.View `json:"view"`
	Data   []byte     `json:"data"`
}

type laserScan struct {
	framed
	Pose        placement  `json:"pose"`
	StartAngle  float64    `json:"start_angle"`
	EndAngle    float64    `json:"end_angle"`
	Intensities [0]float64 `json:"intensities"`
	topic.Scan
}

type poseInFrame struct {
	framed
	Placement placement `json:"pose"`
}

type frameTransform struct {
	Timestamp   stamp      `json:"timestamp"`
	Parent      string     `json:"parent_frame_id"`
	Child       string     `json:"child_frame_id"`
	Translation vector     `json:"translation"`
	Rotation    quaternion `json:"rotation"`
}

func (p poseInFrame) transform() frameTransform {
	return frameTransform{p.Timestamp, mapFrame, carFrame, p.Placement.Position, p.Placement.Orientation}
}

// dress returns a body as it is stored, and the name of its schema if that is one of Foxglove's.
func dress(m Message, c clock) (stored any, schema string) {
	in := func(frame string, tick topic.Tick) framed { return framed{stampOf(c.logTime(tick.Time())), frame} }
	const pose = "foxglove.PoseInFrame"
	switch b := m.Body.(type) {
	case topic.Frame:
		return compressedImage{in(cameraFrame, b.Tick), "jpeg", b.Tick, b.View, b.JPEG}, "foxglove.CompressedImage"
	case topic.Scan:
		end := b.AngleMin + b.AngleStep*float64(max(len(b.Ranges)-1, 0))
		return laserScan{framed: in(carFrame, b.Tick), Pose: placed(b.X, b.Y, 0), StartAngle: b.AngleMin, EndAngle: end, Scan: b}, "foxglove.LaserScan"
	case topic.Truth:
		return struct {
			poseInFrame
			topic.Truth
		}{poseInFrame{in(mapFrame, b.Tick), placed(b.X, b.Y, b.Yaw)}, b}, pose
	case topic.Estimate:
		return struct {
			poseInFrame
			topic.Estimate
		}{poseInFrame{in(mapFrame, b.Tick), placed(b.X, b.Y, b.Yaw)}, b}, pose
	case topic.Pose:
		return struct {
			poseInFrame
			topic.Pose
		}{poseInFrame{in(mapFrame, topic.TickAt(m.At)), placed(b.X, b.Y, b.Yaw)}, b}, pose
	case frameTransform:
		return b, "foxglove.FrameTransform"
	}
	return m.Body, ""
}

func decodeFrame(data []byte) (any, error) {
	var image compressedImage
	err := json.Unmarshal(data, &image)
	return topic.Frame{Tick: image.Tick, View: image.View, JPEG: image.Data}, err
}
