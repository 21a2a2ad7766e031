package slam

import (
	"testing"
)

func follow(t testing.TB, m *Mapper, r reading) {
	t.Helper()
	for _, odometry := range r.odometry {
		m.AddOdometry(odometry)
	}
	if err := m.AddScan(r.scan); err != nil {
		t.Fatal(err)
	}
}

func TestTwinsThatTakeTurnsMakeTheMapThatOneWould(t *testing.T) {
	track := loadTrack(t, "meadow")
	drive := tour{Track: track, metres: track.Centre.Length() + 10, speed: 3}.readings()
	alone := mapDrive(t, drive)

	working, idle, largest := new(Mapper), new(Mapper), 0
	for i, r := range drive {
		follow(t, working, r)
		whole := i%200 == 199
		if whole {
			idle = new(Mapper)
		}
		state := working.Checkpoint(whole)
		if err := idle.Restore(state); err != nil {
			t.Fatal(err)
		}
		if !whole {
			largest = max(largest, len(state))
		}
		if i%50 == 49 {
			working, idle = idle, working
		}
	}
	idle.Settle()
	if len(idle.frames) != len(alone.frames) || !idle.Lapped() || largest > 64<<10 {
		t.Fatalf("got %d keyframes of %d, lapped %v, and a checkpoint of %d bytes", len(idle.frames), len(alone.frames), idle.Lapped(), largest)
	}
	if _, worst := pathError(idle.Survey().Path(), alone.Survey().Path()); worst > 0.01 {
		t.Errorf("the paths differ by %.3f m", worst)
	}
}

func FuzzRestore(f *testing.F) {
	var m Mapper
	drive := tour{Track: loadTrack(f, "meadow"), metres: 1, speed: 3}.readings()
	for _, r := range drive[:len(drive)-1] {
		follow(f, &m, r)
	}
	f.Add(m.Checkpoint(true))
	f.Fuzz(func(t *testing.T, data []byte) {
		var twin Mapper
		if twin.Restore(data) == nil && new(Mapper).Restore(twin.Checkpoint(true)) != nil {
			t.Error("what was restored cannot be passed on")
		}
	})
}
