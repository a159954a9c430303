package setup

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rein/rein/internal/fspath"
)

func TestAPageOnAgentsIsNotMisnamedBesideClaudesFile(t *testing.T) {
	w := &Workspace{Root: t.TempDir()}
	for _, step := range []struct {
		added   string
		notices int
	}{{"agents.md", 1}, {"CLAUDE.md", 0}} {
		if err := os.WriteFile(filepath.Join(w.Root, step.added), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if fspath.Exists(filepath.Join(w.Root, "AGENTS.md")) {
			t.Skip("this file system ignores case")
		}
		if got := w.misnamedNotices(); len(got) != step.notices {
			t.Errorf("with %s: got %q", step.added, got)
		}
	}
}
