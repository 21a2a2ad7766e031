package sensor

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/internal/shareddata"
	"github.com/carctl/carctl/topic"
)

// ldStream is packets with points 0.8 degrees apart, from 0.
func ldStream(packets int, metresAt func(degrees float64) float64) (stream []byte) {
	word := func(value float64) { stream = binary.LittleEndian.AppendUint16(stream, uint16(math.Round(value))) }
	degrees := func(point int) float64 { return math.Mod(0.8*float64(point), 360) }
	for packet := range packets {
		stream = append(stream, 0x54, 0x2c, 0x10, 0x0e)
		word(100 * degrees(12*packet))
		for i := range 12 {
			word(1000 * metresAt(degrees(12*packet+i)))
			stream = append(stream, 200)
		}
		word(100 * degrees(12*packet+11))
		word(0)
		stream = append(stream, LD19Checksum(stream[packet*47:]))
	}
	return stream
}

// rpStream is a scan's descriptor, and then samples a degree apart.
func rpStream(samples int, metresAt func(degrees float64) float64) []byte {
	stream := []byte{0xa5, 0x5a, 0x05, 0x00, 0x00, 0x40, 0x81}
	for i := range samples {
		stream = binary.LittleEndian.AppendUint16(append(stream, 0x3e), uint16(i%360*64<<1|1))
		stream = binary.LittleEndian.AppendUint16(stream, uint16(4000*metresAt(float64(i%360))))
	}
	return stream
}

func spiral(degrees float64) float64 { return 1 + degrees/100 }

func parseInPieces(p lidarParser, stream []byte, size int) (points []point) {
	for piece := range slices.Chunk(stream, size) {
		p.feed(piece, func(p point) { points = append(points, p) })
	}
	return points
}

