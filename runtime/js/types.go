package js

import _ "embed" // for Types

// Types is carctl.d.ts, with which editors and tsc check scripts.
//
//go:embed carctl.d.ts
var Types string
