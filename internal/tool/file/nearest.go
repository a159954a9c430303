package file

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rein/rein/internal/clip"
)

const (
	// These bound the search for the lines most like old_string.
	maxSearchedLines = 1 << 20
	maxComparedBytes = 400
	maxProbes        = 3

	maxQuotedLines = 40
	maxQuotedBytes = 400
	quotedContext  = 2
	// minTellingBytes is the size from which a text is not found by chance.
	minTellingBytes = 20
)

func errNoMatch(text, old, replacement string) error {
	report := "String to replace not found in file."
	if at := strings.Index(text, replacement); at >= 0 && len(replacement) >= minTellingBytes && !strings.Contains(old, replacement) {
		report += " new_string is there already, at line " + listLines(text, []int{at}) + "."
	}
	return refusal(report + "\n" + cmp.Or(nearestLines(text, old), "No lines are close to it. Read the file again."))
}

// nearestLines quotes the part of text that is most like old, or returns "".
func nearestLines(text, old string) string {
	lines := strings.SplitN(text, "\n", maxSearchedLines+1)
	lines = lines[:min(len(lines), maxSearchedLines)]
	wanted := strings.Split(strings.Trim(old, "\n"), "\n")
	start, ok := bestAlignment(lines, wanted)
	if !ok {
		return ""
	}
	end := min(len(lines), start+len(wanted)+quotedContext)
	if len(wanted) > maxQuotedLines {
		// Only a part can be quoted: that from the first line that differs.
		for i := 0; i < len(wanted)-1 && start >= 0 && start < end-1 && strings.TrimSpace(wanted[i]) == strings.TrimSpace(lines[start]); i++ {
			start++
		}
	}
	start = max(0, start-quotedContext)
	return "The nearest lines are:\n" + quote(lines[start:min(end, start+maxQuotedLines+2*quotedContext)], start+1)
}

func quote(lines []string, first int) string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		if len(line) > maxQuotedBytes {
			lines[i] = clip.Head(line, maxQuotedBytes) + "… [cut]"
		}
	}
	return numbered(lines, first)
}

// bestAlignment returns the index, perhaps below 0, at which wanted best fits
// lines. Each line votes for the start that would put it beside its like: any
// wanted line that it equals, or one of the longest few that it resembles.
func bestAlignment(lines, wanted []string) (start int, ok bool) {
	position := map[string]int{}
	for i, line := range slices.Backward(wanted) {
		position[strings.TrimSpace(line)] = i
	}
	probes := longestLines(wanted)
	votes := make([]int, len(wanted)+len(lines))
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if j, equal := position[line]; equal {
			votes[len(wanted)+i-j] += sameScore * min(len(line), maxComparedBytes)
		}
		for _, p := range probes {
			votes[len(wanted)+i-p.line] += p.likeness(line) * p.size
		}
	}
	most := slices.Max(votes)
	return slices.Index(votes, most) - len(wanted), most > 0
}

// A probe is a line as the set of its pairs of bytes.
type probe struct {
	line, size int
	pairs      *[1 << 16]bool
}

func longestLines(wanted []string) []probe {
	probes := make([]probe, len(wanted))
	for i, line := range wanted {
		probes[i] = probe{line: i, size: min(len(strings.TrimSpace(line)), maxComparedBytes)}
	}
	slices.SortStableFunc(probes, func(a, b probe) int { return b.size - a.size })
	probes = probes[:min(len(probes), maxProbes)]
	for i, p := range probes {
		probes[i].pairs = new([1 << 16]bool)
		line := strings.TrimSpace(wanted[p.line])
		for at := 1; at < p.size; at++ {
			probes[i].pairs[pairAt(line, at)] = true
		}
	}
	return probes
}

const (
	sameScore = 1000
	minScore  = 350
)

// likeness is Dice's coefficient, scaled to sameScore, or 0 if it is slight.
func (p probe) likeness(line string) int {
	size, shared := min(len(line), maxComparedBytes), 0
	for at := 1; at < size; at++ {
		if p.pairs[pairAt(line, at)] {
			shared++
		}
	}
	if score := 2 * sameScore * min(shared, p.size-1) / max(1, size+p.size-2); score >= minScore {
		return score
	}
	return 0
}

func pairAt(line string, at int) uint16 { return uint16(line[at-1])<<8 | uint16(line[at]) }
