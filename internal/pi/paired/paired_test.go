package paired

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	"github.com/carctl/carctl/internal/pi/pitest"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/runtime"
)

func TestLinksAsPasted(t *testing.T) {
	want := Car{Name: "buggy", Address: "buggy.local:8080", Token: "a b&c/é%"}
	for _, link := range []string{want.Link(), " <" + want.Link() + ">\r\n", "Buggy.local.:8080/#token=a+b%26c%2F%C3%A9%25"} {
		if got, err := ParseLink(link); got != want {
			t.Errorf("%q: got %+v, %v", link, got, err)
		}
	}
	for _, link := range []string{"http://buggy.local:8080/", "ftp://buggy/#token=SECRET", "http://bug gy/#token=SECRET", "#token=SECRET"} {
		if _, err := ParseLink(link); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: got %v", link, err)
		}
	}
}

func TestCarsAreStoredPrivately(t *testing.T) {
	home := filepath.Join(t.TempDir(), "new")
	t.Setenv("CARCTL_HOME", home)
	want := Cars{}.With(Car{Name: "buggy", Token: "old"}).With(Car{Name: "buggy", Token: "new"})
	pitest.Must(t, want.Save())
	got, err := Load()
	if newest, _ := got.Find("Buggy.local"); err != nil || !slices.Equal(got, want) || len(got) != 2 || newest.Token != "new" {
		t.Errorf("got %v, %v", got, err)
	}
	if info, _ := os.Stat(filepath.Join(home, "cars.json")); goruntime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestAPagesLinkOpensTheCarAndKeepsAKnownSecret(t *testing.T) {
	rt := runtime.New(runtime.Options{})
	defer rt.Close()
	n, err := node.Start(rt.Bus(), node.Options{Listen: "127.0.0.1:0", Secret: "SECRET"})
	pitest.Must(t, err)
	defer n.Close()
	invitation := func(token string) Car {
		request, _ := http.NewRequest(http.MethodGet, "http://"+n.Address()+"/pair", nil)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		pitest.Must(t, err)
		defer response.Body.Close()
		var body struct{ Link string }
		pitest.Must(t, json.NewDecoder(response.Body).Decode(&body))
		car, err := ParseLink(body.Link)
		pitest.Must(t, err)
		return car
	}
	fromPage := invitation(invitation("SECRET").Token)
	if !fromPage.Is(Fingerprint("SECRET")) || fromPage.Is(Fingerprint("other")) {
		t.Errorf("%+v is not recognised", fromPage)
	}
	got := Cars{{Name: "buggy", Address: "buggy.local:8080", Token: "SECRET", Flashed: true}}.With(fromPage)
	if want := (Cars{{Name: "buggy", Address: n.Address(), Token: "SECRET", Flashed: true}}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