func vendorExample(t *testing.T, name string) []byte {
	text, err := os.ReadFile(shareddata.Path(t, "lidar-packets/"+name))
	if err != nil {
		t.Fatal(err)
	}
	data, err := hex.DecodeString(strings.Join(strings.Fields(string(text)), ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestTheVendorsExamplesReadAsPublished(t *testing.T) {
	points := parseInPieces(new(ldParser), vendorExample(t, "ld19-manual-example.hex"), 5)
	if len(points) != 12 || points[0] != (point{324.27, 0.224}) || points[11] != (point{334.70, 0.192}) {
		t.Errorf("LD19: %v", points)
	}
	if p, valid := parseRPSample(vendorExample(t, "rplidar-scan-example.hex")[7:]); !valid || p != (point{6.484375, 0.28525}) {
		t.Errorf("RPLidar: %v, %v", p, valid)
	}
}

func TestLidarParsersResynchroniseAfterDamage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, c := range map[string]struct {
		parser              func() lidarParser
		stream              []byte
		mostLost, mostWrong int
	}{
		"LD19":    {func() lidarParser { return new(ldParser) }, ldStream(40, spiral), 24, 0},
		"RPLidar": {func() lidarParser { return new(rpParser) }, rpStream(480, spiral), 16, 2}, // it has no checksum
	} {
		for range 500 {
			garbage, at := make([]byte, random.IntN(60)), 100+random.IntN(len(c.stream)-300)
			for i := range garbage {
				garbage[i] = byte(random.Uint32())
			}
			damaged := slices.Concat(c.stream[:at], garbage, c.stream[at+random.IntN(9):])
			points := parseInPieces(c.parser(), damaged, 1+random.IntN(100))
			wrong := slices.DeleteFunc(slices.Clone(points), func(p point) bool { return math.Abs(p.metres-spiral(math.Mod(p.degrees, 360))) < 0.002 })
			if len(points) < 480-c.mostLost || len(wrong) > c.mostWrong {
				t.Fatalf("%s, %x at %d: %d points, of which wrong: %v", name, garbage, at, len(points), wrong)
			}
		}
	}
}

// play feeds an LD19's stream at its real pace, three packets every 8 ms.
func play(l *lidarStream, from time.Duration, stream []byte) (scans []topic.Scan, now time.Duration) {
	now = from
	for piece := range slices.Chunk(stream, 3*ldPacketSize) {
		now += 8 * time.Millisecond
		if scan, due := l.feed(now, []arrival[[]byte]{{now, piece}}); due {
			scans = append(scans, scan)
		}
	}
	return scans, now
}

func TestAScanRollsAndIsInTheCarsFrame(t *testing.T) {
	postOnTheRight := func(degrees float64) float64 {
		if math.Abs(degrees-90) < 3 {
			return 1
		}
		return 5
	}
	for yawDeg, want := range map[float64]float64{0: -math.Pi / 2, 90: 0, -200: radians(70)} {
		scans, now := play(newLidarStream(LidarConfig{Model: LD19, Mount: Mount{X: 0.1, YawDeg: yawDeg}}), 0, ldStream(375, postOnTheRight))
		scan := scans[len(scans)-1]
		angle := func(i int) float64 { return scan.AngleMin + float64(i)*scan.AngleStep }
		if post := angle(slices.Index(scan.Ranges, 1) + 3); math.Abs(post-want) > 0.02 || slices.Contains(scan.Ranges, 0) {
			t.Errorf("facing %v degrees, the post is at %v rad", yawDeg, post)
		}
		newest := radians(yawDeg) - 2*math.Pi*scan.Tick.Time().Seconds()*10
		if len(scans) < 20 || now-scan.Tick.Time() > scanEvery || math.Abs(math.Remainder(angle(scan.Newest)-newest, 2*math.Pi)) > 0.04 ||
			math.Abs(scan.TimeStep*450+100) > 2 || scan.X != 0.1 {
			t.Errorf("%d scans, the last at %v with its newest at %d and a step of %v", len(scans), scan.Tick, scan.Newest, scan.TimeStep)
		}
	}
}

func TestALostPacketLeavesNoStaleRanges(t *testing.T) {
	near, far := ldStream(150, func(float64) float64 { return 1 }), ldStream(150, func(float64) float64 { return 3 })
	stream := slices.Concat(near[:75*47], far[75*47:130*47], far[131*47:])
	scans, _ := play(newLidarStream(LidarConfig{Model: LD19}), 0, stream)
	ranges := scans[len(scans)-1].Ranges
	if holes := len(slices.DeleteFunc(slices.Clone(ranges), func(r float32) bool { return r == 3 })); slices.Contains(ranges, 1) || holes < 10 || holes > 13 {
		t.Errorf("%v", ranges)
	}
}

func TestALidarsBacklogIsDropped(t *testing.T) {
	old := ldStream(75, func(float64) float64 { return 1 })
	for name, backlog := range map[string]func(now time.Duration) []arrival[[]byte]{
		"in the kernel": func(now time.Duration) []arrival[[]byte] { return []arrival[[]byte]{{now, old}} },
		"behind the loop": func(now time.Duration) (batch []arrival[[]byte]) {
			for piece := range slices.Chunk(old, 47) {
				batch = append(batch, arrival[[]byte]{now - 200*time.Millisecond, piece})
			}
			return batch
		},
	} {
		l := newLidarStream(LidarConfig{Model: LD19})
		_, now := play(l, 0, old)
		now += time.Second
		_, due := l.feed(now, backlog(now))
		scans, _ := play(l, now, ldStream(75, func(float64) float64 { return 3 }))
		if due || len(scans) == 0 || slices.Contains(scans[0].Ranges, 1) {
			t.Errorf("%s: published %v, and then %d scans", name, due, len(scans))
		}
	}
}

func TestALidarThatStopsSpinningGivesNoScans(t *testing.T) {
	l := newLidarStream(LidarConfig{Model: LD19})
	stream := ldStream(75, spiral)
	_, stopped := play(l, 0, stream)
	scans, _ := play(l, stopped, bytes.Repeat(stream[74*47:], 750))
	if len(scans) > 0 && scans[len(scans)-1].Tick.Time() > stopped+maxTurn {
		t.Errorf("still scanning at %v, having stopped at %v", scans[len(scans)-1].Tick, stopped)
	}
}

// fuzzLidar checks that a parser's work does not depend on how bytes are cut
// up, and that good data after any garbage is read.
func fuzzLidar(f *testing.F, model string, good []byte) {
	f.Add(good[:300], uint8(7))
	f.Add(bytes.Repeat([]byte{0x54, 0x2c, 0x3e}, 50), uint8(0))
	f.Fuzz(func(t *testing.T, garbage []byte, size uint8) {
		stream, config := slices.Concat(garbage, good), LidarConfig{Model: model}
		points := parseInPieces(newLidarStream(config).parser, stream, int(size)+1)
		if !slices.Equal(points, parseInPieces(newLidarStream(config).parser, stream, len(stream))) {
			t.Fatal("the pieces' size matters")
		}
		if len(points) < 450 || math.Abs(points[len(points)-1].metres-spiral(points[len(points)-1].degrees)) > 0.002 {
			t.Fatalf("did not recover: %d points", len(points))
		}
		scans, _ := play(newLidarStream(config), 0, stream)
		for _, scan := range scans {
			if slices.Min(scan.Ranges) < 0 || float64(slices.Max(scan.Ranges)) > scan.MaxRange || scan.Newest < 0 || scan.Newest >= len(scan.Ranges) {
				t.Fatalf("%+v", scan)
			}
		}
	})
}

func FuzzLD19(f *testing.F)    { fuzzLidar(f, LD19, ldStream(40, spiral)) }
func FuzzRPLidar(f *testing.F) { fuzzLidar(f, RPLidarC1, rpStream(480, spiral)) }
