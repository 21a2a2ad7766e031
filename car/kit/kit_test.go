package kit_test

import (
	"strings"
	"testing"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/car/kit"
)

func TestEveryKitLoadsAndIsUnconfirmed(t *testing.T) {
	const name = `Tom's "fast" \ car`
	for _, kitName := range kit.Names() {
		text, err := kit.Config(kitName, name)
		if err != nil {
			t.Fatal(err)
		}
		config, err := car.Parse(kitName, text)
		if err != nil {
			t.Fatal(err)
		}
		if config.Name != name || config.Throttle.Confirmed() {
			t.Errorf("%s: name %q, confirmed %v", kitName, config.Name, config.Throttle.Confirmed())
		}
		for _, write := range config.Stop() {
			if write.Value != 0 {
				t.Errorf("%s: the stop sends %v", kitName, write)
			}
		}
	}
}

func TestAnUnknownKitListsTheKnown(t *testing.T) {
	if _, err := kit.Config("../kit", "car"); err == nil || !strings.Contains(err.Error(), "piracer-pro") {
		t.Errorf("got %v", err)
	}
}
