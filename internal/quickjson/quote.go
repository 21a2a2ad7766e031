package quickjson

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// AppendEscaped appends text as the inside of a JSON string. Bytes that are not UTF-8 become U+FFFD.
func AppendEscaped(to, text []byte) []byte {
	if !utf8.Valid(text) {
		text = []byte(string(bytes.Runes(text)))
	}
	for s := (scanner{text: text}); ; s.at++ {
		from := s.at
		s.skipOrdinary()
		if to = append(to, text[from:s.at]...); s.at == len(text) {
			return to
		}
		if c := text[s.at]; c < ' ' {
			to = fmt.Appendf(to, `\u%04x`, c)
		} else {
			to = append(to, '\\', c)
		}
	}
}
