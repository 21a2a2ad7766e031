package gpio

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// attribute is an open sysfs file that takes each value in one system call.
//
// An ordinary file may stand in for it. Truncating one would show its readers
// an empty value, so a short value is padded with blanks to cover the last.
// The kernel refuses blanks, and needs none.
type attribute struct {
	*os.File
	ordinary bool
	width    int // of an ordinary file
	buffer   []byte
}

func openAttribute(dir, name string) (*attribute, error) {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	return &attribute{File: file, ordinary: !onSysfs(file), width: int(info.Size())}, nil
}

func (a *attribute) setNumber(n int64) error {
	return a.set(strconv.AppendInt(a.buffer[:0], n, 10))
}

func (a *attribute) set(value []byte) error {
	for a.ordinary && len(value) < a.width-1 {
		value = append(value, ' ')
	}
	a.buffer = append(value, '\n')
	a.width = len(a.buffer)
	_, err := a.WriteAt(a.buffer, 0)
	return err
}

func writeAttribute(dir, name, value string) error {
	a, err := openAttribute(dir, name)
	if err != nil {
		return err
	}
	return cmp.Or(a.set([]byte(value)), a.Close())
}

// readAttribute gives "" for a file that cannot be read.
func readAttribute(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(data))
}
