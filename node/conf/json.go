package conf

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

var errTooDeep = fmt.Errorf("values are nested more than %d deep; flatten them", maxNesting)

func parseJSON(text []byte) (values Values, line int, err error) {
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return nil, lineAt(max(bad.Offset-1, 0)), fmt.Errorf(`%w; JSON has straight double quotes ("…"), no comments, and no comma before a closing bracket`, bad)
	}
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber() // a float would round a long id
	value, err := readValue(d, 0)
	if err != nil {
		return nil, lineAt(d.InputOffset()), err
	}
	object, ok := value.(map[string]any)
	if !ok {
		return nil, 1, errors.New(`the file must hold one object, such as {"port": 8080}`)
	}
	return object, 0, nil
}

// readValue takes well-formed text. Unlike Decode, it notices a key that is given twice.
func readValue(d *json.Decoder, depth int) (any, error) {
	if depth > maxNesting {
		return nil, errTooDeep
	}
	token, err := d.Token()
	if _, opens := token.(json.Delim); !opens {
		return token, err
	}
	object, list := map[string]any{}, []any{}
	for d.More() {
		var key json.Token
		if token == json.Delim('{') {
			key, _ = d.Token()
		}
		name, named := key.(string)
		if _, twice := object[name]; twice {
			return nil, fmt.Errorf("%q is given twice; remove one", name)
		}
		value, err := readValue(d, depth+1)
		switch {
		case err != nil:
			return nil, err
		case named:
			object[name] = value
		default:
			list = append(list, value)
		}
	}
	if _, err := d.Token(); err != nil && err != io.EOF {
		return nil, err
	}
	if token == json.Delim('{') {
		return object, nil
	}
	return list, nil
}
