package bridge

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
)

// A SockJS frame gives the strings that the standard library finds in it, or is refused as it would be there.
func FuzzSockJS(f *testing.F) {
	f.Add([]byte(`["{\"type\":\"ping\"}","\ud800",null]`))
	f.Add([]byte(`"{}"`))
	f.Add([]byte(`[["deep"]]`))
	f.Fuzz(func(t *testing.T, message []byte) {
		if len(message) == 0 {
			return
		}
		want := make([]string, 1)
		var into any = &want
		if bytes.HasPrefix(message, []byte(`"`)) {
			into = &want[0]
		}
		wantErr := json.Unmarshal(message, into)
		got, err := sockJS{}.unpack(nil, message)
		same := slices.EqualFunc(got, want, func(a []byte, b string) bool { return string(a) == b })
		if (err == nil) != (wantErr == nil) || err == nil && !same {
			t.Errorf("got %q, %v; want %q, %v", got, err, want, wantErr)
		}
	})
}
