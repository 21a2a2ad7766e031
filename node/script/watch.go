package script

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// quiet is how long a save must be over, since an editor takes several steps.
const quiet = 100 * time.Millisecond

// Watcher tells when files are saved. It watches their folders, so it also sees
// an editor that saves by renaming, and a file that does not exist yet.
type Watcher struct {
	events *fsnotify.Watcher
	ended  chan struct{}

	mu sync.Mutex
	// wanted holds the paths that matter, and is true for a folder whose every file does.
	wanted map[string]bool
}

// Watch calls saved, on a goroutine of its own, after each save of what was last given to [Watcher.Set].
func Watch(saved func()) (*Watcher, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("files cannot be watched: %w; close other programs that watch files", err)
	}
	w := &Watcher{events: events, ended: make(chan struct{})}
	go w.run(saved)
	return w, nil
}

func (w *Watcher) run(saved func()) {
	defer close(w.ended)
	var settled <-chan time.Time
	for {
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			if event.Op != fsnotify.Chmod && w.matters(filepath.Clean(event.Name)) {
				settled = time.After(quiet)
			}
		case err := <-w.events.Errors:
			if errors.Is(err, fsnotify.ErrEventOverflow) {
				settled = time.After(quiet)
			}
		case <-settled:
			saved()
		}
	}
}

func (w *Watcher) matters(path string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, named := w.wanted[path]
	return named || w.wanted[filepath.Dir(path)]
}

// Set replaces what is watched. A folder stands for the files directly in it, and an empty path for nothing.
func (w *Watcher) Set(paths []string) error {
	wanted, folders := map[string]bool{}, map[string]bool{}
	for _, path := range paths {
		if path == "" {
			continue
		}
		path, _ = filepath.Abs(path) // without a working folder, nothing can be read anyway
		for _, path := range withTarget(path) {
			if isFolder(path) {
				wanted[path], folders[path] = true, true
			}
			// The making of a missing folder is the first sign of its files.
			for parent := filepath.Dir(path); ; path, parent = parent, filepath.Dir(parent) {
				if isFolder(parent) || parent == path {
					parent, _ = filepath.EvalSymlinks(parent) // one folder is watched under one name
					path = filepath.Join(parent, filepath.Base(path))
					folders[parent] = true
					for _, named := range []string{path, parent} {
						if !wanted[named] {
							wanted[named] = false
						}
					}
					break
				}
			}
		}
	}
	w.mu.Lock()
	w.wanted = wanted
	w.mu.Unlock()
	for _, folder := range w.events.WatchList() {
		if !folders[folder] {
			_ = w.events.Remove(folder) // it may have gone by itself
		}
	}
	for folder := range folders {
		if err := w.events.Add(folder); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fsnotify.ErrClosed) {
			return fmt.Errorf("%s cannot be watched: %w", folder, err)
		}
	}
	return nil
}

// withTarget resolves links. It keeps a link to a file, which a save may replace.
func withTarget(path string) []string {
	target, err := filepath.EvalSymlinks(path)
	switch {
	case err != nil:
		return []string{path}
	case isFolder(target):
		return []string{target}
	}
	return []string{path, target}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Close waits for a call of saved that is under way.
func (w *Watcher) Close() {
	_ = w.events.Close() // nothing was written
	<-w.ended
}
