package file

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"time"

	"github.com/rein/rein/internal/media"
	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/tool"
)

const (
	readTimeout = 2 * time.Minute
	bufferBytes = 64 << 10
)

type readInput struct {
	Path       string `json:"file_path"`
	Offset     int    `json:"offset"`
	Limit      int    `json:"limit"`
	Pages      string `json:"pages"`
	AllowLarge bool   `json:"allow_large"`
}

func (in readInput) hasRange() bool { return in.Offset > 0 || in.Limit > 0 }

type readDetails struct {
	Type string `json:"type"`
	File any    `json:"file"`
}

// Read returns the tool that shows text, images, PDFs and notebooks.
func (t *Tools) Read() tool.Tool {
	return tool.Tool{
		Name: "Read",
		Description: "Reads a text file, image, PDF or Jupyter notebook. Text comes as `number<TAB>line`; " +
			"the number and that first tab are not in the file. Read a whole file unless it is long and you know the part you need. " +
			"A call returns up to 25,000 tokens and says how to go on. Read several files in parallel. " +
			"After a successful Edit or Write there is no need to read the file again.",
		Schema: `{"type": "object", "required": ["file_path"], "properties": {
			"file_path": {"type": "string", "description": "Absolute, or relative to the current folder"},
			"offset": {"type": "integer", "minimum": 0, "description": "First line (or notebook cell), from 1"},
			"limit": {"type": "integer", "minimum": 1, "description": "Number of lines"},
			"pages": {"type": "string", "description": "PDF pages, like \"3\" or \"1-5\"; at most 20"},
			"allow_large": {"type": "boolean", "description": "Return up to 100,000 tokens, long lines uncut"}}}`,
		Prepare: tool.Typed(func(in readInput) (tool.Call, error) {
			return t.call(effect.Read, in.Path, func(ctx context.Context, path string) (tool.Result, error) {
				in.Path = path
				return t.read(ctx, in)
			})
		}),
	}
}

func (t *Tools) read(ctx context.Context, in readInput) (tool.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, readTimeout, errors.New("reading it took over "+readTimeout.String()))
	defer cancel()
	if unsaved, err := t.readUnsaved(ctx, in.Path); err != nil {
		return tool.Result{}, err
	} else if unsaved != nil {
		return t.readFrom(ctx, in, bytes.NewReader(unsaved), int64(len(unsaved)))
	}
	f, info, err := openRegular(in.Path, os.O_RDONLY)
	if err != nil {
		return tool.Result{}, err
	}
	defer f.Close()
	return t.readFrom(ctx, in, patientReader{ctx, f}, info.Size())
}

func (t *Tools) readFrom(ctx context.Context, in readInput, source io.Reader, size int64) (tool.Result, error) {
	// The hash is of the very bytes that were shown. It is complete for every
	// file that is small enough to be changed.
	hash := sha256.New()
	if size <= maxFileBytes {
		source = io.TeeReader(source, hash)
	}
	result, err := t.show(ctx, in, bufio.NewReaderSize(source, bufferBytes), size)
	if err == nil && in.Pages != "" && size <= maxFileBytes {
		_, err = io.Copy(io.Discard, source) // pdftoppm read the file by itself.
	}
	if err == nil {
		t.remember(in.Path, digest(hash.Sum(nil)))
	}
	return result, err
}

// show picks the way to show a file.
func (t *Tools) show(ctx context.Context, in readInput, r *bufio.Reader, size int64) (tool.Result, error) {
	head, err := r.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return tool.Result{}, err
	}
	var showWhole func(context.Context, readInput, []byte) (tool.Result, error)
	switch {
	case media.IsImage(head):
		showWhole = showImage
	case media.IsPDF(head) && in.Pages != "":
		return t.showPages(ctx, in, size)
	case media.IsPDF(head) && size > maxPDFBytes:
		return tool.Result{}, refusef("%s is %s, over the limit of %s for a whole PDF. %s", in.Path, phrase.Size(size), phrase.Size(maxPDFBytes), usePages)
	case media.IsPDF(head):
		showWhole = showPDF
	case isBinary(in.Path, head):
		return tool.Result{}, refusef("%s is a binary file of %s, which Read cannot show. Inspect it through Bash, with file, xxd or strings.",
			in.Path, phrase.Size(size))
	case isNotebook(in.Path) && len(head) > 0:
		showWhole = showNotebook
	default:
		return showText(in, r, size)
	}
	data, err := readAll(r, size)
	if err != nil {
		return tool.Result{}, err
	}
	return showWhole(ctx, in, data)
}
