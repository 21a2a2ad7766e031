package record_test

import (
	"bytes"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/topic"
)

func (r *rig) download(name string) *httptest.ResponseRecorder {
	mux, response := http.NewServeMux(), httptest.NewRecorder()
	for pattern, handler := range r.recorder.Routes() {
		mux.Handle(pattern, handler)
	}
	mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/recordings/"+url.PathEscape(name)+".mcap", nil))
	return response
}

func TestNamesStayText(t *testing.T) {
	r := newRig(t, rigOptions{})
	for _, name := range []string{"é 車 #1; a='b' & 100%", "a..b", "$(id) `x`", "-rf", "twice.mcap.mcap", strings.Repeat("n", 100)} {
		made := r.start(name, "car.state")
		r.stop()
		response := r.download(made.Name)
		_, given, _ := mime.ParseMediaType(response.Header().Get("Content-Disposition"))
		if given["filename"] != strings.TrimSuffix(name, ".mcap")+".mcap" || !bytes.Equal(response.Body.Bytes(), must(os.ReadFile(r.path(made.Name)))) {
			t.Errorf("%q is downloaded as %v: %d", name, given, response.Code)
		}
		if again := r.start(name, "car.state"); again.Name != made.Name+"-2" {
			t.Errorf("%q was used again as %q", name, again.Name)
		}
		_, err := ask[topic.Empty](r, topic.RecordDelete, topic.RecordingName{Name: made.Name + "-2"})
		refused(t, err, "still being recorded")
		must(ask[topic.Empty](r, topic.RecordDelete, topic.RecordingName{Name: r.stop().Name}))
		must(ask[topic.Empty](r, topic.RecordDelete, topic.RecordingName{Name: made.Name}))
	}
	if len(r.files()) > 0 {
		t.Fatalf("%v are left", r.files())
	}
}

func TestNamesCannotLeaveTheFolder(t *testing.T) {
	r := newRig(t, rigOptions{})
	r.start("real", "car.state")
	r.pass(6 * time.Second)
	r.stop()
	outside := filepath.Join(r.home, "outside")
	check(os.Rename(r.path("real"), outside+".mcap"))
	if err := os.Symlink(outside+".mcap", r.path("link")); err != nil {
		t.Log(err) // Windows may refuse
	}
	before, content := r.files(), must(os.ReadFile(outside+".mcap"))
	for _, name := range []string{"../outside", `..\outside`, outside, "x/../../outside", "..", ".hidden", "a\x00b", "a\r\nSet-Cookie: b", strings.Repeat("n", 101), "link"} {
		for _, stop := range []bool{false, true} {
			named := topic.RecordingName{Name: name, Stop: stop}
			_, err := ask[topic.Empty](r, topic.RecordDelete, named)
			refused(t, err, "there is no recording")
			_, err = ask[topic.Recording](r, topic.RecordTrim, named)
			refused(t, err, "there is no recording")
			_, err = ask[topic.Timeline](r, topic.RecordTimeline, named)
			refused(t, err, "there is no recording")
		}
		if code := r.download(name).Code; code != http.StatusNotFound {
			t.Errorf("downloading %q gave %d", name, code)
		}
		if name != "link" {
			_, err := ask[topic.Recording](r, topic.RecordStart, topic.RecordRequest{Name: name})
			refused(t, err, "a recording's name")
		}
	}
	if !slices.Equal(r.files(), before) || !bytes.Equal(must(os.ReadFile(outside+".mcap")), content) {
		t.Fatalf("%v became %v", before, r.files())
	}
}

func TestCutAndSpoiltFilesAreListedAndDownloaded(t *testing.T) {
	r := newRig(t, rigOptions{})
	r.start("cut", "car.state")
	r.pass(2 * time.Second)
	check(os.Truncate(r.path("cut"), r.stop().Bytes*3/4))
	check(os.WriteFile(r.path("empty"), nil, 0o600))
	check(os.WriteFile(r.path("text"), []byte("not a recording"), 0o600))
	listed := map[string]topic.Recording{}
	for _, file := range r.list().Recordings {
		listed[file.Name] = file
	}
	if !listed["cut"].Cut || !listed["empty"].Cut || !strings.Contains(listed["text"].Problem, "not an MCAP") || r.download("text").Body.String() != "not a recording" {
		t.Errorf("%+v", listed)
	}
	_, cut, _ := read(t, r.path("cut"))
	body := r.download("cut").Body.Bytes()
	if mended := must(record.NewReader(bytes.NewReader(body), int64(len(body)))).Summary(); mended.Cut || mended.Counts["car.state"] != cut.Counts["car.state"] || cut.Counts["car.state"] == 0 {
		t.Errorf("%+v is downloaded as %+v", cut, mended)
	}
}
