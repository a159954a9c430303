package install

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/extension/plugin"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/state/settings"
)

// A market is a marketplace that has been read.
type market struct {
	plugin.Known
	*plugin.Catalogue
}

// ParseSource reads a marketplace's source as users type it: a path,
// owner/repo, or a URL. Those of a repository may end in #ref.
func (m *Manager) ParseSource(text string) (plugin.Source, error) {
	path := m.Abs(text, m.Sources.Root)
	if info, err := os.Stat(path); err == nil && text != "" {
		if info.IsDir() {
			return plugin.Source{Kind: "directory", Path: path}, nil
		}
		return plugin.Source{Kind: "file", Path: path}, nil
	}
	address, ref, hasRef := strings.Cut(text, "#")
	if repo, at, _ := strings.Cut(address, "@"); plugin.IsRepo(repo) {
		return plugin.Source{Kind: "github", Repo: strings.TrimSuffix(repo, ".git"), Ref: at + ref}, nil
	}
	if parsed, err := url.Parse(address); err == nil && strings.HasPrefix(parsed.Scheme, "http") && strings.HasSuffix(parsed.Path, ".json") {
		return plugin.Source{Kind: "url", URL: address}, nil
	}
	if local := m.Abs(address, m.Sources.Root); !strings.Contains(address[len(filepath.VolumeName(address)):], ":") {
		if _, err := os.Stat(local); err != nil || !hasRef {
			return plugin.Source{}, fmt.Errorf("%.200q does not exist: give a folder, a marketplace.json, owner/repo, or a URL", text)
		}
		address = local
	}
	return plugin.Source{Kind: "git", URL: address, Ref: ref}, nil
}

// AddMarketplace fetches a marketplace and records it under its own name. With
// a scope, the settings of that scope name it too.
func (m *Manager) AddMarketplace(ctx context.Context, source plugin.Source, scope settings.Scope) (*plugin.Catalogue, error) {
	added, err := m.fetchMarketplace(ctx, "", source)
	if err != nil {
		return nil, err
	}
	if scope == "" {
		return added.Catalogue, nil
	}
	// A path in the project is written from there, so that it holds in every clone.
	if rest, inside := fspath.Below(m.Sources.Root, source.Path); inside && source.InPlace() && scope == settings.Project {
		source.Path = "./" + filepath.ToSlash(rest)
	}
	value, err := json.Marshal(map[string]any{"source": source})
	if err == nil {
		_, err = m.EditSettings(scope, func(e *settings.Editor) error {
			return e.Set(member(settings.ExtraMarketplaces, added.Name), string(value))
		})
	}
	return added.Catalogue, err
}

// UpdateMarketplace fetches one again. Installed plugins stay as they are.
func (m *Manager) UpdateMarketplace(ctx context.Context, name string) (*plugin.Catalogue, error) {
	updated, err := m.openMarketplace(ctx, name, true)
	if err != nil {
		return nil, err
	}
	return updated.Catalogue, nil
}

func (m *Manager) known(name string) (plugin.Known, error) {
	all, err := m.Marketplaces()
	if known, found := all[name]; found {
		return known, nil
	} else if err != nil {
		return known, err
	}
	for _, e := range m.Settings.Withheld {
		if e.Key == settings.ExtraMarketplaces && e.Name == name {
			return plugin.Known{}, fmt.Errorf("the marketplace %s is named by %s, which is not trusted: pass --trust, or run `rein trust`", name, e.Where())
		}
	}
	return plugin.Known{}, fmt.Errorf("there is no marketplace %.80q: add it with `rein plugin marketplace add SOURCE`", name)
}

// openMarketplace reads one, after fetching it if it is not here or is to be fresh.
func (m *Manager) openMarketplace(ctx context.Context, name string, fresh bool) (*market, error) {
	known, err := m.known(name)
	if err != nil {
		return nil, err
	}
	// A folder that only the settings name needs no record.
	if catalogue, err := known.Catalogue(); err == nil && !fresh || known.Source.InPlace() && known.LastUpdated == "" {
		return &market{known, catalogue}, cmp.Or(m.Permit(known.Source), err)
	}
	return m.fetchMarketplace(ctx, name, known.Source)
}

