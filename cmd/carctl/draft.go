package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// createWhole has write make out, and whatever goes with it, in a hidden folder
// beside it, and then moves them into place. So a failure leaves nothing, and
// nothing that exists is replaced but an empty folder.
func createWhole(out string, write func(draft string) error) error {
	out = filepath.Clean(out)
	if err := checkFree(out); err != nil {
		return err
	}
	folder := filepath.Dir(out)
	drafts, err := os.MkdirTemp(folder, ".carctl-")
	if err != nil {
		return fmt.Errorf("%s cannot be written (%w); choose a folder that exists, and that you can write", out, errors.Unwrap(err))
	}
	defer os.RemoveAll(drafts)
	if err := write(filepath.Join(drafts, filepath.Base(out))); errors.Is(err, context.Canceled) {
		return errors.New("interrupted; nothing was written")
	} else if err != nil {
		return err
	}
	made, err := os.ReadDir(drafts)
	if err != nil {
		return err
	}
	for _, entry := range made {
		if err := checkFree(filepath.Join(folder, entry.Name())); err != nil {
			return err
		}
	}
	for _, entry := range made {
		path := filepath.Join(folder, entry.Name())
		if entry.IsDir() {
			_ = os.Remove(path) // an empty folder, if anything
		}
		if err := os.Rename(filepath.Join(drafts, entry.Name()), path); err != nil {
			return err
		}
	}
	return nil
}

func checkFree(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if name := filepath.Base(path); info.IsDir() && name != "." && name != ".." {
		if entries, err := os.ReadDir(path); err == nil && len(entries) == 0 {
			return nil
		}
	}
	return fmt.Errorf("%s exists, and is left as it is; move it away, or choose another name with --out", path)
}

// createFile is [createWhole] for one file.
func createFile(out string, write func(draft string) error) error {
	if info, err := os.Stat(out); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name a file with --out", out)
	}
	return createWhole(out, func(draft string) error {
		if err := write(draft); err != nil {
			return err
		}
		file, err := os.OpenFile(draft, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(file.Sync(), file.Close())
	})
}
