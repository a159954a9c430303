package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/rein/rein/internal/jsonc"
)

// Sources say where a session's settings are. All paths are absolute.
type Sources struct {
	ManagedDir string
	// FlagFile or FlagJSON is the value of --settings.
	FlagFile, FlagJSON string
	// AppliedJSON is what a host has applied to its running session. It ranks just above those.
	AppliedJSON string
	// ManagedJSON is the value of --managed-settings.
	ManagedJSON string
	// Root is the folder in which the session starts, and LocalRoot the one that
	// holds the local file.
	Root, LocalRoot string
	UserFile        string
	// Only, unless nil, limits the local, project and user scopes to those listed.
	Only []Scope
	// Limiting are further scopes, of which only the values that restrict count.
	Limiting []Scope
	// Trusted is called if a project's file holds something that needs trust.
	Trusted func() bool
	// NoHooks is true if the session would run no hook anyway.
	NoHooks bool
}

// ManagedDir returns the administrator's folder on this system.
func ManagedDir() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}

// Path returns the file of the local, project or user scope.
func (s Sources) Path(scope Scope) string {
	switch scope {
	case Local:
		return filepath.Join(s.LocalRoot, ".claude", "settings.local.json")
	case Project:
		return filepath.Join(s.Root, ".claude", "settings.json")
	}
	return s.UserFile
}

func (s Sources) dropInDir() string { return filepath.Join(s.ManagedDir, "managed-settings.d") }

// These stand in for the paths of settings that come as text.
const (
	managedFlag = "--managed-settings"
	appliedName = "apply_flag_settings"
)

// Files lists the files that are read if they exist, highest scope first.
func (s Sources) Files() []File {
	var files []File
	dropIns, _ := os.ReadDir(s.dropInDir()) // Load reports a folder that cannot be read.
	for _, entry := range slices.Backward(dropIns) {
		if name := entry.Name(); strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".") {
			files = append(files, File{Managed, filepath.Join(s.dropInDir(), name), s.Root})
		}
	}
	files = append(files, File{Managed, filepath.Join(s.ManagedDir, "managed-settings.json"), s.Root})
	if s.ManagedJSON != "" {
		files = append(files, File{Managed, managedFlag, s.Root})
	}
	if s.AppliedJSON != "" {
		files = append(files, File{Flag, appliedName, s.Root})
	}
	if s.FlagFile != "" {
		files = append(files, File{Flag, s.FlagFile, filepath.Dir(s.FlagFile)})
	} else if s.FlagJSON != "" {
		files = append(files, File{Flag, "--settings", s.Root})
	}
	for _, file := range []File{{Local, s.Path(Local), s.Root}, {Project, s.Path(Project), s.Root}, {User, s.UserFile, filepath.Dir(s.UserFile)}} {
		isUsersOwn := file.Scope == Project && file.Path == s.UserFile // rein was started in the home folder.
		if !isUsersOwn && (s.Only == nil || slices.Contains(s.Only, file.Scope) || slices.Contains(s.Limiting, file.Scope)) {
			files = append(files, file)
		}
	}
	return files
}

// Stamp returns a text that changes whenever one of the files does.
func (s Sources) Stamp() string {
	var stamp []byte
	for _, file := range s.Files() {
		if info, err := os.Stat(file.Path); err == nil {
			stamp = fmt.Appendf(stamp, "%s\x00%s\x00%d %d %d\x00\n", file.Scope, file.Path, info.Size(), info.ModTime().UnixNano(), info.Mode())
		}
	}
	return string(stamp)
}

