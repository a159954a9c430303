package review

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/extension/lsp"
	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/extension/plugin"
	"github.com/rein/rein/internal/jsonc"
)

// A Verdict is what validation found.
type Verdict struct {
	// Plugins are the ones that could be read, and Marketplace the name of theirs, if any.
	Plugins     []*plugin.Folder
	Marketplace string
	// Errors keep something from working. Warnings do not, in rein.
	Errors, Warnings []error

	env environ.Env
}

// Validate checks a plugin, or a marketplace and the plugins in its folder. The
// path is either's folder or its JSON file. Nothing is fetched or run.
func Validate(path string, env environ.Env) *Verdict {
	v := &Verdict{env: env}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		v.Errors = append(v.Errors, err)
	case info.IsDir():
		if has(path, plugin.CatalogueFile) {
			v.marketplace(path)
		}
		root, _ := filepath.EvalSymlinks(path) // It exists.
		isListed := slices.ContainsFunc(v.Plugins, func(f *plugin.Folder) bool { return f.Root == root })
		if !has(path, plugin.CatalogueFile) || has(path, plugin.ManifestFile) && !isListed {
			v.plugin(path, nil)
		}
	case strings.HasSuffix(filepath.ToSlash(path), plugin.ManifestFile):
		v.plugin(filepath.Dir(filepath.Dir(path)), nil)
	case filepath.Base(path) == filepath.Base(plugin.ManifestFile):
		v.Errors = append(v.Errors, fmt.Errorf("%s is not read there: move it to %s", path, plugin.ManifestFile))
	default:
		v.marketplace(path)
	}
	return v
}

func has(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

func (v *Verdict) warn(format string, args ...any) {
	v.Warnings = append(v.Warnings, fmt.Errorf(format, args...))
}

func (v *Verdict) marketplace(location string) {
	c, err := plugin.ReadCatalogue(location)
	if err != nil {
		v.Errors = append(v.Errors, err)
		return
	}
	v.Marketplace = c.Name
	if doc, err := jsonc.ReadFile(c.File); err == nil && gjson.GetBytes(doc.JSON, "owner.name").Str == "" {
		v.warn(`%s: Claude Code needs an "owner" with a "name"`, c.File)
	}
	seen := map[string]bool{}
	for entry, err := range c.Entries() {
		if err == nil && seen[entry.Name] {
			err = fmt.Errorf("%s: two entries are named %q: rename one", c.File, entry.Name)
		} else if err == nil {
			seen[entry.Name], err = true, v.entry(c, entry)
		}
		if err != nil {
			v.Errors = append(v.Errors, err)
		}
	}
}

func (v *Verdict) entry(c *plugin.Catalogue, entry *plugin.Entry) error {
	if entry.Source.Kind == plugin.Relative {
		dir, err := c.Folder(entry)
		if err == nil {
			v.plugin(dir, entry)
		}
		return err
	}
	if err := entry.Source.CheckRemote(); err != nil {
		return fmt.Errorf("%s: the entry %q: %w", c.File, entry.Name, err)
	}
	return nil
}

func (v *Verdict) plugin(dir string, entry *plugin.Entry) {
	f, err := plugin.Read(dir, entry)
	if err != nil {
		v.Errors = append(v.Errors, err)
		return
	}
	v.Plugins = append(v.Plugins, f)
	inventory := Take(f)
	for _, problem := range inventory.Problems {
		v.Errors = append(v.Errors, problem)
	}
	for _, note := range inventory.Notes {
		v.Warnings = append(v.Warnings, note)
	}
	v.programs(f)
	if len(inventory.Parts) == 0 && entry == nil && !has(dir, plugin.ManifestFile) {
		v.Errors = append(v.Errors, fmt.Errorf("%s has neither %s nor any part, such as skills/NAME/SKILL.md", dir, plugin.ManifestFile))
	}
	for _, name := range []string{"skills", "commands", "agents", "hooks", "output-styles", ".mcp.json", ".lsp.json"} {
		if dot := filepath.Join(f.Root, filepath.Dir(plugin.ManifestFile)); has(dot, name) && !has(f.Root, name) {
			v.warn("%s is not looked for there: move it to %s", filepath.Join(dot, name), f.Root)
		}
	}
	if entry != nil && entry.Version != "" && string(entry.Version) != f.Version {
		v.warn("%s has the version %s, which wins over the entry's %s", f.Name, f.Version, entry.Version)
	}
	v.manifest(filepath.Join(f.Root, plugin.ManifestFile))
}

// programs reports what a session would find wrong with the hooks and servers.
// A fault that may be only this machine's, or only for want of an option, is a warning.
func (v *Verdict) programs(f *plugin.Folder) {
	f.Data, f.Project, f.Options = f.Root, f.Root, map[string]string{}
	for key, option := range f.Declared {
		f.Options[key] = cmp.Or(plugin.Text(option.Default), "value")
	}
	report := func(path, name, written string, err error) {
		problem := extension.Problem{Path: path, Err: fmt.Errorf("%s: %w", name, err)}
		if errors.Is(err, environ.ErrNoProgram) || errors.Is(err, config.ErrUnset) ||
			slices.ContainsFunc([]string{"CLAUDE_PLUGIN_DATA", "CLAUDE_PROJECT_DIR", "user_config."}, func(variable string) bool { return strings.Contains(written, variable) }) {
			v.Warnings = append(v.Warnings, problem)
		} else {
			v.Errors = append(v.Errors, problem)
		}
	}
	for _, h := range (&hook.Config{Definitions: f.Hooks}).List(v.env, f.Root) {
		if h.Err != nil {
			report(h.Path, h.Event, h.Does, h.Err)
		}
	}
	for _, d := range f.MCPServers {
		for name, entry := range gjson.ParseBytes(d.JSON).ForEach {
			if _, err := config.Parse(name.Str, []byte(entry.Raw), d.Origin, v.env); err != nil {
				report(d.Path, name.Str, entry.Raw, err)
			}
		}
	}
	_, problems := lsp.Parse(f.LSPServers...)
	for _, problem := range problems {
		v.Errors = append(v.Errors, problem)
	}
}

// manifest warns of keys that are passed over, and of shapes that only rein forgives.
func (v *Verdict) manifest(path string) {
	const known = "$schema name displayName version description author homepage repository license keywords category tags metadata " +
		"defaultEnabled dependencies userConfig channels settings skills commands agents outputStyles hooks mcpServers lspServers"
	doc, err := jsonc.ReadFile(path)
	if err != nil {
		return // It is optional, and has been read before.
	}
	for key, value := range gjson.ParseBytes(doc.JSON).ForEach {
		switch name := key.Str; {
		case !slices.Contains(strings.Fields(known), name):
			v.warn("%s: rein does not use the key %.80q", path, name)
		case name == "author" && !value.IsObject():
			v.warn(`%s: Claude Code needs "author" to be like {"name": "…"}`, path)
		case name == "keywords" && !value.IsArray():
			v.warn(`%s: Claude Code needs "keywords" to be a list in [ ]`, path)
		case slices.Contains([]string{"version", "homepage", "repository", "license"}, name) && value.Type != gjson.String:
			v.warn("%s: Claude Code needs %q to be a string in quotes", path, name)
		}
	}
}
