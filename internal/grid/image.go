package grid

import (
	"bufio"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
)

// The limits of a map's image, which are checked before its pixels are read.
const (
	MaxCells = 36_000_000
	maxSide  = 20_000
)

func checkSize(width, height int) error {
	if width < 1 || height < 1 {
		return errors.New("it has no pixels")
	}
	if width > maxSide || height > maxSide || width*height > MaxCells {
		return fmt.Errorf("%d by %d pixels is over the limit of %d million, or %d on a side; crop it, or scale it down and raise `resolution`",
			width, height, MaxCells/1_000_000, maxSide)
	}
	return nil
}

// readImage goes by the file's content, whatever its name.
func readImage(path string) (image.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var magic [2]byte
	if _, err := file.ReadAt(magic[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch string(magic[:]) {
	case "P2", "P5":
		return decodePGM(bufio.NewReader(io.NewSectionReader(file, 2, 8*MaxCells)), magic[1] == '2')
	case "\x89P":
		return decodePNG(file)
	}
	return nil, errors.New("it is neither PGM (P2 or P5) nor PNG; save it as one of those")
}

func decodePNG(file io.ReadSeeker) (image.Image, error) {
	const damaged = "the PNG is damaged or cut short: %w"
	config, err := png.DecodeConfig(file)
	if err != nil {
		return nil, fmt.Errorf(damaged, err)
	}
	if err := checkSize(config.Width, config.Height); err != nil {
		return nil, err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	picture, err := png.Decode(file)
	if err != nil {
		return nil, fmt.Errorf(damaged, err)
	}
	return picture, nil
}

// decodePGM reads what follows the two letters of the magic number.
func decodePGM(r *bufio.Reader, text bool) (image.Image, error) {
	var header [3]int
	for i := range header {
		var err error
		if header[i], err = readDecimal(r); err != nil {
			return nil, fmt.Errorf("the PGM's header is damaged: %w", err)
		}
	}
	width, height, white := header[0], header[1], header[2]
	if err := checkSize(width, height); err != nil {
		return nil, err
	}
	if white < 1 || white > 65535 {
		return nil, fmt.Errorf("the PGM's largest grey is %d, and must be from 1 to 65535", white)
	}
	next := readDecimal
	if !text {
		next = readByte
		if white > 255 {
			next = readTwoBytes
		}
		// One blank ends the header, but programs on Windows write CR LF.
		if end, _ := r.Peek(2); string(end) == "\r\n" {
			_, _ = r.Discard(1)
		}
		_, _ = r.Discard(1) // if that fails, so does the first pixel
	}
	picture := image.NewGray(image.Rect(0, 0, width, height))
	for i := range picture.Pix {
		grey, err := next(r)
		if err != nil {
			return nil, fmt.Errorf("the PGM is damaged or cut short at pixel %d of %d: %w", i+1, len(picture.Pix), err)
		}
		picture.Pix[i] = uint8((min(grey, white)*255 + white/2) / white)
	}
	return picture, nil
}

func readByte(r *bufio.Reader) (int, error) {
	b, err := r.ReadByte()
	return int(b), err
}

func readTwoBytes(r *bufio.Reader) (int, error) {
	high, _ := r.ReadByte() // an error repeats below
	low, err := r.ReadByte()
	return int(high)<<8 | int(low), err
}

// readDecimal skips blanks and comments, and leaves what follows the number unread.
func readDecimal(r *bufio.Reader) (int, error) {
	value, digits, comment := 0, 0, false
	for {
		b, err := r.ReadByte()
		switch {
		case err != nil && digits > 0:
			return value, nil
		case err != nil:
			return 0, err
		case comment:
			comment = b != '\n' && b != '\r'
		case b >= '0' && b <= '9':
			if digits++; digits > 9 {
				return 0, errors.New("a number is too long")
			}
			value = value*10 + int(b-'0')
		case digits > 0:
			return value, r.UnreadByte()
		case b == '#':
			comment = true
		case b > ' ':
			return 0, fmt.Errorf("found %q in place of a number", b)
		}
	}
}
