package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/state/claudefile"
)

// Claude is what Claude Code's .claude.json says about servers, for one project.
type Claude struct {
	User, Local Entries
	// Disabled names the servers, of any scope, that the user turned off.
	Disabled []string
	// Approved, Rejected and ApprovedAll are the user's answers about those of .mcp.json.
	Approved, Rejected []string
	ApprovedAll        bool
}

// ReadClaude reads the parts of .claude.json that concern the user and some
// folders, of which the last counts most.
func ReadClaude(path string, folders ...string) (Claude, error) {
	c := Claude{Local: Entries{}}
	data, err := claudefile.Read(path, folders...)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	if found := gjson.GetBytes(data, wrapper); found.Exists() {
		err = json.Unmarshal([]byte(found.Raw), &c.User)
	}
	for _, folder := range slices.Compact(folders) {
		// To search for the name is many times faster than to walk the projects again.
		if rest := objectAt(data, filepath.ToSlash(folder)); rest != nil {
			err = cmp.Or(err, c.addProject(rest))
		}
	}
	if err != nil {
		return Claude{}, fmt.Errorf("%s: its MCP servers cannot be read: mend its JSON", path)
	}
	return c, nil
}

// objectAt returns the text from the first object that has a key as its name, or nil.
func objectAt(data []byte, key string) []byte {
	quoted, _ := json.Marshal(key) // A string always encodes.
	quoted = Canonical(quoted)
	for {
		before, after, found := bytes.Cut(data, quoted)
		if !found {
			return nil
		}
		value, isKey := bytes.CutPrefix(bytes.TrimSpace(after), []byte(":"))
		if value = bytes.TrimSpace(value); isKey && bytes.HasPrefix(value, []byte("{")) && !bytes.HasSuffix(before, []byte(`\`)) {
			return value
		}
		data = after
	}
}

// addProject reads the object at the start of a text.
func (c *Claude) addProject(text []byte) error {
	var project struct {
		Servers     Entries  `json:"mcpServers"`
		Disabled    []string `json:"disabledMcpServers"`
		Approved    []string `json:"enabledMcpjsonServers"`
		Rejected    []string `json:"disabledMcpjsonServers"`
		ApprovedAll bool     `json:"enableAllProjectMcpServers"`
	}
	err := json.NewDecoder(bytes.NewReader(text)).Decode(&project)
	maps.Copy(c.Local, project.Servers)
	c.Disabled, c.Rejected = append(c.Disabled, project.Disabled...), append(c.Rejected, project.Rejected...)
	c.Approved, c.ApprovedAll = append(c.Approved, project.Approved...), c.ApprovedAll || project.ApprovedAll
	return err
}
