package grid

import (
	"os"
	"path/filepath"
	"testing"
)

func write(t testing.TB, path string, data []byte) string {
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func FuzzCentreLine(f *testing.F) {
	f.Add([]byte("# x_m, y_m\n0,0\n1,0\n1,1\n"))
	f.Add([]byte("\xef\xbb\xbfY;\"X (m)\"\r\n0,5;0\r\n\r\n1;\u22121\r\n2;2e1"))
	f.Add([]byte("0 0\n1e308 0\n-1e308 1\n"))
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, text []byte) {
		line, err := LoadPath(write(t, filepath.Join(folder, "line.csv"), text))
		if err == nil && !(line.Length() > 0 && line.Length() <= maxPathLength && finite(line.At(line.Length()/2).Yaw)) {
			t.Errorf("a line of %v m: %v", line.Length(), line.Points())
		}
	})
}

// The image that it names is left unopened, as it could be any file.
func FuzzMapYAML(f *testing.F) {
	f.Add([]byte("image: a.pgm\nresolution: 0.05\norigin: [-1, 2, 0]\nnegate: 0\nmode: raw\nfree_thresh: 0.2\n"))
	f.Add([]byte("{image: &a b, resolution: .nan, origin: [.inf, 0], mode: *a}"))
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, text []byte) {
		file, err := readMapFile(write(t, filepath.Join(folder, "map.yaml"), text))
		if err == nil && !(file.Resolution > 0 && finite(file.Resolution+file.Origin[0]+file.Origin[1]+file.Origin[2])) {
			t.Errorf("it took %+v", file)
		}
	})
}

func FuzzAPathTravelsWhole(f *testing.F) {
	square, _ := NewPath([]Point{{0, 0}, {1, 0}, {1, 1}, {0, 1}})
	data, _ := square.MarshalBinary()
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Path
		if first.UnmarshalBinary(data) != nil {
			return
		}
		data, _ = first.MarshalBinary()
		if err := second.UnmarshalBinary(data); err != nil || len(second.Points()) < 3 {
			t.Errorf("%v came back as %v: %v", first.Points(), second.Points(), err)
		}
	})
}
