package grid

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxYAMLBytes = 64 << 10
	// The greys that ROS map savers write.
	greyOccupied, greyUnknown, greyFree = 0, 205, 254
)

// mapFile is a ROS map YAML.
type mapFile struct {
	Image      string    `yaml:"image"`
	Mode       string    `yaml:"mode"`
	Resolution float64   `yaml:"resolution"`
	Origin     []float64 `yaml:"origin"`
	Negate     string    `yaml:"negate"`
	Occupied   float64   `yaml:"occupied_thresh"`
	Free       float64   `yaml:"free_thresh"`

	negated bool
}

// Load reads a ROS map YAML, and the PGM or PNG image that it names.
func Load(path string) (*Map, error) {
	file, err := readMapFile(path)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", path, err)
	}
	picture, err := readImage(file.imagePath(filepath.Dir(path)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("map %s: its image is missing (%w); put it beside the YAML, or correct `image`", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("map %s: image %s: %w", path, file.Image, err)
	}
	var byGrey [256]Cell
	for grey := range byGrey {
		byGrey[grey] = file.classify(grey)
	}
	size := picture.Bounds().Size()
	m := New(size.X, size.Y, file.Resolution, Pose{Point{file.Origin[0], file.Origin[1]}, file.Origin[2]})
	for y := range size.Y {
		for x := range size.X {
			if grey, opaque := greyAt(picture, x, size.Y-1-y); opaque {
				m.cells[y*size.X+x] = byGrey[grey]
			}
		}
	}
	return m, nil
}

func readMapFile(path string) (*mapFile, error) {
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".png" || ext == ".pgm" {
		return nil, errors.New("this is an image; give the map's YAML, which names the image and its scale")
	}
	text, err := readAtMost(path, maxYAMLBytes)
	if err != nil {
		return nil, err
	}
	file := &mapFile{Mode: "trinary", Negate: "0", Occupied: 0.65, Free: 0.196}
	if err := yaml.Unmarshal(text, file); err != nil {
		return nil, fmt.Errorf("not a ROS map YAML: %w", err)
	}
	return file, file.check()
}

func (f *mapFile) check() error {
	switch strings.ToLower(f.Negate) {
	case "0", "false", "no":
	case "1", "true", "yes":
		f.negated = true
	default:
		return fmt.Errorf("`negate` is %q, and must be 0 or 1", f.Negate)
	}
	if len(f.Origin) == 2 {
		f.Origin = append(f.Origin, 0)
	}
	switch f.Mode = strings.ToLower(f.Mode); {
	case f.Image == "":
		return errors.New("`image` is missing; it names the map's PGM or PNG file")
	case !(f.Resolution >= 0.001 && f.Resolution <= 1):
		return fmt.Errorf("`resolution` is missing or wrong (%v); give the metres per pixel, from 0.001 to 1", f.Resolution)
	case len(f.Origin) != 3 || !(Point{f.Origin[0], f.Origin[1]}.Norm() < 1e8) || !finite(f.Origin[2]):
		return errors.New("`origin` must be [x, y, yaw], the pose of the image's bottom-left corner")
	case !(f.Free >= 0 && f.Free <= f.Occupied && f.Occupied <= 1):
		return fmt.Errorf("`free_thresh` (%v) and `occupied_thresh` (%v) must be from 0 to 1, and in that order", f.Free, f.Occupied)
	case f.Mode != "trinary" && f.Mode != "scale" && f.Mode != "raw":
		return fmt.Errorf("`mode` is %q, and must be trinary, scale or raw", f.Mode)
	}
	return nil
}

// imagePath resolves the image's name. Map savers often write an absolute path,
// which is left behind when the two files are copied to another machine.
func (f *mapFile) imagePath(folder string) string {
	named := f.Image
	if !filepath.IsAbs(named) {
		named = filepath.Join(folder, named)
	}
	if _, err := os.Stat(named); err == nil {
		return named
	}
	return filepath.Join(folder, f.Image[strings.LastIndexAny(f.Image, `/\`)+1:])
}

func (f *mapFile) classify(grey int) Cell {
	occupancy := float64(255-grey) / 255
	switch {
	case f.Mode == "raw":
		if grey > 100 {
			return Unknown
		}
		occupancy = float64(grey) / 100
	case f.negated:
		occupancy = float64(grey) / 255
	case f.Mode == "trinary" && grey == greyUnknown && occupancy <= f.Occupied:
		// Many maps pair this grey with a free_thresh of 0.25, which would make it floor.
		return Unknown
	}
	switch {
	case occupancy > f.Occupied:
		return Occupied
	case occupancy < f.Free || occupancy == 0:
		return Free
	}
	return Unknown
}

// greyAt returns the mean of a pixel's colours, as ROS does.
func greyAt(picture image.Image, x, y int) (grey uint8, opaque bool) {
	if greys, ok := picture.(*image.Gray); ok {
		return greys.GrayAt(x, y).Y, true
	}
	c := color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
	return uint8((int(c.R) + int(c.G) + int(c.B)) / 3), c.A >= 128
}

// Image draws the map in the greys of a ROS map, with its last row at the top.
func (m *Map) Image() *image.Gray {
	greys := [...]uint8{Unknown: greyUnknown, Free: greyFree, Occupied: greyOccupied}
	picture := image.NewGray(image.Rect(0, 0, m.width, m.height))
	for i, cell := range m.cells {
		picture.Pix[picture.PixOffset(i%m.width, m.height-1-i/m.width)] = greys[cell]
	}
	return picture
}

// Format is a kind of image file.
type Format string

// The formats that a map can be saved in.
const (
	PGM Format = "pgm"
	PNG Format = "png"
)

// Save writes a ROS map YAML, and beside it an image of the same name.
func (m *Map) Save(path string, format Format) error {
	var picture bytes.Buffer
	if format == PGM {
		fmt.Fprintf(&picture, "P5\n%d %d\n255\n%s", m.width, m.height, m.Image().Pix)
	} else if err := png.Encode(&picture, m.Image()); err != nil {
		return fmt.Errorf("map %s: %w", path, err)
	}
	name := stem(path) + "." + string(format)
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), name), picture.Bytes(), 0o644); err != nil {
		return err
	}
	text := fmt.Appendf(nil, "image: %q\nmode: trinary\nresolution: %v\norigin: [%.9f, %.9f, %.9f]\n"+
		"negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n", name, m.resolution, m.origin.X, m.origin.Y, m.origin.Yaw)
	return os.WriteFile(path, text, 0o644)
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("the file is over the limit of %d kB; check that it is the right one", limit>>10)
	}
	return data, err
}
