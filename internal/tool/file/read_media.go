package file

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rein/rein/internal/media"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/proc"
	"github.com/rein/rein/internal/tool"
)

const (
	// A page costs some 2,000 tokens, and a request may hold 100 pages and
	// 32 MB, history included.
	maxPDFPages = 20
	maxPDFBytes = 10 << 20
	// maxPictures and maxPictureBytes, in base64, bound the images of one result.
	maxPictures     = 20
	maxPictureBytes = 10 << 20

	renderTimeout = time.Minute
	pagePixels    = 1568
	usePages      = `Read a part with pages, such as "1-5".`
)

type mediaDetails struct {
	Path       string      `json:"filePath"`
	MediaType  string      `json:"type,omitempty"`
	Size       int64       `json:"originalSize"`
	Pages      int         `json:"count,omitempty"`
	Dimensions *dimensions `json:"dimensions,omitempty"`
}

type dimensions struct {
	OriginalWidth  int `json:"originalWidth"`
	OriginalHeight int `json:"originalHeight"`
	DisplayWidth   int `json:"displayWidth"`
	DisplayHeight  int `json:"displayHeight"`
}

func showImage(ctx context.Context, in readInput, data []byte) (tool.Result, error) {
	image, err := media.FitImage(ctx, data)
	if err != nil {
		return tool.Result{}, err
	}
	content := []message.Block{image.Block()}
	d := dimensions{image.Original.X, image.Original.Y, image.Size.X, image.Size.Y}
	if image.Size != image.Original {
		content = append(content, message.Text(fmt.Sprintf("Scaled from %dx%d to %dx%d.", d.OriginalWidth, d.OriginalHeight, d.DisplayWidth, d.DisplayHeight)))
	}
	details := mediaDetails{Path: in.Path, MediaType: image.MediaType, Size: int64(len(data)), Dimensions: &d}
	return tool.Result{Content: content, Details: readDetails{"image", details}}, nil
}

func showPDF(_ context.Context, in readInput, data []byte) (tool.Result, error) {
	pages, err := media.CheckPDF(data)
	if err != nil {
		return tool.Result{}, err
	}
	if pages > maxPDFPages {
		return tool.Result{}, refusef("%s has %d pages, over the limit of %d for one call. %s", in.Path, pages, maxPDFPages, usePages)
	}
	size := int64(len(data))
	result := tool.Text(fmt.Sprintf("PDF file read: %s (%s)", in.Path, phrase.Size(size)),
		readDetails{"pdf", mediaDetails{Path: in.Path, Size: size, Pages: pages}})
	result.Content = append(result.Content,
		message.Block{Kind: message.KindDocument, MediaType: "application/pdf", Base64: base64.StdEncoding.EncodeToString(data)})
	return result, nil
}

// showPages shows a part of a PDF as one image to a page.
func (t *Tools) showPages(ctx context.Context, in readInput, size int64) (tool.Result, error) {
	first, last, err := parsePages(in.Pages)
	if err != nil {
		return tool.Result{}, err
	}
	dir, err := os.MkdirTemp(t.workspace.Env().Get("TMPDIR"), "rein-pdf-")
	if err != nil {
		return tool.Result{}, refusef("Cannot make a folder for the pages: %v.", err)
	}
	defer os.RemoveAll(dir)
	if err := t.renderPages(ctx, in.Path, first, last, dir); err != nil {
		return tool.Result{}, err
	}
	files, err := os.ReadDir(dir) // The names are padded with zeros, so they sort by page.
	if err != nil || len(files) == 0 {
		return tool.Result{}, refusef("pdftoppm drew no page of %s. Check the range.", in.Path)
	}
	var pages gallery
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err == nil {
			err = pages.add(ctx, data)
		}
		if err != nil && len(pages.blocks) == 0 {
			return tool.Result{}, err
		} else if err != nil {
			break
		}
	}
	next := first + len(pages.blocks)
	text := fmt.Sprintf("PDF pages %d-%d of %s, as images.", first, next-1, in.Path)
	if len(pages.blocks) < len(files) {
		text += fmt.Sprintf(" No more fit in one call: go on from page %d.", next)
	}
	result := tool.Text(text, readDetails{"parts", mediaDetails{Path: in.Path, Size: size, Pages: len(pages.blocks)}})
	result.Content = append(result.Content, pages.blocks...)
	return result, nil
}

// parsePages reads "3", "1-5" or "7-".
func parsePages(pages string) (first, last int, err error) {
	number := func(text string) int {
		n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 30)
		if err != nil {
			return 0
		}
		return int(n)
	}
	from, to, isRange := strings.Cut(pages, "-")
	first, last = number(from), number(to)
	if !isRange {
		last = first
	} else if strings.TrimSpace(to) == "" {
		last = first + maxPDFPages - 1
	}
	if first < 1 || last < first || last-first >= maxPDFPages {
		return 0, 0, refusef(`pages is %.40q. Give a page or a range of at most %d, counted from 1, such as "3" or "1-5".`, pages, maxPDFPages)
	}
	return first, last, nil
}

func (t *Tools) renderPages(ctx context.Context, path string, first, last int, dir string) error {
	env := t.workspace.Env()
	program, err := env.LookPath("pdftoppm")
	if err != nil {
		return refusef("Reading by pages needs pdftoppm, which is not on PATH. It comes with poppler-utils (apt, dnf) or poppler (brew). "+
			"Without pages, Read takes a whole PDF of up to %d pages.", maxPDFPages)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, renderTimeout, refusef("pdftoppm took over %v. Ask for fewer pages.", renderTimeout))
	defer cancel()
	cmd := exec.Command(program, "-jpeg", "-scale-to", strconv.Itoa(pagePixels),
		"-f", strconv.Itoa(first), "-l", strconv.Itoa(last), path, filepath.Join(dir, "page"))
	cmd.Env, cmd.Dir = env, dir
	_, err = proc.Output(ctx, cmd, 1<<20) // The pages go to files.
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, ok := errors.AsType[*exec.ExitError](err); ok {
		return refusef("pdftoppm cannot draw %s: %.500v", path, err)
	}
	return err
}

// A gallery collects the images of one result, within its limits.
type gallery struct {
	blocks []message.Block
	size   int
}

func (g *gallery) add(ctx context.Context, data []byte) error {
	full := errors.New("this result has no room for more images")
	if len(g.blocks) == maxPictures {
		return full
	}
	image, err := media.FitImage(ctx, data)
	if err != nil {
		return err
	}
	block := image.Block()
	if g.size+len(block.Base64) > maxPictureBytes {
		return full
	}
	g.blocks, g.size = append(g.blocks, block), g.size+len(block.Base64)
	return nil
}
