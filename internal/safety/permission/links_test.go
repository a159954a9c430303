package permission

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rein/rein/internal/fspath"
)

func TestResolveFindsALinkInAnyPart(t *testing.T) {
	dir := fspath.Real(t.TempDir())
	at := func(name string) string { return filepath.Join(dir, name) }
	if os.MkdirAll(at("real/sub"), 0o755) != nil || os.Symlink("real", at("link")) != nil || os.Symlink("gone", at("dangling")) != nil {
		t.Skip("no links can be made")
	}
	for path, want := range map[string]string{
		"real/sub": "real/sub", "real/missing/deeper": "real/missing/deeper",
		"link": "real", "link/sub": "real/sub", "link/missing": "real/missing",
		"dangling": "gone", "dangling/file": "gone/file",
	} {
		if got := (RealDisk{}).Resolve(at(path)); got != at(want) {
			t.Errorf("%s leads to %s, want %s", path, got, want)
		}
	}
	if got := (RealDisk{}).Resolve(at("missing") + "/../link"); got != at("real") {
		t.Errorf("a link behind a missing folder leads to %s", got)
	}
}
