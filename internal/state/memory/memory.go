// Package memory reads what a session is told from plain files: the instructions
// that people write, and the notes that the model keeps for itself.
package memory

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Kind says where a file comes from.
type Kind string

// A file in a rules folder is a Rule, and one named by another an Import,
// whoever owns it. Index and Topic are auto memory.
const (
	Managed Kind = "managed"
	User    Kind = "user"
	Project Kind = "project"
	Local   Kind = "local"
	Rule    Kind = "rule"
	Import  Kind = "import"
	Index   Kind = "memory"
	Topic   Kind = "topic"
)

// A File is the part of a file that the model is given.
type File struct {
	Path, Text string
	Kind       Kind
	// Scope names the files that it is about, if not all: a folder or globs.
	Scope string
	// Parent is the path of the file that names an Import.
	Parent string
}

var (
	errHidden     = errors.New("a Read rule covers the file")
	errNotRegular = errors.New("it is not a regular file")
	errBinary     = errors.New("it is not text")
)

// open never waits, even if the path has just become a FIFO.
func open(path string) (*os.File, error) { return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) }

// ReadText returns the first limit bytes of a file as UTF-8 with LF line ends.
func ReadText(path string, limit int64) (string, error) {
	text, err := decode(path, limit)
	return strings.ToValidUTF8(text, "\uFFFD"), err
}

// decode is ReadText for a file that will be written back: it keeps bytes that are not UTF-8.
func decode(path string, limit int64) (string, error) {
	// Opening a device may have effects, so it is looked at first.
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", errNotRegular
	}
	file, err := open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit))
	if err != nil {
		return "", err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return "", err
	}
	text := strings.ReplaceAll(string(data), "\x00", "")
	// A stray NUL is forgiven, if nine tenths of the file are text.
	if len(text) < len(data) && 10*len(strings.ToValidUTF8(text, "")) < 9*len(data) {
		return "", errBinary
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), nil
}

// List returns up to limit names from a folder, sorted.
func List(folder string, limit int) ([]string, error) {
	dir, err := open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(limit)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	slices.Sort(names)
	return names, err
}

// Locate makes a name absolute: ~/ starts at home, and a relative name at folder.
func Locate(name, folder, home string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok && home != "" {
		return filepath.Join(home, rest)
	} else if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(folder, name)
}

func isMarkdown(name string) bool { return strings.EqualFold(filepath.Ext(name), ".md") }
