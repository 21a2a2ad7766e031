package donkey

import (
	"regexp"
	"strconv"
	"strings"
)

// value is one statement, or one entry of a dict.
type value struct {
	line int
	name string
	// literal is a float64, string, bool, dict, none or computed.
	literal any
	used    bool
}

type (
	dict     map[string]*value
	none     struct{}
	computed struct{} // only running the file would tell
)

// module is what a file's top level assigns as plain values. The last assignment wins.
type module struct {
	names dict
	all   []*value
}

func read(statements []statement) *module {
	m := &module{names: dict{}}
	for _, s := range statements {
		first, parts := s.tokens[0], cut(s.tokens, "=")
		v := m.note(first.line, first.text, computed{})
		if !s.indented && !blocks[first.text] && len(parts) > 1 {
			v.literal = m.literal(parts[len(parts)-1])
			for _, target := range parts[:len(parts)-1] {
				m.assign(cut(target, ":")[0], v)
			}
		}
	}
	return m
}

func (m *module) note(line int, name string, literal any) *value {
	m.all = append(m.all, &value{line: line, name: name, literal: literal})
	return m.all[len(m.all)-1]
}

func (d dict) set(name string, v *value) {
	if _, unknown := v.literal.(computed); !unknown {
		d[name] = v
	}
}

// assign takes NAME and NAME["key"] as targets.
func (m *module) assign(target []token, v *value) {
	if len(target) == 1 {
		m.names.set(target[0].text, v)
		return
	}
	if len(target) == 4 && target[1].text == "[" && m.names[target[0].text] != nil {
		inner, isDict := m.names[target[0].text].literal.(dict)
		if key, isText := scalar(target[2:3]).(string); isDict && isText {
			inner.set(key, v)
			return
		}
	}
	v.literal = computed{}
}

func (m *module) literal(tokens []token) any {
	n := len(tokens)
	if n < 2 || tokens[0].text != "{" || tokens[n-1].text != "}" {
		return scalar(tokens)
	}
	d := dict{}
	for _, entry := range cut(tokens[1:n-1], ",") {
		parts := cut(entry, ":")
		if key, ok := scalar(parts[0]).(string); ok && len(parts) == 2 {
			d.set(key, m.note(entry[0].line, key, scalar(parts[1])))
		} else if len(entry) > 0 {
			m.note(entry[0].line, entry[0].text, computed{})
		}
	}
	return d
}

func scalar(tokens []token) any {
	if len(tokens) == 3 && tokens[0].text == "(" && tokens[2].text == ")" {
		tokens = tokens[1:2]
	}
	text := ""
	if len(tokens) == 2 && (tokens[0].text == "-" || tokens[0].text == "+") {
		text, tokens = tokens[0].text, tokens[1:]
	}
	if len(tokens) != 1 {
		return computed{}
	}
	switch text += tokens[0].text; {
	case text == "True", text == "False":
		return text == "True"
	case text == "None":
		return none{}
	case text[0] == '"' || text[0] == '\'':
		return strings.Trim(text, text[:1])
	case !number.MatchString(text):
		return computed{}
	}
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return float64(n)
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return n
	}
	return computed{}
}

// number leaves out a leading zero, which Python refuses and Go would read as octal.
var number = regexp.MustCompile(`^[-+]?([1-9]|\.\d|0$|0[.xXbBoO])`)
