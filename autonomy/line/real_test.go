package line

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/internal/shareddata"
	"github.com/carctl/carctl/record/tub"
	"github.com/carctl/carctl/topic"
)

func TestFindsNoLineOfAColourThatARealFloorLacks(t *testing.T) {
	images, _ := filepath.Glob(filepath.Join(shareddata.Path(t, "real/donkey_tub/images"), "*.jpg"))
	if len(images) == 0 {
		t.Fatal("the tub has no pictures")
	}
	for _, image := range images {
		picture, err := os.ReadFile(image)
		if err != nil {
			t.Fatal(err)
		}
		for name, colour := range map[string]autonomy.Values{"green": {"red": 30, "green": 170, "blue": 70}, "blue": {"red": 30, "green": 80, "blue": 200}} {
			if marks, err := detect(topic.Frame{View: tub.UsualView, JPEG: picture}, tuned(t, colour), nil); err == nil {
				t.Errorf("found a %s line in %s: %v", name, image, places(marks))
			}
		}
	}
}

func tuned(t testing.TB, changes autonomy.Values) autonomy.Values {
	t.Helper()
	values, err := definition.Tune(definition.Defaults(), changes)
	if err != nil {
		t.Fatal(err)
	}
	return values
}
