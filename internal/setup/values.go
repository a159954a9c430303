package setup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/state/settings"
)

// A Value is one setting as it is shown. It is the JSON of rein config --json.
type Value struct {
	Key   string         `json:"key"`
	Value any            `json:"value"`
	Scope settings.Scope `json:"scope"`
	File  string         `json:"file"`
	Line  int            `json:"line"`
	// Withheld is true of a value that waits for the folder to be trusted.
	Withheld bool `json:"withheld,omitempty"`
}

func newValue(e settings.Entry, withheld bool) Value {
	return Value{strings.TrimSuffix(string(e.Key)+"."+e.Name, "."), e.Value, e.File.Scope, e.File.Path, e.Line, withheld}
}

// String returns "key = value (file:line)". It is not yet safe to print.
func (v Value) String() string {
	return fmt.Sprintf("%s = %v (%s:%d)", v.Key, v.Value, v.File, v.Line)
}

// Values lists the settings at or below a key, or all for "", with secrets
// hidden. Those in effect come first, and then those that are withheld.
func (s *Setup) Values(key string) []Value {
	values := []Value{}
	effective := s.Settings.All()
	for i, e := range slices.Concat(effective, s.Settings.Withheld) {
		value := newValue(e, i >= len(effective))
		if e.Key == settings.Env && looksSecret(e.Name) {
			value.Value = "(hidden)"
		} else if e.Key == settings.Providers {
			value.Value = withoutHeaders(e)
		} else if text, ok := e.Value.(string); ok {
			value.Value = redacted(text)
		}
		if key == "" || strings.HasPrefix(value.Key+".", key+".") {
			values = append(values, value)
		}
	}
	return values
}

func looksSecret(name string) bool {
	return slices.ContainsFunc(strings.Split(strings.ReplaceAll(strings.ToUpper(name), "-", "_"), "_"), func(word string) bool {
		return slices.Contains([]string{"KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASS", "PAT", "CREDENTIALS", "HEADERS"}, word)
	})
}
