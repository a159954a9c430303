package file

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
)

// An editor keeps what it is given, and saves nothing.
type editor struct {
	texts             map[string]string
	readErr, writeErr error
	writes            int
}

func (e *editor) ReadFile(_ context.Context, path string) (string, error) {
	if text, isOpen := e.texts[path]; isOpen || e.readErr != nil {
		return text, e.readErr
	}
	return "", errors.ErrUnsupported
}

func (e *editor) WriteFile(_ context.Context, path, text string) error {
	if e.writes++; e.writeErr == nil {
		e.texts[path] = text
	}
	return e.writeErr
}

func newEditedProject(t *testing.T) (project, *editor) {
	p, e := newProject(t), &editor{texts: map[string]string{}}
	p.workspace.Buffers = e
	return p, e
}

func TestUnsavedTextIsReadAndChanged(t *testing.T) {
	for name, c := range map[string]struct{ saved, buffer, want string }{
		"unsaved":              {"one\n", "one\ntyped\n", "two\ntyped\n"},
		"unsaved, with CRLF":   {"one\r\n", "one\ntyped\n", "two\r\ntyped\r\n"},
		"other line ends":      {"one\r\nend\r\n", "one\nend\n", "two\r\nend\r\n"},
		"no last line end":     {"one\n", "one", "two\n"},
		"another encoding":     {"one \xe9\n", "one \uFFFD\n", "two \xe9\n"},
		"with a mark":          {"\xef\xbb\xbfone\n", "one\n", "\xef\xbb\xbftwo\n"},
		"too large to pass on": {"one\n" + strings.Repeat("x\n", maxBufferBytes), "", "two\n" + strings.Repeat("x\n", maxBufferBytes)},
	} {
		t.Run(name, func(t *testing.T) {
			p, e := newEditedProject(t)
			e.texts[p.put("a.txt", c.saved)] = c.buffer
			p.fails(p.Edit(), edit("a.txt", "one", "two"), "not been read")
			if shown := p.ok(p.Read(), input{"file_path": "a.txt", "limit": 5}).Text; strings.Contains(shown, "typed") != strings.Contains(c.buffer, "typed") {
				t.Errorf("Read showed %q", shown)
			}
			if result := p.ok(p.Edit(), edit("a.txt", "one", "two")); strings.Contains(result.Text, "modified") {
				t.Errorf("the file counts as stale: %s", result.Text)
			}
			p.holds("a.txt", c.want)
		})
	}
}

func TestWriteSparesWhatWasTypedSinceTheRead(t *testing.T) {
	p, e := newEditedProject(t)
	e.texts[p.putSeen("a.txt", "one\n")] = "one\ntyped\n"
	p.fails(p.Write(), write("a.txt", "two\n"), "modified since read")

	e.texts[p.workspace.Abs("new.txt")] = "never saved\n"
	p.fails(p.Write(), write("new.txt", "two\n"), "not been read")
	p.ok(p.Read(), input{"file_path": "new.txt"}, "never saved")
	if e.writes > 0 {
		t.Errorf("the editor got %d writes", e.writes)
	}
}

func TestAnEditorsFaultChangesNothing(t *testing.T) {
	p, e := newEditedProject(t)
	p.putSeen("a.txt", "one\n")
	e.writeErr = errors.New("the user said no")
	p.fails(p.Edit(), edit("a.txt", "one", "two"), "the user said no")
	p.fails(p.Write(), write("new.txt", "two"), "the user said no")
	e.readErr, e.writeErr = errors.New("it did not answer"), nil
	p.fails(p.Edit(), edit("a.txt", "one", "two"), "it did not answer")
	p.holds("a.txt", "one\n")
	if _, err := os.Stat(p.workspace.Abs("new.txt")); err == nil {
		t.Error("the refused file was made")
	}
}

func TestAnEditorThatLagsUndoesNoCommand(t *testing.T) {
	p, e := newEditedProject(t)
	e.texts[p.put("a.txt", "one\n")] = "one\n"
	p.ok(p.Read(), input{"file_path": "a.txt"})
	p.put("a.txt", "one\nadded\n")
	p.ok(p.Edit(), edit("a.txt", "one", "two"))
	p.put("a.txt", p.content("a.txt")+"again\n")
	p.ok(p.Edit(), edit("a.txt", "two", "three"))
	p.holds("a.txt", "three\nadded\nagain\n")
}
