package file

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rein/rein/internal/clip"
)

const (
	// maxDetailBytes bounds each text in the details of a change, since they
	// are stored in the transcript.
	maxDetailBytes = 64 << 10
	maxPatchLine   = 2000
	contextLines   = 3
	// maxDiffBytes is how much of the part that differs is compared.
	maxDiffBytes = 1 << 20
)

// A change is what the details of Write and Edit have in common.
type change struct {
	Path string `json:"filePath"`
	// Original is null for a new file, and for one over maxDetailBytes.
	Original     *string `json:"originalFile"`
	Patch        []hunk  `json:"structuredPatch"`
	PatchIsCut   bool    `json:"patchTruncated,omitempty"`
	UserModified bool    `json:"userModified"`
	// hasLongLine is true if a line of the patch is cut.
	hasLongLine bool
}

type hunk struct {
	OldStart int      `json:"oldStart"`
	OldLines int      `json:"oldLines"`
	NewStart int      `json:"newStart"`
	NewLines int      `json:"newLines"`
	Lines    []string `json:"lines"`
}

func describeChange(path, before, after string) change {
	c := change{Path: path, Patch: []hunk{}}
	if len(before) <= maxDetailBytes {
		c.Original = new(before)
	}
	skipped, before, after := differingLines(before, after)
	c.PatchIsCut = max(len(before), len(after)) > maxDiffBytes
	before, after = clip.Head(before, maxDiffBytes), clip.Head(after, maxDiffBytes)
	edits := []udiff.Edit{{New: after}} // A new file needs no search.
	if before != "" || after == "" {
		edits = udiff.Lines(before, after)
	}
	diff, err := udiff.ToUnifiedDiff("", "", before, edits, contextLines)
	if err != nil {
		c.PatchIsCut = true
		return c
	}
	room := maxDetailBytes
	for _, h := range diff.Hunks {
		out := hunk{OldStart: skipped + h.FromLine, NewStart: skipped + h.ToLine}
		for _, line := range h.Lines {
			if room < 0 {
				break
			}
			room -= out.add(line)
			c.hasLongLine = c.hasLongLine || len(strings.TrimSuffix(line.Content, "\n")) > maxPatchLine
		}
		c.Patch = append(c.Patch, out)
		if room < 0 {
			c.PatchIsCut = true
			break
		}
	}
	return c
}

// diff returns the patch as the hunks of a unified diff.
func (c change) diff() string {
	var b strings.Builder
	for _, h := range c.Patch {
		fmt.Fprintf(&b, "@@ -%s +%s @@\n", span(h.OldStart, h.OldLines), span(h.NewStart, h.NewLines))
		for _, line := range h.Lines {
			b.WriteString(line)
			b.WriteByte('\n')
		}
	}
	switch {
	case c.PatchIsCut:
		b.WriteString("\\ The change is too large to show, and goes on past here.\n")
	case c.hasLongLine:
		fmt.Fprintf(&b, "\\ Lines are cut at %d bytes.\n", maxPatchLine)
	}
	return strings.ToValidUTF8(b.String(), "\uFFFD")
}

// span spells a range of lines. An empty one is named after the line before it.
func span(start, lines int) string {
	if lines == 0 {
		start--
	}
	return fmt.Sprintf("%d,%d", start, lines)
}

// diffOf compares two texts whatever their line ends.
func diffOf(before, after string) string {
	return describeChange("", asShown.of(before), asShown.of(after)).diff()
}

// add returns the room that the line takes in JSON, escapes aside.
func (h *hunk) add(line udiff.Line) int {
	sign := " "
	switch line.Kind {
	case udiff.Delete:
		sign = "-"
		h.OldLines++
	case udiff.Insert:
		sign = "+"
		h.NewLines++
	default:
		h.OldLines++
		h.NewLines++
	}
	text := sign + clip.Head(strings.TrimSuffix(line.Content, "\n"), maxPatchLine)
	h.Lines = append(h.Lines, text)
	return len(text) + len(`"",`)
}

// differingLines drops the lines that two texts share at both ends, but for
// the context, so that a small change to a large file is cheap to compare.
func differingLines(a, b string) (skipped int, _, _ string) {
	start, shared := commonEnds(a, b)
	for range contextLines + 1 {
		start = max(0, strings.LastIndexByte(a[:start], '\n'))
		_, rest, _ := strings.Cut(a[len(a)-shared:], "\n")
		shared = len(rest)
	}
	if start > 0 {
		start++
	}
	return strings.Count(a[:start], "\n"), a[start : len(a)-shared], b[start : len(b)-shared]
}
