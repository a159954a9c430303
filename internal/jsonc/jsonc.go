// Package jsonc reads JSON files as people save them: with comments, trailing
// commas, and in any form that package textfile reads.
package jsonc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/rein/rein/internal/textfile"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 4 << 20

// maxDepth bounds nesting, which the parser follows by recursion.
const maxDepth = 200

// A Document is one JSON text and the name by which errors refer to it.
type Document struct {
	Name string
	// Text is the source as UTF-8, comments included.
	Text []byte
	// JSON is standard JSON with each value at the same offset as in Text.
	JSON []byte
}

// ReadFile reads and parses a regular file. If there is none, the error is
// [fs.ErrNotExist].
func ReadFile(path string) (*Document, error) { return ReadFileUpTo(path, MaxBytes) }

// ReadFileUpTo is [ReadFile] with another limit on the size.
func ReadFileUpTo(path string, limit int64) (*Document, error) {
	data, err := textfile.Bytes(path, limit)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse parses a text. One that holds nothing but comments is an empty object.
func Parse(name string, data []byte) (*Document, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	// A line comment ends only at LF, and would take the rest of the file with it.
	if bytes.Count(text, []byte("\r")) > bytes.Count(text, []byte("\r\n")) {
		text = []byte(textfile.Unix(string(text)))
	}
	if json.Valid(text) {
		return &Document{name, text, text}, nil
	}
	depth, stray := outline(text)
	if stray >= 0 {
		return nil, strayError(&Document{Name: name, JSON: text}, stray)
	}
	if depth > maxDepth {
		return nil, fmt.Errorf("%s: it is nested more than %d deep: check its brackets", name, maxDepth)
	}
	// A line comment must end in a newline, even the last.
	standard, err := hujson.Standardize(append(bytes.Clone(text), '\n'))
	if err == nil {
		return &Document{name, text, standard}, nil
	}
	withObject := append(bytes.Clone(text), "\n{}\n"...)
	if standard, emptyErr := hujson.Standardize(bytes.Clone(withObject)); emptyErr == nil {
		return &Document{name, withObject, standard}, nil
	}
	return nil, fmt.Errorf("%s: %s", name, strings.TrimPrefix(err.Error(), "hujson: "))
}

// strayError names what a word processor or a web page has put in, which is hard to see.
func strayError(d *Document, offset int) error {
	r, _ := utf8.DecodeRune(d.JSON[offset:])
	what := `a curly quote: write a straight one, "`
	if !unicode.In(r, unicode.Pi, unicode.Pf) {
		what = "a non-breaking space or another invisible character: delete it"
	}
	return fmt.Errorf("%s: line %d has %U, %s", d.Name, d.Line(offset), r, what)
}

// outline looks at what lies outside strings and comments. It returns how deep the
// brackets go, or the offset of a curly quote or an invisible character, which is otherwise -1.
func outline(text []byte) (deepest, stray int) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case rest[0] == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case bytes.HasPrefix(rest, []byte("//")):
			comment, _, _ := bytes.Cut(rest, []byte("\n"))
			i += len(comment)
		case bytes.HasPrefix(rest, []byte("/*")):
			comment, _, _ := bytes.Cut(rest[2:], []byte("*/"))
			i += len(comment) + 3
		case rest[0] == '[' || rest[0] == '{':
			depth++
			deepest = max(deepest, depth)
		case rest[0] == ']' || rest[0] == '}':
			depth--
		case rest[0] >= utf8.RuneSelf:
			if r, _ := utf8.DecodeRune(rest); unicode.In(r, unicode.Pi, unicode.Pf, unicode.Zs, unicode.Cf) {
				return deepest, i
			}
		}
	}
	return deepest, -1
}

// Decode fills v. A value of the wrong type is reported with its line.
func (d *Document) Decode(v any) error {
	err := json.Unmarshal(d.JSON, v)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		subject := "the file"
		if wrong.Field != "" {
			subject = fmt.Sprintf("%q", wrong.Field)
		}
		return fmt.Errorf("%s: line %d: %s has a JSON %s where %s belongs", d.Name, d.Line(int(wrong.Offset)), subject, wrong.Value, describe(wrong.Type))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d.Name, err)
	}
	return nil
}

// Line returns the number of the line that holds a byte offset.
func (d *Document) Line(offset int) int {
	return 1 + bytes.Count(d.JSON[:min(offset, len(d.JSON))], []byte("\n"))
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string in quotes"
	case reflect.Slice:
		return "a list in [ ]"
	case reflect.Struct, reflect.Map:
		return "an object in { }"
	case reflect.Int:
		return "a whole number"
	default:
		return "a number"
	}
}
