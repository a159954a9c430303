package file

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/message"
)

const (
	maxCells       = 100_000
	maxIndentBytes = 8
)

func isNotebook(path string) bool { return strings.EqualFold(filepath.Ext(path), ".ipynb") }

// A notebook is a Jupyter notebook, parsed no deeper than its cells, so that
// all else is written back as it was spelled.
type notebook struct {
	top   object
	cells []object

	charset charset
	// indent, lineEnd and ending, the space after the JSON, are the file's layout.
	indent, lineEnd, ending string
}

func parseNotebook(data []byte) (*notebook, error) {
	text, c, err := decodeExactly(data)
	if err == nil {
		err = parseJSON(text)
	}
	if err != nil {
		return nil, err
	}
	n := &notebook{charset: c, indent: " ", lineEnd: lineEndOf(text, "\n"), ending: text[len(strings.TrimRight(text, " \t\r\n")):]}
	if _, second, _ := strings.Cut(text, "\n"); indentOf(second) != "" {
		n.indent = clip.Head(indentOf(second), maxIndentBytes)
	}
	if n.top, err = parseObject([]byte(text)); err != nil {
		return nil, err
	}
	var cells []json.RawMessage
	if json.Unmarshal(n.top.get("cells"), &cells) != nil || cells == nil {
		return nil, errors.New(`it has no list of "cells", as format 4 has`)
	}
	if len(cells) > maxCells {
		return nil, fmt.Errorf("it has over %d cells", maxCells)
	}
	for i, raw := range cells {
		cell, err := parseObject(raw)
		if err != nil || cell.text("cell_type") == "" {
			return nil, fmt.Errorf("cell-%d is not an object with a cell_type", i)
		}
		n.cells = append(n.cells, cell)
	}
	return n, nil
}

func (n *notebook) encode() ([]byte, error) {
	cells := make([][]byte, len(n.cells))
	for i, cell := range n.cells {
		cells[i] = cell.encode()
	}
	n.top.set("cells", slices.Concat([]byte("["), bytes.Join(cells, []byte(",")), []byte("]")))
	whole := n.top.encode()
	if levelsToIndent(whole)*int64(len(n.indent)) > maxFileBytes {
		return nil, errTooLarge()
	}
	var out bytes.Buffer
	if err := json.Indent(&out, whole, "", n.indent); err != nil {
		return nil, err
	}
	return n.charset.encode(strings.ReplaceAll(out.String(), "\n", n.lineEnd) + n.ending), nil
}

// levelsToIndent adds up the depths of the lines into which JSON would be
// broken. Deep nesting makes that grow as the square of its size.
func levelsToIndent(data []byte) (levels int64) {
	depth, inString := int64(0), false
	for i := 0; i < len(data); i++ {
		switch b := data[i]; {
		case b == '"':
			inString = !inString
		case b == '\\':
			i++
		case inString:
		case b == '[' || b == '{':
			depth++
			levels += depth
		case b == ']' || b == '}':
			depth--
			levels += depth
		case b == ',':
			levels += depth
		}
	}
	return levels
}

// idOf returns the name by which the model knows a cell.
func (n *notebook) idOf(index int) string {
	if id := n.cells[index].text("id"); id != "" {
		return id
	}
	return fmt.Sprintf("cell-%d", index)
}

func (n *notebook) language() string {
	metadata, _ := parseObject(n.top.get("metadata")) // What is missing reads as empty.
	info, _ := parseObject(metadata.get("language_info"))
	return clip.Head(info.text("name"), maxNameBytes)
}

// An object is a JSON object that keeps the order and spelling of its members.
type object []member

type member struct {
	name  string
	key   []byte // the name as it was spelled
	value json.RawMessage
}

func parseObject(data []byte) (object, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, err := decoder.Token(); err != nil || first != json.Delim('{') {
		return nil, errors.New("it is not a JSON object")
	}
	var o object
	for decoder.More() {
		start := decoder.InputOffset()
		name, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		m := member{name: fmt.Sprint(name), key: bytes.TrimLeft(data[start:decoder.InputOffset()], ", \t\r\n")}
		if err := decoder.Decode(&m.value); err != nil {
			return nil, err
		}
		o = append(o, m)
	}
	return o, nil
}

// find returns the member that counts, which is the last of its name, or nil.
func (o object) find(name string) *member {
	for i := range slices.Backward(o) {
		if o[i].name == name {
			return &o[i]
		}
	}
	return nil
}

func (o object) get(name string) json.RawMessage {
	if m := o.find(name); m != nil {
		return m.value
	}
	return nil
}

// text returns a member that is a string, or a list of strings to be joined.
// Anything else reads as "".
func (o object) text(name string) string {
	var whole string
	if json.Unmarshal(o.get(name), &whole) == nil {
		return whole
	}
	return strings.Join(o.strings(name), "")
}

func (o object) strings(name string) []string {
	var list []string
	if json.Unmarshal(o.get(name), &list) != nil {
		return nil
	}
	return list
}

// set puts a new member where Jupyter, which sorts them, would.
func (o *object) set(name string, value json.RawMessage) {
	if m := o.find(name); m != nil {
		m.value = value
		return
	}
	at := slices.IndexFunc(*o, func(m member) bool { return m.name > name })
	if at < 0 {
		at = len(*o)
	}
	*o = slices.Insert(*o, at, member{name, jsonOf(name), value})
}

func (o *object) remove(names ...string) {
	*o = slices.DeleteFunc(*o, func(m member) bool { return slices.Contains(names, m.name) })
}

func (o object) encode() []byte {
	out := []byte("{")
	for i, m := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, m.key...), ':'), m.value...)
	}
	return append(out, '}')
}

func jsonOf[T string | []string](value T) json.RawMessage {
	data, _ := message.Marshal(value) // Strings always marshal.
	return data
}
