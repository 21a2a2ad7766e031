// Package shareddata gives tests the third-party reference data, which is kept
// outside the repository because of its licences.
package shareddata

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns the path of a file of the reference data: under CARCTL_TEST_DATA,
// or shared/data beside the checkout. Where the file is absent the test is
// skipped, unless CARCTL_TEST_DATA is set, as it is in CI: then it fails.
func Path(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	chosen := os.Getenv("CARCTL_TEST_DATA")
	path := filepath.Join(cmp.Or(chosen, filepath.Join(here, "../../../../shared/data")), name)
	if _, err := os.Stat(path); err != nil {
		if chosen != "" {
			t.Fatalf("reference data is missing: %v", err)
		}
		t.Skipf("reference data is absent (set CARCTL_TEST_DATA to its folder): %v", err)
	}
	return path
}
