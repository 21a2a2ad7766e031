package script

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Bounds of the search for what a script loads.
const (
	maxFiles   = 20_000
	maxScanned = 8 << 20 // bytes of one file
)

var (
	relativeName = regexp.MustCompile("require\\s*\\(\\s*[\"'`](\\.[^\"'`\n]*)[\"'`]|[\"'`]([^\"'`\n:]+\\.(?:js|cjs|py))[\"'`]")
	plainImport  = regexp.MustCompile(`(?m)(?:^|;)[ \t]*import[ \t]+([^\n#;]+)`)
	fromImport   = regexp.MustCompile(`(?m)(?:^|;)[ \t]*from[ \t]+(\.*)(\S*)[ \t]+import[ \t]*(\([^)]*\)|[^\n#;]+)`)
	importedName = regexp.MustCompile(`(?:^|[,(\n])\s*([\pL\d_.]+)`)
)

// Files lists a script and the files of its own that it requires, imports or
// deploys, at any depth, by absolute path. It goes by the text, so it misses a
// name that is computed, and lists every file that a name might mean, whether
// or not that exists.
func Files(path string) []string {
	path, _ = filepath.Abs(path) // without a working folder, nothing can be read anyway
	files, seen := []string{path}, map[string]bool{path: true}
	for i := 0; i < len(files) && len(files) < maxFiles; i++ {
		for _, named := range namedBy(files[i], filepath.Dir(path)) {
			if !seen[named] {
				seen[named], files = true, append(files, named)
			}
		}
	}
	return files
}

func namedBy(path, root string) []string {
	if info, err := os.Stat(path); !Is(path) || err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	read, _ := io.ReadAll(io.LimitReader(file, maxScanned)) // whoever runs it reports a failure
	text := strings.TrimPrefix(string(read), "\ufeff")
	if isPython(path) {
		return imports(text, filepath.Dir(path), root)
	}
	return requires(text, filepath.Dir(path))
}

func requires(text, folder string) (paths []string) {
	for _, match := range relativeName.FindAllStringSubmatch(text, maxFiles) {
		base := filepath.Join(folder, match[1]+match[2])
		if info, err := os.Stat(base); err != nil || !info.IsDir() {
			paths = append(paths, base)
		}
		paths = append(paths, base+".js", base+".json", filepath.Join(base, "index.js"), filepath.Join(base, "package.json"))
	}
	return paths
}

func imports(text, folder, root string) (paths []string) {
	add := func(from, dotted string) {
		for part := range strings.FieldsFuncSeq(dotted, func(r rune) bool { return r == '.' }) {
			from = filepath.Join(from, part)
			paths = append(paths, from+".py", filepath.Join(from, "__init__.py"))
			if _, err := os.Stat(from); err != nil {
				return
			}
		}
	}
	for _, match := range plainImport.FindAllStringSubmatch(text, maxFiles) {
		for _, name := range importedName.FindAllStringSubmatch(match[1], maxFiles) {
			add(root, name[1])
		}
	}
	for _, match := range fromImport.FindAllStringSubmatch(text, maxFiles) {
		from := root
		if dots := len(match[1]); dots > 0 {
			from = filepath.Join(folder, strings.Repeat("../", dots-1))
		}
		add(from, match[2])
		for _, name := range importedName.FindAllStringSubmatch(match[3], maxFiles) {
			add(from, match[2]+"."+name[1])
		}
	}
	return paths
}
