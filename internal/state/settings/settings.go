// Package settings reads Claude Code's settings files and merges their scopes.
// Every value keeps the file and line that it came from.
package settings

import (
	"fmt"
	"slices"
)

// A Scope is a kind of settings file.
type Scope string

// The scopes, highest first.
const (
	Managed Scope = "managed"
	Flag    Scope = "flag"
	Local   Scope = "local"
	Project Scope = "project"
	User    Scope = "user"
)

// OfProject reports whether files of the scope come with the project.
func (s Scope) OfProject() bool { return s == Local || s == Project }

// A File is one source of settings.
type File struct {
	Scope Scope
	// Path is "--settings" for JSON given on the command line.
	Path string
	// Anchor is the folder to which the file's paths are relative.
	Anchor string
}

// An Entry is one value: a scalar, an item of a list, or a member of a table.
type Entry struct {
	Key Key
	// Name is the member's name, in a table.
	Name string
	// Value is a bool, an int, a string or [JSON].
	Value any
	File  File
	Line  int
}

// JSON is a value whose shape is left to the part of rein that uses it.
type JSON string

// MarshalJSON returns the value as it is.
func (j JSON) MarshalJSON() ([]byte, error) { return []byte(j), nil }

// Text returns the value as a string.
func (e Entry) Text() string { return fmt.Sprint(e.Value) }

// Where returns the entry's place as path:line.
func (e Entry) Where() string { return fmt.Sprintf("%s:%d", e.File.Path, e.Line) }

// Settings are the merged values. They never change.
type Settings struct {
	byKey map[Key][]Entry
	// Withheld are the project's values that wait for the folder to be trusted.
	Withheld []Entry
	// Notices name what was read but has no effect.
	Notices []string
}

// Entries returns the effective values of a key, the highest scope's first.
func (s *Settings) Entries(key Key) []Entry { return s.byKey[key] }

// All returns every effective value, in the order of the reference.
func (s *Settings) All() []Entry {
	var all []Entry
	for _, spec := range specs() {
		all = append(all, s.byKey[spec.key]...)
	}
	return all
}

// Bool returns a switch, or fallback if no file sets it.
func (s *Settings) Bool(key Key, fallback bool) bool { return first(s, key, fallback) }

// Int returns a count, or zero.
func (s *Settings) Int(key Key) int { return first(s, key, 0) }

// Amount returns a number that may have a fraction, or zero.
func (s *Settings) Amount(key Key) float64 { return first(s, key, 0.0) }

// Text returns a string, or "".
func (s *Settings) Text(key Key) string { return first(s, key, "") }

func first[T any](s *Settings, key Key, fallback T) T {
	if entries := s.byKey[key]; len(entries) > 0 {
		if value, ok := entries[0].Value.(T); ok {
			return value
		}
	}
	return fallback
}

// List returns the items of a list, each once.
func (s *Settings) List(key Key) []string {
	var items []string
	for _, e := range s.byKey[key] {
		if !slices.Contains(items, e.Text()) {
			items = append(items, e.Text())
		}
	}
	return items
}

// Member returns one value of a table, or "".
func (s *Settings) Member(key Key, name string) string {
	if i := slices.IndexFunc(s.byKey[key], func(e Entry) bool { return e.Name == name }); i >= 0 {
		return s.byKey[key][i].Text()
	}
	return ""
}

// merge adds one file's values for a key. Files come highest scope first.
func (s *Settings) merge(spec *spec, entries []Entry) {
	have := s.byKey[spec.key]
	last := entries[len(entries)-1:] // As in JSON, of two values for one key the last counts.
	switch {
	case spec.kind == list || spec.kind == records || spec.kind == members || spec.kind == verbatim:
		if spec.key != AvailableModels || len(have) == 0 || have[0].File.Scope != Managed {
			s.byKey[spec.key] = append(have, entries...)
		}
	case spec.kind == table:
		for _, e := range slices.Backward(entries) {
			if !slices.ContainsFunc(have, func(other Entry) bool { return other.Name == e.Name }) {
				have = append(have, e)
			}
		}
		s.byKey[spec.key] = have
	case spec.kind == wholeList && have == nil:
		s.byKey[spec.key] = entries
	case have == nil, spec.reach == lock && have[0].Value == false && last[0].Value == true:
		s.byKey[spec.key] = last
	}
}
