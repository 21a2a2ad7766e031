package node

import "golang.org/x/sys/windows"

// DiskSpace returns the bytes that this user may still write where a folder is.
func DiskSpace(folder string) (free uint64, readOnly bool, err error) {
	name, err := windows.UTF16PtrFromString(folder)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return free, false, err
}
