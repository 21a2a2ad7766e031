package sim

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/topic"
)

// burst is the number of points that are cast together: one packet of an LD19.
const burst = 12

// lidarTwin spins clockwise while the car moves under it, so its scans are skewed as real ones are.
type lidarTwin struct {
	mount sensor.Mount
	model sensor.LidarModel
	to    sensor.Sink[[]byte]
	fan   grid.Fan

	legible, scanning, lost bool
	answer                  []byte  // to the last request, still to be sent
	degrees                 float64 // of the next point
	owed                    float64 // seconds for which no points have been sent yet
}

func newLidarTwin(c sensor.LidarConfig, baud int, to sensor.Sink[[]byte]) *lidarTwin {
	model := c.Figures()
	return &lidarTwin{
		mount: c.Mount, model: model, to: to, fan: grid.NewFan(0, -2*math.Pi/float64(model.Points), burst),
		legible: baud == model.Baud, scanning: !model.RPLidar, degrees: 123.45,
	}
}

// hear takes a request. Any but the one to scan ends an RPLidar's scanning.
func (l *lidarTwin) hear(request []byte) {
	if !l.model.RPLidar {
		return
	}
	if l.scanning = bytes.Equal(request, []byte{0xa5, 0x20}); l.scanning {
		l.answer = []byte{0xa5, 0x5a, 0x05, 0x00, 0x00, 0x40, 0x81}
	}
}

func (l *lidarTwin) step(m *moment) {
	if !l.lost && droppedOut(m.Faults, topic.Lidar) {
		l.lost = true
		l.to.Lost(errors.New("the lidar was unplugged; check its cable"))
	}
	if l.lost || !l.legible || !l.scanning {
		return
	}
	spacing, takes := 360/float64(l.model.Points), burst*l.model.Turn.Seconds()/float64(l.model.Points)
	data := append(make([]byte, 0, 320), l.answer...)
	l.answer = nil
	for l.owed += dt; l.owed >= takes; l.owed -= takes {
		from := mounted(m.poseBefore(l.owed-takes/2), l.mount)
		from.Yaw -= l.degrees * math.Pi / 180
		var ranges [burst]float32
		m.Track.measure(from, l.fan, l.model.Reach, ranges[:], m.c.Rand())
		if l.model.RPLidar {
			data = appendRPSamples(data, l.degrees, spacing, ranges)
		} else {
			data = appendLDPacket(data, l.degrees, spacing, ranges, m.elapsed.Milliseconds())
		}
		l.degrees = math.Mod(l.degrees+burst*spacing, 360)
	}
	l.to.Put(data)
}

// poseBefore returns where the car was a few milliseconds ago.
func (m *moment) poseBefore(seconds float64) grid.Pose {
	now := m.Motion()
	return grid.Pose{Point: now.ToWorld(now.velocity().Scale(-seconds)), Yaw: now.Yaw - now.YawRate*seconds}
}

func appendWord(data []byte, value float64) []byte {
	return binary.LittleEndian.AppendUint16(data, uint16(math.Round(value)))
}

func appendLDPacket(data []byte, degrees, spacing float64, ranges [burst]float32, milliseconds int64) []byte {
	const pointsPerSecond, intensity = 4500, 200
	start := len(data)
	data = appendWord(appendWord(append(data, 0x54, 0x2c), spacing*pointsPerSecond), degrees*100)
	for _, metres := range ranges {
		data = append(appendWord(data, float64(metres)*1000), intensity)
	}
	data = appendWord(appendWord(data, math.Mod(degrees+(burst-1)*spacing, 360)*100), float64(milliseconds%30000))
	return append(data, sensor.LD19Checksum(data[start:]))
}

func appendRPSamples(data []byte, degrees, spacing float64, ranges [burst]float32) []byte {
	const quality, startsTurn, continuesTurn = 15 << 2, 1, 2
	for i, metres := range ranges {
		angle, flags := math.Mod(degrees+float64(i)*spacing, 360), byte(continuesTurn)
		if angle < spacing {
			flags = startsTurn
		}
		data = appendWord(appendWord(append(data, quality|flags), 2*math.Floor(angle*64)+1), float64(metres)*4000)
	}
	return data
}
