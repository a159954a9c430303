package lsp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"unicode/utf16"
)

// A position counts lines and UTF-16 code units, both from 0.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type span struct {
	Start position `json:"start"`
}

// A place is any of the protocol's ways to point at code: a Location, a
// LocationLink, a symbol of either kind, or an item of a call hierarchy.
type place struct {
	URI            string `json:"uri"`
	Range          *span  `json:"range"`
	SelectionRange *span  `json:"selectionRange"`
	TargetURI      string `json:"targetUri"`
	TargetRange    *span  `json:"targetSelectionRange"`
	Location       *place `json:"location"`

	Name      string  `json:"name"`
	Kind      int     `json:"kind"`
	Container string  `json:"containerName"`
	Children  []place `json:"children"`
}

// where returns the URI, which a document's own symbols lack, and the start of the name.
func (p place) where() (uri string, at position) {
	if p.Location != nil {
		return p.Location.where()
	}
	return cmp.Or(p.TargetURI, p.URI), cmp.Or(p.TargetRange, p.SelectionRange, p.Range, &span{}).Start
}

func kindName(kind int) string {
	names := [...]string{"symbol", "file", "module", "namespace", "package", "class", "method", "property", "field", "constructor",
		"enum", "interface", "function", "variable", "constant", "string", "number", "boolean", "array", "object", "key", "null",
		"enum member", "struct", "event", "operator", "type parameter"}
	if kind < 0 || kind >= len(names) {
		kind = 0
	}
	return names[kind]
}

// oneOrMany decodes a result that is null, one value or a list of them.
func oneOrMany[T any](result json.RawMessage) (list []T, err error) {
	if len(result) == 0 || string(result) == "null" {
		return nil, nil
	}
	if result[0] == '[' {
		err = json.Unmarshal(result, &list)
	} else {
		list = make([]T, 1)
		err = json.Unmarshal(result, &list[0])
	}
	if err != nil {
		return nil, fmt.Errorf("its answer does not follow the protocol: %w", err)
	}
	return list, nil
}

// pathOf returns "" for a URI that names no file, such as one inside an archive.
func pathOf(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || !strings.HasPrefix(u.Path, "/") {
		return ""
	}
	if rest := u.Path[1:]; filepath.VolumeName(rest) != "" { // Servers differ in the case of a drive.
		return filepath.Clean(strings.ToUpper(rest[:1]) + rest[1:])
	}
	return filepath.Clean(u.Path)
}

// toUnits turns a column, which counts characters from 1, into an offset in a line.
func toUnits(line string, column int) (units int) {
	for _, r := range line {
		if column--; column < 1 {
			break
		}
		units += utf16.RuneLen(r)
	}
	return units
}

// toColumn undoes toUnits. Past the end of the line, a unit counts as a character.
func toColumn(line string, units int) int {
	column := 1
	for _, r := range line {
		if units < utf16.RuneLen(r) {
			return column
		}
		units -= utf16.RuneLen(r)
		column++
	}
	return column + max(units, 0)
}
