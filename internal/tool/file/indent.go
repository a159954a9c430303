package file

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rein/rein/internal/clip"
)

const (
	tabWidth = 4
	// styleSampleBytes is how much of a file tells its style of indentation.
	styleSampleBytes = 256 << 10
)

// An indenter translates the model's indentation into a file's.
type indenter struct {
	samples []indentSample
	// first is the indentation of the first line that was found, and
	// startsLine whether it was found from its start.
	first      string
	startsLine bool
	// step is the width of one of the model's levels, and unit one of the file's.
	step int
	unit string
}

// An indentSample is one line of old_string, as wide as the model indented it,
// and with the indentation that it has in the file.
type indentSample struct {
	line, width int
	actual      string
}

func newIndenter(text, old, replacement string, found []string, startsLine bool) indenter {
	in := indenter{first: indentOf(found[0]), startsLine: startsLine}
	for i, line := range strings.Split(old, "\n") {
		if strings.Trim(line, blanks) != "" && (i > 0 || startsLine) {
			in.samples = append(in.samples, indentSample{i, widthOf(line), indentOf(found[i])})
		}
	}
	// A model often starts old_string at the first word, whatever comes before.
	if len(in.samples) > 1 && in.samples[0].line == 0 && in.samples[0].width == 0 && in.first != "" {
		in.samples = in.samples[1:]
	}
	in.unit = unitOf(clip.Head(text, styleSampleBytes), in.samples)
	in.step = cmp.Or(in.stepBetweenSamples(), commonStep(replacement), in.stepFromMargin(), widthOf(in.unit))
	return in
}

// unitOf returns one level of indentation, in the style of the matched lines
// or, if none is indented, of the file.
func unitOf(text string, samples []indentSample) string {
	usesTabs := strings.Count(text, "\n\t") > strings.Count(text, "\n  ")
	for _, s := range samples {
		if s.actual != "" {
			usesTabs = s.actual[0] == '\t'
			break
		}
	}
	if usesTabs {
		return "\t"
	}
	return strings.Repeat(" ", cmp.Or(commonStep(text), tabWidth))
}

// commonStep returns the most frequent change of indentation between lines
// that could be one level, or 0.
func commonStep(text string) int {
	var counts [9]int
	previous := -1
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		width := widthOf(line)
		if step := abs(width - previous); previous >= 0 && (step >= 2 && step <= 4 || step == 8) {
			counts[step]++
		}
		previous = width
	}
	return slices.Index(counts[:], slices.Max(counts[:]))
}

func (in indenter) stepBetweenSamples() int {
	for _, s := range in.samples {
		if step := in.stepBetween(in.samples[0], s); step > 0 {
			return step
		}
	}
	return 0
}

func (in indenter) stepFromMargin() int {
	if len(in.samples) == 0 {
		return 0
	}
	return in.stepBetween(indentSample{}, in.samples[0])
}

// stepBetween returns how wide the model makes a level, if two lines tell, or 0.
func (in indenter) stepBetween(a, b indentSample) int {
	apart, unit := widthOf(b.actual)-widthOf(a.actual), widthOf(in.unit)
	if apart == 0 || apart%unit != 0 || (b.width-a.width)%(apart/unit) != 0 {
		return 0
	}
	return max(0, (b.width-a.width)/(apart/unit))
}

// fit indents a new line that goes near the given line of old_string.
func (in indenter) fit(line string, near int, isFirst bool) string {
	words, width := strings.TrimLeft(line, blanks), widthOf(line)
	switch {
	case line == "" || len(in.samples) == 0 || isFirst && !in.startsLine:
		return line
	case isFirst && width == 0 && in.samples[0].line > 0:
		return in.first + words
	}
	// The guide is the sample that is most alike in depth, and then the closest.
	guide := slices.MinFunc(in.samples, func(a, b indentSample) int {
		return cmp.Or(abs(a.width-width)-abs(b.width-width), abs(a.line-near)-abs(b.line-near))
	})
	levels, rest := (width-guide.width)/in.step, (width-guide.width)%in.step
	if rest < 0 {
		levels, rest = levels-1, rest+in.step
	}
	if levels == 0 {
		return guide.actual + strings.Repeat(" ", rest) + words
	}
	unit := widthOf(in.unit)
	target := max(0, widthOf(guide.actual)+levels*unit)
	return strings.Repeat(in.unit, target/unit) + strings.Repeat(" ", target%unit+rest) + words
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, blanks))] }

// widthOf returns the width of a line's indentation.
func widthOf(line string) int {
	indent := indentOf(line)
	return len(indent) + (tabWidth-1)*strings.Count(indent, "\t")
}
