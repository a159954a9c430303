package memory

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/fspath"
)

// Config says where instruction files are, and which may be read.
type Config struct {
	// Root is the folder in which the session started. TrustKey is the whole
	// project: the git root, or else Root.
	Root, TrustKey, Home, ConfigDir, ManagedDir string
	AddedDirs                                   []string
	SkipUser, SkipProject, SkipLocal            bool
	// Excludes are globs on absolute paths. They do not bind managed files.
	Excludes    []string
	ManagedText string
	// Trusted says whether a project's files may lead out of the project.
	Trusted func() bool
	// Hides says whether a Read rule covers a path.
	Hides func(path string) bool
	// Notice is told of each file that is there but cannot be used.
	Notice func(string)
}

// ManagedSetting stands for the path of [Config.ManagedText].
const ManagedSetting = "claudeMd in the managed settings"

// A Loader reads each instruction file once, when it comes to apply. It is not
// safe for concurrent use.
type Loader struct {
	config Config
	// trees are the folders below which nested files are looked for.
	trees   []tree
	visited map[string]bool
	// ruleFolders are those that were listed, by their real paths.
	ruleFolders map[string]bool
	waiting     []pathRule
	seen        []os.FileInfo
	budget      budget
	fresh       []File
}

type tree struct {
	top string
	// agents is whether AGENTS.md stands in for CLAUDE.md.
	agents bool
}

// Start returns the files that apply from the start, the most general first,
// and the loader that finds the rest.
func Start(config Config) (*Loader, []File) {
	l := &Loader{config: config, visited: map[string]bool{}, ruleFolders: map[string]bool{}}
	if config.ManagedDir != "" {
		l.load(filepath.Join(config.ManagedDir, "CLAUDE.md"), Managed, origin{managed: true})
	}
	if text := strings.TrimSpace(config.ManagedText); text != "" {
		l.fresh = append(l.fresh, File{Path: ManagedSetting, Text: text, Kind: Managed})
	}
	if config.ConfigDir != "" && !config.SkipUser {
		l.load(filepath.Join(config.ConfigDir, "CLAUDE.md"), User, origin{})
		l.loadRules(filepath.Join(config.ConfigDir, "rules"), config.Root, origin{})
	}
	folders := []string{config.Root}
	for top := config.Root; filepath.Dir(top) != top; top = filepath.Dir(top) {
		folders = append(folders, filepath.Dir(top))
	}
	slices.Reverse(folders)
	l.plant(folders)
	for _, folder := range config.AddedDirs {
		l.plant([]string{folder})
	}
	return l, l.take()
}

// plant loads a line of folders, and makes the last one a tree.
func (l *Loader) plant(folders []string) {
	t := tree{top: folders[len(folders)-1], agents: !slices.ContainsFunc(folders, l.hasClaudeFile)}
	l.trees = append(l.trees, t)
	for _, folder := range folders {
		l.visit(folder, t.agents, origin{within: folder})
	}
}

func (l *Loader) hasClaudeFile(folder string) bool {
	has := func(name string) bool {
		path := filepath.Join(folder, name)
		info, err := os.Stat(path)
		return err == nil && info.Mode().IsRegular() && !l.excluded(path)
	}
	return !l.config.SkipProject && (has("CLAUDE.md") || l.ownsDotClaude(folder) && has(".claude/CLAUDE.md")) ||
		!l.config.SkipLocal && has("CLAUDE.local.md")
}

// ownsDotClaude is false for the folder whose .claude is the user's, not a project's.
func (l *Loader) ownsDotClaude(folder string) bool {
	return folder != l.config.Home && filepath.Join(folder, ".claude") != l.config.ConfigDir
}

// visit loads one folder's files, the first time that it is asked to.
func (l *Loader) visit(folder string, agents bool, from origin) {
	if l.visited[folder] {
		return
	}
	l.visited[folder] = true
	if !l.config.SkipProject {
		names, dotClaude := []string{"CLAUDE.md"}, filepath.Join(folder, ".claude")
		if agents {
			names = []string{"AGENTS.md", "CLAUDE.md"}
		}
		for _, name := range names {
			l.load(filepath.Join(folder, name), Project, from)
		}
		if _, err := os.Stat(dotClaude); err == nil && l.ownsDotClaude(folder) {
			for _, name := range names {
				l.load(filepath.Join(dotClaude, name), Project, from)
			}
			l.loadRules(filepath.Join(dotClaude, "rules"), folder, from)
		}
	}
	if !l.config.SkipLocal {
		l.load(filepath.Join(folder, "CLAUDE.local.md"), Local, from)
	}
}

// Touch returns the files that apply now that a path was read or written: those
// of the folders above it, and the rules whose globs match it.
func (l *Loader) Touch(path string) []File {
	for _, path := range slices.Compact([]string{filepath.Clean(path), fspath.Real(path)}) {
		l.descend(filepath.Dir(path))
		l.wake(func(rule pathRule) bool { return rule.covers(path) })
	}
	return l.take()
}

// Recall returns a file that once came by [Loader.Touch], and those that come
// with it, if they still apply and are not loaded yet.
func (l *Loader) Recall(path string) []File {
	if info, err := os.Stat(path); err != nil || l.hasSeen(info) {
		return nil
	}
	l.descend(filepath.Dir(path))
	l.wake(func(rule pathRule) bool { return rule.file.Path == path })
	return l.take()
}

// descend visits the folders from the top of a tree down to a folder in it.
func (l *Loader) descend(folder string) {
	if l.visited[folder] {
		return
	}
	for _, t := range l.trees {
		rest, ok := fspath.Below(t.top, folder)
		if !ok {
			continue
		}
		at := t.top
		for name := range strings.SplitSeq(rest, string(filepath.Separator)) {
			if name == ".claude" { // Its files belong to the folder above.
				break
			}
			at = filepath.Join(at, name)
			l.visit(at, t.agents, origin{within: t.top, scope: at + string(filepath.Separator)})
		}
		return
	}
}

func (l *Loader) take() []File {
	files := l.fresh
	l.fresh = nil
	return files
}
