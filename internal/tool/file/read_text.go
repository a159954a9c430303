package file

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/tool"
)

const (
	bytesPerToken = 4
	// maxShownBytes bounds one result, and maxLargeBytes one with allow_large.
	maxShownBytes = 25_000 * bytesPerToken
	maxLargeBytes = 100_000 * bytesPerToken
	maxLineBytes  = 10_000
	// maxWholeBytes is the size above which a file must be asked for by range.
	maxWholeBytes = 256 << 10
)

// limits returns the most bytes to show, in all and of one line.
func (in readInput) limits() (total, line int) {
	if in.AllowLarge {
		return maxLargeBytes, maxLargeBytes
	}
	return maxShownBytes, maxLineBytes
}

type textDetails struct {
	Path      string `json:"filePath"`
	Content   string `json:"content"`
	NumLines  int    `json:"numLines"`
	StartLine int    `json:"startLine"`
	// TotalLines is left out if the file was too large to be read to its end.
	TotalLines int  `json:"totalLines,omitempty"`
	Truncated  bool `json:"truncatedByTokenCap,omitempty"`
}

// An excerpt is the part of a text file that one call shows.
type excerpt struct {
	textDetails
	lines                        []string
	hasCutLine, hasNUL, hasStray bool
}

func showText(in readInput, r *bufio.Reader, size int64) (tool.Result, error) {
	if size > maxWholeBytes && !in.hasRange() && !in.AllowLarge {
		return tool.Result{}, refusef("%s is %s, over the limit of %s for a whole file. Give a range with offset and limit, "+
			"search it with Grep, or set allow_large.", in.Path, phrase.Size(size), phrase.Size(maxWholeBytes))
	}
	head, _ := r.Peek(sniffBytes) // An error comes back with the next read.
	c := charsetOf(head)
	if _, err := r.Discard(len(c.bom)); err != nil {
		return tool.Result{}, err
	}
	lines := &lineReader{r: bufio.NewReaderSize(c.reader(r), bufferBytes)}
	e := excerpt{textDetails: textDetails{Path: in.Path, StartLine: max(1, in.Offset)}}
	if err := e.fill(lines, in); err != nil {
		return tool.Result{}, err
	}
	if size <= maxFileBytes {
		if err := lines.skipTo(math.MaxInt); err != nil {
			return tool.Result{}, err
		}
	}
	if lines.done {
		e.TotalLines = lines.count
	}
	e.Content, e.NumLines = strings.Join(e.lines, "\n"), len(e.lines)
	return tool.Text(e.text(in), readDetails{"text", e.textDetails}), nil
}

func (e *excerpt) fill(lines *lineReader, in readInput) error {
	if err := lines.skipTo(e.StartLine); err != nil {
		return err
	}
	room, lineLimit := in.limits()
	for !lines.done && (in.Limit == 0 || len(e.lines) < in.Limit) {
		raw, size, err := lines.next(lineLimit + utf8.UTFMax)
		if err != nil {
			return err
		}
		raw = clip.Head(raw, lineLimit)
		whole := asShown.of(raw)
		line := clip.Head(whole, lineLimit)
		isCut := size > len(raw) || len(line) < len(whole)
		if isCut {
			line += fmt.Sprintf("… [cut: the line has %d bytes]", size)
		}
		if room -= len(strconv.Itoa(lines.count)) + len("\t\n") + len(line); room < 0 && len(e.lines) > 0 {
			e.Truncated = true
			break
		}
		e.lines = append(e.lines, line)
		e.hasCutLine = e.hasCutLine || isCut
		e.hasNUL = e.hasNUL || strings.Contains(raw, "\x00")
		e.hasStray = e.hasStray || !utf8.ValidString(raw)
	}
	return nil
}

func (e *excerpt) text(in readInput) string {
	switch {
	case e.TotalLines == 1 && e.StartLine == 1 && e.Content == "":
		return reminder("The file exists but is empty.")
	case len(e.lines) == 0:
		return reminder(fmt.Sprintf("The file is shorter than the offset %d: it has %d lines.", e.StartLine, e.TotalLines))
	}
	var notes []string
	if e.Truncated {
		next, total := e.StartLine+len(e.lines), ""
		if e.TotalLines > 0 {
			total = fmt.Sprintf(" of %d", e.TotalLines)
		}
		notes = append(notes, fmt.Sprintf("Truncated at the token limit: these are lines %d-%d%s. Go on with offset=%d.", e.StartLine, next-1, total, next))
	}
	if e.hasCutLine && in.AllowLarge {
		notes = append(notes, "To see the rest of a cut line, use Grep with -o, or cut -b in Bash.")
	} else if e.hasCutLine {
		notes = append(notes, "To see more of a cut line, read that line with allow_large.")
	}
	if e.hasNUL {
		notes = append(notes, fmt.Sprintf("The file holds NUL bytes, shown as %c. Edit keeps them.", shownNUL))
	}
	if e.hasStray {
		notes = append(notes, "Bytes that are not valid UTF-8 are shown as Windows-1252. Edit keeps them.")
	}
	text := numbered(e.lines, e.StartLine)
	if notes != nil {
		text += "\n\n" + reminder(strings.Join(notes, "\n"))
	}
	return text
}

func reminder(text string) string { return message.Reminder(text).Text }

func numbered(lines []string, first int) string {
	var out []byte
	for i, line := range lines {
		if i > 0 {
			out = append(out, '\n')
		}
		out = append(append(strconv.AppendInt(out, int64(first+i), 10), '\t'), line...)
	}
	return string(out)
}

// A lineReader reads lines of any length in bounded memory. What follows the
// last line end is a line too, if an empty one.
type lineReader struct {
	r     *bufio.Reader
	count int // of the lines passed
	done  bool
}

// next returns at most limit bytes of a line, and its full size, both without its end.
func (l *lineReader) next(limit int) (line string, size int, err error) {
	var kept []byte
	endsInCR := false
	for {
		chunk, err := l.r.ReadSlice('\n')
		if err == nil {
			chunk = chunk[:len(chunk)-1]
		}
		if len(chunk) > 0 {
			endsInCR = chunk[len(chunk)-1] == '\r'
		}
		kept = append(kept, chunk[:min(len(chunk), limit-len(kept))]...)
		size += len(chunk)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			l.done = true
		case err != nil:
			return "", 0, err
		case endsInCR:
			size--
		}
		l.count++
		return string(kept[:min(len(kept), size)]), size, nil
	}
}

// skipTo moves to the start of a line, counted from 1, or to the end of the file.
func (l *lineReader) skipTo(line int) error {
	// Whole buffers are passed without looking for each line in them.
	for !l.done {
		chunk, err := l.r.Peek(l.r.Size())
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		ends := bytes.Count(chunk, []byte("\n"))
		if len(chunk) == 0 || l.count+ends >= line-1 {
			break
		}
		l.count += ends
		_, _ = l.r.Discard(len(chunk)) // These bytes are in the buffer.
	}
	for !l.done && l.count < line-1 {
		if _, _, err := l.next(0); err != nil {
			return err
		}
	}
	return nil
}
