package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rein/rein/internal/extension/plugin"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/state/settings"
)

const (
	unknownVersion = "unknown"
	// maxPlugins bounds what one plugin may bring with it.
	maxPlugins = 100
)

// A Plan is a plugin and its missing dependencies, fetched and ready to be
// reviewed. The caller must close it.
type Plan struct {
	// Items start with the plugin that was asked for.
	Items []*Item
	// From is the version that an update replaces.
	From string

	*staging
	m     *Manager
	scope settings.Scope
	// replaces says which records an update is for. It is nil for an install.
	replaces func(plugin.Record) bool
	set      *plugin.Set
	markets  map[string]*market
	// allies are the marketplaces from which dependencies may come unasked.
	allies []string
}

// An Item is one plugin of a plan.
type Item struct {
	// Folder is what will run: the very copy that is moved into place, unless InPlace is set.
	*plugin.Folder
	Source plugin.Source
	// InPlace is the folder from which it runs instead, if it is the user's own.
	InPlace string
	// LeftOut names the links that lead out of the plugin.
	LeftOut []string

	staged, commit string
}

// Title returns the plugin's id, and its version if it has one.
func (i *Item) Title() string {
	if i.Version == unknownVersion {
		return i.ID
	}
	return i.ID + " " + i.Version
}

// UpToDate reports whether an update would change nothing.
func (p *Plan) UpToDate() bool {
	return len(p.Items) == 1 && p.Items[0].Version == p.From && p.From != unknownVersion
}

// PlanInstall fetches a plugin, by its name or its id, for a scope.
func (m *Manager) PlanInstall(ctx context.Context, name string, scope settings.Scope) (*Plan, error) {
	id, err := m.locate(ctx, name)
	if err != nil {
		return nil, err
	}
	return m.plan(ctx, id, &Plan{scope: scope})
}

// PlanUpdate fetches an installed plugin's marketplace again, and then the plugin.
// Without a scope, it is for every scope that has the plugin in this project.
func (m *Manager) PlanUpdate(ctx context.Context, name string, scope settings.Scope) (*Plan, error) {
	id, records, err := m.installed(name, scope)
	if err != nil {
		return nil, err
	}
	p := &Plan{scope: records[0].Scope, From: records[0].Version, replaces: m.inScope(scope)}
	if slices.ContainsFunc(records, func(r plugin.Record) bool { return r.Version != p.From || !fspath.IsDir(r.InstallPath) }) {
		p.From = unknownVersion
	}
	return m.plan(ctx, id, p)
}

// locate finds the marketplace of a plugin that is named without one.
func (m *Manager) locate(ctx context.Context, name string) (id string, err error) {
	if _, marketplace := plugin.SplitID(name); marketplace != "" {
		return name, nil
	}
	all, broken := m.Marketplaces()
	var ids []string
	for marketplace := range all {
		if from, err := m.openMarketplace(ctx, marketplace, false); err != nil {
			broken = errors.Join(broken, err)
		} else if _, err := from.Entry(name); !errors.Is(err, plugin.ErrNotListed) {
			ids = append(ids, name+"@"+marketplace)
		}
	}
	if id, err = choose(name, ids, "is in no marketplace: see `rein plugin list --available`, or run `rein plugin marketplace add SOURCE`"); err != nil {
		return "", errors.Join(err, broken)
	}
	return id, nil
}

