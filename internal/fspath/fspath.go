// Package fspath answers the questions about a file's path that [filepath] leaves open.
package fspath

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// Below returns the way from a folder to a path, and whether the path is that
// folder or lies in it. It follows no links.
func Below(folder, path string) (rest string, ok bool) {
	rest, err := filepath.Rel(folder, path)
	return rest, err == nil && filepath.IsLocal(rest)
}

// Contains is the answer of [Below] for a folder and a path that are both clean.
// It only compares bytes, so it suits a loop over many paths.
func Contains(folder, path string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && folder != "" && (rest == "" || rest[0] == filepath.Separator || folder[len(folder)-1] == filepath.Separator)
}

// IsName reports whether a text names an entry of a folder, and can lead nowhere else.
func IsName(text string) bool {
	return filepath.IsLocal(text) && filepath.Base(text) == text && text != "."
}

// Abs resolves a path that someone wrote: from home if it is ~ or starts with ~/,
// and else from base unless it is absolute. With no home, ~ is a name like any other.
func Abs(path, base, home string) string {
	if onWindows {
		path = onDrive(path, base)
	}
	switch {
	case home != "" && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")):
		return filepath.Join(home, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// Tilde writes a clean path for people, with ~ in place of home.
func Tilde(path, home string) string {
	if len(home) > 1 && Contains(home, path) {
		return "~" + path[len(strings.TrimSuffix(home, string(filepath.Separator))):]
	}
	return path
}

// URI returns the file URI of an absolute path.
func URI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// Real follows the links in a path. A path that leads nowhere stays as it is.
func Real(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// Exists reports whether anything is at a path, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether a path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
