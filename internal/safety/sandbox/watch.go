package sandbox

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rein/rein/internal/fspath"
)

const (
	watchInterval = 100 * time.Millisecond
	maxSmallFile  = 64 << 10
)

// A watcher takes away the protected files that appear while a command runs.
// The user could have made one, so it is moved and never deleted.
type watcher struct {
	paths, newRepos []string
	// store is the folder to which files are moved.
	store string
	tell  func(string)
}

// start returns the function that ends the watch, after a last look.
func (w watcher) start() (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		ticker := time.NewTicker(watchInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				w.setAside(w.paths...)
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
		w.setAside(w.paths...)
		for _, folder := range w.newRepos {
			w.setAside(suspects(filepath.Join(folder, ".git"))...)
		}
	}
}

func (w watcher) setAside(paths ...string) {
	for _, path := range paths {
		if !fspath.Exists(path) {
			continue
		}
		suffix := ".blocked-" + rand.Text()[:8]
		target := filepath.Join(w.store, filepath.Base(path)+suffix)
		err := cmp.Or(os.MkdirAll(w.store, 0o700), os.Rename(path, target))
		if err != nil { // The store is on another disk, or the command has locked the folder.
			if info, statErr := os.Stat(filepath.Dir(path)); statErr == nil {
				_ = os.Chmod(filepath.Dir(path), info.Mode()|0o700)
			}
			target = path + suffix
			err = os.Rename(path, target)
		}
		if err != nil {
			w.tell(fmt.Sprintf("%s may not be created in the sandbox, and cannot be taken away (%v). Tell the user.", path, err))
		} else {
			w.tell(fmt.Sprintf("%s may not be created in the sandbox, and was moved to %s.", path, target))
		}
	}
}

// suspects returns what a new .git holds, beyond the work of git init or git
// clone, that could make git run a program.
func suspects(dotGit string) []string {
	if _, err := os.ReadDir(dotGit); err != nil || !isDir(dotGit) {
		return []string{dotGit}
	}
	var paths []string
	if commondir := filepath.Join(dotGit, "commondir"); readSmall(commondir) != "." { // That is another command's placeholder.
		paths = append(paths, commondir)
	}
	if config := filepath.Join(dotGit, "config"); !isPlainConfig(readSmall(config)) {
		paths = append(paths, config)
	}
	hooks := filepath.Join(dotGit, "hooks")
	entries, err := os.ReadDir(hooks)
	if err != nil || !isDir(hooks) {
		return append(paths, hooks)
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".sample") {
			paths = append(paths, filepath.Join(hooks, entry.Name()))
		}
	}
	return paths
}

// isPlainConfig reports whether a git configuration sets only keys that run nothing.
func isPlainConfig(config string) bool {
	section := ""
	for line := range strings.Lines(strings.ToLower(config)) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "["); ok {
			if strings.Index(header, "]") != len(header)-1 { // A key may follow on the same line.
				return false
			}
			section, _, _ = strings.Cut(strings.TrimSuffix(header, "]"), " ")
			continue
		}
		key, _, _ := strings.Cut(line, "=")
		switch section + "." + strings.TrimSpace(key) {
		case "core.repositoryformatversion", "core.filemode", "core.bare", "core.logallrefupdates", "core.ignorecase",
			"core.precomposeunicode", "core.symlinks", "core.autocrlf", "extensions.objectformat", "extensions.refstorage",
			"user.name", "user.email", "commit.gpgsign", "remote.url", "remote.fetch", "branch.remote", "branch.merge":
			if strings.HasSuffix(line, `\`) { // It would swallow the next line.
				return false
			}
		default:
			return false
		}
	}
	return config != ""
}

// readSmall returns the trimmed content of a small regular file, or "".
func readSmall(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSmallFile {
		return ""
	}
	data, _ := os.ReadFile(path) // What cannot be read counts as empty.
	return strings.TrimSpace(string(data))
}
