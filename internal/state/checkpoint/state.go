package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A state is what rewind knows and restores of one path. The zero value is
// that of a path with nothing at it.
type state struct {
	Kind kind `json:"kind,omitzero"`
	// Mode holds the permission, set-id and sticky bits of a file or folder.
	Mode uint16 `json:"mode,omitzero"`
	// Content is that of a file, or the target of a link.
	Content hash     `json:"content,omitzero"`
	Omitted omission `json:"omitted,omitzero"`
}

// same reports whether two states are known to be alike. Folders are compared
// without what they hold.
func (s state) same(t state) bool {
	return s.Kind == t.Kind && s.Mode == t.Mode && s.Content == t.Content && !s.isOpaque()
}

// isOpaque reports whether there may be content here of which we have no copy.
func (s state) isOpaque() bool {
	return s.Kind == unknown || s.Kind.hasContent() && s.Omitted != covered
}

// A change is one path going from one state to another.
type change struct {
	Path   osPath `json:"path"`
	Before state  `json:"before,omitzero"`
	After  state  `json:"after,omitzero"`
	// Uncertain changes may be the user's.
	Uncertain bool `json:"uncertain,omitzero"`
	// MovedIn is true if the file was not made, but came from a place not covered.
	MovedIn bool `json:"movedIn,omitzero"`
}

// A gap is something that rewind does not cover, in the journal's form.
type gap struct {
	Path   osPath `json:"path,omitzero"`
	Reason string `json:"reason"`
}

func (g gap) public() Gap { return Gap{string(g.Path), g.Reason} }

// A kind is a type of file. The numbers are part of the format.
type kind uint8

const (
	absent kind = iota
	file
	link
	folder
	special // a FIFO, a socket or a device
	unknown // what could not be looked at
)

func (k kind) hasContent() bool { return k == file || k == link }

func kindNames() []string { return []string{"absent", "file", "link", "folder", "special", "unknown"} }

func (k kind) MarshalText() ([]byte, error) { return []byte(kindNames()[k]), nil }

func (k *kind) UnmarshalText(text []byte) error {
	i := slices.Index(kindNames(), string(text))
	if i < 0 {
		return fmt.Errorf("%q is no kind of file", text)
	}
	*k = kind(i)
	return nil
}

// An omission is why the content of a file or folder is not in the store. The
// numbers are part of the format.
type omission uint8

const (
	covered omission = iota
	tooLarge
	ignoredFile
	ignoredFolder
	tooMany
	overShare
	storeFull
	writeFailed
	unreadable
	unstable
	isSpecial
	versionControl
	skipped
	lost
	// placeholder is compared as if nothing were there.
	placeholder
	// unread lasts only from the first half of a scan to the second.
	unread
)

func (o omission) String() string {
	switch o {
	case tooLarge:
		return "larger than the cap on one file"
	case ignoredFile:
		return fmt.Sprintf("ignored and larger than %d MiB", maxIgnoredBytes>>20)
	case ignoredFolder:
		return fmt.Sprintf("an ignored folder of more than %d entries", maxIgnoredEntries)
	case tooMany:
		return "beyond the cap on the number or depth of files"
	case overShare:
		return "beyond what one folder may take of the checkpoint store"
	case storeFull:
		return "the checkpoint store was full"
	case writeFailed:
		return "its copy could not be written"
	case unreadable:
		return "not readable"
	case unstable:
		return "it kept changing while it was read"
	case isSpecial:
		return "a FIFO, socket or device"
	case versionControl:
		return "version control data, which rewind never touches"
	case skipped:
		return "rein's own state"
	default:
		return "its copy in the checkpoint store is missing or damaged"
	}
}

// A hash names content by its SHA-256.
type hash [sha256.Size]byte

func (h hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

func (h *hash) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(h)) {
		return errors.New("a hash has the wrong length")
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// An osPath is an absolute path without links. It is written with Go's string
// escapes, since JSON cannot hold a name that is not UTF-8.
type osPath string

func (p osPath) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(p))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (p *osPath) UnmarshalText(text []byte) error {
	path, err := strconv.Unquote(`"` + string(text) + `"`)
	if err == nil && (!filepath.IsAbs(path) || filepath.Clean(path) != path) {
		err = fmt.Errorf("%q is not a clean, absolute path", path)
	}
	*p = osPath(path)
	return err
}

// printable quotes a path that would not be safe or clear in a sentence.
func printable(path string) string {
	if quoted := strconv.Quote(path); strings.ReplaceAll(quoted[1:len(quoted)-1], `\\`, `\`) != path {
		return quoted
	}
	return path
}
