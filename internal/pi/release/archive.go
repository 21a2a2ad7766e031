package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/carctl/carctl/internal/pi/binary"
	"github.com/carctl/carctl/internal/pi/system"
)

// archives packs each program, by file name. Any machine can flash a card, so
// each archive carries the Pi binaries, under the names that flash looks for.
func archives(version string, programs map[binary.Target][]byte, texts map[string][]byte) (map[string][]byte, error) {
	made := map[string][]byte{}
	for t, program := range programs {
		own, extension, pack := "carctl", ".tar.gz", system.Tarball
		if t.OS == "windows" {
			own, extension, pack = "carctl.exe", ".zip", zipped
		}
		folder := fmt.Sprintf("carctl-%s-%v", version, t)
		files := map[string][]byte{folder + "/" + own: program}
		for _, pi := range pis {
			files[folder+"/"+pi.FileName()] = programs[pi]
		}
		for name, text := range texts {
			files[folder+"/"+name] = text
		}
		var err error
		if made[folder+extension], err = pack(files); err != nil {
			return nil, err
		}
	}
	return made, nil
}

func zipped(files map[string][]byte) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
		if err == nil {
			_, err = w.Write(files[name])
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}
