package donkey

import (
	"fmt"
	"regexp"
	"strings"
)

// token is a word, number, string or sign of Python.
type token struct {
	text string
	line int
}

// statement is one logical line, which brackets or backslashes may spread over several.
type statement struct {
	tokens   []token
	indented bool
}

var tokenPattern = regexp.MustCompile(`^(?:#.*|\\\n|[^\S\n]+|\x{a0}|(?s:"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?''')|"(?:\\(?s:.)|[^\\"\n])*"|'(?:\\(?s:.)|[^\\'\n])*'|[\w.]+|[-+*/%=!<>:|&]=|(?s:.))`)

// split cuts Python into statements. It knows enough of the language not to
// take a comment, or the inside of a string, for one.
func split(source string) (statements []statement, err error) {
	var current statement
	var open []token
	line, lineStart := 1, true
	for rest := source + "\n"; rest != ""; {
		t := token{tokenPattern.FindString(rest), line}
		rest, line = rest[len(t.text):], line+strings.Count(t.text, "\n")
		blank := strings.TrimSpace(t.text) == ""
		if lineStart && len(current.tokens) == 0 {
			current.indented = blank && t.text != "\n"
		}
		lineStart = t.text == "\n"
		switch {
		case len(open) == 0 && (t.text == "\n" || t.text == ";"):
			if len(current.tokens) > 0 {
				statements = append(statements, current)
			}
			// What follows a semicolon may be the body of an `if` on the same line.
			current = statement{indented: current.indented || len(current.tokens) > 0 && blocks[current.tokens[0].text]}
			continue
		case blank, t.text[0] == '#', t.text == "\\\n":
			continue
		case t.text == `"`, t.text == `'`, t.text == `""` && strings.HasPrefix(rest, `"`), t.text == `''` && strings.HasPrefix(rest, `'`):
			return nil, fmt.Errorf("%d: a quote is never closed; mend the file so that Python can read it", t.line)
		case t.opens():
			open = append(open, t)
		case t.closes() && len(open) == 0:
			return nil, fmt.Errorf("%d: this %s closes nothing; if a dict was uncommented only in part, uncomment all of it", t.line, t.text)
		case t.closes():
			open = open[:len(open)-1]
		}
		current.tokens = append(current.tokens, t)
	}
	if len(open) > 0 {
		return nil, fmt.Errorf("%d: this %s is never closed; if a dict was uncommented only in part, uncomment all of it", open[0].line, open[0].text)
	}
	return statements, nil
}

var blocks = map[string]bool{
	"if": true, "elif": true, "else": true, "for": true, "while": true,
	"try": true, "except": true, "finally": true, "with": true, "def": true, "class": true,
}

func (t token) opens() bool  { return len(t.text) == 1 && strings.Contains("([{", t.text) }
func (t token) closes() bool { return len(t.text) == 1 && strings.Contains(")]}", t.text) }

// cut splits tokens at each separator that is outside brackets.
func cut(tokens []token, separator string) (parts [][]token) {
	depth, start := 0, 0
	for i, t := range tokens {
		switch {
		case t.opens():
			depth++
		case t.closes():
			depth--
		case depth == 0 && t.text == separator:
			parts, start = append(parts, tokens[start:i]), i+1
		}
	}
	return append(parts, tokens[start:])
}
