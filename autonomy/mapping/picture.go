package mapping

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/png"
	"math"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

const (
	pictureSide, sketchSide = 1024, 512 // pixels
	maxPathPoints           = 1000
	maxViewers              = 64 // waiting for one picture
)

// The page's colours, which saves a phone from tinting each picture.
var floorColour, wallColour = color.RGBA{0x2f, 0x36, 0x43, 0xff}, color.RGBA{0xb4, 0xbf, 0xd0, 0xff}

// easel draws a picture only when someone asks for it, and then once for everyone.
type easel struct {
	number  int // of the subject
	subject func() (*grid.Map, []grid.Pose)
	drawn   *topic.MapPicture
	busy    bool
	waiting []bus.Message[topic.Empty]
}

// show changes the subject, which will be called on another goroutine.
func (e *easel) show(subject func() (*grid.Map, []grid.Pose)) {
	e.number, e.subject, e.drawn = e.number+1, subject, nil
}

func (e *easel) view(c *runtime.Context, m bus.Message[topic.Empty]) {
	switch {
	case e.drawn != nil:
		m.Reply(*e.drawn)
	case len(e.waiting) >= maxViewers:
		m.Fail(0, "too many are waiting for the map's picture; ask again")
	default:
		e.waiting = append(e.waiting, m)
		e.draw(c)
	}
}

func (e *easel) draw(c *runtime.Context) {
	if e.busy || len(e.waiting) == 0 {
		return
	}
	subject, number, viewers := e.subject, e.number, len(e.waiting)
	e.busy = true
	runtime.RunBlocking(c, func(context.Context) (topic.MapPicture, error) { return pictureOf(subject()) }, func(p topic.MapPicture, err error) {
		// Those who asked since may know of a newer subject.
		if e.busy = false; number == e.number && err == nil {
			e.drawn, viewers = &p, len(e.waiting)
		}
		for _, m := range e.waiting[:viewers] {
			answer(m, p, err)
		}
		e.waiting = e.waiting[viewers:]
		e.draw(c)
	})
}

// Picture draws a map, which may be nil, as the answer to [topic.MapView].
func Picture(m *grid.Map) (topic.MapPicture, error) { return pictureOf(m, nil) }

// pictureOf shrinks a map to fit, keeping thin walls.
func pictureOf(m *grid.Map, path []grid.Pose) (topic.MapPicture, error) {
	if m == nil {
		return topic.MapPicture{}, nil
	}
	width, height := m.Size()
	shrink := (max(width, height) + pictureSide - 1) / pictureSide
	columns, rows := (width+shrink-1)/shrink, (height+shrink-1)/shrink
	colours := color.Palette{grid.Unknown: color.Transparent, grid.Free: floorColour, grid.Occupied: wallColour}
	picture := image.NewPaletted(image.Rect(0, 0, columns, rows), colours)
	for y := range height {
		row := picture.Pix[(rows-1-y/shrink)*picture.Stride:]
		for x := range width {
			row[x/shrink] = max(row[x/shrink], uint8(m.At(x, y)))
		}
	}
	var encoded bytes.Buffer
	err := png.Encode(&encoded, picture)
	p := topic.MapPicture{PNG: encoded.Bytes(), Origin: poseOf(m.Origin()), Resolution: m.Resolution() * float64(shrink)}
	for i := 0; i < len(path); i += len(path)/maxPathPoints + 1 {
		p.Path = append(p.Path, topic.Point{math.Round(100*path[i].X) / 100, math.Round(100*path[i].Y) / 100})
	}
	return p, err
}

func poseOf(p grid.Pose) topic.Pose { return topic.Pose{X: p.X, Y: p.Y, Yaw: p.Yaw} }
