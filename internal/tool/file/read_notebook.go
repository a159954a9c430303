package file

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/tool"
)

const (
	// maxOutputBytes bounds the text of all the outputs of one cell.
	maxOutputBytes = 10_000
	// maxNameBytes bounds an id or a type that a notebook gives.
	maxNameBytes = 100
)

// terminalCodes matches the colours in which Jupyter stores a traceback.
var terminalCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]") })

type notebookDetails struct {
	Path  string        `json:"filePath"`
	Cells []cellDetails `json:"cells"`
}

type cellDetails struct {
	ID     string `json:"cell_id"`
	Type   string `json:"cellType"`
	Source string `json:"source"`
}

// showNotebook counts offset and limit in cells.
func showNotebook(ctx context.Context, in readInput, data []byte) (tool.Result, error) {
	n, err := parseNotebook(data)
	if err != nil && in.hasRange() {
		return showText(in, bufio.NewReaderSize(bytes.NewReader(data), bufferBytes), int64(len(data)))
	}
	if err != nil {
		return tool.Result{}, errMalformed(in.Path, err)
	}
	first := max(1, in.Offset) - 1
	details := notebookDetails{Path: in.Path, Cells: []cellDetails{}}
	if first >= len(n.cells) {
		return tool.Text(reminder(fmt.Sprintf("The notebook has %d cells.", len(n.cells))), readDetails{"notebook", details}), nil
	}
	var p notebookPrinter
	limit, _ := in.limits()
	for i := first; i < len(n.cells) && (in.Limit == 0 || i-first < in.Limit) && ctx.Err() == nil; i++ {
		cell := n.cells[i]
		shown := cellDetails{clip.Head(n.idOf(i), maxNameBytes), clip.Head(cell.text("cell_type"), maxNameBytes), abridge(cell.text("source"), limit)}
		if p.size+len(shown.Source) > limit && i > first {
			p.print(reminder(fmt.Sprintf("Truncated at the token limit: these are cells %d-%d of %d. Go on with offset=%d.", first+1, i, len(n.cells), i+1)))
			break
		}
		details.Cells = append(details.Cells, shown)
		p.printCell(shown)
		p.printOutputs(ctx, cell)
	}
	p.flush()
	return tool.Result{Content: p.blocks, Details: readDetails{"notebook", details}}, context.Cause(ctx)
}

func errMalformed(path string, cause error) error {
	return refusef("%s is not a valid notebook: %v. To mend it as text, Read it with offset=1 and use Edit.", path, cause)
}

// A notebookPrinter joins texts into blocks, between which images stand.
type notebookPrinter struct {
	blocks   []message.Block
	pending  []string
	size     int // of all the text so far
	pictures gallery
}

func (p *notebookPrinter) print(text string) {
	p.pending, p.size = append(p.pending, text), p.size+len(text)+1
}

func (p *notebookPrinter) flush() {
	if p.pending != nil {
		p.blocks, p.pending = append(p.blocks, message.Text(strings.Join(p.pending, "\n"))), nil
	}
}

func (p *notebookPrinter) printCell(cell cellDetails) {
	kind := ""
	if cell.Type != "code" {
		kind = "<cell_type>" + cell.Type + "</cell_type>"
	}
	p.print(fmt.Sprintf("<cell id=%q>%s%s</cell id=%[1]q>", cell.ID, kind, cell.Source))
}

func (p *notebookPrinter) printOutputs(ctx context.Context, cell object) {
	var outputs []json.RawMessage
	if json.Unmarshal(cell.get("outputs"), &outputs) != nil {
		return
	}
	end := p.size + maxOutputBytes
	for i, raw := range outputs {
		if p.size >= end {
			p.print(fmt.Sprintf("[%d more outputs left out]", len(outputs)-i))
			return
		}
		output, _ := parseObject(raw) // What is malformed reads as empty.
		data, _ := parseObject(output.get("data"))
		if text := strings.TrimRight(outputText(output, data), "\n"); strings.TrimSpace(text) != "" {
			p.print(abridge(text, end-p.size))
		}
		p.printImage(ctx, data)
	}
}

func outputText(output, data object) string {
	text := output.text("text") + data.text("text/plain")
	switch {
	case output.text("output_type") == "error":
		text = output.text("ename") + ": " + output.text("evalue") + "\n" + strings.Join(output.strings("traceback"), "\n")
	case text == "":
		text = data.text("text/markdown") + data.text("text/html")
	}
	return terminalCodes().ReplaceAllString(text, "")
}

func (p *notebookPrinter) printImage(ctx context.Context, data object) {
	for _, mediaType := range []string{"image/png", "image/jpeg", "image/gif", "image/webp"} {
		if data.get(mediaType) == nil {
			continue
		}
		image, err := base64.StdEncoding.DecodeString(data.text(mediaType))
		if err == nil {
			err = p.pictures.add(ctx, image)
		}
		if err != nil {
			p.print(fmt.Sprintf("[image left out: %v]", err))
			return
		}
		p.flush()
		p.blocks = append(p.blocks, p.pictures.blocks[len(p.pictures.blocks)-1])
		return
	}
}

// abridge keeps both ends of a long text, since a result or an error comes last.
func abridge(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := clip.Head(text, limit/2), clip.Tail(text, limit/2)
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, len(text)-len(head)-len(tail), tail)
}
