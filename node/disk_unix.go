//go:build unix

package node

import "golang.org/x/sys/unix"

// DiskSpace returns the bytes that this user may still write where a folder is.
func DiskSpace(folder string) (free uint64, readOnly bool, err error) {
	const readOnlyFlag = 1 // ST_RDONLY on Linux, MNT_RDONLY on macOS
	var info unix.Statfs_t
	err = unix.Statfs(folder, &info)
	return info.Bavail * uint64(info.Bsize), info.Flags&readOnlyFlag != 0, err
}
