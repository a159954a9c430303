package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rein/rein/internal/extension/plugin"
	"github.com/rein/rein/internal/extension/plugin/review"
	"github.com/rein/rein/internal/plain"
)

// oneLine keeps a plugin's text from posing as a line of rein's own. Nothing is cut.
func oneLine(text string) string {
	return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(plain.Text(text))
}

// Row prints a label and a text below the name of a plugin.
func (p Printer) Row(label, text string) {
	const column = 12
	fmt.Fprintf(p.Out, "  %-*s%s\n", column-2, label, p.wrap(oneLine(text), column, strings.Repeat(" ", column)))
}

// Plugin prints a plugin's state, place and parts, and returns the parts.
func (p Printer) Plugin(found *plugin.Found) *review.Inventory {
	state, version := "loaded", ""
	if found.Off != "" {
		state = "off: " + found.Off
	} else if found.Err != nil {
		state = "FAILED"
	}
	if found.Folder != nil && found.Folder.Version != "" {
		version = " " + found.Folder.Version
	}
	fmt.Fprintln(p.Out, oneLine(fmt.Sprintf("%s%s (%s), %s", found.ID, version, found.Scope, state)))
	p.Row("From", p.Path(found.Path))
	if found.Err != nil {
		p.Row("Error", found.Err.Error())
	}
	if found.Folder == nil {
		return &review.Inventory{}
	}
	inventory := review.Take(found.Folder)
	p.PluginParts(found.Folder, inventory)
	return inventory
}

// PluginParts prints the names of a plugin's parts, by kind, and those that are broken.
func (p Printer) PluginParts(f *plugin.Folder, inventory *review.Inventory) {
	var names []string
	for i, part := range inventory.Parts {
		name := strings.TrimPrefix(part.Name, f.Name+":")
		if part.Unused {
			name += " (not used by this version of rein)"
		}
		if names = append(names, name); i+1 < len(inventory.Parts) && inventory.Parts[i+1].Kind == part.Kind {
			continue
		}
		p.Row(string(part.Kind), strings.Join(names, ", "))
		names = nil
	}
	for _, problem := range inventory.Problems {
		path, _ := filepath.Rel(f.Root, problem.Path) // If that fails, it is named in full.
		if !filepath.IsLocal(path) {
			path = ""
		}
		p.Row("Broken", cmp.Or(path, problem.Path)+": "+problem.Err.Error())
	}
}

// PluginRuns prints all that a plugin can run, whole and unwrapped.
func (p Printer) PluginRuns(inventory *review.Inventory) {
	heading := "It can run, with your rights:\n"
	for _, part := range inventory.Parts {
		for _, line := range part.Runs {
			fmt.Fprintf(p.Out, "%s  %-10s%s: %s\n", heading, part.Kind, oneLine(part.Name), oneLine(line))
			heading = ""
		}
	}
	if heading != "" {
		fmt.Fprintln(p.Out, "It has no hook, server, program, inline command or granted tool.")
	}
}
