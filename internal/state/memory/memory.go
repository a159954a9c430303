// Package memory reads what a session is told from plain files: the instructions
// that people write, and the notes that the model keeps for itself.
package memory

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/rein/rein/internal/textfile"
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

var errHidden = errors.New("a Read rule covers the file")

// ReadText returns the first limit bytes of a file as UTF-8 with LF line ends. A
// text in another encoding is still of use, so notice, unless nil, is only told of it.
func ReadText(path string, limit int64, notice func(string)) (string, error) {
	data, err := textfile.Head(path, limit)
	if err != nil {
		return "", err
	}
	isWhole := int64(len(data)) < limit // Otherwise it may end within a character.
	if data, err = textfile.Decode(data); err == nil {
		return textfile.Unix(string(data)), nil
	}
	// PowerShell's >> leaves NULs at the end of a text. A file that is full of them is no text.
	if 10*bytes.Count(data, []byte{0}) > len(data) {
		return "", fmt.Errorf("it is not text, or %w", err)
	}
	if notice != nil && isWhole {
		notice(fmt.Sprintf("Some characters of %s are lost: %v.", path, err))
	}
	return textfile.Unix(textfile.Salvage(string(data))), nil
}

// List returns up to limit names from a folder, sorted.
func List(folder string, limit int) ([]string, error) {
	dir, err := os.OpenFile(folder, os.O_RDONLY|syscall.O_NONBLOCK, 0) // It could be a FIFO.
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

func isMarkdown(name string) bool { return strings.EqualFold(filepath.Ext(name), ".md") }
