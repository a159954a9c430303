// Package review lists the parts of a plugin and all that they would run, and
// validates plugins and marketplaces. Each part is read by the package that a
// session reads it with. No text that it returns is yet safe to print.
package review

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/plugin"
	"github.com/rein/rein/internal/extension/role"
	"github.com/rein/rein/internal/extension/skill"
)

// A Kind is a kind of part, as people read it.
type Kind string

// The kinds, in the order in which parts are listed.
const (
	Command   Kind = "Commands"
	Skill     Kind = "Skills"
	Style     Kind = "Styles"
	Agent     Kind = "Agents"
	Hook      Kind = "Hooks"
	MCPServer Kind = "MCP"
	Channel   Kind = "Channels"
	LSPServer Kind = "LSP"
	Program   Kind = "Programs"
	Setting   Kind = "Settings"
	Option    Kind = "Options"
)

// A Part is one thing that a plugin brings.
type Part struct {
	Kind Kind
	Name string
	// Runs are its commands, addresses and grants, as written and in full.
	Runs []string
	// Unused is true of one that this version of rein does not act on.
	Unused bool
}

// An Inventory is the parts of a plugin, and those that could not be read.
type Inventory struct {
	Parts    []Part
	Problems []extension.Problem
	// Notes tell what is passed over in parts that work.
	Notes []extension.Problem
}

// Take reads every part of a plugin. It runs none.
func Take(f *plugin.Folder) *Inventory {
	v := &Inventory{Problems: slices.Clone(f.Problems)}
	v.addMarkdown(&f.Plugin)
	v.addAgents(&f.Plugin)
	v.addHooks(f.Hooks)
	v.addServers(MCPServer, f.MCPServers)
	for _, name := range f.Channels {
		v.Parts = append(v.Parts, Part{Kind: Channel, Name: name, Runs: []string{"may send messages into a session"}})
	}
	v.addServers(LSPServer, f.LSPServers)
	if f.Bin != "" {
		programs, err := os.ReadDir(f.Bin)
		v.fail(f.Bin, err)
		for _, program := range programs {
			if !program.IsDir() {
				v.Parts = append(v.Parts, Part{Kind: Program, Name: program.Name(), Runs: []string{"joins the PATH of commands"}})
			}
		}
	}
	for key, value := range gjson.ParseBytes(f.Settings).ForEach {
		part := Part{Kind: Setting, Name: key.Str, Unused: key.Str != "agent"}
		if !part.Unused {
			part.Runs = []string{"every session runs as " + value.String()}
		}
		v.Parts = append(v.Parts, part)
	}
	for _, key := range slices.Sorted(maps.Keys(f.Declared)) {
		v.Parts = append(v.Parts, Part{Kind: Option, Name: key})
	}
	return v
}

func (v *Inventory) fail(path string, err error) {
	if err != nil {
		v.Problems = append(v.Problems, extension.Problem{Path: path, Err: err})
	}
}

func (v *Inventory) addMarkdown(p *extension.Plugin) {
	sources := []skill.Source{{Scope: skill.Plugin, Plugin: p}}
	catalog := skill.Load(sources, nil)
	var commands, skills []Part
	for _, s := range catalog.Skills {
		part := Part{Kind: Skill, Name: s.Name}
		if opened, err := s.Open(); err == nil { // Check reports the error.
			part.Runs = opened.Powers()
		}
		if s.IsCommand {
			part.Kind = Command
			commands = append(commands, part)
		} else {
			skills = append(skills, part)
		}
	}
	v.Parts = slices.Concat(v.Parts, commands, skills)
	styles, problems := skill.LoadStyles(sources)
	for _, style := range styles {
		if style.Plugin == p {
			v.Parts = append(v.Parts, Part{Kind: Style, Name: style.Name})
		}
	}
	v.Problems = slices.Concat(v.Problems, catalog.Problems, catalog.Check(), problems)
}

func (v *Inventory) addAgents(p *extension.Plugin) {
	catalog := role.Load([]skill.Source{{Scope: skill.Plugin, Plugin: p}}, nil)
	for _, d := range catalog.Definitions {
		if d.Scope == skill.Plugin {
			v.Parts = append(v.Parts, Part{Kind: Agent, Name: d.Name})
		}
	}
	v.Problems, v.Notes = append(v.Problems, catalog.Problems...), catalog.Notes
}

func (v *Inventory) addHooks(definitions []extension.Definition) {
	for _, d := range definitions {
		for event, groups := range gjson.ParseBytes(d.JSON).ForEach {
			for _, group := range groups.Array() {
				part := Part{Kind: Hook, Name: event.Str}
				if matcher := group.Get("matcher").String(); matcher != "" {
					part.Name += "(" + matcher + ")"
				}
				part.Runs = handlers(group)
				v.Parts = append(v.Parts, part)
			}
		}
	}
}

// handlers spells each handler of a group, and whatever else the group holds.
func handlers(group gjson.Result) (lines []string) {
	for key, value := range group.ForEach {
		if key.Str != "hooks" && key.Str != "matcher" && key.Str != "description" {
			return []string{spell(group)}
		}
		for _, handler := range value.Array() {
			if key.Str == "hooks" {
				lines = append(lines, spell(handler))
			}
		}
	}
	return lines
}

func (v *Inventory) addServers(kind Kind, definitions []extension.Definition) {
	for _, d := range definitions {
		for name, server := range gjson.ParseBytes(d.JSON).ForEach {
			v.Parts = append(v.Parts, Part{Kind: kind, Name: name.Str, Runs: []string{spell(server)}})
		}
	}
}

// spell writes a hook or a server on one line: the command or address, and then
// every other member, since any of them may change what runs.
func spell(object gjson.Result) string {
	var program, args, rest []string
	for key, value := range object.ForEach {
		switch {
		case key.Str == "command" || key.Str == "url":
			program = append(program, value.String())
		case key.Str == "args":
			for _, arg := range value.Array() {
				args = append(args, quoted(arg.String()))
			}
		case key.Str != "type" || value.Str != "command" && value.Str != "stdio":
			rest = append(rest, key.String()+"="+value.Get("@ugly").Raw)
		}
	}
	if rest != nil {
		args = append(args, "["+strings.Join(rest, " ")+"]")
	}
	return strings.Join(append(program, args...), " ")
}

func quoted(word string) string {
	if word == "" || strings.ContainsAny(word, " \t\n\"") {
		return strconv.Quote(word)
	}
	return word
}
