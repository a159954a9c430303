package file

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/rein/rein/internal/fspath"
)

// maxBufferBytes is the size of the largest file that passes through an editor.
const maxBufferBytes = 2 << 20

// isBuffered reports whether a file with this content passes through an editor.
// Editors deal in UTF-8, and would not give back another encoding as it was.
func (t *Tools) isBuffered(path string, content []byte) bool {
	return t.workspace.Buffers != nil && len(content) <= maxBufferBytes && utf8.Valid(content) &&
		charsetOf(content) == charset{} && !isBinary(path, content) && !isNotebook(path)
}

// digestText ignores line ends, which editors differ in reporting.
func digestText(text string) digest {
	return sha256.Sum256([]byte(strings.TrimSuffix(asShown.of(text), "\n")))
}

// unsaved returns the editor's text of a file, or nil if the user has not changed it.
func (t *Tools) unsaved(ctx context.Context, path string, saved []byte) ([]byte, error) {
	if !t.isBuffered(path, saved) {
		return nil, nil
	}
	path = fspath.Real(path)
	text, err := t.workspace.Buffers.ReadFile(ctx, path)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	shown := digestText(text)
	switch last, _ := t.lastSaved.Load(path); {
	case shown == digestText(string(saved)):
		t.lastSaved.Store(path, shown)
		return nil, nil
	case last == shown: // A command or a rewind has changed the file, and the editor has yet to notice.
		return nil, nil
	case bytes.Count(saved, []byte("\r\n"))*2 > bytes.Count(saved, []byte("\n")) && !strings.Contains(text, "\r"):
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return append([]byte{}, text...), nil
}

// asEdited returns a file as the user sees it, only to look at. It is nil, like
// the file, if neither the disk nor the editor has it.
func (t *Tools) asEdited(ctx context.Context, path string, file *target) (*target, error) {
	var saved []byte
	if file != nil {
		saved = file.content
	}
	content, err := t.unsaved(ctx, path, saved)
	if content == nil {
		return file, err
	}
	return &target{path: path, real: fspath.Real(path), content: content, unsaved: true}, nil
}

// readUnsaved is unsaved for a file that has not been loaded.
func (t *Tools) readUnsaved(ctx context.Context, path string) ([]byte, error) {
	if t.workspace.Buffers == nil {
		return nil, nil
	}
	f, info, err := openRegular(path, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return t.unsaved(ctx, path, nil)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	if info.Size() > maxBufferBytes {
		return nil, nil
	}
	saved, err := readAll(patientReader{ctx, f}, info.Size())
	if err != nil {
		return nil, err
	}
	return t.unsaved(ctx, path, saved)
}

// saveUnsaved saves the user's own changes to a file, if revise would go on to change it.
func (t *Tools) saveUnsaved(ctx context.Context, path string, revise reviser) error {
	return t.withTarget(ctx, path, func(file, edited *target) error {
		if edited == file {
			return nil
		}
		if _, err := revise(path, edited); err != nil {
			return err
		}
		return t.store(ctx, path, file, edited.content)
	})
}

// store gives new content to a file, which is nil if it does not exist. Commands and
// checkpoints see only the disk, so what the editor takes but does not save is saved here.
func (t *Tools) store(ctx context.Context, path string, file *target, data []byte) error {
	isIntact := func() bool {
		if file == nil {
			_, err := os.Lstat(path)
			return err != nil
		}
		return file.isAtPath()
	}
	if t.isBuffered(path, data) && (file == nil || t.isBuffered(path, file.content)) && isIntact() && ctx.Err() == nil {
		// An editor that has taken the text keeps it, so an interruption must not leave the disk behind.
		ctx = context.WithoutCancel(ctx)
		switch err := t.workspace.Buffers.WriteFile(ctx, fspath.Real(path), string(data)); {
		case errors.Is(err, errors.ErrUnsupported):
		case err != nil:
			return refusef("The editor did not write %s: %v.", path, err)
		default:
			if t.lastSaved.Store(fspath.Real(path), digestText(string(data))); !isIntact() {
				return nil
			}
		}
	}
	if file == nil {
		return createFile(ctx, path, data)
	}
	return file.save(ctx, data)
}
