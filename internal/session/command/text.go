package command

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/rein/rein/internal/setup/report"
)

// printer returns a printer for the command's answer, and the text that it has printed.
func (c *Call) printer() (report.Printer, *strings.Builder) {
	text := &strings.Builder{}
	return report.Printer{Out: text, Root: c.Workspace.Root, Home: c.Gate.Policy().Home, Width: 78}, text
}

func cutWord(text string) (word, rest string) {
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return text[:end], strings.TrimSpace(text[end:])
}

// table lays out rows whose cells are separated by tabs.
func table(rows ...string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join(rows, "\n"))
	w.Flush()
	return b.String()
}

// unquote drops the quotes that a shell would have needed.
func unquote(text string) string {
	if len(text) > 1 && (text[0] == '\'' || text[0] == '"') && text[len(text)-1] == text[0] {
		return strings.TrimSpace(text[1 : len(text)-1])
	}
	return text
}