// Changed returns the scope and path of each file that differs between two stamps.
func Changed(before, after string) (files []File) {
	old, now := strings.Split(before, "\x00\n"), strings.Split(after, "\x00\n")
	for _, record := range slices.Concat(now, old) {
		fields := strings.Split(record, "\x00")
		if len(fields) != 3 || slices.Contains(old, record) && slices.Contains(now, record) {
			continue
		}
		if file := (File{Scope: Scope(fields[0]), Path: fields[1]}); !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

// Load reads and merges the files. It fails if any cannot be understood, since
// to skip a file would be to drop its deny rules.
func Load(sources Sources) (*Settings, error) {
	s := &Settings{byKey: map[Key][]Entry{}}
	specs := specs()
	if _, err := os.ReadDir(sources.dropInDir()); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("%w: ask the administrator to make it readable", err)
	}
	var unbuiltKeys []Entry
	for _, file := range sources.Files() {
		doc, err := sources.read(file)
		if file.Scope != Flag && errors.Is(err, fs.ErrNotExist) {
			if target, err := os.Readlink(file.Path); err == nil {
				return nil, fmt.Errorf("%s is a link to %s, which does not exist: mend the link or remove it", file.Path, target)
			}
			continue
		} else if err != nil {
			return nil, err
		}
		parsed, err := parse(file, doc, specs)
		if err != nil {
			return nil, err
		}
		for i := range specs {
			entries := slices.DeleteFunc(parsed.entries[specs[i].key], func(e Entry) bool { return !s.admit(&specs[i], e, sources) })
			if len(entries) > 0 {
				s.merge(&specs[i], entries)
			}
		}
		unbuiltKeys = append(unbuiltKeys, parsed.unbuilt...)
	}
	if s.Bool(ManagedRulesOnly, false) {
		s.keepManaged(Allow, ManagedRulesOnly)
	}
	if s.Bool(SandboxManagedNet, false) {
		s.keepManaged(SandboxDomains, SandboxManagedNet)
	}
	return s, s.reportUnbuilt(unbuiltKeys, sources)
}

func (s Sources) read(file File) (*jsonc.Document, error) {
	if file.Path == managedFlag {
		for _, other := range s.Files() {
			if _, err := os.Lstat(other.Path); other.Scope == Managed && other != file && err == nil {
				return nil, fmt.Errorf("%s cannot stand beside the administrator's %s: pass what you need as --settings", managedFlag, other.Path)
			}
		}
		return jsonc.Parse(file.Path, []byte(s.ManagedJSON))
	}
	if file.Path == appliedName {
		return jsonc.Parse(file.Path, []byte(s.AppliedJSON))
	}
	if file.Scope == Flag && s.FlagFile == "" {
		return jsonc.Parse(file.Path, []byte(s.FlagJSON))
	}
	return jsonc.ReadFile(file.Path)
}

// admit reports whether an entry's file may set it, and notes it if not.
func (s *Settings) admit(spec *spec, e Entry, sources Sources) bool {
	scope := e.File.Scope
	switch {
	case slices.Contains(sources.Limiting, scope):
		return narrows(spec, e)
	case spec.reach == managedOnly && scope != Managed:
		s.ignore(e, "only managed settings can set it")
	case spec.reach == notProject && scope.OfProject():
		s.ignore(e, "a project's files cannot set it")
	case e.Key == DefaultMode && (e.Value == "auto" && scope.OfProject() || e.Value == "bypassPermissions" && scope == Project):
		s.ignore(e, "this file cannot choose "+e.Text())
	case !scope.OfProject() || !needsTrust(spec, e) || sources.Trusted():
		return true
	default:
		s.Withheld = append(s.Withheld, e)
	}
	return false
}

// narrows reports whether an entry can only narrow what may run.
func narrows(spec *spec, e Entry) bool {
	section, _, _ := strings.Cut(string(e.Key), ".")
	return (section == "permissions" || section == "sandbox" || e.Key == DeniedServers || e.Key == NoSkillShell) && !needsTrust(spec, e)
}

func needsTrust(spec *spec, e Entry) bool {
	switch spec.reach {
	case anyFile, lock:
		return e.Key == Model && (strings.Contains(e.Text(), "/") || strings.HasPrefix(strings.TrimSpace(e.Text()), "local"))
	case anyIfTrue:
		return e.Value != true
	case anyIfFalse:
		return e.Text() != "false"
	}
	return e.Key != DefaultMode || e.Value != "plan" // Plan mode only restricts.
}

func (s *Settings) ignore(e Entry, why string) {
	notice := fmt.Sprintf("%s: %s is ignored: %s.", e.File.Path, e.Key, why)
	if !slices.Contains(s.Notices, notice) {
		s.Notices = append(s.Notices, notice)
	}
}

func (s *Settings) keepManaged(key, lock Key) {
	s.byKey[key] = slices.DeleteFunc(s.byKey[key], func(e Entry) bool {
		if e.File.Scope != Managed {
			s.ignore(e, "the managed settings have "+string(lock))
		}
		return e.File.Scope != Managed
	})
}

// reportUnbuilt refuses the keys that restrict, and names those that only tune.
func (s *Settings) reportUnbuilt(entries []Entry, sources Sources) error {
	var ignored []string
	for _, e := range entries {
		switch {
		case e.File.Scope.OfProject() && !sources.Trusted():
			e.Value = "…"
			s.Withheld = append(s.Withheld, e)
		case e.Value == tunes:
			ignored = append(ignored, fmt.Sprintf("%s (%s)", e.Key, e.Where()))
		default:
			return fmt.Errorf("%s: line %d: rein cannot enforce %s, and will not run as if it could: remove it", e.File.Path, e.Line, e.Key)
		}
	}
	if ignored != nil {
		s.Notices = append(s.Notices, "These settings have no effect in rein: "+strings.Join(ignored, ", ")+".")
	}
	return nil
}

// HooksAreOff reports whether the commands that a scope hangs on events may not run.
func (s *Settings) HooksAreOff(scope Scope, sources Sources) bool {
	disabled := s.Bool(DisableAllHooks, false)
	if scope == Managed {
		return disabled && s.byKey[DisableAllHooks][0].File.Scope == Managed
	}
	return disabled || sources.NoHooks || s.Bool(ManagedHooksOnly, false)
}
