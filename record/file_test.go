package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foxglove/mcap/go/mcap"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

var testInfo = Info{
	Epoch: time.Date(2027, 1, 2, 3, 4, 5, 6, time.UTC), Pilot: "gap", Params: map[string]map[string]float64{"gap": {"speed": 1.5}},
	Setup: Setup{Car: "buggy", Config: "name = \"buggy\"\n", Chassis: topic.Chassis{BrakeFrom: 0.1}.WithDefaults()},
}

// drive has each kind of body, with numbers that a careless encoding would round.
func drive(steps int) (messages []Message) {
	for i := range steps {
		at, third := time.Duration(i)*topic.Period+123, float64(i+1)/3
		tick := topic.TickAt(at) + 0.1
		messages = append(messages,
			Message{"car.state", at, topic.State{Tick: tick, Status: topic.Armed, Reason: "<é>", Driver: math.MaxUint64}},
			Message{"sensor.scan", at, topic.Scan{Tick: tick, X: 0.1, AngleMin: -third, AngleStep: 0.01, Newest: 2, Ranges: []float32{float32(third), 0, 1e-7}}},
			Message{"sensor.frame", at, topic.Frame{Tick: tick, View: topic.View{FOV: third}, JPEG: []byte{0xff, 0xd8, 0, byte(i)}}},
			Message{"pilot.pose", at, topic.Estimate{Pilot: "raceline", Tick: tick, Pose: topic.Pose{X: third, Y: -1, Yaw: 4}}},
			Message{"mine", at, json.RawMessage(`[12345678901234567890,"x"]`)},
		)
	}
	return messages
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// encode makes a chunk of each perChunk messages.
func encode(messages []Message, perChunk int) []byte {
	var out bytes.Buffer
	w := must(NewWriter(&out, testInfo))
	for i, m := range messages {
		check(w.Write(m))
		if (i+1)%perChunk == 0 {
			check(w.Flush())
		}
	}
	check(w.Close())
	return out.Bytes()
}

func readerOf(data []byte) *Reader { return must(NewReader(bytes.NewReader(data), int64(len(data)))) }

func rest(r *Reader) (messages []Message) {
	for {
		m, err := r.Next()
		if errors.Is(err, io.EOF) {
			return messages
		}
		messages = append(messages, must(m, err))
	}
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func TestBodiesComeBackExactly(t *testing.T) {
	messages := append(drive(10),
		Message{"sim.truth", time.Second, topic.Truth{Tick: 1000, X: 1, Y: 2, Yaw: 3, Laps: 4}},
		Message{"map.pose", time.Second, topic.Pose{X: 1, Y: 2, Yaw: 3}},
	)
	r := readerOf(encode(messages, 7))
	same(t, rest(r), messages)
	same(t, r.Info(), testInfo)
	same(t, r.Summary(), Summary{Start: 123, End: time.Second, Counts: map[string]int{
		"car.state": 10, "sensor.scan": 10, "sensor.frame": 10, "pilot.pose": 10, "mine": 10, "sim.truth": 1, "map.pose": 1,
	}})
}

func TestSeekingWithAndWithoutASummary(t *testing.T) {
	messages := drive(400)
	whole := encode(messages, 37)
	for _, data := range [][]byte{whole, whole[:len(whole)-1]} {
		r := readerOf(data)
		same(t, r.Summary().Cut, len(data) < len(whole))
		r.Only("mine")
		for _, step := range []int{399, 0, 250, 7, 400} {
			r.Seek(time.Duration(step) * topic.Period)
			got := rest(r)
			if len(got) != 400-step || step < 400 && got[0].At != messages[5*step].At {
				t.Fatalf("from step %d came %d messages", step, len(got))
			}
		}
	}
}

// messageEnds finds where each message's last byte lies, from the official reader's view of the whole file.
func messageEnds(data []byte) (ends []int) {
	stored := must(must(mcap.NewReader(bytes.NewReader(data))).Messages(mcap.UsingIndex(false)))
	for end := 0; ; {
		_, channel, m, err := stored.NextInto(nil)
		if errors.Is(err, io.EOF) {
			return ends
		}
		check(err)
		end += bytes.Index(data[end:], m.Data) + len(m.Data)
		if channel.Topic != transformAddress {
			ends = append(ends, end)
		}
	}
}

func TestEveryCutYieldsAllWholeMessages(t *testing.T) {
	messages := drive(2)
	data := encode(messages, 4)
	ends := messageEnds(data)
	same(t, len(ends), len(messages))
	rubbish := make([]byte, 2000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(rubbish)
	for cut := range len(data) + 1 {
		for name, tail := range map[string][]byte{"nothing": nil, "zeros": make([]byte, 2000), "rubbish": rubbish} {
			if tail != nil && (cut < len(mcap.Magic) || cut%3 != 0) {
				continue
			}
			whole, _ := slices.BinarySearch(ends, cut+1)
			r, err := NewReader(bytes.NewReader(slices.Concat(data[:cut], tail)), int64(cut+len(tail)))
			if err != nil {
				t.Fatalf("cut at %d, followed by %s: %v", cut, name, err)
			}
			if got := rest(r); len(got) != whole || whole > 0 && !reflect.DeepEqual(got, messages[:whole]) {
				t.Fatalf("cut at %d, followed by %s: got %d messages, want the first %d", cut, name, len(got), whole)
			}
		}
	}
}

func TestADamagedChunkIsSkippedAndCounted(t *testing.T) {
	messages := drive(3)
	data := encode(messages, 5)
	data[bytes.Index(data, []byte("12345678901234567890"))] = '9'
	r := readerOf(data)
	same(t, rest(r), messages[5:])
	same(t, r.Skipped(), 1)
}

// rewrite copies a file with the official library, as the mcap tool does.
func rewrite(data []byte, options mcap.WriterOptions) []byte {
	var out bytes.Buffer
	w, lexer := must(mcap.NewWriter(&out, &options)), must(mcap.NewLexer(bytes.NewReader(data)))
	for {
		switch token, record, err := lexer.Next(nil); token {
		case mcap.TokenHeader:
			check(w.WriteHeader(must(mcap.ParseHeader(record))))
		case mcap.TokenSchema:
			check(w.WriteSchema(must(mcap.ParseSchema(record))))
		case mcap.TokenChannel:
			check(w.WriteChannel(must(mcap.ParseChannel(record))))
		case mcap.TokenMessage:
			check(w.WriteMessage(must(mcap.ParseMessage(record))))
		case mcap.TokenMetadata:
			check(w.WriteMetadata(must(mcap.ParseMetadata(record))))
		case mcap.TokenDataEnd:
			check(w.Close())
			return out.Bytes()
		default:
			check(err)
		}
	}
}

func TestFilesThatOtherToolsRewrote(t *testing.T) {
	messages := drive(20)
	for name, options := range map[string]mcap.WriterOptions{
		"zstd":           {Chunked: true, ChunkSize: 3000, Compression: mcap.CompressionZSTD, IncludeCRC: true},
		"lz4":            {Chunked: true, ChunkSize: 3000, Compression: mcap.CompressionLZ4},
		"no chunks":      {},
		"a bare summary": {Chunked: true, SkipRepeatedChannelInfos: true, SkipMetadataIndex: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := readerOf(rewrite(encode(messages, 7), options))
			defer r.Close()
			same(t, rest(r), messages)
			r.Seek(10 * topic.Period)
			same(t, rest(r), messages[50:])
			same(t, r.Info(), testInfo)
		})
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	good := encode(drive(1), 9)
	for want, data := range map[string][]byte{
		"not an MCAP file": []byte("tick,throttle\n"),
		"update carctl":    bytes.Replace(good, []byte("format\x01\x00\x00\x001"), []byte("format\x01\x00\x00\x002"), 1),
		`compressed with "brot"`: bytes.ReplaceAll(rewrite(good, mcap.WriterOptions{Chunked: true, Compression: mcap.CompressionZSTD, SkipStatistics: true}),
			[]byte("zstd"), []byte("brot")),
	} {
		if _, err := NewReader(bytes.NewReader(data), int64(len(data))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnUnfitMessageSpoilsNothing(t *testing.T) {
	var out bytes.Buffer
	w, messages := must(NewWriter(&out, testInfo)), drive(1)
	for _, m := range messages {
		check(w.Write(m))
		for _, unfit := range []Message{{Address: "nan", Body: math.NaN()}, {Address: strings.Repeat("a", MaxAddressBytes+1)}} {
			if err := w.Write(unfit); !errors.Is(err, ErrUnfit) {
				t.Fatalf("got %v", err)
			}
		}
	}
	check(w.Close())
	same(t, rest(readerOf(out.Bytes())), messages)
}

func TestACourseUnpacksAsItWas(t *testing.T) {
	m := grid.New(3, 2, 0.05, grid.Pose{Point: grid.Point{X: -1, Y: 2}, Yaw: 0.1})
	m.Set(1, 0, grid.Free)
	m.Set(2, 1, grid.Occupied)
	centre := must(grid.NewPath([]grid.Point{{X: 0, Y: 0}, {X: 1, Y: 0}, {X: 1, Y: 1}}))
	course := PackCourse(m, centre, &grid.Pose{Yaw: 1})
	gotMap, gotCentre, gotStart, err := course.Unpack()
	same(t, []any{gotMap, gotCentre, gotStart, err}, []any{m, centre, &grid.Pose{Yaw: 1}, nil})
	course.Height = 1 << 30
	if _, _, _, err := course.Unpack(); err == nil {
		t.Fatal("a map of three billion cells was unpacked")
	}
}

func FuzzReader(f *testing.F) {
	good := encode(drive(1), 3)
	f.Add(good)
	f.Add(good[:len(good)/2])
	f.Add(rewrite(good, mcap.WriterOptions{}))
	f.Add(rewrite(good, mcap.WriterOptions{Chunked: true}))
	f.Add(rewrite(good, mcap.WriterOptions{Chunked: true, Compression: mcap.CompressionLZ4}))
	f.Add(rewrite(good, mcap.WriterOptions{Chunked: true, Compression: mcap.CompressionZSTD}))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		defer r.Close()
		_, _, _, _ = r.Info().Course.Unpack()
		for _, from := range []time.Duration{0, r.Summary().End} {
			r.Seek(from)
			for m, err := r.Next(); err == nil; m, err = r.Next() {
				if _, err := json.Marshal(m.Body); err != nil {
					t.Fatalf("%s gave a body that is not JSON: %v", m.Address, err)
				}
			}
		}
	})
}

func BenchmarkWrite(b *testing.B) {
	scan := topic.Scan{Ranges: make([]float32, 1080)}
	for i := range scan.Ranges {
		scan.Ranges[i] = 10 * rand.Float32()
	}
	for name, body := range map[string]any{"state": topic.State{}, "scan": scan, "frame": topic.Frame{JPEG: make([]byte, 30_000)}} {
		b.Run(name, func(b *testing.B) {
			w := must(NewWriter(io.Discard, testInfo))
			for b.Loop() {
				check(w.Write(Message{Address: name, Body: body}))
			}
		})
	}
}

func BenchmarkOpenAndSeek(b *testing.B) {
	for name, steps := range map[string]int{"10s": 500, "10min": 30_000} {
		data := encode(drive(steps), 100)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r := readerOf(data)
				r.Seek(r.Summary().End / 2)
				must(r.Next())
			}
		})
	}
}
