package file

import (
	"errors"
	"io/fs"

	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/tool"
)

type editInput struct {
	Path string `json:"file_path"`
	Old  string `json:"old_string"`
	New  string `json:"new_string"`
	All  bool   `json:"replace_all"`
}

type editDetails struct {
	Old string `json:"oldString"`
	New string `json:"newString"`
	All bool   `json:"replaceAll"`
	change
}

func (in editInput) details(c change) editDetails {
	return editDetails{clip.Head(in.Old, maxDetailBytes), clip.Head(in.New, maxDetailBytes), in.All, c}
}

// Edit returns the tool that replaces a piece of text in a file.
func (t *Tools) Edit() tool.Tool {
	return tool.Tool{
		Name: "Edit",
		Description: "Replaces old_string with new_string in a file that you have Read. " +
			"Copy old_string exactly, with its indentation and without line numbers, and include just enough lines to match one place. " +
			"Encoding and line ends are kept. Several edits in one reply are applied in order. " +
			"An edit that breaks the syntax of a Go, JSON, YAML or shell file is refused, so make each one complete.",
		Schema: `{"type": "object", "required": ["file_path", "old_string", "new_string"], "properties": {
			"file_path": {"type": "string"},
			"old_string": {"type": "string"},
			"new_string": {"type": "string"},
			"replace_all": {"type": "boolean", "description": "Replace every match, as for a rename"}}}`,
		Prepare: tool.Typed(func(in editInput) (tool.Call, error) {
			if in.Old == in.New {
				return tool.Call{}, refusef("No changes to make: old_string and new_string are exactly the same.")
			}
			return t.changingCall(in.Path, in.Old, in.New, func(path string, file *target) (revision, error) {
				in.Path = path
				return t.edit(file, in)
			})
		}),
	}
}

func (t *Tools) edit(file *target, in editInput) (revision, error) {
	switch {
	case file == nil && in.Old == "":
		c := describeChange(in.Path, "", asShown.of(in.New))
		return revised([]byte(in.New), created(in.Path), in.details(c), c.diff()), nil
	case file == nil:
		return revision{}, fs.ErrNotExist
	}
	if err := checkEditable(file); err != nil {
		return revision{}, err
	}
	stale, err := t.requireSeen(file)
	if err != nil {
		return revision{}, err
	}
	staleNote := ""
	if stale {
		staleNote = "The file has been modified since you read it; Read it to see what else changed."
	}

	text, c, err := decodeExactly(file.content)
	if err != nil {
		return revision{}, err
	}
	edited, matchNote, err := replace(text, in)
	if _, worded := errors.AsType[refusal](err); worded && stale {
		err = refusef("%v\n\n%s", err, staleNote)
	}
	if err != nil {
		return revision{}, err
	}
	before, after := asShown.of(text), asShown.of(edited)
	syntaxNote, err := guardSyntax(in.Path, before, after)
	if err != nil {
		return revision{}, err
	}
	made := describeChange(in.Path, before, after)
	next := revised(c.encode(edited), updated(in.Path, matchNote, staleNote, syntaxNote), in.details(made), made.diff())
	next.stale = stale
	return next, nil
}

func checkEditable(file *target) error {
	if isBinary(file.path, file.content) {
		return refusef("%s is a binary file, which Edit cannot change.", file.path)
	}
	// A notebook that is broken, say by a merge, has to be mended as text.
	if isNotebook(file.path) {
		if _, err := parseNotebook(file.content); err == nil {
			return refusef("%s is a Jupyter notebook. Change its cells with NotebookEdit.", file.path)
		}
	}
	return nil
}
