package plugin

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/state/settings"
)

// These stand for the marketplace in the id of a plugin that has none.
const (
	inline    = "inline"
	skillsDir = "skills-dir"
)

// A Config is all that decides which plugins a session has.
type Config struct {
	Store    Store
	Settings *settings.Settings
	// Sources give the project's folders, its trust, and the scopes that count.
	Sources  settings.Sources
	UserHome string
	// Dirs are the folders of --plugin-dir. With Bare, no other plugin is looked for.
	Dirs []string
	Bare bool
	// NoSkillsDir leaves out the plugins in folders of skills.
	NoSkillsDir bool
}

// A Found is a plugin that is installed, enabled or given by a flag.
type Found struct {
	ID string
	// Scope is that of its record or folder, and Path the folder or the setting that names it.
	Scope settings.Scope
	Path  string
	// Folder is nil if it cannot be read.
	Folder *Folder
	// Off says why it is not wanted, and Err why it cannot be loaded.
	Off string
	Err error
	// Withheld says what waits for the folder to be trusted.
	Withheld string
}

// OffByDefault is the one reason that a plugin that depends on it overrides.
const OffByDefault = "off by default"

// Loaded reports whether a session uses the plugin.
func (p *Found) Loaded() bool { return p.Off == "" && p.Err == nil }

// A Set is every plugin that was found.
type Set struct {
	All []*Found
	// Problems are those of no single plugin.
	Problems []extension.Problem
}

// Loaded returns the plugins that a session uses, and all that is broken among those it should.
func (s *Set) Loaded() (plugins []*extension.Plugin, problems []extension.Problem) {
	problems = slices.Clone(s.Problems)
	for _, p := range s.All {
		if p.Loaded() {
			plugins, problems = append(plugins, &p.Folder.Plugin), append(problems, p.Folder.Problems...)
		} else if p.Off == "" {
			problems = append(problems, extension.Problem{Path: p.Path, Err: fmt.Errorf("the plugin %s is not loaded: %w", p.ID, p.Err)})
		}
	}
	return plugins, problems
}

type loader struct {
	*Config
	Set
	marketplaces func() map[string]Known
	catalogues   map[string]*Catalogue
}

// Load finds the plugins and decides which are used. It writes nothing.
func (c *Config) Load() *Set {
	l := &loader{Config: c, catalogues: map[string]*Catalogue{}}
	l.marketplaces = sync.OnceValue(func() map[string]Known {
		all, err := c.Marketplaces()
		if err != nil {
			l.Problems = append(l.Problems, extension.ProblemIn(c.Store.knownFile(), err))
		}
		return all
	})
	for _, dir := range c.Dirs {
		l.findInline(c.Abs(dir, c.Sources.Root))
	}
	if !c.Bare {
		l.findInstalled()
		l.findAmongSkills(settings.User, filepath.Join(string(c.Store.Home), "skills"))
		if dir := filepath.Join(c.Sources.Root, ".claude"); dir != string(c.Store.Home) {
			l.findAmongSkills(settings.Project, filepath.Join(dir, "skills"))
		}
	}
	for _, p := range l.All {
		l.decide(p)
	}
	l.wakeDependencies()
	l.dropNamesakes()
	for _, p := range l.All {
		if p.Loaded() {
			p.Err = l.configure(p.Folder)
		}
	}
	l.checkDependencies()
	return &l.Set
}

// Abs resolves a path that the user wrote against a folder, or the home folder.
func (c *Config) Abs(path, base string) string {
	return fspath.Abs(path, base, c.UserHome)
}

func (c *Config) reads(scope settings.Scope) bool {
	return c.Sources.Only == nil || scope == settings.Managed || slices.Contains(c.Sources.Only, scope)
}

// withManifests lists the folders in dir that have a plugin's manifest.
func withManifests(dir string) (dirs []string) {
	folder, err := os.Open(dir + "/.") // The dot keeps a pipe from being opened.
	if err != nil {
		return nil // There need be none.
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(-1)
	// The folder of skills may hold a thousand, and the start waits for this.
	const perWorker = 128
	found := make([]bool, len(entries))
	var workers sync.WaitGroup
	for first := 0; first < len(entries); first += perWorker {
		workers.Go(func() {
			for i := first; i < min(first+perWorker, len(entries)); i++ {
				found[i] = existsIn(folder, entries[i].Name()+"/"+ManifestFile)
			}
		})
	}
	workers.Wait()
	for i, entry := range entries {
		if found[i] {
			dirs = append(dirs, filepath.Join(dir, entry.Name()))
		}
	}
	slices.Sort(dirs)
	return dirs
}

func (l *loader) addFolder(dir, marketplace string, scope settings.Scope) *Found {
	p := &Found{ID: folderName(filepath.Base(dir)) + "@" + marketplace, Scope: scope, Path: dir}
	if p.Folder, p.Err = Read(dir, nil); p.Err == nil {
		p.ID = p.Folder.Name + "@" + marketplace
	}
	l.All = append(l.All, p)
	return p
}

// findInline takes a plugin's folder, or a folder of plugins.
func (l *loader) findInline(dir string) {
	if p := l.addFolder(dir, inline, settings.Flag); p.Err == nil && p.Folder.isEmpty() {
		if dirs := withManifests(dir); dirs != nil {
			l.All = l.All[:len(l.All)-1]
			for _, each := range dirs {
				l.addFolder(each, inline, settings.Flag)
			}
		}
	}
}

func (f *Folder) isEmpty() bool {
	return len(f.Skills)+len(f.Commands)+len(f.Agents)+len(f.OutputStyles)+len(f.Hooks)+len(f.MCPServers)+len(f.LSPServers) == 0 && f.Bin == ""
}

func (l *loader) findAmongSkills(scope settings.Scope, skills string) {
	if l.NoSkillsDir || !l.reads(scope) {
		return
	}
	for _, dir := range withManifests(skills) {
		p := l.addFolder(dir, skillsDir, scope)
		if p.Err == nil {
			// Its own SKILL.md is loaded as a skill of the folder that it is in.
			p.Folder.Skills = slices.DeleteFunc(p.Folder.Skills, func(path string) bool { return path == p.Folder.Root })
			p.Err = l.Permit(Source{Kind: skillsDir})
		}
	}
}

func (l *loader) configure(f *Folder) error {
	values, err := l.Values(f)
	if err != nil {
		return err
	}
	return f.configure(values, l.UserHome)
}
