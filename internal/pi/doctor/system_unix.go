//go:build unix

package doctor

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

func diskSpace(folder string) (free uint64, readOnly bool, err error) {
	const readOnlyFlag = 1 // ST_RDONLY on Linux, MNT_RDONLY on macOS
	var info unix.Statfs_t
	err = unix.Statfs(folder, &info)
	return info.Bavail * uint64(info.Bsize), info.Flags&readOnlyFlag != 0, err
}

func ownerOf(info fs.FileInfo) (uid, gid int) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}
