// Package environ holds environment variables as a value, so that sessions in
// one process need not share the process's own.
package environ

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Env is a list of NAME=value entries, of which the last for a name counts.
type Env []string

// Get returns the value of a variable, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Lookup tells a variable that is empty from one that is not set.
func (e Env) Lookup(name string) (value string, found bool) {
	for _, entry := range slices.Backward(e) {
		if n, value, _ := strings.Cut(entry, "="); sameName(n, name) {
			return value, true
		}
	}
	return "", false
}

// With returns a copy of e with NAME=value entries added.
func (e Env) With(entries ...string) Env { return slices.Concat(e, entries) }

// Without returns a copy of e that lacks the named variables.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		n, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(names, func(name string) bool { return sameName(n, name) })
	})
}

// IsSet reports whether a switch is on: 1, true, yes or on.
func (e Env) IsSet(name string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(e.Get(name)))
}

// Int returns a variable that holds a count, or fallback if it is unset.
func (e Env) Int(name string, fallback int) (int, error) {
	text := strings.TrimSpace(e.Get(name))
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%s is %q: set it to a whole number below 2147483648, or unset it", name, text)
	}
	return int(n), nil
}

// Millis returns a variable that holds milliseconds, or fallback if it is
// unset or zero.
func (e Env) Millis(name string, fallback time.Duration) (time.Duration, error) {
	n, err := e.Int(name, 0)
	if n == 0 {
		return fallback, err
	}
	return time.Duration(n) * time.Millisecond, nil
}

// Home returns the user's home folder, or "".
func (e Env) Home() string {
	if runtime.GOOS == "windows" {
		return e.Get("USERPROFILE")
	}
	return e.Get("HOME")
}

func sameName(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}
