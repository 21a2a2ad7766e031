package line

import (
	"image"
	"image/color"
	"math"

	"github.com/carctl/carctl/internal/grid"
)

const (
	// A colour with less chroma than this share of its brightness is white, grey or black.
	greyBelow = 0.12
	// darkness is added to every brightness that divides, so that noise in the dark is no contrast.
	darkness = 16
	// grain is the likeness that a camera's noise and JPEG give to a plain floor.
	grain = 3
	// greyContrast is how far white or black tape usually stands out from a floor.
	greyContrast = 0.9
)

// paint says how much a pixel looks like the line. Light scales the answer, and
// the pixel's brightness with it, so their ratio is the same in sun and shade.
type paint struct {
	hue      grid.Point // a unit vector of Cb and Cr; zero for a grey
	white    bool
	contrast float64 // of the paint itself, on a grey floor
}

func newPaint(red, green, blue float64) paint {
	y, cb, cr := color.RGBToYCbCr(uint8(red), uint8(green), uint8(blue))
	chroma := chromaOf(cb, cr)
	saturation := chroma.Norm() / (float64(y) + darkness)
	if saturation < greyBelow || chroma.Norm() < darkness {
		return paint{white: y >= 128, contrast: greyContrast}
	}
	// A dark paint is held to no more than a bright one, since the floor beside it sets the light.
	return paint{hue: chroma.Scale(1 / chroma.Norm()), contrast: min(saturation, 0.45)}
}

func chromaOf(cb, cr uint8) grid.Point { return grid.Point{X: float64(cb) - 128, Y: float64(cr) - 128} }

// pixel is a pixel's likeness to the paint, and its brightness.
type pixel struct{ likeness, light float64 }

func (p paint) at(picture *image.YCbCr, x, y int) pixel {
	c := picture.YCbCrAt(x, y)
	chroma, light := chromaOf(c.Cb, c.Cr), float64(c.Y)
	switch {
	case p.hue != grid.Point{}:
		return pixel{max(p.hue.Dot(chroma)-math.Abs(p.hue.Cross(chroma)), 0), light}
	case p.white:
		return pixel{light - 2*chroma.Norm(), light}
	default:
		return pixel{-light - 2*chroma.Norm(), light}
	}
}

// standsOut returns how far a pixel stands out from the floor on both sides of
// it: about 1 for the paint itself. The edge of a shadow has only one such side.
func (p paint) standsOut(left, middle, right pixel) float64 {
	floor := min(left.light, right.light)
	light := max((middle.light+floor)/2, floor)
	return (middle.likeness - max(left.likeness, right.likeness) - grain) / (light + darkness) / p.contrast
}
