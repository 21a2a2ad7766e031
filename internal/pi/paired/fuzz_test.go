package paired

import (
	"strings"
	"testing"
	"unicode"
)

func FuzzALinkIsWrittenAsItIsRead(f *testing.F) {
	f.Add("<http://Buggy.local.:8080/#token=a%26b+c>\r\n")
	f.Add("[fe80::1%25wlan0]:80/#x=1&token=ABC")
	f.Add("..#token=ABC")
	f.Add("10.42.0.1#token=ABC")
	f.Fuzz(func(t *testing.T, link string) {
		first, err := ParseLink(link)
		if err != nil {
			return
		}
		if second, err := ParseLink(first.Link()); err != nil || second != first || strings.ContainsFunc(first.Address, unicode.IsControl) {
			t.Errorf("%+v came back as %+v: %v", first, second, err)
		}
	})
}
