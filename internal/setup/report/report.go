// Package report prints rules, settings, checks and changes for people. The
// subcommands and a session's slash commands share it. All that it prints is
// safe for a terminal.
package report

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup"
)

// A Printer writes reports. All but Out may be left zero.
type Printer struct {
	Out io.Writer
	// Paths below Root are printed relative to it, and those below Home start with ~.
	Root, Home string
	// Width is the column at which sentences are wrapped.
	Width int
}

// Path returns a path in its short form.
func (p Printer) Path(path string) string {
	if rest, ok := below(p.Root, path); ok {
		path = rest
	} else if rest, ok := below(p.Home, path); ok {
		path = filepath.Join("~", rest)
	}
	return oneLine(path)
}

func below(folder, path string) (rest string, ok bool) {
	rest, ok = fspath.Below(folder, path)
	return rest, ok && folder != "" && rest != "."
}

func (p Printer) table() *tabwriter.Writer { return tabwriter.NewWriter(p.Out, 0, 0, 2, ' ', 0) }

// wrap breaks a text that starts at a column, and starts each further line with
// indent. No word is split, so that a path can still be copied.
func (p Printer) wrap(text string, column int, indent string) string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		words := strings.Split(line, " ")
		line = words[0]
		for _, word := range words[1:] {
			if p.Width > 0 && column+utf8.RuneCountInString(line+" "+word) > p.Width {
				lines, line = append(lines, line), word
			} else {
				line += " " + word
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n"+indent)
}

// Field prints a label, and each value that is not empty on a line beside it.
func (p Printer) Field(label string, values ...string) {
	const column = 12
	for _, value := range values {
		if value != "" {
			fmt.Fprintf(p.Out, "%-*s%s\n", column, label, p.wrap(plain.Text(value), column, strings.Repeat(" ", column)))
			label = ""
		}
	}
}

// Check prints one of the doctor's findings.
func (p Printer) Check(check setup.Check) {
	head := fmt.Sprintf("%-4s  %-8s  ", check.Health, check.Subject)
	fmt.Fprintln(p.Out, head+p.wrap(plain.Text(check.Text), len(head), strings.Repeat(" ", len(head))))
}

// Settings prints the values at or below a key, or all for "", with their sources.
func (p Printer) Settings(loaded *setup.Setup, key string) {
	table, values := p.table(), loaded.Values(key)
	for _, v := range values {
		source := fmt.Sprintf("%s, %s:%d", v.Scope, p.Path(v.File), v.Line)
		if v.Withheld {
			source += " (not used: the folder is not trusted)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", plain.Line(v.Key, 200), plain.Line(fmt.Sprint(v.Value), 2000), source)
	}
	if len(values) == 0 {
		fmt.Fprintf(p.Out, "%s is set. These files are read, highest first:\n", strings.TrimSuffix("Nothing under "+plain.Line(key, 200), " under "))
		for _, file := range loaded.Sources.Files() {
			fmt.Fprintf(table, "  %s\t%s\n", file.Scope, p.Path(file.Path))
		}
	}
	table.Flush()
}
