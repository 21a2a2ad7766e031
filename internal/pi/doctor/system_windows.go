package doctor

import (
	"io/fs"
	"os"
)

func ownerOf(fs.FileInfo) (uid, gid int) { return os.Getuid(), os.Getgid() }
