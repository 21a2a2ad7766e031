//go:build !linux

package gpio

func isLocked(string, int) bool { return false }
func checkLine(int) error       { return errUnsupported }
