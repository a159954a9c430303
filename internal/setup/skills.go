package setup

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/state/settings"
)

// SkillSources returns where skills and commands come from, in the order of
// precedence. Added are working folders besides those of --add-dir.
func (s *Setup) SkillSources(plugins []*extension.Plugin, added ...string) []skill.Source {
	return s.markdownSources("skills", plugins, added)
}

func (s *Setup) markdownSources(kind string, plugins []*extension.Plugin, added []string) []skill.Source {
	sources := s.StyleSources(plugins)
	for _, dir := range slices.Concat(s.Flags.AddDirs, added) {
		if dir, err := s.Folder(dir, ""); err == nil { // Otherwise no session starts.
			sources = append(sources, s.addedSource(dir))
		}
	}
	return slices.DeleteFunc(sources, func(source skill.Source) bool {
		isOwn := source.Scope == skill.User || source.Scope == skill.Project
		return isOwn && (s.pluginsOnly(kind) || s.Flags.SafeMode) || source.Scope == skill.Bundled && s.Flags.Bare && !s.Flags.SafeMode
	})
}

// StyleSources returns where output styles come from.
func (s *Setup) StyleSources(plugins []*extension.Plugin) (sources []skill.Source) {
	uses := func(scope settings.Scope) bool {
		return !s.Flags.Bare && (s.Sources.Only == nil || slices.Contains(s.Sources.Only, scope))
	}
	if !s.Flags.Bare && s.Sources.ManagedDir != "" {
		sources = append(sources, skill.Source{Scope: skill.Managed, Dir: filepath.Join(s.Sources.ManagedDir, ".claude"), Base: s.Root})
	}
	if uses(settings.User) {
		sources = append(sources, skill.Source{Scope: skill.User, Dir: string(s.Home), Base: s.Root})
	}
	top := s.Root
	if s.Repo != nil {
		top = s.Repo.Root
	}
	for dir := s.Root; uses(settings.Project); dir = filepath.Dir(dir) {
		if own := filepath.Join(dir, ".claude"); own != string(s.Home) && dir != s.userHome() {
			sources = append(sources, skill.Source{Scope: skill.Project, Dir: own, Base: dir, Project: top, Trusted: s.Trusted})
		}
		if len(dir) <= len(top) {
			break
		}
	}
	for _, p := range plugins {
		sources = append(sources, skill.Source{Scope: skill.Plugin, Plugin: p, Base: s.Root})
	}
	return append(sources, skill.Source{Scope: skill.Bundled})
}

// addedSource needs a trust of its own: to add a folder is only to let the model work there.
func (s *Setup) addedSource(dir string) skill.Source {
	return skill.Source{Scope: skill.Project, Dir: filepath.Join(dir, ".claude"), Base: dir, Project: dir, Trusted: sync.OnceValue(func() bool {
		key := dir
		if repo, ok := git.Find(dir); ok && repo.MainRoot() != s.userHome() {
			key = repo.MainRoot()
		}
		if s.Flags.Trust || key == s.TrustKey {
			return s.Trusted()
		}
		source, _ := s.TrustStore.Lookup(key) // A record that cannot be read trusts nothing.
		return source != ""
	})}
}

// SkillOverrides returns the setting of that name.
func (s *Setup) SkillOverrides() map[string]string {
	overrides := map[string]string{}
	for _, e := range slices.Backward(s.Settings.Entries(settings.SkillOverrides)) {
		overrides[e.Name] = e.Text()
	}
	return overrides
}

// withheldSkills includes the shadowed ones, which trust would cover once nothing hides them.
func (s *Setup) withheldSkills() (lines []string) {
	if s.Trusted() {
		return nil
	}
	sources := slices.DeleteFunc(s.SkillSources(nil), func(source skill.Source) bool { return source.Scope != skill.Project })
	catalog := skill.Load(sources, nil)
	all := catalog.Skills
	for _, unused := range catalog.Unused {
		all = append(all, unused.Skill)
	}
	for _, one := range all {
		opened, err := one.Open()
		if err != nil || one.Trusted() {
			continue
		}
		for _, power := range opened.Powers() {
			lines = append(lines, fmt.Sprintf("/%s %s (%s)", one.Name, power, one.Path))
		}
	}
	for _, problem := range catalog.Problems {
		if errors.Is(problem, skill.ErrLeavesProject) {
			lines = append(lines, fmt.Sprintf("skills may come from %s (%s)", resolve(problem.Path), problem.Path))
		}
	}
	return lines
}

func (s *Setup) checkSkills(report func(Check)) {
	plugins, _ := s.PluginSet().Loaded() // Their problems have a check of their own.
	catalog := skill.Load(s.SkillSources(plugins), s.SkillOverrides())
	styles, problems := skill.LoadStyles(s.StyleSources(plugins))
	report(Check{"skills", Good, fmt.Sprintf("%d skills and commands", len(catalog.Skills))})
	for _, problem := range slices.Concat(catalog.Problems, catalog.Check(), problems) {
		report(Check{"skills", Note, problem.Error()})
	}
	if _, err := styles.Choose(s.Settings.Text(settings.OutputStyle)); err != nil {
		report(Check{"skills", Note, err.Error()})
	}
}
