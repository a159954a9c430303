package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/state/settings"
)

// EntryFile is the file in an installed plugin that holds its entry as it was
// reviewed, so that an update of the marketplace does not change what runs.
const EntryFile = ".rein-entry.json"

// A Catalogue is a marketplace.json.
type Catalogue struct {
	Name     string `json:"name"`
	Metadata struct {
		PluginRoot string `json:"pluginRoot"`
	} `json:"metadata"`
	// Plugins are decoded one by one, so that a broken entry fails alone.
	Plugins []json.RawMessage `json:"plugins"`
	// Renames maps a former name to the next, or to "" if the plugin is gone.
	Renames map[string]string `json:"renames"`
	// Allies are the other marketplaces from which dependencies may be installed.
	Allies []string `json:"allowCrossMarketplaceDependenciesOn"`

	// File is where it was read, and Root the folder of its relative sources.
	File, Root string `json:"-"`
}

// An Entry is a marketplace's description of one plugin.
type Entry struct {
	Manifest
	Source Source `json:"source"`
	// Strict, if false, makes the entry the whole definition.
	Strict *bool `json:"strict"`
	// JSON is the entry as written.
	JSON json.RawMessage `json:"-"`
}

func (e *Entry) isStrict() bool { return e.Strict == nil || *e.Strict }

// ReadCatalogue reads a marketplace from its folder or its file.
func ReadCatalogue(location string) (*Catalogue, error) {
	c := &Catalogue{File: location}
	if fspath.IsDir(location) {
		c.File = filepath.Join(location, CatalogueFile)
	}
	doc, err := jsonc.ReadFile(c.File)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist: a marketplace is a folder that holds %s, or such a file", c.File, CatalogueFile)
	} else if err != nil {
		return nil, err
	}
	if err := doc.Decode(c); err != nil {
		return nil, err
	}
	c.Name = strings.TrimSpace(c.Name)
	if err := CheckName(c.Name); err != nil {
		return nil, fmt.Errorf("%s: %w", c.File, err)
	} else if c.Name == inline || c.Name == skillsDir {
		return nil, fmt.Errorf("%s: the name %q is kept for plugins that have no marketplace: choose another", c.File, c.Name)
	} else if c.Plugins == nil {
		return nil, fmt.Errorf(`%s: "plugins" is missing: give a list in [ ]`, c.File)
	}
	if c.Root = filepath.Dir(c.File); filepath.Base(c.Root) == path.Dir(CatalogueFile) {
		c.Root = filepath.Dir(c.Root)
	}
	c.Root, err = realFolder(c.Root)
	return c, err
}

// ErrNotListed means that a marketplace has no plugin of some name.
var ErrNotListed = errors.New("lists no such plugin")

// Entry returns the entry of a plugin, by its name or a former one.
func (c *Catalogue) Entry(name string) (*Entry, error) {
	for range len(c.Renames) + 1 { // Renames may go in a circle.
		for _, raw := range c.Plugins {
			if strings.TrimSpace(gjson.GetBytes(raw, "name").Str) == name {
				return parseEntry(c.File, raw)
			}
		}
		if name = c.Renames[name]; name == "" {
			break
		}
	}
	return nil, fmt.Errorf("the marketplace %s %w: `rein plugin list --available` shows what it has", c.Name, ErrNotListed)
}

// Entries yields each entry, or why it is broken.
func (c *Catalogue) Entries() iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		for _, raw := range c.Plugins {
			if !yield(parseEntry(c.File, raw)) {
				return
			}
		}
	}
}

func parseEntry(file string, raw json.RawMessage) (*Entry, error) {
	e := &Entry{Manifest: Manifest{file: file}, JSON: raw}
	err := json.Unmarshal(raw, e)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%q cannot be a JSON %s", strings.TrimPrefix(wrong.Field, "Manifest."), wrong.Value)
	}
	if e.Name = strings.TrimSpace(e.Name); err == nil {
		err = CheckName(e.Name)
	}
	if err == nil && e.Source.Kind == "" {
		err = errors.New(`"source" is missing: give a path such as "./my-tools", or an object`)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: the entry %.80q: %w", file, gjson.GetBytes(raw, "name").String(), err)
	}
	return e, nil
}

// Folder returns the folder of an entry whose source is [Relative].
func (c *Catalogue) Folder(e *Entry) (string, error) {
	dir, err := Inside(c.Root, e.Source.Path)
	// pluginRoot is for bare names, but is also found in front of ./ paths.
	if root := c.Metadata.PluginRoot; root != "" && (err != nil || !strings.HasPrefix(e.Source.Path, ".")) {
		if under, rootErr := Inside(c.Root, root+"/"+e.Source.Path); rootErr == nil {
			return under, nil
		}
	}
	if err != nil {
		return "", fmt.Errorf("%s: the entry %q: %w", c.File, e.Name, err)
	}
	return dir, nil
}

// Marketplaces returns those that have been added and those that the settings
// name, which win. One that has yet to be fetched has no InstallLocation.
func (c *Config) Marketplaces() (map[string]Known, error) {
	all, err := c.Store.known()
	named := map[string]bool{}
	for _, e := range c.Settings.Entries(settings.ExtraMarketplaces) {
		if named[e.Name] {
			continue
		}
		named[e.Name] = true
		var extra Known
		if json.Unmarshal([]byte(e.Text()), &extra) != nil || extra.Source.Kind == "" || extra.Source.Kind == Relative || CheckName(e.Name) != nil {
			err = errors.Join(err, fmt.Errorf(`%s: the marketplace %.80q must have a plain name, and be like {"source": {"source": "github", "repo": "owner/name"}}`, e.Where(), e.Name))
			continue
		}
		extra.InstallLocation = ""
		if extra.Source.InPlace() {
			extra.Source.Path = c.Abs(extra.Source.Path, e.File.Anchor)
			extra.InstallLocation = extra.Source.Path
		}
		if known, found := all[e.Name]; !found || !known.Source.SamePlace(extra.Source) || known.Source.Ref != extra.Source.Ref {
			all[e.Name] = extra
		}
	}
	return all, err
}

// Catalogue reads the marketplace from where it lies on this machine.
func (k Known) Catalogue() (*Catalogue, error) {
	switch {
	case k.Source.InPlace():
		return ReadCatalogue(k.Source.Path)
	case k.InstallLocation == "":
		return nil, errors.New("it has not been fetched: run `rein plugin marketplace update`")
	case k.Source.Kind == "url":
		return ReadCatalogue(k.InstallLocation)
	}
	root, err := realFolder(k.InstallLocation)
	if err != nil {
		return nil, fmt.Errorf("%w: run `rein plugin marketplace update`", err)
	}
	file, err := Inside(root, cmp.Or(k.Source.Path, CatalogueFile))
	if err != nil {
		return nil, fmt.Errorf("%s is not a marketplace: %w", k.Source, err)
	}
	return ReadCatalogue(file)
}
