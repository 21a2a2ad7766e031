package sim

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"math"
	"sort"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

const (
	lineWidth  = 0.05 // m
	wallHeight = 0.3  // m
	sight      = 25   // m
	bearings   = 2048 // in a whole turn, along which walls are looked for
)

var (
	lineColour   = color.RGBA{240, 200, 30, 255}
	skyColour    = color.RGBA{176, 200, 224, 255}
	floorColours = [2]color.RGBA{{78, 80, 86, 255}, {88, 90, 96, 255}}
	wallColours  = [2]color.RGBA{{228, 230, 235, 255}, {50, 96, 180, 255}}
)

// renderer draws a track through a pinhole camera: a tiled floor, a line painted
// along the centre, and low walls. Its frame is the camera's, flat on the floor.
type renderer struct {
	track *Track
	view  topic.View
	edges [][2]grid.Point // of the painted line, across it

	picture *image.RGBA
	rows    []floorRow
	pixels  []pixelRay
	fan     grid.Fan
	walls   []float32 // the distance along each bearing
	stripes []uint8
	painted []bool
}

// floorRow is the straight line that a row of pixels sees on the floor.
type floorRow struct{ ahead, metresPerPixel float64 }

type pixelRay struct {
	bearing int32
	rise    float32 // m gained for each m over the floor
}

func newRenderer(track *Track, view topic.View, width, height int) *renderer {
	r := &renderer{
		track: track, view: view, picture: image.NewRGBA(image.Rect(0, 0, width, height)),
		rows: make([]floorRow, height), pixels: make([]pixelRay, width*height), painted: make([]bool, width*height),
	}
	focal, pitch := float64(width)/2/math.Tan(view.FOV/2), grid.Direction(view.Pitch)
	widest := 0
	for y := range height {
		ray := grid.Point{X: focal, Y: float64(y) + 0.5 - float64(height)/2}.Rotate(pitch) // ahead and down
		if r.rows[y].ahead = math.Inf(1); ray.Y > 0 {
			r.rows[y] = floorRow{view.Z * ray.X / ray.Y, view.Z / ray.Y}
		}
		for x := range width {
			flat := grid.Point{X: ray.X, Y: float64(width)/2 - float64(x) - 0.5}
			bearing := int(math.Round(flat.Angle() / (2 * math.Pi) * bearings))
			r.pixels[y*width+x], widest = pixelRay{int32(bearing), float32(-ray.Y / max(flat.Norm(), 1e-6))}, max(widest, bearing, -bearing)
		}
	}
	for i := range r.pixels {
		r.pixels[i].bearing += int32(widest)
	}
	r.fan = grid.NewFan(-float64(widest)*2*math.Pi/bearings, 2*math.Pi/bearings, 2*widest+1)
	r.walls, r.stripes = make([]float32, len(r.fan)), make([]uint8, len(r.fan))

	pieces := math.Ceil(track.Centre.Length() / 0.1)
	for i := range int(pieces) + 1 {
		at := track.Centre.At(float64(i) / pieces * track.Centre.Length())
		r.edges = append(r.edges, [2]grid.Point{at.ToWorld(grid.Point{Y: lineWidth / 2}), at.ToWorld(grid.Point{Y: -lineWidth / 2})})
	}
	return r
}

func (r *renderer) jpeg(car grid.Pose) ([]byte, error) {
	r.draw(grid.Pose{Point: car.ToWorld(grid.Point{X: r.view.X, Y: r.view.Y}), Yaw: car.Yaw})
	var encoded bytes.Buffer
	err := jpeg.Encode(&encoded, r.picture, nil)
	return encoded.Bytes(), err
}

func (r *renderer) draw(from grid.Pose) {
	heading, width := grid.Direction(from.Yaw), r.picture.Rect.Dx()
	r.track.Caster.Scan(from, r.fan, sight, r.walls)
	for i, beam := range r.fan {
		r.stripes[i] = chequer(from.Add(beam.Rotate(heading).Scale(float64(r.walls[i]))).Add(grid.Point{X: 0.37, Y: 0.37}))
	}
	r.paintLine(from.Point, heading)

	for y, row := range r.rows {
		floor := from.Add(grid.Point{X: min(row.ahead, sight), Y: row.metresPerPixel * float64(width) / 2}.Rotate(heading)).Scale(2)
		across := grid.Point{Y: -row.metresPerPixel}.Rotate(heading).Scale(2)
		for i := y * width; i < (y+1)*width; i++ {
			ray := r.pixels[i]
			wall, colour := r.walls[ray.bearing], skyColour
			switch heightAtWall := float32(r.view.Z) + ray.rise*wall; {
			case heightAtWall < 0 && r.painted[i]:
				colour = lineColour
			case heightAtWall < 0:
				colour = floorColours[chequer(floor)]
			case heightAtWall < wallHeight && wall < sight:
				colour = wallColours[r.stripes[ray.bearing]]
			}
			*(*[4]uint8)(r.picture.Pix[4*i:]) = [4]uint8{colour.R, colour.G, colour.B, colour.A}
			floor = floor.Add(across)
		}
	}
}

// chequer colours the plane in squares of one unit.
func chequer(p grid.Point) uint8 { return uint8(int64(math.Floor(p.X))+int64(math.Floor(p.Y))) & 1 }

// paintLine marks the pixels whose piece of floor is painted.
func (r *renderer) paintLine(from, heading grid.Point) {
	clear(r.painted)
	local := func(p grid.Point) grid.Point { return p.Sub(from).Unrotate(heading) }
	for i, far := range r.edges[1:] {
		if near, away := r.edges[i], far[0].Sub(from); away.Dot(away) < sight*sight {
			r.paintPiece([4]grid.Point{local(near[0]), local(near[1]), local(far[1]), local(far[0])})
		}
	}
}

func (r *renderer) paintPiece(corners [4]grid.Point) {
	width, farthest := r.picture.Rect.Dx(), max(corners[0].X, corners[1].X, corners[2].X, corners[3].X)
	for y := sort.Search(len(r.rows), func(y int) bool { return r.rows[y].ahead < farthest }); y < len(r.rows); y++ {
		row, left, right := r.rows[y], math.Inf(-1), math.Inf(1)
		for i, a := range corners {
			if b := corners[(i+1)%len(corners)]; a.X <= row.ahead != (b.X <= row.ahead) {
				crossing := a.Lerp(b, (row.ahead-a.X)/(b.X-a.X)).Y
				left, right = max(left, crossing), min(right, crossing)
			}
		}
		if left < right {
			return // this row is nearer than the piece, and so are the rest
		}
		column := func(side float64) int {
			return int(math.Round(float64(width)/2 - clamp(side/row.metresPerPixel, float64(width)/2)))
		}
		for x := column(left); x < column(right); x++ {
			r.painted[y*width+x] = true
		}
	}
}
