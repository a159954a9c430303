//go:build !unix

package plugin

import (
	"os"
	"path/filepath"

	"github.com/rein/rein/internal/fspath"
)

func existsIn(folder *os.File, path string) bool {
	return fspath.Exists(filepath.Join(folder.Name(), path))
}
