package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/tool"
)

type input struct {
	Operation string `json:"operation"`
	Path      string `json:"filePath"`
	Line      int    `json:"line"`
	Character int    `json:"character"`
	Query     string `json:"query"`
}

func (in input) hasPosition() bool { return !strings.HasSuffix(in.Operation, "Symbol") }

type details struct {
	Operation   string `json:"operation"`
	Path        string `json:"filePath"`
	Result      string `json:"result"`
	ResultCount int    `json:"resultCount"`
}

// Tools returns the LSP tool, if there is a server.
func (m *Manager) Tools() []tool.Tool {
	if m == nil {
		return nil
	}
	return []tool.Tool{{
		Name: "LSP",
		Description: "Ask a language server about code in " + m.extensions() + " files; it knows types and scopes, which Grep does not. " +
			"Point line and character, both from 1, at a name. The two Symbol operations need no position; " +
			"workspaceSymbol searches for query in the language of filePath.",
		Schema: `{"type": "object", "required": ["operation", "filePath"], "properties": {
			"operation": {"type": "string", "enum": ["goToDefinition", "findReferences", "hover", "documentSymbol", "workspaceSymbol",
				"goToImplementation", "prepareCallHierarchy", "incomingCalls", "outgoingCalls"]},
			"filePath": {"type": "string"},
			"line": {"type": "integer", "minimum": 1},
			"character": {"type": "integer", "minimum": 1},
			"query": {"type": "string"}}}`,
		Prepare: tool.Typed(m.prepare),
	}}
}

func (m *Manager) extensions() string {
	var all []string
	for _, s := range m.servers {
		all = append(all, s.config.Extensions()...)
	}
	slices.Sort(all)
	return oneLine(strings.Join(slices.Compact(all), " "))
}

func (m *Manager) prepare(in input) (tool.Call, error) {
	if in.Path == "" {
		return tool.Call{}, errors.New("filePath is empty. Name a file in the language that you ask about")
	}
	path := m.workspace.Abs(in.Path)
	subject := m.workspace.Rel(path)
	switch {
	case in.hasPosition() && min(in.Line, in.Character) < 1:
		return tool.Call{}, fmt.Errorf("%s needs line and character, both counted from 1", in.Operation)
	case in.hasPosition():
		subject += fmt.Sprintf(":%d:%d", in.Line, in.Character)
	case in.Operation == "workspaceSymbol" && in.Query != "":
		subject = in.Query
	}
	return tool.Call{
		Summary:    oneLine(in.Operation + " " + subject),
		Effect:     effect.Effect{Kind: effect.Read, Path: path},
		Concurrent: true,
		Run:        func(ctx context.Context, _ string) tool.Result { return m.run(ctx, in, fspath.Real(path)) },
	}, nil
}

func (m *Manager) run(ctx context.Context, in input, path string) tool.Result {
	text, err := readText(path)
	if err != nil {
		return tool.Failf("%s cannot be used: %v. filePath must name a source file.", m.workspace.Rel(path), err)
	}
	s := m.serverFor(path)
	if s == nil {
		return tool.Failf("No language server is set up for this kind of file, only for %s. Use Grep and Read.", m.extensions())
	}
	q := &query{input: in, sources: newSources(m.workspace), path: path}
	if err := q.aim(text); err != nil {
		return tool.Failf("%v. Read the file for its present lines.", err)
	}
	m.noticeFailures() // A restart would hide them.
	if q.client, err = s.use(m.workspace, m.waits); err == nil {
		err = q.run(ctx, text)
	}
	switch {
	case errors.Is(err, errHidden):
		return tool.Failf("%v.", err)
	case err != nil:
		return tool.Failf("The language server %s gave no result: %s. Grep and Read work without it.", s.config.Name, m.redact(err.Error()))
	}
	answer := m.redact(q.answer())
	return tool.Text(answer, details{in.Operation, in.Path, answer, q.found})
}

// aim checks the position of the input against the file, and converts it.
func (q *query) aim(text string) error {
	all := linesOf(strings.TrimSuffix(text, "\n"))
	line := all.at(q.Line - 1)
	switch length := utf8.RuneCountInString(line); {
	case !q.hasPosition():
	case q.Line > len(all):
		return fmt.Errorf("the file ends at line %d", len(all))
	case q.Character > length+1:
		return fmt.Errorf("line %d ends at character %d", q.Line, length)
	}
	q.at = position{q.Line - 1, toUnits(line, q.Character)}
	return nil
}
