package record

import "os"

// File is what the recorder writes to.
type File = file

// UseCard puts a test's card under a recorder that has not started.
func (r *Recorder) UseCard(wrap func(*os.File) File, free func() uint64) {
	r.shelves.wrap = wrap
	r.shelves.space = func(string) (uint64, bool, error) { return free(), false, nil }
}
