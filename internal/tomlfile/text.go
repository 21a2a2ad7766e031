package tomlfile

import (
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLong is the error of [ReadText] past its limit.
var ErrTooLong = errors.New("the text is too long")

// ReadText reads up to limit bytes of settings as UTF-8, however an editor has saved them.
func ReadText(r io.Reader, limit int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), int64(limit)+1))
	if len(text) > limit {
		return nil, ErrTooLong
	}
	return []byte(blanks.Replace(string(text))), err
}

// blanks mends lone carriage returns, and the no-break spaces of text copied from a web page.
var blanks = strings.NewReplacer("\r\n", "\r\n", "\r", "\n", "\u00a0", " ")
