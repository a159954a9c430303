package memory

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/atomicfile"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/textfile"
)

const (
	notesName   = "session-notes.md"
	notesAbout  = "Facts, decisions and preferences kept from long sessions in this project"
	notesHeader = "---\nname: Session notes\ndescription: " + notesAbout + "\ntype: project\n---\n"
	notesEntry  = "- [Session notes](" + notesName + "): " + notesAbout + "\n"

	// maxNewNotes is for one call, and maxNoteLength in characters.
	maxNewNotes   = 15
	maxNoteLength = 400
)

// SaveNotes puts each line that is new at the top of the list in one topic file,
// and sees that the index names the file. The oldest items make room, so that
// the whole file can be attached. Other lines, such as the user's, stay.
func (f Folder) SaveNotes(text string) error {
	notes := splitNotes(text)
	if len(notes) == 0 {
		return nil
	}
	if err := os.MkdirAll(f.Dir, 0o700); err != nil {
		return err
	}
	if err := f.update(notesName, func(old string) string { return withNotes(cmp.Or(old, notesHeader), notes) }); err != nil {
		return err
	}
	return f.update(indexName, func(old string) string {
		if strings.Contains(old, notesName) {
			return old
		}
		return old + notesEntry
	})
}

// update gives change a text that is empty or ends in a line end.
func (f Folder) update(name string, change func(old string) string) error {
	path := filepath.Join(f.Dir, name)
	err := atomicfile.Update(path, f.LockDir, 0o600, func() ([]byte, error) {
		if f.Hides(path) {
			return nil, errHidden
		}
		data, err := textfile.Bytes(path, maxFileBytes)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		// Bytes that are not UTF-8 are written back as they were, but nothing is added to what is no text.
		if data, err = textfile.Decode(data); bytes.IndexByte(data, 0) >= 0 {
			return nil, err
		}
		old := textfile.Unix(string(data))
		if old != "" && !strings.HasSuffix(old, "\n") {
			old += "\n"
		}
		return []byte(change(old)), nil
	})
	if err != nil {
		return fmt.Errorf("cannot add to %s: %w", path, err)
	}
	return nil
}

func splitNotes(text string) []string {
	var notes []string
	for line := range strings.Lines(text) {
		switch key := noteKey(line); {
		case key == "", key == "none", key == "nothing", key == "n/a", strings.HasPrefix(key, "#"), strings.HasPrefix(key, "```"):
		case len(notes) < maxNewNotes:
			_, content := cutMarkers(line)
			notes = append(notes, "- "+plain.Line(content, maxNoteLength)+"\n")
		}
	}
	return notes
}

// noteKey is the same for notes that differ only in case, spacing and marks.
func noteKey(line string) string {
	_, content := cutMarkers(line)
	return strings.Trim(strings.ToLower(strings.Join(strings.Fields(content), " ")), ".()-")
}

func withNotes(old string, notes []string) string {
	lines := slices.Collect(strings.Lines(old))
	known := map[string]bool{}
	for _, line := range lines {
		known[noteKey(line)] = true
	}
	isItem := func(line string) bool { return strings.HasPrefix(line, "- ") }
	at := slices.IndexFunc(lines, isItem)
	if at < 0 {
		at = len(lines)
	}
	size := len(old)
	for _, note := range notes {
		if key := noteKey(note); !known[key] {
			known[key], lines = true, slices.Insert(lines, at, note)
			at, size = at+1, size+len(note)
		}
	}
	for i := len(lines) - 1; i >= at && (size > maxTopicBytes || len(lines) > maxLines); i-- {
		if isItem(lines[i]) {
			size, lines = size-len(lines[i]), slices.Delete(lines, i, i+1)
		}
	}
	return strings.Join(lines, "")
}
