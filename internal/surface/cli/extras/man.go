package main

import (
	_ "embed"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/surface/cli"
)

//go:embed rein.1.tmpl
var manTemplate string

// A command is one entry of the man page.
type command struct {
	Usage, Description, Example string
	// Own are the flags that the entry describes. Shared are those that OPTIONS has described.
	Own, Shared []cli.Flag
}

// writeManPage writes one page for all commands. That of cobra/doc would be
// eighty pages, with the flags out of their groups.
func writeManPage(w io.Writer, root *cobra.Command, version, date string) error {
	page, err := template.New("").Funcs(template.FuncMap{"roff": roff}).Parse(manTemplate)
	if err != nil {
		return err
	}
	options := cli.Flags(root)
	return page.Execute(w, map[string]any{"Version": version, "Date": date,
		"Root": describe(root, nil), "Commands": commandsBelow(root, options)})
}

func commandsBelow(parent *cobra.Command, options []cli.Flag) (all []command) {
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			all = append(append(all, describe(cmd, options)), commandsBelow(cmd, options)...)
		}
	}
	return all
}

func describe(cmd *cobra.Command, options []cli.Flag) command {
	c := command{Usage: cmd.UseLine(), Description: cmd.Long, Example: regexp.MustCompile(`(?m)^  `).ReplaceAllString(cmd.Example, "")}
	if cmd.Short != "" && !strings.HasPrefix(cmd.Long, cmd.Short) {
		c.Description = strings.TrimSpace(cmd.Short + ".\n\n" + cmd.Long)
	}
	for _, flag := range cli.Flags(cmd) {
		if slices.Contains(options, flag) {
			c.Shared = append(c.Shared, flag)
		} else {
			c.Own = append(c.Own, flag)
		}
	}
	return c
}

// roff makes a text stand for itself, with the characters that a user would type.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, `"`, `\(dq`, "~", `\(ti`, "^", `\(ha`).Replace(text)
	return regexp.MustCompile(`(?m)^\.`).ReplaceAllString(text, `\&.`)
}
