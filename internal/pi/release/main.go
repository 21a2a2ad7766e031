// Release builds carctl's archives and Debian packages. Run it in a checkout:
//
//	go run ./internal/pi/release [-version 1.2.3] [-out dist] [-linux]
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/carctl/carctl/internal/pi/binary"
)

var (
	pis     = []binary.Target{binary.ARM64, binary.ARMv6}
	laptops = []binary.Target{
		binary.AMD64,
		{OS: "darwin", Arch: "amd64"}, {OS: "darwin", Arch: "arm64"},
		{OS: "windows", Arch: "amd64"}, {OS: "windows", Arch: "arm64"},
	}
)

func main() {
	version := flag.String("version", "", "such as 1.2.3; by default the commit's tag, or 0.0.0 and its date and hash")
	out := flag.String("out", "dist", "the folder to write to")
	linux := flag.Bool("linux", false, "leave out macOS and Windows")
	flag.Parse()
	targets := slices.DeleteFunc(slices.Concat(pis, laptops), func(t binary.Target) bool { return *linux && t.OS != "linux" })
	if err := run(*version, *out, targets); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(version, out string, targets []binary.Target) error {
	checkout, ok := binary.Checkout(".")
	if !ok {
		return errors.New("run this in a checkout of carctl")
	}
	version, err := chooseVersion(version)
	if err != nil {
		return err
	}
	programs := map[binary.Target][]byte{}
	for _, t := range targets {
		fmt.Fprintln(os.Stderr, "building", t)
		if programs[t], err = t.Build(context.Background(), checkout, "v"+version); err != nil {
			return err
		}
	}
	texts, err := readTexts(checkout)
	if err != nil {
		return err
	}
	made, err := archives(version, programs, texts)
	if err != nil {
		return err
	}
	for _, t := range pis {
		name := fmt.Sprintf("carctl_%s_%s.deb", version, t.Debian)
		if made[name], err = debianPackage(checkout, version, t, programs[t]); err != nil {
			return err
		}
	}
	return write(out, made)
}

var semanticVersion = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

func chooseVersion(version string) (string, error) {
	if version == "" {
		said, err := exec.Command("git", "describe", "--tags", "--exact-match").Output()
		if err != nil {
			said, err = exec.Command("git", "log", "-1", "--date=format:%Y%m%d%H%M", "--format=0.0.0-%cd.g%h").Output()
		}
		if err != nil {
			return "", fmt.Errorf("git: %w; give -version", err)
		}
		version = strings.TrimSpace(string(said))
	}
	if version = strings.TrimPrefix(version, "v"); !semanticVersion.MatchString(version) {
		return "", fmt.Errorf("%q is no version; give one such as -version 1.2.3", version)
	}
	return version, nil
}

// readTexts returns the licence and the manual, by path.
func readTexts(checkout string) (map[string][]byte, error) {
	texts := map[string][]byte{}
	for _, pattern := range []string{"LICENSE", "README.md", "docs/*.*", "docs/*/*.*"} {
		paths, _ := filepath.Glob(filepath.Join(checkout, pattern))
		for _, path := range paths {
			name, err := filepath.Rel(checkout, path)
			if err == nil {
				texts[filepath.ToSlash(name)], err = os.ReadFile(path)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return texts, nil
}

func write(out string, made map[string][]byte) error {
	var sums []byte
	err := os.MkdirAll(out, 0o755)
	for _, name := range slices.Sorted(maps.Keys(made)) {
		err = errors.Join(err, os.WriteFile(filepath.Join(out, name), made[name], 0o644))
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(made[name]), name)
		fmt.Println(filepath.Join(out, name))
	}
	return errors.Join(err, os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644))
}
