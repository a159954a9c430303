package file

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/tool"
)

type writeInput struct {
	Path    string `json:"file_path"`
	Content string `json:"content"`
}

type writeDetails struct {
	Type    string `json:"type"`
	Content string `json:"content"`
	change
}

// Write returns the tool that creates or replaces a whole file.
func (t *Tools) Write() tool.Tool {
	return tool.Tool{
		Name: "Write",
		Description: "Creates a file, with any missing folders, or replaces all of its content. " +
			"An existing file must be Read first. To change part of a file, use Edit.",
		Schema: `{"type": "object", "required": ["file_path", "content"], "properties": {
			"file_path": {"type": "string"},
			"content": {"type": "string"}}}`,
		Prepare: tool.Typed(func(in writeInput) (tool.Call, error) {
			if strings.HasSuffix(in.Path, "/") {
				return tool.Call{}, refusef("The path ends in a slash, so it names a folder. Name a file in it: its folders are made too.")
			}
			return t.changingCall(in.Path, "", in.Content, func(path string, file *target) (revision, error) {
				return t.write(path, file, in.Content)
			})
		}),
	}
}

func (t *Tools) write(path string, file *target, content string) (revision, error) {
	details := writeDetails{Type: "create", Content: clip.Head(content, maxDetailBytes), change: change{Path: path, Patch: []hunk{}}}
	data := []byte(content)
	if file == nil {
		return revised(data, created(path), details, diffOf("", content)), nil
	}
	if err := t.requireCurrent(file); err != nil {
		return revision{}, err
	}
	before, after := shownText(file.content), shownText(data)
	syntaxNote, err := guardSyntax(path, before, after)
	if err != nil {
		return revision{}, err
	}
	details.Type, details.change = "update", describeChange(path, before, after)
	return revised(data, updated(path, formatNote(file.content, data), syntaxNote), details, details.diff()), nil
}

func created(path string) string { return "File created successfully at: " + path }

func shownText(data []byte) string { return asShown.of(charsetOf(data).decode(data)) }

// formatNote tells of the changes that the model cannot see for itself.
func formatNote(before, after []byte) string {
	crlf := []byte("\r\n")
	switch {
	case charsetOf(before) != charsetOf(after) || !utf8.Valid(before):
		return "It had another encoding or a byte order mark, and is now plain UTF-8; Edit would have kept those."
	case bytes.Contains(before, crlf) && !bytes.Contains(after, crlf) && bytes.Contains(after, []byte("\n")):
		return "Its line ends were CRLF and are now LF; Edit would have kept them."
	}
	return ""
}

func updated(path string, notes ...string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "The file %s has been updated successfully.", path)
	for _, note := range notes {
		if note != "" {
			text.WriteString(" " + note)
		}
	}
	return text.String()
}
