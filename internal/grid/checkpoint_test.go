package grid

import (
	"reflect"
	"testing"
)

func FuzzAMapTravelsWhole(f *testing.F) {
	m := New(40, 30, 0.05, Pose{Point: Point{X: -1, Y: 2}, Yaw: 0.3})
	m.FillDisc(m.CellCentre(20, 15), 0.6, Free)
	m.Set(39, 29, Occupied)
	data, _ := m.MarshalBinary()
	var arrived Map
	if err := arrived.UnmarshalBinary(data); err != nil || !reflect.DeepEqual(&arrived, m) {
		f.Fatal("the map changed on its way", err)
	}
	for cut := range data {
		if arrived.UnmarshalBinary(data[:cut]) == nil {
			f.Fatalf("%d bytes of %d were taken for a map", cut, len(data))
		}
	}
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		var m Map
		if m.UnmarshalBinary(data) == nil && len(m.cells) != m.width*m.height {
			t.Errorf("%d cells for %d by %d", len(m.cells), m.width, m.height)
		}
	})
}
