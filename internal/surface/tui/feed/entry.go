package feed

import (
	"fmt"
	"strings"
	"time"

	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/surface/tui/diff"
	"github.com/rein/rein/internal/surface/tui/markdown"
	"github.com/rein/rein/internal/surface/tui/style"
)

// A Look says how entries are drawn.
type Look struct {
	style.Theme
	Width int
	// Full unfolds all that is usually folded.
	Full bool
	// Words puts words in place of marks, for a screen reader.
	Words bool
}

// An Entry is one finished piece of the conversation. It can be drawn again at any width.
type Entry struct {
	draw func(Look) []string
	// minor entries follow each other without a blank row.
	minor bool
}

// Rows draws the entry. Some entries have rows only in full.
func (e Entry) Rows(look Look) []string { return e.draw(look) }

// wrap draws untrusted text in a role, indented by a number of cells.
func (l Look) wrap(role style.Role, indent int, text string) []string {
	return l.paintRows(role, indent, style.Wrap(style.Safe(text), l.Width-indent))
}

func (l Look) paintRows(role style.Role, indent int, rows []string) []string {
	for i, row := range rows {
		rows[i] = l.Paint(role, row)
	}
	return style.Hang(strings.Repeat(" ", indent), rows)
}

// marked draws untrusted text behind a mark, or behind the word for it.
func (l Look) marked(role style.Role, mark, word, text string) []string {
	if l.Words {
		return l.wrap(role, 0, word+": "+text)
	}
	return style.Hang(l.Paint(role, mark)+" ", l.paintRows(role, 0, style.Wrap(style.Safe(text), l.Width-2)))
}

// fold keeps the first rows, unless all is to be shown.
func (l Look) fold(rows []string, keep int) []string {
	if l.Full || len(rows) <= keep+1 {
		return rows
	}
	return append(rows[:keep:keep], l.more(len(rows)-keep))
}

func (l Look) more(hidden int) string {
	text := "… " + phrase.Count(hidden, "more line")
	if !l.Words {
		text += " (Ctrl+O)"
	}
	return l.Paint(style.Faint, style.Cut(text, l.Width))
}

// Prompt is what the user sent: shown as it was in the composer, and in full with its pastes.
func Prompt(shown, whole string) Entry {
	return Entry{draw: func(l Look) []string {
		text, mark, role := shown, "❯ ", style.Accent
		if l.Full {
			text = whole
		}
		if command, ok := strings.CutPrefix(text, "!"); ok {
			text, mark, role = strings.TrimSpace(command), "! ", style.Warning
		} else if l.Words {
			mark = "You: "
		}
		rows := style.Wrap(style.Safe(strings.TrimRight(text, "\n")), l.Width-style.Width(mark))
		return style.Hang(l.Paint(role, mark), l.fold(l.paintRows(style.Bold, 0, rows), 20))
	}}
}

// Reply is Markdown.
func Reply(text string) Entry {
	return Entry{draw: func(l Look) []string { return markdown.Render(text, l.Width, l.Theme) }}
}

// Note is a quiet remark of rein's own.
func Note(format string, args ...any) Entry {
	text := fmt.Sprintf(format, args...)
	return Entry{minor: true, draw: func(l Look) []string { return l.marked(style.Faint, "·", "Note", text) }}
}

// Warning is something that the user should know.
func Warning(text string) Entry {
	return Entry{minor: true, draw: func(l Look) []string { return l.marked(style.Warning, "▲", "Warning", text) }}
}

// Failure is an error.
func Failure(err error) Entry {
	text := sentence(err.Error())
	return Entry{draw: func(l Look) []string { return l.marked(style.Bad, "✗", "Error", text) }}
}

// Banner opens a session.
func Banner(title, detail string) Entry {
	return Entry{draw: func(l Look) []string {
		return style.Wrap(l.Paint(style.Accent, title)+"  "+l.Paint(style.Faint, style.Safe(detail)), l.Width)
	}}
}

// output is the text of a slash command. A diff is coloured.
func output(text string) Entry {
	return Entry{draw: func(l Look) []string {
		if strings.HasPrefix(text, "--- ") || strings.HasPrefix(text, "diff ") {
			return diff.Render(text, "", l.Width, l.Theme)
		}
		var rows []string
		for line := range strings.SplitSeq(style.Safe(text), "\n") {
			rows = append(rows, wrapColumns(line, l.Width)...)
		}
		return rows
	}}
}

// wrapColumns wraps a line of a table within its last column, if that leaves enough room.
func wrapColumns(line string, width int) []string {
	const leastRoom = 24
	line = strings.TrimRight(line, " ")
	if gap := strings.LastIndex(line, "  "); gap >= 0 && width-style.Width(line[:gap+2]) >= leastRoom {
		return style.Hang(line[:gap+2], style.Wrap(line[gap+2:], width-style.Width(line[:gap+2])))
	} else if style.Width(line) <= width {
		return []string{line}
	}
	rows := style.Wrap(strings.Join(strings.Fields(line), " "), width-2)
	return append(rows[:1:1], style.Hang("  ", rows[1:])...)
}

// thought is the model's thinking, folded to one row.
func thought(text string, took time.Duration) Entry {
	return Entry{minor: true, draw: func(l Look) []string {
		head := "Thought"
		if took >= time.Second {
			head += " for " + Elapsed(took)
		}
		if l.Full {
			return append(l.marked(style.Faint, "∴", "Note", head), l.wrap(style.Faint, 2, text)...)
		} else if l.Words {
			return []string{head + "."}
		}
		if first, _, _ := strings.Cut(text, "\n"); first != "" {
			head += fmt.Sprintf(": %.*s", l.Width, first)
		}
		return []string{l.Paint(style.Faint, style.Cut("∴ "+style.Safe(head), l.Width))}
	}}
}
