package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/state/settings"
)

// findInstalled adds what is installed for this project, and what the settings enable.
func (l *loader) findInstalled() {
	installed, err := l.Store.Installed()
	if err != nil {
		l.Problems = append(l.Problems, extension.ProblemIn(l.Store.installedFile(), err))
	}
	ids := slices.Collect(maps.Keys(installed))
	for _, e := range l.Settings.Entries(settings.EnabledPlugins) {
		ids = append(ids, e.Name)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		record, isHere := l.recordFor(installed[id])
		setting, on := l.Setting(id)
		p := &Found{ID: id, Scope: record.Scope, Path: record.InstallPath}
		if _, marketplace := SplitID(id); marketplace == inline || marketplace == skillsDir || marketplace == "builtin" || !isHere && !on {
			continue
		} else if !isHere {
			p.Scope, p.Path = setting.File.Scope, setting.Where()
			if len(installed[id]) > 0 { // It was installed for another project, and this one enables it too.
				record = installed[id][0]
			}
		}
		if p.Folder, p.Err = l.readInstalled(id, record); p.Err == nil {
			p.Path, p.Folder.Version = p.Folder.Root, cmp.Or(p.Folder.Version, record.Version)
		}
		l.All = append(l.All, p)
	}
}

// recordFor chooses the record that applies in this project: the one of the highest scope.
func (c *Config) recordFor(records []Record) (Record, bool) {
	for _, scope := range []settings.Scope{settings.Managed, settings.Local, settings.Project, settings.User} {
		for _, r := range records {
			if r.Scope == scope && c.reads(scope) && c.Applies(r) {
				return r, true
			}
		}
	}
	return Record{}, false
}

// Applies reports whether a record is for every project or for this one.
func (c *Config) Applies(r Record) bool {
	if !r.Scope.OfProject() {
		return true
	}
	dir, err := filepath.EvalSymlinks(r.ProjectPath)
	return err == nil && (dir == c.Sources.Root || dir == c.Sources.LocalRoot)
}

func (l *loader) readInstalled(id string, record Record) (*Folder, error) {
	name, marketplace := SplitID(id)
	known, isKnown := l.marketplaces()[marketplace]
	if !isKnown {
		known.Source.Kind = "the unknown marketplace " + marketplace
	}
	if err := l.Permit(known.Source); err != nil {
		return nil, err
	}
	if known.Source.InPlace() {
		catalogue, entry, err := l.entry(known, name)
		if err != nil {
			return nil, err
		} else if entry.Source.Kind == Relative {
			dir, err := catalogue.Folder(entry)
			if err != nil {
				return nil, err
			}
			return Read(dir, entry)
		}
	}
	dir := l.Store.Cache(id, record.Version) // The home folder may have moved since.
	if filepath.IsAbs(record.InstallPath) && fspath.IsDir(record.InstallPath) {
		dir = record.InstallPath
	} else if record.Scope == "" || !fspath.IsDir(dir) {
		return nil, fmt.Errorf("it is not on this machine: run `rein plugin install %s`", id)
	}
	entry, err := reviewedEntry(dir)
	if errors.Is(err, fs.ErrNotExist) {
		// Another program installed it. A copy with a manifest outlives its marketplace.
		if _, entry, err = l.entry(known, name); err != nil {
			entry, err = nil, nil
		}
		if entry == nil && !fspath.Exists(filepath.Join(dir, ManifestFile)) {
			entry = &Entry{Manifest: Manifest{Name: element(name)}}
		}
	}
	if err != nil {
		return nil, err
	}
	return Read(dir, entry)
}

func reviewedEntry(dir string) (*Entry, error) {
	doc, err := jsonc.ReadFile(filepath.Join(dir, EntryFile))
	if err != nil {
		return nil, err
	}
	return parseEntry(doc.Name, doc.JSON)
}

func (l *loader) entry(known Known, name string) (catalogue *Catalogue, entry *Entry, err error) {
	if catalogue = l.catalogues[known.InstallLocation]; catalogue == nil {
		if catalogue, err = known.Catalogue(); err != nil {
			return nil, nil, err
		}
		l.catalogues[known.InstallLocation] = catalogue
	}
	entry, err = catalogue.Entry(name)
	return catalogue, entry, err
}
