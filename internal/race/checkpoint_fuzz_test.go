package race_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/carctl/carctl/autonomy"
	_ "github.com/carctl/carctl/autonomy/gap"
	_ "github.com/carctl/carctl/autonomy/line"
	_ "github.com/carctl/carctl/autonomy/raceline"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

type idleHost struct{}

func (idleHost) ShowPose(topic.Tick, autonomy.Pose) {}
func (idleHost) ShowLine(topic.Line)                {}
func (idleHost) Background(_, _ func())             {}

// A checkpoint from a laptop is refused, or else it can be handed on to the next.
func FuzzPilotCheckpoints(f *testing.F) {
	track, err := sim.LoadTrack("harbour")
	if err != nil {
		f.Fatal(err)
	}
	var pilots []autonomy.Resumable
	for _, d := range autonomy.Registered() {
		if !d.Movable {
			continue
		}
		pilot, err := d.New(autonomy.Setup{
			Chassis: topic.Chassis{}.WithDefaults(), Course: autonomy.Course{Map: track.Map, Centre: track.Centre},
			Params: d.Defaults(), Rand: rand.New(rand.NewPCG(1, 1)), Host: idleHost{},
		})
		if err != nil {
			f.Fatal(err)
		}
		f.Add(uint8(len(pilots)), pilot.(autonomy.Resumable).Checkpoint())
		pilots = append(pilots, pilot.(autonomy.Resumable))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		pilot := pilots[int(which)%len(pilots)]
		if pilot.Restore(data) != nil {
			return
		}
		handedOn := pilot.Checkpoint()
		if err := pilot.Restore(handedOn); err != nil || !bytes.Equal(pilot.Checkpoint(), handedOn) {
			t.Errorf("%T changed its checkpoint: %v", pilot, err)
		}
	})
}
