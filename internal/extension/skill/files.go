package skill

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/frontmatter"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/state/memory"
	"github.com/rein/rein/internal/textfile"
)

//go:embed bundled
var bundled embed.FS

// The scopes, from the one that wins a clash down.
const (
	Managed = "managed"
	User    = "user"
	Project = "project"
	Plugin  = "plugin"
	Bundled = "bundled"
)

const (
	skillFile    = "SKILL.md"
	maxFileBytes = 1 << 20
	// headBytes hold nearly every header.
	headBytes = 2 << 10
	// maxEntries and maxDepth bound the walk of one source, which may link to anywhere.
	maxEntries = 20_000
	maxDepth   = 8
)

// ErrLeavesProject is the problem of a link that only trust would let rein follow.
var ErrLeavesProject = errors.New("it leads out of a folder that is not trusted (see --trust)")

// A kind is the name of a folder in a source.
type kind string

const (
	skills   kind = "skills"
	commands kind = "commands"
	styles   kind = "output-styles"
	agents   kind = "agents"
)

// A Source is a folder that holds skills, commands, output-styles and agents; or a
// plugin, which says where its own are; or what is bundled.
type Source struct {
	Scope  string
	Dir    string
	Plugin *extension.Plugin
	// Base is the folder at which the globs of paths start.
	Base string
	// Project and Trusted are set for a project's source. Until it is trusted, no
	// link may leave the project.
	Project string
	Trusted func() bool
	// Hides, if set, says whether a Read rule covers the target of a link.
	Hides func(path string) bool
	// Notice, if set, is told of a file that is used, but not as it was meant.
	Notice func(string)

	// nested is the path from the session's folder, for a source that a touch has brought.
	nested string
}

func (s *Source) trusted() bool { return s.Trusted == nil || s.Trusted() }

func (s *Source) roots(k kind) []string {
	if s.Plugin == nil {
		return []string{filepath.Join(s.Dir, string(k))}
	}
	return map[kind][]string{skills: s.Plugin.Skills, commands: s.Plugin.Commands, styles: s.Plugin.OutputStyles, agents: s.Plugin.Agents}[k]
}

// admit returns why a path that may lead anywhere must not be read.
func (s *Source) admit(path string) error {
	if s.Plugin != nil && !s.Plugin.Contains(path) {
		return errors.New("it leads out of the plugin's folder")
	}
	if s.Project != "" {
		if _, inside := fspath.Below(s.Project, fspath.Real(path)); !inside && !s.trusted() {
			return ErrLeavesProject
		}
	}
	return nil
}

// A file may hold a skill, a command, a style or an agent. Its name is what its path suggests.
type file struct {
	source     *Source
	kind       kind
	path, name string
	// linked is true if a link leads to its folder.
	linked bool
}

// check returns why the file must not be read.
func (f file) check() error {
	info, err := os.Lstat(f.path)
	if err == nil && (f.linked || info.Mode()&fs.ModeSymlink != 0) {
		info, err = f.follow()
	}
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case info.Size() > maxFileBytes:
		return fmt.Errorf("it is larger than %d MiB: move the details into files that it names", maxFileBytes>>20)
	}
	return nil
}

func (f file) follow() (fs.FileInfo, error) {
	info, err := os.Stat(f.path)
	if err != nil {
		return nil, errors.New("it is a link that leads nowhere")
	}
	if f.source.Hides != nil && f.source.Hides(f.path) {
		return nil, errors.New("it is a link to a file that a Read rule covers")
	}
	return info, f.source.admit(f.path)
}

// head returns the fields, and as much of the body as a description needs. It
// makes one read into buffer, unless that finds no description.
func (f file) head(buffer []byte) (fields frontmatter.Fields, body string, err error) {
	if f.source.Scope != Bundled && (!f.linked || f.check() == nil) {
		start := peek(f.path, buffer)
		lines := start[:bytes.LastIndexByte(start, '\n')+1]
		if end := bytes.Index(lines, []byte("\n---\n")); end > 0 {
			lines = lines[:end+len("\n---\n")] // The fields keep this text, so it is best short.
		}
		lines, err := textfile.Decode(lines)
		if fields, _ = frontmatter.Parse(string(lines)); err == nil && fields.Text("description") != "" {
			return fields, "", nil
		}
	}
	return f.whole()
}

func (f file) whole() (fields frontmatter.Fields, body string, err error) {
	var text string
	if f.source.Scope == Bundled {
		data, _ := bundled.ReadFile(f.path) // It was listed there.
		text = string(data)
	} else if err = f.check(); err == nil {
		text, err = memory.ReadText(f.path, maxFileBytes+1, f.source.Notice)
	}
	fields, body = frontmatter.Parse(text)
	if errors.Is(fields.Fault, frontmatter.ErrUnclosed) { // What it restricts would be lost.
		err = fields.Fault
	} else if fields.Fault != nil && f.source.Notice != nil {
		f.source.Notice(fmt.Sprintf("%s: %v.", f.path, fields.Fault))
	}
	return fields, body, err
}

// again is whole for a file that was found some time ago, whose folder may have become a link since.
func (f file) again() (fields frontmatter.Fields, body string, err error) {
	dir := filepath.Dir(f.path)
	f.linked = f.linked || f.source.Scope != Bundled && fspath.Real(dir) != dir
	return f.whole()
}

// appendProblem takes a missing file for none: a folder need not hold a skill.
func appendProblem(problems []extension.Problem, path string, err error) []extension.Problem {
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return problems
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return append(problems, extension.Problem{Path: path, Err: err})
}

func stem(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }
