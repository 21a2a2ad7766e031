// Package seeded makes the property tests of a package that imports it repeat.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // which declares the flag
)

func init() {
	_ = flag.Set("rapid.seed", "1") // a default, which the command line then overrides
}
