package ui_test

import (
	"io/fs"
	"os"
	"regexp"
	"testing"
)

// Names and messages stay text as long as nothing can turn a value into markup or code.
func TestOnlyFixedMarkupIsParsed(t *testing.T) {
	parses := regexp.MustCompile(`(innerHTML|outerHTML|insertAdjacentHTML|setHTMLUnsafe|srcdoc|DOMParser|createContextualFragment|document\.write|\beval\(|new Function|\bhtml\([^m]).*`)
	files := os.DirFS("static")
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(files, path)
		for _, found := range parses.FindAllString(string(text), -1) {
			if path != "dom.js" || found != "innerHTML = markup[0];" {
				t.Errorf("%s has %s; use the html tag and setText", path, found)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
