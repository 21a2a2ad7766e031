package tub

import (
	"bytes"
	"errors"
	"fmt"
	"image/jpeg"
	"io"
	"io/fs"
	"path/filepath"
)

const (
	maxImageBytes = 8 << 20
	maxImageSide  = 4096 // pixels
)

// image returns a row's JPEG, or else why the row is skipped.
func (f *folder) image(name string) ([]byte, Cause, error) {
	if name == "" {
		return nil, NoImage, errors.New("the row names none")
	}
	if !filepath.IsLocal(name) {
		return nil, OutsideImage, fmt.Errorf("%.80q", name)
	}
	file, err := f.openFile(filepath.Join(imagesFolder, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, NoImage, fmt.Errorf("%.80q", name)
	}
	var picture []byte
	if err == nil {
		defer file.Close()
		picture, err = readJPEG(file)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err // its path is the catalog's text, unquoted
	}
	if err != nil {
		return nil, BrokenImage, fmt.Errorf("%.80q: %w", name, err)
	}
	return picture, "", nil
}

// readJPEG decodes the whole picture, since one that is cut short has a sound header.
func readJPEG(r io.Reader) ([]byte, error) {
	picture, err := io.ReadAll(io.LimitReader(r, maxImageBytes+1))
	if err != nil {
		return nil, err
	}
	size, err := jpeg.DecodeConfig(bytes.NewReader(picture))
	if err != nil {
		return nil, err
	}
	if len(picture) > maxImageBytes || max(size.Width, size.Height) > maxImageSide {
		return nil, fmt.Errorf("it is over the limit of %d MB, and %d pixels each way", maxImageBytes>>20, maxImageSide)
	}
	_, err = jpeg.Decode(bytes.NewReader(picture))
	return picture, err
}
