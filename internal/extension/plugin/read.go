package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/textfile"
)

// A Folder is a plugin as its files describe it.
type Folder struct {
	extension.Plugin
	// Declared are the options that the user may set.
	Declared     map[string]Option
	Dependencies []Dependency
	// DefaultEnabled says whether it is loaded when no setting names it.
	DefaultEnabled bool
	// Problems are the parts that are broken, and so left out.
	Problems []extension.Problem
}

// Read reads the plugin in a folder. The entry is its marketplace's, or nil. An
// error means that nothing of the plugin can be used.
func Read(dir string, entry *Entry) (*Folder, error) {
	root, err := realFolder(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{Plugin: extension.Plugin{Root: root}, Declared: map[string]Option{}}
	own, err := f.readManifest()
	if err != nil && (entry == nil || entry.isStrict()) {
		return nil, err
	}
	// The first manifest is the plugin's definition, and a second adds to it.
	var manifests []*Manifest
	if own != nil {
		f.Version = string(own.Version)
		if entry == nil || entry.isStrict() {
			manifests = append(manifests, own)
		}
	}
	if entry != nil {
		manifests = append(manifests, &entry.Manifest)
	}
	if manifests == nil {
		manifests = []*Manifest{{Name: folderName(filepath.Base(dir))}}
	}
	f.describe(manifests)
	if entry != nil && entry.DefaultEnabled != nil {
		f.DefaultEnabled = *entry.DefaultEnabled
	}
	if err := checkDeclared(f.Declared); err != nil {
		return nil, fmt.Errorf("%s: %w", manifests[0].file, err)
	}
	f.findMarkdown(manifests, entry)
	f.findPrograms(manifests)
	f.findSettings(manifests)
	f.findMisnamed()
	return f, nil
}

// findMisnamed reports the parts that another file system would have read.
func (f *Folder) findMisnamed() {
	for _, file := range slices.Concat(
		textfile.FindMisnamed(f.Root, "skills", "commands", "agents", "output-styles", "hooks", ".mcp.json", ".lsp.json", "settings.json"),
		textfile.FindMisnamed(filepath.Join(f.Root, "hooks"), "hooks.json"),
		textfile.FindMisnamed(filepath.Join(f.Root, filepath.Dir(ManifestFile)), filepath.Base(ManifestFile)),
	) {
		isNamed := slices.Contains(slices.Concat(f.Skills, f.Commands, f.Agents, f.OutputStyles), file.Path) ||
			slices.ContainsFunc(slices.Concat(f.Hooks, f.MCPServers, f.LSPServers), func(d extension.Definition) bool { return fspath.Contains(file.Path, d.Path) })
		if !isNamed {
			f.fail(file.Path, fmt.Errorf("it is not read: rename it to %s", file.Meant))
		}
	}
}

func realFolder(dir string) (string, error) {
	root, err := filepath.EvalSymlinks(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the folder %s does not exist", dir)
	} else if err != nil {
		return "", err
	}
	if !fspath.IsDir(root) {
		return "", fmt.Errorf("%s is not a folder: if it is an archive, unpack it", dir)
	}
	return filepath.Abs(root)
}

// readManifest returns nil if there is none.
func (f *Folder) readManifest() (*Manifest, error) {
	if !fspath.Exists(filepath.Join(f.Root, ManifestFile)) {
		return nil, nil
	}
	path, err := Inside(f.Root, ManifestFile)
	if err != nil {
		return nil, err
	}
	doc, err := jsonc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m := &Manifest{file: path}
	if err := doc.Decode(m); err != nil {
		return nil, err
	}
	m.Name = strings.TrimSpace(m.Name)
	if err := CheckName(m.Name); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Inside returns the place of a path that a manifest gives from a root, whose
// links must be resolved. The place exists, and no link leads it out of the root.
func Inside(root, written string) (string, error) {
	rest := strings.TrimPrefix(strings.ReplaceAll(strings.TrimSpace(written), `\`, "/"), "${CLAUDE_PLUGIN_ROOT}/")
	if !filepath.IsLocal(filepath.FromSlash(rest)) {
		return "", fmt.Errorf("the path %.200q must stay inside its folder: write it as ./name, with no .. in it", written)
	}
	path := filepath.Join(root, rest)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("the path %.200q cannot be used: %w", written, errors.Unwrap(err))
	}
	if !(&extension.Plugin{Root: root}).Contains(path) {
		return "", fmt.Errorf("the path %.200q is a link that leaves its folder: put the files themselves there", written)
	}
	return path, nil
}

func (f *Folder) describe(manifests []*Manifest) {
	f.Name = manifests[0].Name
	f.DefaultEnabled = manifests[0].DefaultEnabled == nil || *manifests[0].DefaultEnabled
	for _, m := range manifests {
		f.Version = cmp.Or(f.Version, strings.TrimSpace(string(m.Version)))
		f.Description = cmp.Or(f.Description, m.Description)
		f.Dependencies = append(f.Dependencies, m.Dependencies...)
	}
	for _, m := range slices.Backward(manifests) {
		for _, c := range m.Channels {
			maps.Copy(f.Declared, c.UserConfig)
		}
		maps.Copy(f.Declared, m.UserConfig)
	}
}

func (f *Folder) fail(path string, err error) {
	f.Problems = append(f.Problems, extension.ProblemIn(cmp.Or(path, f.Root), err))
}

// add appends the places of paths that a file names, each once.
func (f *Folder) add(list *[]string, file string, written ...string) {
	for _, each := range written {
		if path, err := Inside(f.Root, each); err != nil {
			f.fail(file, err)
		} else if !slices.Contains(*list, path) {
			*list = append(*list, path)
		}
	}
}

// usual returns the place of a part that needs no mention, if it is there.
func (f *Folder) usual(name string) (list []string) {
	if fspath.Exists(filepath.Join(f.Root, name)) {
		f.add(&list, f.Root, name)
	}
	return list
}

func (f *Folder) findMarkdown(manifests []*Manifest, entry *Entry) {
	first := manifests[0]
	// Plugins that share a marketplace's root each choose from its skills.
	if entry == nil || entry.Skills == nil || !entry.Source.isRoot() {
		f.Skills = f.usual("skills")
	}
	if first.Commands == nil {
		f.Commands = f.usual("commands")
	}
	if first.Agents == nil {
		f.Agents = f.usual("agents")
	}
	if first.OutputStyles == nil {
		f.OutputStyles = f.usual("output-styles")
	}
	for _, m := range manifests {
		f.add(&f.Commands, m.file, m.Commands...)
		f.add(&f.Agents, m.file, m.Agents...)
		f.add(&f.OutputStyles, m.file, m.OutputStyles...)
		for _, written := range m.Skills {
			f.add(&f.Skills, m.file, cmp.Or(strings.TrimSuffix(written, "SKILL.md"), "."))
		}
	}
	if f.Skills == nil && f.usual("SKILL.md") != nil {
		f.Skills = []string{f.Root}
	}
}

func (f *Folder) findPrograms(manifests []*Manifest) {
	f.Hooks = f.definitions("hooks", "hooks/hooks.json", manifests, func(m *Manifest) []byte { return m.Hooks })
	f.MCPServers = f.definitions("mcpServers", ".mcp.json", manifests, func(m *Manifest) []byte { return m.MCPServers })
	f.LSPServers = f.definitions("lspServers", ".lsp.json", manifests, func(m *Manifest) []byte { return m.LSPServers })
	if bin := f.usual("bin"); bin != nil && fspath.IsDir(bin[0]) {
		if strings.ContainsRune(bin[0], os.PathListSeparator) {
			f.fail(bin[0], fmt.Errorf("a folder with %c in its path cannot join PATH: move the plugin", os.PathListSeparator))
		} else {
			f.Bin = bin[0]
		}
	}
	for _, m := range manifests {
		for _, c := range m.Channels {
			if !slices.ContainsFunc(f.MCPServers, func(d extension.Definition) bool { return gjson.GetBytes(d.JSON, gjson.Escape(c.Server)).Exists() }) {
				f.fail(m.file, fmt.Errorf("the channel's server %.80q is not one of the plugin's mcpServers", c.Server))
			} else if !slices.Contains(f.Channels, c.Server) {
				f.Channels = append(f.Channels, c.Server)
			}
		}
	}
}

// definitions collects the objects of one kind: that of the usual file, and
// those that the manifests name or hold. A file is read once.
func (f *Folder) definitions(key, usual string, manifests []*Manifest, field func(*Manifest) []byte) (list []extension.Definition) {
	define := func(path string, value gjson.Result) {
		if object, err := unwrap(value, key); err != nil {
			f.fail(path, err)
		} else {
			list = append(list, extension.Definition{Origin: extension.Origin{Scope: "plugin", Path: path, Plugin: &f.Plugin}, JSON: object})
		}
	}
	files := f.usual(usual)
	read := func(paths []string) {
		for _, path := range paths {
			if doc, err := jsonc.ReadFile(path); err != nil {
				f.fail(path, err)
			} else {
				define(path, gjson.ParseBytes(doc.JSON))
			}
		}
	}
	read(files)
	for _, m := range manifests {
		for _, item := range gjson.ParseBytes(field(m)).Array() {
			switch before := len(files); {
			case item.Type != gjson.String:
				define(m.file, item)
			case strings.HasSuffix(item.Str, ".mcpb") || strings.HasSuffix(item.Str, ".dxt"):
				f.fail(m.file, fmt.Errorf("rein does not unpack the bundle %.200q: give the server's command in .mcp.json", item.Str))
			default:
				f.add(&files, m.file, item.Str)
				read(files[before:])
			}
		}
	}
	return list
}

// unwrap returns an object that may or may not be wrapped in a key, without the notes beside it.
func unwrap(value gjson.Result, key string) (json.RawMessage, error) {
	if extension.Repeats(value, key) {
		return nil, fmt.Errorf("it has %q twice, and only one would count: join them", key)
	}
	wrapped := value.Get(key)
	if wrapped.Exists() {
		value = wrapped
	}
	if !value.IsObject() {
		return nil, fmt.Errorf("%q must be an object in { }, or the path of a file that holds one", key)
	}
	var kept []string
	for name, member := range value.ForEach {
		if isNote := member.Type == gjson.String && slices.Contains([]string{"$schema", "description", "//"}, name.Str); !isNote {
			kept = append(kept, name.Raw+":"+member.Raw)
		}
	}
	return json.RawMessage("{" + strings.Join(kept, ",") + "}"), nil
}

func (f *Folder) findSettings(manifests []*Manifest) {
	f.Settings = manifests[0].Settings
	for _, path := range f.usual("settings.json") {
		doc, err := jsonc.ReadFile(path)
		if err == nil {
			err = doc.Decode(&struct{}{})
		}
		if err != nil {
			f.fail(path, err)
		} else {
			f.Settings = doc.JSON
		}
	}
}
