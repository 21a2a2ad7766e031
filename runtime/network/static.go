package network

import (
	"io/fs"
	"net/http"
	"os"
	"path"
	"strings"
)

// Static serves the files in a folder, off the loop. Unlike [http.FileServer]
// it lists no folders, hides names that start with a dot, and follows no link
// out of the folder. For embedded files, use [http.FileServerFS].
func Static(folder string) http.Handler { return http.FileServerFS(publicFiles(folder)) }

type publicFiles string

func (folder publicFiles) Open(name string) (fs.File, error) {
	if name != "." && strings.Contains("/"+name, "/.") || strings.Contains(name, `\`) {
		return nil, fs.ErrNotExist
	}
	root, err := os.OpenRoot(string(folder))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Stat(name)
	if err == nil && info.IsDir() {
		info, err = root.Stat(path.Join(name, "index.html"))
	}
	if err != nil || !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	return root.FS().Open(name)
}
