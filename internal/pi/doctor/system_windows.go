package doctor

import (
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

func diskSpace(folder string) (free uint64, readOnly bool, err error) {
	name, err := windows.UTF16PtrFromString(folder)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return free, false, err
}

func ownerOf(fs.FileInfo) (uid, gid int) { return os.Getuid(), os.Getgid() }
