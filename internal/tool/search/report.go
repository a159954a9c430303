package search

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/tool"
)

const (
	// maxLineChars is the length of the longest line that is shown.
	maxLineChars = 500
	// maxLineBytes of a line are enough to tell that it is longer than that.
	maxLineBytes = (maxLineChars + 2) * utf8.UTFMax
)

type grepDetails struct {
	Mode          string   `json:"mode"`
	Filenames     []string `json:"filenames"`
	NumFiles      int      `json:"numFiles"`
	Content       *string  `json:"content,omitempty"`
	NumLines      *int     `json:"numLines,omitempty"`
	NumMatches    *int     `json:"numMatches,omitempty"`
	AppliedLimit  int      `json:"appliedLimit,omitempty"`
	AppliedOffset int      `json:"appliedOffset,omitempty"`
}

// A report formats what either engine finds.
type report struct {
	search *search
	query  *query
	page   page

	// For content: the line before, the files on the page, and whether any of
	// their lines was too long to show.
	previous  line
	filenames []string
	omitted   bool
}

func newReport(s *search, q *query) *report {
	return &report{search: s, query: q, page: page{offset: q.offset, limit: q.limit}, filenames: []string{}}
}

func (r *report) files(hits []hit) tool.Result {
	files := dated(r.search, hits)
	slices.SortFunc(files, func(a, b datedFile) int {
		return cmp.Or(b.modified.Compare(a.modified), strings.Compare(a.path, b.path))
	})
	for _, file := range files {
		if !r.page.add(r.search.shown(file.path)) {
			break
		}
	}
	text := "No files found"
	if len(hits) > 0 {
		text = "Found " + phrase.Count(len(hits), "file") + "\n" + r.page.text()
	}
	return r.result(text, grepDetails{Filenames: r.page.list()})
}

func (r *report) counts(hits []hit) tool.Result {
	total := 0
	for _, h := range hits {
		total += h.count
		if !r.page.more {
			name := r.search.shown(h.file)
			r.addFrom(name, name+":"+strconv.Itoa(h.count))
		}
	}
	text := "No files found"
	if len(hits) > 0 {
		text = fmt.Sprintf("%s\n\nFound %s across %s.", r.page.text(), phrase.Count(total, "total occurrence"), phrase.Count(len(hits), "file"))
	}
	return r.result(text, grepDetails{Filenames: r.filenames, Content: new(r.page.text()), NumMatches: &total})
}

// addLine takes the next line of content, and reports whether more are wanted.
func (r *report) addLine(l line) bool {
	q := r.query
	apart := r.previous.file != "" && (l.file != r.previous.file || l.number > r.previous.number+1)
	r.previous = l
	if apart && q.before+q.after > 0 && !r.page.add("--") {
		return false
	}
	text := bytes.TrimSuffix(bytes.TrimSuffix(l.text, []byte("\n")), []byte("\r"))
	if q.onlyMatching && l.isMatch && len(text) == 0 || r.page.skips() {
		return true
	}
	separator, role := "-", "context"
	if l.isMatch {
		separator, role = ":", "matching"
	}
	name, prefix := r.search.shown(l.file), ""
	if r.search.isDir {
		prefix = name + separator
	}
	if q.numbers {
		prefix += strconv.Itoa(l.number) + separator
	}
	if len(text) >= maxLineBytes || utf8.RuneCount(text) > maxLineChars {
		added := r.addFrom(name, prefix+"[Omitted long "+role+" line]")
		r.omitted = r.omitted || added && l.isMatch
		return added
	}
	return r.addFrom(name, prefix+strings.ReplaceAll(strings.ToValidUTF8(string(text), "\uFFFD"), "\x00", "\uFFFD"))
}

// addFrom adds a line of output that comes from the named file.
func (r *report) addFrom(name, text string) bool {
	if r.page.skips() {
		return true
	}
	added := r.page.add(text)
	if added && (len(r.filenames) == 0 || r.filenames[len(r.filenames)-1] != name) {
		r.filenames = append(r.filenames, name)
	}
	return added
}

func (r *report) content() tool.Result {
	text := r.page.text()
	if r.page.seen == 0 {
		text = "No matches found"
	}
	if r.omitted && !r.query.onlyMatching {
		text += "\n\n[To see part of a long line, set -o and use a pattern such as .{0,80}word.{0,80}]"
	}
	return r.result(text, grepDetails{Filenames: r.filenames, Content: new(r.page.text()), NumLines: new(len(r.page.lines))})
}

// result adds what all modes share: the place of the page, and the notices.
func (r *report) result(text string, details grepDetails) tool.Result {
	p := &r.page
	details.Mode, details.NumFiles, details.AppliedOffset = r.query.mode, len(details.Filenames), p.offset
	var paging []string
	if p.more || p.offset > 0 && len(p.lines) == p.limit && p.limit > 0 {
		details.AppliedLimit = len(p.lines)
		paging = append(paging, fmt.Sprintf("limit: %d", details.AppliedLimit))
	}
	if p.offset > 0 {
		paging = append(paging, fmt.Sprintf("offset: %d", p.offset))
	}
	if paging != nil && p.seen > 0 {
		text += "\n\n[Showing results with pagination = " + strings.Join(paging, ", ") + "]"
	}
	switch {
	case p.more:
		text += fmt.Sprintf("\n[There is more: narrow the search, or set offset to %d.]", p.offset+len(p.lines))
	case p.seen > 0 && len(p.lines) == 0:
		text += fmt.Sprintf("\n[The offset is past the end: the output has %s.]", phrase.Count(p.seen, "line"))
	}
	return tool.Text(strings.TrimLeft(text, "\n")+r.search.notices(), details)
}

// A page keeps the lines of output that lie between an offset and a limit, as
// far as they fit in maxOutputBytes.
type page struct {
	offset, limit int // a limit of 0 is none

	lines       []string
	seen, bytes int
	// more says that a line was refused.
	more bool
}

// skips passes over the next line if it lies before the offset. Asking first
// saves formatting that line.
func (p *page) skips() bool {
	if p.seen >= p.offset {
		return false
	}
	p.seen++
	return true
}

// add takes the next line, and reports whether there was room for it.
func (p *page) add(text string) bool {
	if p.skips() {
		return true
	}
	p.seen++
	p.bytes += len(text) + 1
	if p.bytes > maxOutputBytes || p.limit > 0 && len(p.lines) == p.limit {
		p.more = true
		return false
	}
	p.lines = append(p.lines, text)
	return true
}

func (p *page) text() string { return strings.Join(p.lines, "\n") }

// list returns the lines as a slice that marshals to [] when empty.
func (p *page) list() []string { return append([]string{}, p.lines...) }
