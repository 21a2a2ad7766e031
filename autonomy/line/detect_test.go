package line

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

type rgb [3]float64

var yellow, concrete = rgb{240, 210, 40}, rgb{110, 108, 104}

// scene is a floor, seen by the default camera.
type scene struct {
	paint, floor rgb
	painted      func(grid.Point) bool
	light        func(grid.Point) float64 // nil for even light
	width        int                      // pixels; 0 for 320
}

func bending(x float64) float64 { return 0.1 * x * x }

func solid(p grid.Point) bool { return math.Abs(p.Y-bending(p.X)) < 0.025 }

func dashed(p grid.Point) bool { return solid(p) && math.Mod(p.X, 0.5) < 0.25 }

func bare(grid.Point) bool { return false }

// dappled has bands of deep shade, both across the line and along it.
func dappled(p grid.Point) float64 {
	if math.Sin(7*p.X+3*p.Y) > 0.3 || math.Abs(p.Y+0.3) < 0.12 {
		return 0.35
	}
	return 1
}

func (s scene) frame(t testing.TB) topic.Frame {
	t.Helper()
	view, width := topic.View{Z: 0.18, Pitch: 0.35, FOV: 1.08}, max(s.width, 320)
	picture, noise := image.NewRGBA(image.Rect(0, 0, width, width*3/4)), rand.New(rand.NewPCG(1, 1))
	perPixel := 2 * math.Tan(view.FOV/2) / float64(width)
	for y := range picture.Rect.Dy() {
		down := (float64(y) + 0.5 - float64(picture.Rect.Dy())/2) * perPixel
		depth := view.Z / max(math.Sin(view.Pitch)+down*math.Cos(view.Pitch), 1e-3)
		for x := range width {
			p := grid.Point{X: depth * (math.Cos(view.Pitch) - down*math.Sin(view.Pitch)), Y: depth * (float64(width)/2 - float64(x) - 0.5) * perPixel}
			colour, light := s.floor, 1.0
			if s.painted(p) {
				colour = s.paint
			}
			if s.light != nil {
				light = s.light(p)
			}
			channel := func(i int) uint8 { return uint8(min(max(colour[i]*light+4*noise.NormFloat64(), 0), 255)) }
			picture.SetRGBA(x, y, color.RGBA{channel(0), channel(1), channel(2), 255})
		}
	}
	var encoded bytes.Buffer
	if err := jpeg.Encode(&encoded, picture, nil); err != nil {
		t.Fatal(err)
	}
	return topic.Frame{View: view, JPEG: encoded.Bytes()}
}

func (s scene) picked(t testing.TB) autonomy.Values {
	return tuned(t, autonomy.Values{"red": s.paint[0], "green": s.paint[1], "blue": s.paint[2]})
}

func TestFindsTheLine(t *testing.T) {
	dusk := func(grid.Point) float64 { return 0.25 }
	glare := func(grid.Point) float64 { return 1.6 }
	besideAnother := func(p grid.Point) bool { return solid(p) || math.Abs(p.Y+0.5) < 0.025 }
	for name, s := range map[string]scene{
		"solid":                {paint: yellow, floor: concrete, painted: solid},
		"dashed":               {paint: yellow, floor: concrete, painted: dashed},
		"dashed, in shadows":   {paint: yellow, floor: concrete, painted: dashed, light: dappled},
		"starting in a gap":    {paint: yellow, floor: concrete, painted: func(p grid.Point) bool { return solid(p) && p.X > 0.5 }},
		"at dusk":              {paint: yellow, floor: concrete, painted: solid, light: dusk},
		"overexposed":          {paint: yellow, floor: concrete, painted: solid, light: glare},
		"beside another":       {paint: yellow, floor: concrete, painted: besideAnother},
		"in a large picture":   {paint: yellow, floor: concrete, painted: dashed, width: 800},
		"blue on wood":         {paint: rgb{40, 90, 190}, floor: rgb{170, 120, 70}, painted: solid, light: dappled},
		"red on green":         {paint: rgb{200, 40, 40}, floor: rgb{60, 120, 70}, painted: solid, light: dappled},
		"white on dark carpet": {paint: rgb{235, 235, 230}, floor: rgb{70, 70, 80}, painted: solid, light: dappled},
		"black on white tiles": {paint: rgb{25, 25, 30}, floor: rgb{210, 210, 205}, painted: solid, light: dappled},
	} {
		t.Run(name, func(t *testing.T) {
			marks, err := detect(s.frame(t), s.picked(t), nil)
			if err != nil {
				t.Fatal(err)
			}
			if near, far := marks[0].X, marks[len(marks)-1].X; near > 0.55 || far < 1.5 {
				t.Errorf("it is seen only from %.2f to %.2f m", near, far)
			}
			for _, m := range marks {
				if math.Abs(m.Y-bending(m.X)) > 0.02+0.025*m.X { // JPEG shares a colour between two rows, which far away are far apart
					t.Errorf("%v is not on the line", m.Point)
				}
			}
		})
	}
}

func TestTakesNothingElseForTheLine(t *testing.T) {
	for name, s := range map[string]scene{
		"a bare floor":             {floor: concrete, painted: bare},
		"sun and shade on wood":    {floor: rgb{170, 130, 70}, painted: bare, light: dappled},
		"darkness":                 {painted: bare},
		"a yellow floor":           {floor: yellow, painted: bare},
		"the edge of a yellow mat": {paint: yellow, floor: concrete, painted: func(p grid.Point) bool { return p.Y > 0 }},
		"a scrap of yellow":        {paint: yellow, floor: concrete, painted: func(p grid.Point) bool { return solid(p) && math.Abs(p.X-0.5) < 0.05 }},
		"a white line":             {paint: rgb{240, 240, 240}, floor: concrete, painted: solid},
		"a red line":               {paint: rgb{200, 40, 40}, floor: concrete, painted: solid},
	} {
		if marks, err := detect(s.frame(t), definition.Defaults(), nil); !errors.Is(err, errNoLine) {
			t.Errorf("%s: got %v, %v", name, places(marks), err)
		}
	}
}

func TestOneDamagedPictureIsSteeredThroughAndThreeAreNot(t *testing.T) {
	p := &pilot{chassis: topic.Chassis{}.WithDefaults()}
	in := autonomy.Input{Frame: scene{paint: yellow, floor: concrete, painted: solid}.frame(t), Seconds: 0.05, Params: definition.Defaults()}
	for i, lost := range []bool{false, false, false, true} {
		if command, err := p.Drive(in); lost != (err != nil) || !lost && command.Steer <= 0 {
			t.Errorf("picture %d: got %v, %v", i, command.Steer, err)
		}
		in.Frame.JPEG = in.Frame.JPEG[:len(in.Frame.JPEG)/2]
	}
}

func BenchmarkFrame(b *testing.B) {
	for _, width := range []int{320, 640} {
		b.Run(fmt.Sprint(width), func(b *testing.B) {
			p := &pilot{chassis: topic.Chassis{}.WithDefaults()}
			frame := scene{paint: yellow, floor: concrete, painted: dashed, light: dappled, width: width}.frame(b)
			in := autonomy.Input{Frame: frame, Seconds: 0.05, Params: definition.Defaults()}
			for b.Loop() {
				if _, err := p.Drive(in); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
