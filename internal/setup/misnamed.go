package setup

import (
	"path/filepath"
	"slices"

	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/textfile"
)

// misnamedNotices tells of the files that another file system would have read, such as claude.md.
func (w *Workspace) misnamedNotices() (notices []string) {
	found := textfile.FindMisnamed(w.Root, ".claude", "CLAUDE.md", "CLAUDE.local.md", config.ProjectFile, ".lsp.json", ".worktreeinclude")
	if !fspath.Exists(filepath.Join(w.Root, "CLAUDE.md")) { // Otherwise AGENTS.md would not be read either.
		found = append(found, textfile.FindMisnamed(w.Root, "AGENTS.md")...)
	}
	for _, dir := range slices.Compact([]string{filepath.Join(w.Root, ".claude"), filepath.Join(w.TrustKey, ".claude"), string(w.Home)}) {
		found = append(found, textfile.FindMisnamed(dir, "settings.json", "settings.local.json", "CLAUDE.md", "rules", "skills", "commands", "agents", "output-styles")...)
	}
	for _, file := range found {
		notices = append(notices, file.Path+" is not read: rename it to "+file.Meant+".")
	}
	return notices
}
