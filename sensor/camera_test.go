package sensor

import (
	"bytes"
	"image"
	"image/jpeg"
	"slices"
	"testing"
	"time"
)

func picture(t testing.TB, seed byte) []byte {
	pixels := image.NewRGBA(image.Rect(0, 0, 24, 16))
	for i := range pixels.Pix {
		pixels.Pix[i] = byte(i*i) + seed
	}
	var encoded bytes.Buffer
	if err := jpeg.Encode(&encoded, pixels, nil); err != nil {
		t.Fatal(err)
	}
	return encoded.Bytes()
}

func split(stream []byte, size int) (pictures [][]byte) {
	var parser mjpegParser
	for piece := range slices.Chunk(stream, size) {
		parser.feed(piece, func(p []byte) { pictures = append(pictures, p) })
	}
	return pictures
}

func TestPicturesAreCutOutOfAnyStream(t *testing.T) {
	a, b := picture(t, 1), picture(t, 2)
	withThumbnail := slices.Concat(a[:2], []byte{0xff, 0xe1, byte((len(b) + 2) >> 8), byte(len(b) + 2)}, b, a[2:])
	for name, c := range map[string]struct{ parts, want [][]byte }{
		"back to back":      {[][]byte{a, b}, [][]byte{a, b}},
		"joined late":       {[][]byte{a[100:], b}, [][]byte{b}},
		"padded":            {[][]byte{a, make([]byte, 99), {0xff, 0xff}, b}, [][]byte{a, b}},
		"cut short":         {[][]byte{a[:len(a)-20], b}, [][]byte{b}},
		"with a thumbnail":  {[][]byte{withThumbnail, b}, [][]byte{withThumbnail, b}},
		"no Huffman tables": {[][]byte{bytes.Replace(a, standardHuffman(), nil, 1)}, [][]byte{a}},
	} {
		for _, size := range []int{1, 7, 1 << 20} {
			if got := split(slices.Concat(c.parts...), size); !slices.EqualFunc(got, c.want, bytes.Equal) {
				t.Errorf("%s, in pieces of %d: %d pictures", name, size, len(got))
			}
		}
	}
}

func TestAPictureWithoutEndIsLetGo(t *testing.T) {
	var parser mjpegParser
	a := picture(t, 1)
	parser.feed(a[:len(a)-2], nil)
	for range 200 {
		if parser.feed(make([]byte, 64<<10), nil); len(parser.pending) > maxPictureBytes+64<<10 {
			t.Fatalf("holds %d bytes", len(parser.pending))
		}
	}
}

func TestACamerasBacklogIsDropped(t *testing.T) {
	a, b := picture(t, 1), picture(t, 2)
	var stream cameraStream
	for _, step := range []struct {
		arrived, handled time.Duration // ms
		data, want       []byte
	}{
		{50, 50, a, a},
		{150, 150, slices.Concat(a, b), b},
		{1000, 1000, slices.Concat(a, a), nil}, // out of the pipe, after a stall
		{1002, 1002, a, nil},
		{1040, 1040, b, b},
		{1090, 2000, a, nil}, // the loop stalled
	} {
		at := step.arrived * time.Millisecond
		frame, fresh := stream.feed(step.handled*time.Millisecond, []arrival[[]byte]{{at, step.data}})
		if fresh != (step.want != nil) || fresh && (!bytes.Equal(frame.JPEG, step.want) || frame.Tick.Time() != at-CaptureDelay) {
			t.Errorf("at %v: fresh %v, tick %v", at, fresh, frame.Tick)
		}
	}
}

func FuzzMJPEG(f *testing.F) {
	good := picture(f, 1)
	f.Add(good[:200], uint8(3))
	f.Add([]byte{0xff, 0xd8, 0xff, 0xe0, 0xff, 0xff}, uint8(200))
	f.Add([]byte{0xff, 0xd8, 0xff, 0xda, 0, 0, 0xff, 0xd9}, uint8(0))
	after := bytes.Repeat(good, 3+2*65536/len(good)) // a damaged length can swallow 64 KiB
	f.Fuzz(func(t *testing.T, garbage []byte, size uint8) {
		pictures := split(slices.Concat(garbage, after), int(size)+16)
		if len(pictures) == 0 || !bytes.Equal(pictures[len(pictures)-1], good) {
			t.Fatal("did not recover")
		}
		for _, p := range pictures {
			if !bytes.HasPrefix(p, good[:2]) || !bytes.HasSuffix(p, good[len(good)-2:]) {
				t.Fatalf("%x", p)
			}
		}
	})
}