// fetchMarketplace replaces the copy of a marketplace, if the new one can be
// read. Without a name, it takes the marketplace's own, which must be free.
func (m *Manager) fetchMarketplace(ctx context.Context, name string, source plugin.Source) (*market, error) {
	if err := m.Permit(source); err != nil {
		return nil, err
	}
	staging, err := m.stage()
	if err != nil {
		return nil, err
	}
	defer staging.Close()
	fetched := plugin.Known{Source: source, InstallLocation: filepath.Join(staging.dir, "marketplace")}
	if err := m.copyMarketplace(ctx, source, fetched.InstallLocation); err != nil {
		return nil, fmt.Errorf("%s cannot be fetched: %w", source, err)
	}
	catalogue, err := fetched.Catalogue()
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), fetched.InstallLocation, source.String()))
	}
	isNew := name == ""
	if isNew {
		name = catalogue.Name
	}
	var known plugin.Known
	err = m.Store.EditKnown(func(all map[string]plugin.Known) error {
		known = all[name]
		if known.Source.Kind != "" && !known.Source.SamePlace(source) && (isNew || m.onlyProjectNames(name)) {
			return fmt.Errorf("there is already a marketplace %s, from %s: run `rein plugin marketplace remove %s` first", name, known.Source, name)
		}
		known.Source, known.InstallLocation, known.LastUpdated = source, source.Path, now()
		var err error
		if !source.InPlace() {
			known.InstallLocation = m.Store.Clone(name)
			err = staging.move(fetched.InstallLocation, known.InstallLocation)
		}
		all[name] = known
		return err
	})
	if err := staging.settle(err); err != nil {
		return nil, err
	}
	catalogue, err = known.Catalogue()
	return &market{known, catalogue}, err
}

// onlyProjectNames reports whether a marketplace's source is a project's word,
// which must not redirect the plugins that the user has for every project.
func (m *Manager) onlyProjectNames(name string) bool {
	entries := m.Settings.Entries(settings.ExtraMarketplaces)
	i := slices.IndexFunc(entries, func(e settings.Entry) bool { return e.Name == name })
	return i >= 0 && entries[i].File.Scope.OfProject()
}

func (m *Manager) copyMarketplace(ctx context.Context, source plugin.Source, to string) error {
	switch source.Kind {
	case "directory", "file":
		return nil
	case "github", "git":
		_, err := m.clone(ctx, source, "", to)
		return err
	case "url":
		data, err := m.download(ctx, source, jsonc.MaxBytes)
		if err != nil {
			return err
		}
		return os.WriteFile(to, data, 0o644)
	}
	return fmt.Errorf("the source %.40q is not one of github, git, url, directory and file", source.Kind)
}

// RemoveMarketplace forgets one, and uninstalls its plugins from every scope
// and project. It returns their ids. A folder of the user's own is not touched.
func (m *Manager) RemoveMarketplace(name string) (removed []string, err error) {
	known, err := m.known(name)
	if err != nil {
		return nil, err
	}
	entries := m.Settings.Entries(settings.ExtraMarketplaces)
	if i := slices.IndexFunc(entries, func(e settings.Entry) bool { return e.Name == name && !isEditable(e.File.Scope) }); i >= 0 {
		return nil, fmt.Errorf("the marketplace %s is named by %s, which rein does not edit", name, entries[i].Where())
	}
	installed, err := m.Store.Installed()
	if err != nil {
		return nil, err
	}
	for id := range installed {
		if _, marketplace := plugin.SplitID(id); marketplace == name {
			if err := m.remove(id, "", func(plugin.Record) bool { return true }, false); err != nil {
				return removed, err
			}
			removed = append(removed, id)
		}
	}
	slices.Sort(removed)
	if err := m.unset(settings.ExtraMarketplaces, name, ""); err != nil {
		return removed, err
	}
	if err := m.Store.EditKnown(func(all map[string]plugin.Known) error { delete(all, name); return nil }); err != nil {
		return removed, err
	}
	if known.Source.InPlace() {
		return removed, nil
	}
	return removed, os.RemoveAll(m.Store.Clone(name))
}
