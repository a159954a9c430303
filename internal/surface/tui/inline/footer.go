package inline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/surface/tui/feed"
	"github.com/rein/rein/internal/surface/tui/style"
)

// drawFooter shows the model, the mode, the context and the cost, or else the
// user's own status line. A mode other than the default is shown in any case.
func (m *model) drawFooter(status rein.Status) (rows []string) {
	look := m.feed.Look
	switch look.Width -= 2; {
	case m.hint.text != "":
		rows = []string{look.Paint(style.Warning, plain.Line(m.hint.text, look.Width))}
	case status.Model == "":
		rows = []string{" "}
	case m.statusLine == nil:
		rows = flow(look, facts(look, status))
		if keys := look.Paint(style.Faint, " · ? for keys"); m.composer.Empty() && len(rows) == 1 && style.Width(rows[0]+keys) <= look.Width {
			rows[0] += keys
		}
	default:
		for _, row := range m.statusLine {
			rows = append(rows, style.Cut(row, look.Width))
		}
		if status.Mode != string(permission.Default) {
			rows = append(rows, modeName(look, status.Mode))
		}
	}
	return style.Hang("  ", rows)
}

func facts(look feed.Look, status rein.Status) []string {
	model := plain.Line(strings.TrimSpace(status.Model+" "+status.Effort), look.Width)
	facts := []string{look.Paint(style.Faint, model), modeName(look, status.Mode)}
	if status.Agent != "" {
		facts = append(facts, look.Paint(style.Accent, plain.Line("as "+status.Agent, look.Width)))
	}
	if status.Sandboxed {
		facts = append(facts, look.Paint(style.Faint, "sandbox"))
	}
	if status.Window > 0 {
		used, role := (100*status.ContextTokens+status.Window/2)/status.Window, style.Faint
		if used >= 75 {
			role = style.Warning
		}
		facts = append(facts, look.Paint(role, fmt.Sprintf("%d%% context (%s)", used, feed.Tokens(status.ContextTokens))))
	}
	if cost := feed.Dollars(status.CostUSD); status.BudgetUSD > 0 {
		facts = append(facts, look.Paint(style.Faint, cost+" of "+feed.Dollars(status.BudgetUSD)))
	} else if status.Priced || status.CostUSD > 0 {
		facts = append(facts, look.Paint(style.Faint, cost))
	}
	commands := slices.DeleteFunc(slices.Clone(status.Jobs), func(job rein.Job) bool {
		return slices.ContainsFunc(status.Agents, func(agent rein.AgentStatus) bool { return agent.ID == job.ID })
	})
	if len(commands) > 0 {
		facts = append(facts, look.Paint(style.Accent, phrase.Count(len(commands), "job")))
	}
	if len(status.Agents) > 0 {
		facts = append(facts, look.Paint(style.Accent, phrase.Count(len(status.Agents), "agent")))
	}
	if len(status.Schedules) > 0 {
		facts = append(facts, look.Paint(style.Accent, fmt.Sprintf("%d scheduled", len(status.Schedules))))
	}
	if status.Proactive {
		facts = append(facts, look.Paint(style.Accent, "proactive"))
	}
	if status.Paused != "" {
		facts = append(facts, look.Paint(style.Warning, "paused"))
	}
	return facts
}

func modeName(look feed.Look, mode string) string {
	switch permission.Mode(mode) {
	case permission.Default:
		return look.Paint(style.Faint, "default mode")
	case permission.AcceptEdits:
		return look.Paint(style.Good, "accept edits")
	case permission.Plan:
		return look.Paint(style.Accent, "plan mode")
	case permission.Bypass:
		return look.Paint(style.Bad, "bypass permissions")
	}
	return look.Paint(style.Warning, mode+" mode")
}

// flow joins pieces into as few rows as the width allows.
func flow(look feed.Look, pieces []string) []string {
	rows, dot := pieces[:1:1], look.Paint(style.Faint, " · ")
	for _, piece := range pieces[1:] {
		if last := &rows[len(rows)-1]; style.Width(*last+dot+piece) <= look.Width {
			*last += dot + piece
		} else {
			rows = append(rows, style.Cut(piece, look.Width))
		}
	}
	return rows
}

// keyHelp lists the keys, in as many columns as fit.
func keyHelp(look feed.Look) (rows []string) {
	keys := [][2]string{
		{"/", "commands"}, {"@", "files"}, {"!", "shell"}, {"Shift+Tab", "change the mode"}, {"Esc", "interrupt"}, {"Esc Esc", "clear, or rewind"},
		{`\ Enter`, "new line"}, {"Ctrl+O", "show all in full"}, {"Ctrl+R", "search history"}, {"Ctrl+G", "open $EDITOR"}, {"Ctrl+V", "paste an image"},
		{"Ctrl+B", "to background"}, {"Ctrl+T", "task list"}, {"Ctrl+S", "stash the draft"}, {"Ctrl+_", "undo typing"}, {"Alt+P", "change the model"},
		{"Ctrl+Z", "suspend"}, {"Ctrl+D", "exit"},
	}
	const keyWidth, cellWidth = 10, 29
	for line := range slices.Chunk(keys, max((look.Width-2)/cellWidth, 1)) {
		var row strings.Builder
		for _, key := range line {
			fmt.Fprintf(&row, "%s%-*s", look.Paint(style.Accent, fmt.Sprintf("%-*s", keyWidth, key[0])), cellWidth-keyWidth, key[1])
		}
		rows = append(rows, style.Cut("  "+strings.TrimRight(row.String(), " "), look.Width))
	}
	return rows
}
