package card

import (
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
)

// Mounted lists the boot partitions among this machine's removable drives.
func Mounted() []string {
	switch runtime.GOOS {
	case "windows":
		var drives []string
		for letter := 'D'; letter <= 'Z'; letter++ {
			drives = append(drives, string(letter)+`:\`)
		}
		return bootPartitions(drives...)
	case "darwin":
		return bootPartitions("/Volumes/*")
	}
	patterns := []string{"/media/*", "/mnt", "/mnt/*"}
	if me, err := user.Current(); err == nil {
		patterns = append(patterns, "/media/"+me.Username+"/*", "/run/media/"+me.Username+"/*")
	}
	return bootPartitions(patterns...)
}

func bootPartitions(patterns ...string) []string {
	var found []string
	for _, pattern := range patterns {
		folders, _ := filepath.Glob(pattern) // the patterns are well formed
		found = append(found, slices.DeleteFunc(folders, func(folder string) bool {
			_, err := open(folder)
			return err != nil
		})...)
	}
	return found
}
