package quickjson

import (
	"encoding/binary"
	"encoding/json"
	"math/bits"
	"strings"
)

// maxNesting bounds the recursion. Deeper text is left to the standard library.
const maxNesting = 100

// scanner walks JSON text. Its methods skip white space before what they read.
type scanner struct {
	text []byte
	at   int
}

// peek returns 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

func (s *scanner) atEnd() bool { return s.peek() == 0 && s.at == len(s.text) }

func (s *scanner) take(c byte) bool {
	found := s.peek() == c
	if found {
		s.at++
	}
	return found
}

func (s *scanner) word(w string) bool {
	s.peek()
	found := string(s.text[s.at:min(s.at+len(w), len(s.text))]) == w
	if found {
		s.at += len(w)
	}
	return found
}

// list reads an array or an object, whose items are the caller's to read.
func (s *scanner) list(opening, closing byte, item func() bool) bool {
	if !s.take(opening) {
		return false
	}
	if s.take(closing) {
		return true
	}
	for item() {
		if !s.take(',') {
			return s.take(closing)
		}
	}
	return false
}

// value returns the text of any value.
func (s *scanner) value() ([]byte, bool) {
	s.peek()
	start := s.at
	ok := s.skip(0)
	return s.text[start:s.at], ok
}

func (s *scanner) skip(depth int) bool {
	switch s.peek() {
	case '"':
		return s.skipString()
	case '[':
		return depth < maxNesting && s.list('[', ']', func() bool { return s.skip(depth + 1) })
	case '{':
		return depth < maxNesting && s.list('{', '}', func() bool { return s.skipString() && s.take(':') && s.skip(depth+1) })
	case 't', 'f', 'n':
		return s.word("true") || s.word("false") || s.word("null")
	default:
		return s.number() != nil
	}
}

// number returns nil if there is none.
func (s *scanner) number() []byte {
	s.peek()
	start := s.at
	s.either('-', '-')
	if !s.either('0', '0') && !s.digits() || s.either('.', '.') && !s.digits() {
		return nil
	}
	if s.either('e', 'E') {
		if s.either('+', '-'); !s.digits() {
			return nil
		}
	}
	return s.text[start:s.at]
}

// either and digits are for inside a token, and skip no white space.
func (s *scanner) either(a, b byte) bool {
	found := s.at < len(s.text) && (s.text[s.at] == a || s.text[s.at] == b)
	if found {
		s.at++
	}
	return found
}

func (s *scanner) digits() bool {
	start := s.at
	for s.at < len(s.text) && s.text[s.at]-'0' < 10 {
		s.at++
	}
	return s.at > start
}

// The letters that may follow a backslash, but for u, and what they stand for.
const escapes, escaped = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

func (s *scanner) skipString() bool {
	for ok := s.take('"'); ok; {
		if s.skipOrdinary(); s.either('"', '"') {
			return true
		}
		ok = s.either('\\', '\\') && s.skipEscape()
	}
	return false
}

func (s *scanner) skipEscape() bool {
	allowed, count := escapes, 1
	if s.either('u', 'u') {
		allowed, count = "0123456789abcdefABCDEF", 4
	}
	for range count {
		if s.at == len(s.text) || strings.IndexByte(allowed, s.text[s.at]) < 0 {
			return false
		}
		s.at++
	}
	return true
}

// skipOrdinary stops at a quote, a backslash or a control character. It tests eight bytes at once.
func (s *scanner) skipOrdinary() {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	rest := s.text[s.at:]
	for ; len(rest) >= 8; rest = rest[8:] {
		// Subtracting sets the top bit of the first ASCII byte that is too small.
		w := binary.LittleEndian.Uint64(rest)
		if found := (((w ^ '"'*ones) - ones) | ((w ^ '\\'*ones) - ones) | (w - ' '*ones)) &^ w & tops; found != 0 {
			s.at = len(s.text) - len(rest) + bits.TrailingZeros64(found)/8
			return
		}
	}
	for len(rest) > 0 && rest[0] >= ' ' && rest[0] != '"' && rest[0] != '\\' {
		rest = rest[1:]
	}
	s.at = len(s.text) - len(rest)
}

// unquoted returns a string's contents, which may be part of the text, and need not be UTF-8.
func (s *scanner) unquoted() ([]byte, bool) {
	if !s.take('"') {
		return nil, false
	}
	start := s.at
	s.skipOrdinary()
	contents := s.text[start:s.at:s.at]
	for !s.either('"', '"') {
		if !s.either('\\', '\\') || s.at == len(s.text) {
			return nil, false
		}
		which := strings.IndexByte(escapes, s.text[s.at])
		if which < 0 {
			s.at = start - 1
			return s.unquotedByStandard()
		}
		s.at++
		from := s.at
		s.skipOrdinary()
		contents = append(append(contents, escaped[which]), s.text[from:s.at]...)
	}
	return contents, true
}

func (s *scanner) unquotedByStandard() ([]byte, bool) {
	var contents string
	text, ok := s.value()
	ok = ok && json.Unmarshal(text, &contents) == nil
	return []byte(contents), ok
}
