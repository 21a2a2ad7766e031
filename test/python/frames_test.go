//go:build system

package python

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/autonomy/script"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/topic"
)

// picture is noisy enough to make a JPEG as large as a camera's.
func picture(size image.Point) []byte {
	random, pixels := rand.New(rand.NewPCG(1, 1)), image.NewRGBA(image.Rectangle{Max: size})
	for i := range pixels.Pix {
		pixels.Pix[i] = byte(i/4%size.X*200/size.X + random.IntN(40))
	}
	var encoded bytes.Buffer
	_ = jpeg.Encode(&encoded, pixels, nil) // into memory
	return encoded.Bytes()
}

func fullScan() topic.Scan {
	scan := topic.Scan{AngleMin: -2.35, AngleStep: 4.7 / 1080, Ranges: make([]float32, 1080)}
	for i := range scan.Ranges {
		scan.Ranges[i] = 1 + float32(i)/1079
	}
	return scan
}

func TestOpenCVGetsFramesAndScans(t *testing.T) {
	parallel(t)
	n := newNode(t)
	frames, scans := n.hear("seen.frame"), n.hear("seen.scan")
	d := n.run(t, "testdata/vision.py")
	_ = topic.SensorFrame.Publish(n, topic.Frame{Tick: 7, JPEG: picture(image.Pt(1280, 720))})
	_ = topic.SensorScan.Publish(n, fullScan())
	frames.Await(t, `\[7,720,1280,3\]`)
	scans.Await(t, `^2\n`)
	_ = d.Undeploy()
	contains(t, &n.log, "the loop ended")
}

var sizes = []image.Point{{640, 480}, {1280, 720}}

// BenchmarkVerticle waits for OpenCV to decode each frame, with a scan beside it, before it publishes the next.
func BenchmarkVerticle(b *testing.B) {
	needPython(b)
	for _, size := range sizes {
		b.Run(fmt.Sprintf("%dx%d", size.X, size.Y), func(b *testing.B) {
			n, seen := newNode(b), make(chan struct{}, 1)
			bus.At[[]int]("seen.frame").Subscribe(n, func(bus.Message[[]int]) { seen <- struct{}{} })
			n.run(b, "testdata/vision.py")
			frame, scan := topic.Frame{JPEG: picture(size)}, fullScan()
			for b.Loop() {
				_ = topic.SensorScan.Publish(n, scan)
				_ = topic.SensorFrame.Publish(n, frame)
				<-seen
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "frames/s")
			b.ReportMetric(float64(len(frame.JPEG))/1000, "kB/frame")
		})
	}
}

// BenchmarkPilot times whole steps with a scan, of a pilot that decodes the frame if there is one.
func BenchmarkPilot(b *testing.B) {
	needPython(b)
	d, err := script.Load(write(b, "a.py", `import cv2, numpy
NEEDS = ["camera", "lidar"]
def drive(now):
    if now.frame.jpeg:
        cv2.imdecode(numpy.frombuffer(now.frame.jpeg, numpy.uint8), cv2.IMREAD_COLOR)
    return 1, 0
`), script.Options{Python: python, Lockstep: true})
	if err != nil {
		b.Fatal(err)
	}
	pilot, err := d.New(autonomy.Setup{Rand: rand.New(rand.NewPCG(1, 1))})
	if err != nil {
		b.Fatal(err)
	}
	defer pilot.(io.Closer).Close()
	for _, size := range append(sizes, image.Point{}) {
		b.Run(fmt.Sprintf("%dx%d", size.X, size.Y), func(b *testing.B) {
			in := autonomy.Input{Scan: fullScan(), Points: make([]autonomy.Point, 1080)}
			if size.X > 0 {
				in.Frame.JPEG = picture(size)
			}
			for b.Loop() {
				if _, err := pilot.Drive(in); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "steps/s")
		})
	}
}
