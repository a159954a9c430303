package file

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/tool"
)

// maxEchoBytes is how much of a cell's new source the result repeats.
const maxEchoBytes = 500

// A cellEdit is the input of NotebookEdit and, once completed, its details.
type cellEdit struct {
	Path     string  `json:"notebook_path"`
	Source   *string `json:"new_source"`
	ID       string  `json:"cell_id"`
	Type     string  `json:"cell_type"`
	Mode     string  `json:"edit_mode"`
	Language string  `json:"language"`
}

// NotebookEdit returns the tool that changes one cell of a Jupyter notebook.
func (t *Tools) NotebookEdit() tool.Tool {
	return tool.Tool{
		Name: "NotebookEdit",
		Description: "Replaces (the default), inserts or deletes one cell of a Jupyter notebook that you have Read. " +
			"Replacing clears the cell's outputs. An insert needs cell_type and goes after cell_id, or first without one.",
		Schema: `{"type": "object", "required": ["notebook_path"], "properties": {
			"notebook_path": {"type": "string"},
			"cell_id": {"type": "string", "description": "As Read shows it"},
			"new_source": {"type": "string", "description": "The whole source of the cell"},
			"cell_type": {"type": "string", "enum": ["code", "markdown"]},
			"edit_mode": {"type": "string", "enum": ["replace", "insert", "delete"]}}}`,
		Prepare: tool.Typed(func(in cellEdit) (tool.Call, error) {
			in.Mode = cmp.Or(in.Mode, "replace")
			if err := in.check(); err != nil {
				return tool.Call{}, err
			}
			return t.changingCall(in.Path, "", in.newSource(), func(path string, file *target) (revision, error) {
				in.Path = path
				return t.editNotebook(file, in)
			})
		}),
	}
}

func (in cellEdit) check() error {
	switch {
	case !isNotebook(in.Path):
		return refusef("notebook_path must be a Jupyter notebook (.ipynb). For other files, use Edit.")
	case in.Mode != "delete" && in.Source == nil:
		return refusef("new_source is required to %s a cell.", in.Mode)
	case in.Mode == "insert" && in.Type == "":
		return refusef("cell_type is required to insert a cell.")
	case in.Mode != "insert" && in.ID == "":
		return refusef("cell_id is required to %s a cell.", in.Mode)
	}
	return nil
}

func (in cellEdit) newSource() string {
	if in.Mode == "delete" {
		return ""
	}
	return *in.Source
}

func (t *Tools) editNotebook(file *target, in cellEdit) (revision, error) {
	if file == nil {
		return revision{}, fs.ErrNotExist
	}
	n, err := parseNotebook(file.content)
	if err != nil {
		return revision{}, errMalformed(in.Path, err)
	}
	if err := t.requireCurrent(file); err != nil {
		return revision{}, err
	}
	before, after := "", in.newSource()
	if at, err := n.indexOf(in.ID); err == nil && in.Mode != "insert" {
		before = n.cells[at].text("source")
	}
	report, err := n.edit(&in)
	if err != nil {
		return revision{}, err
	}
	data, err := n.encode()
	return revised(data, report, in, diffOf(before, after)), err
}

// edit applies in, completes it with what the notebook knows, and reports to the model.
func (n *notebook) edit(in *cellEdit) (report string, err error) {
	at, source := -1, ""
	if in.ID != "" {
		if at, err = n.indexOf(in.ID); err != nil {
			return "", err
		}
	}
	if in.Source != nil {
		source = *in.Source
	}
	switch in.Mode {
	case "insert":
		at++
		n.cells = slices.Insert(n.cells, at, n.newCell())
		setCell(&n.cells[at], in.Type, source)
		in.ID = n.idOf(at)
		report = fmt.Sprintf("Inserted cell %s with %s", in.ID, abridge(source, maxEchoBytes))
		at++
	case "delete":
		in.Type = clip.Head(n.cells[at].text("cell_type"), maxNameBytes)
		n.cells = slices.Delete(n.cells, at, at+1)
		report = "Deleted cell " + in.ID
	default:
		in.Type = cmp.Or(in.Type, n.cells[at].text("cell_type"))
		setCell(&n.cells[at], in.Type, source)
		report = fmt.Sprintf("Updated cell %s with %s", in.ID, abridge(source, maxEchoBytes))
	}
	if in.Mode != "replace" && slices.ContainsFunc(n.cells[at:], func(cell object) bool { return cell.text("id") == "" }) {
		report += "\n" + reminder("Cells named cell-N go by position, so the later ones have new numbers.")
	}
	in.Source, in.Language = new(clip.Head(source, maxDetailBytes)), n.language()
	return report, nil
}

// indexOf finds a cell by its id or, failing that, as cell-N, counted from 0.
func (n *notebook) indexOf(id string) (int, error) {
	hasID := func(cell object) bool { return cell.text("id") == id }
	if at := slices.IndexFunc(n.cells, hasID); at >= 0 {
		if slices.ContainsFunc(n.cells[at+1:], hasID) {
			return 0, refusef("Several cells have the id %.100q. Name one by its position instead: the first of them is cell-%d.", id, at)
		}
		return at, nil
	}
	if number, ok := strings.CutPrefix(id, "cell-"); ok {
		if at, err := strconv.Atoi(number); err == nil && at >= 0 && at < len(n.cells) {
			return at, nil
		}
	}
	ids := make([]string, len(n.cells))
	for i := range ids {
		ids[i] = n.idOf(i)
	}
	return 0, refusef("Cell with ID %.100q not found in notebook. Its %d cells are: %s", id, len(ids), abridge(strings.Join(ids, ", "), maxEchoBytes))
}

// newCell has an id only from format 4.5 on: the earlier ones forbid it.
func (n *notebook) newCell() object {
	var cell object
	cell.set("metadata", json.RawMessage("{}"))
	minor, _ := strconv.Atoi(string(n.top.get("nbformat_minor"))) // What is missing reads as 0.
	if minor >= 5 || len(n.cells) > 0 && n.cells[0].text("id") != "" {
		var id [4]byte
		rand.Read(id[:])
		cell.set("id", jsonOf(hex.EncodeToString(id[:])))
	}
	return cell
}

// setCell leaves a cell with just the members that its type allows.
func setCell(cell *object, kind, source string) {
	cell.set("cell_type", jsonOf(kind))
	if bytes.HasPrefix(cell.get("source"), []byte(`"`)) {
		cell.set("source", jsonOf(source))
	} else {
		cell.set("source", jsonOf(slices.AppendSeq([]string{}, strings.Lines(source))))
	}
	if kind != "code" {
		cell.remove("execution_count", "outputs")
		return
	}
	cell.remove("attachments")
	cell.set("execution_count", json.RawMessage("null"))
	cell.set("outputs", json.RawMessage("[]"))
}
