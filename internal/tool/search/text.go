package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
)

const (
	// A file is binary if it has a NUL in its first sniffBytes, as in git.
	sniffBytes = 8000
	blockBytes = 128 << 10
	// maxHeldMiB bounds the text in memory at once: a line or, for a multiline
	// search, a file.
	maxHeldMiB   = 32
	maxHeldBytes = maxHeldMiB << 20
)

var errBinary = errors.New("it is a binary file")

// A textReader reads files as UTF-8 without a byte order mark. It keeps its
// buffer from one file to the next.
type textReader struct {
	buf    []byte
	source io.Reader
	atEnd  bool
}

// checkText returns why a file cannot be searched, if it cannot.
func checkText(path string) error {
	r := textReader{buf: make([]byte, 0, sniffBytes)}
	f, err := r.open(path)
	if err != nil {
		return err
	}
	return f.Close()
}

// blocks calls use for each run of whole lines in a file, until it returns
// false. With whole, the file is one run.
func (r *textReader) blocks(ctx context.Context, path string, whole bool, use func(block []byte) bool) error {
	if r.buf == nil {
		r.buf = make([]byte, 0, blockBytes)
	}
	f, err := r.open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	for !r.atEnd && ctx.Err() == nil {
		end := 0
		if !whole {
			end = bytes.LastIndexByte(r.buf, '\n') + 1
		}
		if end > 0 && !use(r.buf[:end]) {
			return nil
		}
		r.buf = r.buf[:copy(r.buf, r.buf[end:])]
		switch {
		case len(r.buf) >= maxHeldBytes && whole:
			return fmt.Errorf("multiline is limited to files under %d MiB", maxHeldMiB)
		case len(r.buf) >= maxHeldBytes:
			return fmt.Errorf("stopped at a line of %d MiB or more", maxHeldMiB)
		case len(r.buf) > cap(r.buf)/2:
			r.buf = slices.Grow(r.buf, min(2*cap(r.buf), maxHeldBytes)-len(r.buf))
		}
		if err := r.fill(); err != nil {
			return err
		}
	}
	if r.atEnd && len(r.buf) > 0 {
		use(r.buf)
	}
	return nil
}

// open opens a file and reads its start into the buffer.
func (r *textReader) open(path string) (io.Closer, error) {
	f, err := openNow(path)
	if err != nil {
		return nil, err
	}
	r.source, r.buf = f, r.buf[:0]
	if err = r.fill(); err == nil {
		err = r.decode()
	}
	if err == nil && bytes.IndexByte(r.buf[:min(len(r.buf), sniffBytes)], 0) >= 0 {
		err = errBinary
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// decode acts on a byte order mark at the start of the buffer.
func (r *textReader) decode() error {
	switch {
	case bytes.HasPrefix(r.buf, []byte("\uFEFF")):
		r.buf = slices.Delete(r.buf, 0, len("\uFEFF"))
	case bytes.HasPrefix(r.buf, []byte("\xFF\xFE")), bytes.HasPrefix(r.buf, []byte("\xFE\xFF")):
		raw := io.MultiReader(bytes.NewReader(bytes.Clone(r.buf)), r.source)
		r.source, r.buf = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(raw), r.buf[:0]
	default:
		return nil
	}
	return r.fill()
}

// fill reads up to the end of the buffer or of the file.
func (r *textReader) fill() error {
	n, err := io.ReadFull(r.source, r.buf[len(r.buf):min(cap(r.buf), maxHeldBytes)])
	r.buf = r.buf[:len(r.buf)+n]
	if r.atEnd = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); r.atEnd {
		return nil
	}
	return err
}
