package memory

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/frontmatter"
	"github.com/rein/rein/internal/plain"
)

const (
	indexName = "MEMORY.md"
	// The index, and each topic file, is given up to these limits.
	maxLines      = 200
	maxIndexBytes = 25_000
	maxTopicBytes = 8000

	maxTopics = 200
	// maxEntries bounds the walk of the folder.
	maxEntries     = 2000
	headerBytes    = 4 << 10
	maxDescription = 200
)

// A Folder is a project's auto memory: an index, and a file for each topic. It
// need not exist.
type Folder struct {
	Dir, LockDir string
	// Hides says whether a Read rule covers a path.
	Hides func(path string) bool
	// Notice, unless nil, is told of a file that is not UTF-8.
	Notice func(string)
}

// A Header says what a topic file is about.
type Header struct {
	// Name is the path inside the folder.
	Name, Path, Type, Description string
	Changed                       time.Time
}

// Index returns the start of MEMORY.md. Its text is empty if there is none.
func (f Folder) Index() (File, error) {
	file, err := f.start(filepath.Join(f.Dir, indexName), Index, maxIndexBytes)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return file, err
}

// Topic returns the start of a topic file.
func (f Folder) Topic(path string) (File, error) { return f.start(path, Topic, maxTopicBytes) }

func (f Folder) read(path string, limit int64, notice func(string)) (string, error) {
	if _, err := os.Stat(path); err == nil && f.Hides(path) {
		return "", errHidden
	}
	return ReadText(path, limit, notice)
}

// start cuts a file at the end of a line, and says that it did.
func (f Folder) start(path string, kind Kind, maxBytes int) (File, error) {
	text, err := f.read(path, 4*int64(maxBytes), f.Notice) // UTF-16 and CRLF shrink.
	text = strings.TrimSpace(text)
	size, lines := 0, 0
	for line := range strings.Lines(text) {
		if lines == maxLines || size+len(line) > maxBytes {
			kept := cmp.Or(text[:size], clip.Head(text, maxBytes)+"\n")
			text = kept + fmt.Sprintf("[Only the first %d lines or %d KB of this file are loaded. Read it for the rest, and keep it shorter.]", maxLines, maxBytes/1000)
			break
		}
		size, lines = size+len(line), lines+1
	}
	return File{Path: path, Text: text, Kind: kind}, err
}

// Headers describes the topic files that can be read, the newest first.
func (f Folder) Headers() []Header {
	found := f.topics()
	slices.SortStableFunc(found, func(a, b Header) int { return b.Changed.Compare(a.Changed) })
	var headers []Header
	for _, h := range found[:min(len(found), maxTopics)] {
		text, err := f.read(h.Path, headerBytes, nil)
		if err != nil || strings.TrimSpace(text) == "" {
			continue
		}
		fields, body := frontmatter.Parse(text)
		h.Type = plain.Line(fields.Text("type"), maxDescription)
		h.Description = plain.Line(cmp.Or(fields.Text("description"), body), maxDescription)
		headers = append(headers, h)
	}
	return headers
}

// topics follows no link to a folder.
func (f Folder) topics() []Header {
	var found []Header
	room := maxEntries
	for queue := []string{""}; len(queue) > 0 && room > 0; queue = queue[1:] {
		names, _ := List(filepath.Join(f.Dir, queue[0]), room) // A folder that cannot be listed has no topics.
		room -= len(names)
		for _, name := range names {
			name = filepath.Join(queue[0], name)
			path := filepath.Join(f.Dir, name)
			switch info, err := os.Lstat(path); {
			case err != nil || name == indexName || strings.HasPrefix(info.Name(), "."):
			case info.IsDir():
				queue = append(queue, name)
			case isMarkdown(name):
				found = append(found, Header{Name: filepath.ToSlash(name), Path: path, Changed: info.ModTime()})
			}
		}
	}
	return found
}
