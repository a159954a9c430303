package skill

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/fspath"
)

// A Catalog is the skills and commands of some sources at one moment. It never changes.
type Catalog struct {
	// Skills are those that someone can use, in the order of precedence.
	Skills []*Skill
	// Unused are the others, and Problems the files that could not be read.
	Unused   []Unused
	Problems []extension.Problem

	byName map[string]*Skill
}

// An Unused skill is sound, but shadowed or turned off.
type Unused struct {
	*Skill
	Why string
}

// Find returns the skill that answers to a name, or nil.
func (c *Catalog) Find(name string) *Skill {
	if s := c.byName[name]; s != nil && (s.ForUser || s.ForModel) {
		return s
	}
	return nil
}

// Load reads the headers of all skills and commands. Sources come in the order
// of precedence. Overrides holds the setting skillOverrides.
func Load(sources []Source, overrides map[string]string) *Catalog {
	c := &Catalog{}
	var files []file
	for i := range sources {
		for _, k := range []kind{skills, commands} {
			found, problems := find(&sources[i], k)
			files, c.Problems = append(files, found...), append(c.Problems, problems...)
		}
	}
	slices.SortStableFunc(files, func(a, b file) int { return cmp.Compare(a.rank(), b.rank()) })
	c.byName = make(map[string]*Skill, len(files))
	all, problems := readEach(files, readHead)
	c.Problems = append(c.Problems, problems...)
	c.name(all)
	c.Skills = slices.DeleteFunc(c.Skills, func(s *Skill) bool { return !c.keeps(s, overrides) })
	return c
}

// rank orders files so that the first wins a clash. Among the user's and the
// project's, a skill comes before any command.
func (f file) rank() int {
	switch {
	case f.source.Scope == Managed:
		return 0
	case f.source.Scope == Bundled:
		return 5
	case f.source.Scope == Plugin:
		return 4
	case f.source.nested != "":
		return 3
	case f.kind == commands:
		return 2
	}
	return 1
}

// readEach reads files side by side, and returns what they hold in their order.
func readEach[T any](files []file, read func(f file, buffer []byte) (*T, error)) (all []*T, problems []extension.Problem) {
	const filesPerWorker = 32
	all, errs := make([]*T, len(files)), make([]error, len(files))
	workers := min(runtime.GOMAXPROCS(0), 1+len(files)/filesPerWorker)
	var wg sync.WaitGroup
	for first := range workers {
		wg.Go(func() {
			buffer := make([]byte, headBytes)
			for i := first; i < len(files); i += workers {
				all[i], errs[i] = read(files[i], buffer)
			}
		})
	}
	wg.Wait()
	for i, err := range errs {
		problems = appendProblem(problems, files[i].path, err)
	}
	return slices.DeleteFunc(all, func(t *T) bool { return t == nil }), problems
}

func readHead(f file, buffer []byte) (*Skill, error) {
	fields, body, err := f.head(buffer)
	if f.kind == skills && errors.Is(err, fs.ErrNotExist) {
		entries, _ := os.ReadDir(filepath.Dir(f.path)) // What cannot be listed holds no skill.
		if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), skillFile) }); i >= 0 {
			err = fmt.Errorf("it is named %s: rename it", entries[i].Name())
		}
	}
	if err != nil {
		return nil, err
	}
	s := newSkill(f, fields, body)
	if s.Description == "" {
		return nil, errors.New("it has neither a description nor a body")
	}
	return s, nil
}

// name gives each name to one skill. A skill's own name beats another's alias,
// except that the aliases of the user's and the project's beat what is bundled.
func (c *Catalog) name(all []*Skill) {
	for _, step := range []struct {
		give   func(*Skill)
		scopes []string
	}{
		{c.giveName, []string{Managed}},
		{c.giveAliases, []string{Managed}},
		{c.giveName, []string{User, Project, Plugin}},
		{c.giveAliases, []string{User, Project}},
		{c.giveName, []string{Bundled}},
		{c.giveAliases, []string{Plugin}},
	} {
		for _, s := range all {
			if slices.Contains(step.scopes, s.Scope) {
				step.give(s)
			}
		}
	}
}

func (c *Catalog) giveName(s *Skill) {
	if c.byName[s.Name] != nil && s.source.nested != "" {
		s.Name, s.lost = word(s.source.nested)+":"+s.Name, []string{s.Name}
	}
	switch winner := c.byName[s.Name]; {
	case winner == nil:
		c.byName[s.Name], c.Skills = s, append(c.Skills, s)
	case winner.Path != s.Path: // A manifest may name a folder twice.
		c.Unused = append(c.Unused, Unused{s, "shadowed by " + winner.Path})
	}
}

func (c *Catalog) giveAliases(s *Skill) {
	if c.byName[s.Name] != s {
		return
	}
	declared := s.Aliases
	s.Aliases = nil
	for _, alias := range declared {
		if c.byName[alias] == nil {
			c.byName[alias], s.Aliases = s, append(s.Aliases, alias)
		} else {
			s.lost = append(s.lost, alias)
		}
	}
}

// keeps applies the overrides to a skill, and reports whether anyone can still use it.
func (c *Catalog) keeps(s *Skill, overrides map[string]string) bool {
	why := "its header keeps it from both the user and the model"
	for _, name := range s.Names().Own {
		switch value := overrides[name]; value {
		case "", "on":
		case "name-only":
			s.NameOnly = true
		case "user-invocable-only":
			s.ForModel = false
		case "off":
			s.ForUser, s.ForModel, why = false, false, "turned off by skillOverrides"
		default:
			s.ForUser, s.ForModel = false, false
			why = fmt.Sprintf("skillOverrides has %.40q for it, which is not on, name-only, user-invocable-only or off", value)
		}
	}
	if !s.ForUser && !s.ForModel {
		c.Unused = append(c.Unused, Unused{s, why})
	}
	return s.ForUser || s.ForModel
}

// Folders returns the folders of the skills, with their links resolved.
func (c *Catalog) Folders() (folders []string) {
	for _, s := range c.Skills {
		switch {
		case s.IsCommand || s.Scope == Bundled:
		case s.linked:
			if s.source.admit(s.Dir()) == nil { // The file may lead back in from a folder outside.
				folders = append(folders, fspath.Real(s.Dir()))
			}
		case s.Plugin == nil:
			if len(folders) == 0 || !strings.HasPrefix(s.Path, folders[len(folders)-1]+string(filepath.Separator)) {
				folders = append(folders, filepath.Dir(s.Dir())) // One folder stands for a thousand.
			}
		default:
			folders = append(folders, s.Dir())
		}
	}
	return slices.Compact(folders)
}