func (m *Manager) plan(ctx context.Context, id string, p *Plan) (_ *Plan, err error) {
	if _, err := m.Store.Installed(); err != nil {
		return nil, err
	}
	if p.staging, err = m.stage(); err != nil {
		return nil, err
	}
	p.m, p.set, p.markets = m, m.Load(), map[string]*market{}
	if _, err := p.add(ctx, id); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// entry looks a plugin up. The marketplace is fetched again for an update, and for a name that it lacks.
func (p *Plan) entry(ctx context.Context, id string) (from *market, entry *plugin.Entry, err error) {
	name, marketplace := plugin.SplitID(id)
	for _, fresh := range []bool{p.replaces != nil, true} {
		if from = p.markets[marketplace]; from == nil {
			if from, err = p.m.openMarketplace(ctx, marketplace, fresh); err != nil {
				return nil, nil, err
			}
		}
		if fresh {
			p.markets[marketplace] = from
		}
		if entry, err = from.Entry(name); !errors.Is(err, plugin.ErrNotListed) {
			break
		}
	}
	return from, entry, err
}

// add fetches a plugin, and then what it depends on.
func (p *Plan) add(ctx context.Context, id string) (*Item, error) {
	from, entry, err := p.entry(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("%.200s: %w", id, err)
	}
	_, marketplace := plugin.SplitID(id)
	if p.Items == nil {
		p.allies = append(slices.Clone(from.Allies), marketplace)
	}
	if p.Items == nil && p.replaces == nil { // Settings and other plugins may still use a former name.
		id = entry.Name + "@" + marketplace
	}
	if e, on := p.m.Setting(id); e.File.Scope == settings.Managed && !on {
		return nil, fmt.Errorf("%s is turned off by %s: ask the administrator", id, e.Where())
	}
	if len(p.Items) == maxPlugins {
		return nil, fmt.Errorf("it depends on more than %d plugins", maxPlugins)
	}
	item, err := p.fetch(ctx, from, entry)
	if err != nil {
		return nil, fmt.Errorf("%s, from %s: %w", id, entry.Source, err)
	}
	item.ID = id
	p.Items = append(p.Items, item)
	for _, d := range item.Dependencies {
		if err := p.require(ctx, d, d.ID(marketplace)); err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
	}
	return item, nil
}

func (p *Plan) require(ctx context.Context, d plugin.Dependency, id string) error {
	if i := slices.IndexFunc(p.Items, func(item *Item) bool { return item.ID == id }); i >= 0 {
		return d.Accepts(p.Items[i].Version)
	}
	// One that only this project has is of no use to a plugin for every project.
	if i := slices.IndexFunc(p.set.All, func(f *plugin.Found) bool {
		return f.ID == id && f.Folder != nil && (!f.Scope.OfProject() || f.Scope == p.scope)
	}); i >= 0 {
		return d.Accepts(p.set.All[i].Folder.Version)
	}
	if _, marketplace := plugin.SplitID(id); !slices.Contains(p.allies, marketplace) {
		return fmt.Errorf("it needs a plugin from another marketplace: run `rein plugin install %.200s` first", id)
	}
	item, err := p.add(ctx, id)
	if err != nil {
		return fmt.Errorf("it needs %w", err)
	}
	return d.Accepts(item.Version)
}

func (p *Plan) fetch(ctx context.Context, from *market, entry *plugin.Entry) (*Item, error) {
	dir := filepath.Join(p.dir, strconv.Itoa(len(p.Items)))
	got, err := p.m.fetch(ctx, from, entry, dir+".fetched")
	if err != nil {
		return nil, err
	}
	item := &Item{Source: entry.Source, commit: got.commit}
	if entry.Source.Kind == plugin.Relative && from.Source.InPlace() {
		item.InPlace = got.dir
	}
	err = fill(dir, func(t *tree) (err error) {
		if item.LeftOut, err = t.copyFrom(got.dir, filepath.Dir(p.dir)); err != nil {
			return err
		}
		return errors.Join(t.root.RemoveAll(plugin.EntryFile), t.root.WriteFile(plugin.EntryFile, entry.JSON, 0o644))
	})
	if err != nil {
		return nil, err
	}
	if item.Folder, err = plugin.Read(cmp.Or(item.InPlace, dir), entry); err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), dir+string(filepath.Separator), ""))
	}
	item.staged, item.Version = dir, cmp.Or(item.Version, got.version, unknownVersion)
	return item, nil
}
