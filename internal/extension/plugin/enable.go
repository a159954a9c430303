package plugin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/state/settings"
)

// Setting returns the entry of enabledPlugins that decides for a plugin, and
// whether it turns the plugin on. If there is none, the entry has no Name.
func (c *Config) Setting(id string) (e settings.Entry, on bool) {
	return c.setting(id, func(settings.Entry) bool { return true })
}

func (c *Config) setting(id string, counts func(settings.Entry) bool) (_ settings.Entry, on bool) {
	for _, e := range c.Settings.Entries(settings.EnabledPlugins) {
		if e.Name == id && counts(e) {
			return e, e.Text() == "true" || strings.HasPrefix(e.Text(), "[") // An older form lists versions.
		}
	}
	return settings.Entry{}, false
}

// decide says whether a plugin is wanted, by the settings and the folder's trust.
func (l *loader) decide(p *Found) {
	if p.Folder != nil {
		p.Folder.ID, p.Folder.Data, p.Folder.Project = p.ID, l.Store.Data(p.ID), l.Sources.Root
	}
	e, on := l.Setting(p.ID)
	// Hooks may be guards, so to turn them off widens what runs.
	if e.File.Scope.OfProject() && !on && p.Folder != nil && p.Folder.Hooks != nil && !p.Scope.OfProject() && !l.Sources.Trusted() {
		own, ownOn := l.setting(p.ID, func(e settings.Entry) bool { return !e.File.Scope.OfProject() })
		if ownOn || own.Name == "" && p.Folder.DefaultEnabled {
			p.Withheld = fmt.Sprintf("turning off the plugin %s, which has hooks (%s)", p.ID, e.Where())
			e, on = own, ownOn
		}
	}
	_, marketplace := SplitID(p.ID)
	switch {
	case e.Name != "" && !on:
		p.Off = "disabled in " + e.Where()
	case p.Scope.OfProject() && (!on || marketplace == skillsDir) && !l.Sources.Trusted():
		p.Off, p.Withheld = "the folder is not trusted", fmt.Sprintf("the plugin %s (%s)", p.ID, p.Path)
	case !on && marketplace != inline && p.Folder != nil && !p.Folder.DefaultEnabled:
		p.Off = OffByDefault
	}
}

// dropNamesakes keeps one plugin of each name, since the name prefixes its parts:
// one that the administrator enables, else the first.
func (l *loader) dropNamesakes() {
	kept := map[string]*Found{}
	for _, managedOnly := range []bool{true, false} {
		for _, p := range l.All {
			if e, _ := l.Setting(p.ID); !p.Loaded() || managedOnly && e.File.Scope != settings.Managed {
				continue
			}
			switch first := kept[p.Folder.Name]; {
			case first == nil:
				kept[p.Folder.Name] = p
			case first == p:
			case first.Scope == settings.Flag:
				p.Off = "replaced by --plugin-dir " + first.Path
			default:
				p.Err = fmt.Errorf("%s (%s) has the same name: disable one of them", first.ID, first.Path)
			}
		}
	}
}

// provider returns the plugin that a dependency of p means, or nil. One that
// is given by a flag stands in for its namesake, and one that has no
// marketplace takes a dependency from any.
func (s *Set) provider(p *Found, d Dependency) (provider *Found) {
	_, own := SplitID(p.ID)
	anywhere := d.Marketplace == "" && (own == inline || own == skillsDir)
	for _, other := range s.All {
		name, marketplace := SplitID(other.ID)
		if other.ID == d.ID(own) || name == d.Name && (anywhere || marketplace == inline) {
			if provider = other; other.Loaded() {
				break
			}
		}
	}
	return provider
}

// Dependants lists the ids of the loaded plugins that need one.
func (s *Set) Dependants(id string) (ids []string) {
	for _, p := range s.All {
		if p.Loaded() && p.ID != id && slices.ContainsFunc(p.Folder.Dependencies, func(d Dependency) bool {
			provider := s.provider(p, d)
			return provider != nil && provider.ID == id
		}) {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

// settle calls visit for each dependency of each loaded plugin, until no call reports a change.
func (l *loader) settle(visit func(p *Found, d Dependency, provider *Found) (changed bool)) {
	for changed := true; changed; {
		changed = false
		for _, p := range l.All {
			for i := 0; p.Loaded() && i < len(p.Folder.Dependencies); i++ {
				d := p.Folder.Dependencies[i]
				changed = visit(p, d, l.provider(p, d)) || changed
			}
		}
	}
}

func (l *loader) wakeDependencies() {
	l.settle(func(_ *Found, _ Dependency, provider *Found) bool {
		if provider == nil || provider.Off != OffByDefault {
			return false
		}
		provider.Off = ""
		return true
	})
}

func (l *loader) checkDependencies() {
	l.settle(func(p *Found, d Dependency, provider *Found) bool {
		_, own := SplitID(p.ID)
		switch {
		case provider == nil:
			id := strings.TrimSuffix(strings.TrimSuffix(d.ID(own), "@"+inline), "@"+skillsDir)
			p.Err = fmt.Errorf("it needs %.200s: run `rein plugin install %.200s`", id, id)
		case provider.Off != "":
			p.Err = fmt.Errorf("it needs %s (%s): run `rein plugin enable %s`", provider.ID, provider.Off, provider.ID)
		case provider.Err != nil:
			p.Err = fmt.Errorf("it needs %s, which is not loaded", provider.ID)
		default:
			p.Err = d.Accepts(provider.Folder.Version)
		}
		return p.Err != nil
	})
}
