package sandbox

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/fspath"
)

// scratch holds the sandbox's own folders.
type scratch struct {
	// dir lasts for the session. Commands can write only its tmp.
	dir string
	// cache belongs to the project, and outlasts the session.
	cache string
}

func (s scratch) temp() string { return filepath.Join(s.dir, "tmp") }

// sealed is a folder that cannot be entered. It is mounted over hidden ones:
// were they merely empty, git would take their files for deleted.
func (s scratch) sealed() string { return filepath.Join(s.dir, "sealed") }

// ignored is a folder that git ignores. It is mounted over placeholders, which
// git clean and git stash would otherwise try to remove.
func (s scratch) ignored() string { return filepath.Join(s.dir, "ignored") }

// create makes the folders, unless that has been done.
func (s *scratch) create(env environ.Env, project string) error {
	if s.dir != "" {
		return nil
	}
	temp, err := filepath.Abs(cmp.Or(env.Get("TMPDIR"), "/tmp"))
	if err == nil {
		temp, err = os.MkdirTemp(temp, "rein-")
	}
	if err == nil {
		s.dir, _ = resolve(temp)
		err = cmp.Or(os.Mkdir(s.temp(), 0o700), os.Mkdir(s.sealed(), 0), os.Mkdir(s.ignored(), 0o755),
			os.WriteFile(filepath.Join(s.ignored(), ".gitignore"), []byte("*\n"), 0o644))
	}
	if err != nil {
		err, *s = errors.Join(err, s.remove()), scratch{}
		return fmt.Errorf("its temporary folder cannot be made (%w); check TMPDIR", err)
	}
	caches, _ := resolve(cmp.Or(env.Get("XDG_CACHE_HOME"), filepath.Join(env.Home(), ".cache")))
	s.cache = filepath.Join(caches, "rein", "sandbox", digest(project))
	isPassing := fspath.Contains(filepath.Join(caches, "rein"), project) // A worker's checkout: its cache would be left behind.
	// A link here could be an earlier command's way to have its target opened.
	if _, links := resolve(s.cache); isPassing || !filepath.IsAbs(s.cache) || links != nil || fspath.Contains(project, s.cache) || os.MkdirAll(s.cache, 0o700) != nil {
		s.cache = filepath.Join(s.dir, "cache")
		return os.Mkdir(s.cache, 0o700)
	}
	return nil
}

func (s scratch) remove() error {
	if s.dir == "" || os.RemoveAll(s.dir) == nil {
		return nil
	}
	// Commands leave read-only folders behind, as Go's module cache does.
	if root, err := os.OpenRoot(s.dir); err == nil {
		defer root.Close()
		_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = root.Chmod(path, 0o700) // RemoveAll reports what this leaves undone.
			}
			return nil
		})
	}
	return os.RemoveAll(s.dir)
}

// digest returns a file name that stands for a path.
func digest(path string) string {
	sum := sha256.Sum256([]byte(path))
	return hex.EncodeToString(sum[:12])
}
