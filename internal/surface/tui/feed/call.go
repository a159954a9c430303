package feed

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/surface/tui/diff"
	"github.com/rein/rein/internal/surface/tui/style"
)

const (
	// The rows of a result and of a diff that show while they are folded.
	resultRows = 5
	diffRows   = 24
	indent     = 4
)

// A call is one use of a tool, or the user's own command if its id is empty.
type call struct {
	id, tool, subject string
	// input is the whole of what the subject abbreviates, if there is more.
	input string
	// began is zero until the gate lets it start.
	began time.Time
	took  time.Duration
	// why is the gate's reason.
	why string
	// job is the id under which a command goes on in the background.
	job string
	// agent is the one that it has started, if any.
	agent *agent

	refused, failed bool
	// output is the tail so far, and then the result.
	output, diff string
}

func (c *call) entry() Entry { return Entry{minor: true, draw: c.draw} }

func (c *call) draw(l Look) []string {
	role, mark, word := style.Good, "✓", "Done:"
	switch {
	case c.refused:
		role, mark, word = style.Warning, "⊘", "Refused:"
	case c.failed:
		role, mark, word = style.Bad, "✗", "Failed:"
	case c.job != "":
		role, mark, word = style.Accent, "→", "Started:"
	}
	if l.Words {
		mark = word
	}
	inner := l
	inner.Width -= indent
	return append([]string{c.head(l, l.Paint(role, mark), c.facts(l))}, style.Hang(strings.Repeat(" ", indent), c.body(inner))...)
}

// head is the call's one row. The subject gives way to what follows it.
func (c *call) head(l Look, mark, facts string) string {
	start := mark + " " + l.Paint(style.Bold, plain.Line(c.tool, 60))
	if facts != "" {
		facts = "  " + facts
	}
	subject := c.subject
	if c.agent != nil && c.tool == "Agent" {
		start, subject = start+" "+l.Tint(c.agent.Color, plain.Line(c.agent.Name, 40))+":", c.agent.Description
	}
	if subject != "" {
		start += " " + plain.Line(subject, max(l.Width-style.Width(start+facts)-1, 12))
	}
	return style.Cut(start+facts, l.Width)
}

func (c *call) facts(l Look) string {
	var facts []string
	switch {
	case c.diff != "":
		facts = append(facts, l.lineCounts(diff.Count(c.diff)))
		if strings.Contains(c.diff, "\n\\ The change is too large") {
			facts = append(facts, l.Paint(style.Faint, "or more"))
		}
	case c.tool == "Read" && !c.failed:
		if lines := linesRead(c.output); lines > 0 {
			facts = append(facts, l.Paint(style.Faint, phrase.Count(lines, "line")))
		}
	case c.job != "" && c.agent != nil:
		return l.Paint(style.Faint, "in the background")
	case c.job != "":
		return l.Paint(style.Faint, "background job "+plain.Line(c.job, 20))
	case c.agent != nil:
		return l.Paint(style.Faint, strings.Join(append(c.agent.facts(), c.took.Round(100*time.Millisecond).String()), " · "))
	}
	if c.took >= 500*time.Millisecond {
		facts = append(facts, l.Paint(style.Faint, c.took.Round(100*time.Millisecond).String()))
	}
	return strings.Join(facts, " ")
}

// linesRead counts the numbered lines of a Read's result. An empty last one stands for the file's final newline.
func linesRead(result string) (n int) {
	var last string
	for line := range strings.Lines(result) {
		number, text, _ := strings.Cut(line, "\t")
		if _, err := strconv.Atoi(strings.TrimSpace(number)); err == nil {
			n, last = n+1, text
		}
	}
	if n > 0 && strings.TrimSuffix(last, "\n") == "" {
		n--
	}
	return n
}

func (l Look) lineCounts(added, removed int) string {
	return l.Paint(style.Good, fmt.Sprint("+", added)) + " " + l.Paint(style.Bad, fmt.Sprint("-", removed))
}

func (c *call) body(l Look) (rows []string) {
	if c.agent != nil && c.job == "" {
		return c.agent.body(l)
	}
	if l.Full && c.input != "" && (c.input != c.subject || len(c.input) > l.Width/2) {
		rows = style.Break(style.Safe(c.input), l.Width)
	}
	if c.refused {
		return append(rows, l.fold(l.wrap(style.Warning, 0, sentence(c.why)), resultRows)...)
	}
	if l.Full && c.why != "" {
		rows = append(rows, l.wrap(style.Italic, 0, "Allowed: "+c.why)...)
	}
	switch {
	case c.diff != "":
		rows = append(rows, l.fold(diff.Render(c.diff, c.subject, l.Width, l.Theme), diffRows)...)
	case c.output == "":
	case l.Full:
		rows = append(rows, l.paintRows(style.Faint, 0, style.Break(style.Safe(c.output), l.Width))...)
	case effect.IsShellTool(c.tool):
		rows = append(rows, l.tail(c.output, resultRows, true)...)
	case c.failed || c.tool == "AskUserQuestion":
		rows = append(rows, l.fold(l.wrap(style.Faint, 0, fmt.Sprintf("%.4000s", c.output)), resultRows)...)
	}
	return rows
}

// tail draws the last lines of a command's output, where its verdict usually is.
func (l Look) tail(output string, keep int, sayHidden bool) (rows []string) {
	lines := strings.Split(strings.TrimRight(output, "\r\n"), "\n")
	if hidden := len(lines) - keep; hidden > 0 && !sayHidden {
		lines = lines[hidden:]
	} else if hidden > 1 {
		rows, lines = []string{l.more(hidden)}, lines[hidden:]
	}
	for _, line := range lines {
		line = strings.TrimRight(line, "\r")
		line = line[strings.LastIndexByte(line, '\r')+1:] // A progress bar has drawn over the rest.
		rows = append(rows, l.Paint(style.Faint, style.Cut(style.Safe(fmt.Sprintf("%.*s", 2*l.Width, line)), l.Width)))
	}
	return rows
}

// live draws a call that is running, with at most so many rows of its output.
func (c *call) live(l Look, mark string, now time.Time, outputRows int) []string {
	var facts string
	if took := now.Sub(c.began); took >= time.Second {
		facts = l.Paint(style.Faint, Elapsed(took))
	}
	rows := []string{c.head(l, l.Paint(style.Accent, mark), facts)}
	if l.Width -= indent; c.output != "" && outputRows > 0 {
		rows = append(rows, style.Hang(strings.Repeat(" ", indent), l.tail(c.output, outputRows, false))...)
	}
	return rows
}

// ownOutput is the output of the user's own command, who asked in order to read it.
func ownOutput(output string) Entry {
	const keep = 200
	return Entry{draw: func(l Look) []string {
		rows := style.Break(style.Safe(output), l.Width)
		if hidden := len(rows) - keep; hidden > 1 && !l.Full {
			return append([]string{l.more(hidden)}, rows[hidden:]...)
		}
		return rows
	}}
}
