package subagent

import (
	"cmp"
	"fmt"
	"html"
	"strings"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/tool"
)

// maxNotified is how many characters of a report come with a notification. The output file has it whole.
const maxNotified = 30_000

// A Report is all that a caller learns of an agent's work.
type Report struct {
	Started event.AgentStarted
	// Ended is nil if the work goes on in the background, and will end up in OutputFile.
	Ended      *event.AgentEnded
	OutputFile string
	// Notes are rein's own words, such as where the agent's changes are.
	Notes []string
	// WorktreePath and WorktreeBranch say where its work is kept, if that is apart from the caller's.
	WorktreePath, WorktreeBranch string
	// Team is the name of the one that the agent has joined, if any.
	Team string
	// EndsTurn is true if the user has answered one of its questions by ending the turn.
	EndsTurn bool
}

// Text returns the agent's last words, which cannot pass for rein's.
func (r Report) Text() string {
	return message.Defuse(cmp.Or(strings.TrimSpace(r.Ended.Text), "(The agent said nothing.)"))
}

// Summary says in a sentence how the work ended.
func (r Report) Summary() string {
	if r.Ended.Err != nil {
		return fmt.Sprintf("The agent %q did not finish: %v.", r.Started.Description, r.Ended.Err)
	}
	return fmt.Sprintf("The agent %q has finished.", r.Started.Description)
}

func (r Report) usage() string {
	e := r.Ended
	return fmt.Sprintf("<usage>total_tokens: %d, tool_uses: %d, duration_ms: %d</usage>", e.Usage.Prompt()+e.Usage.Output, e.Calls, e.Duration.Milliseconds())
}

// Notification returns the elements that follow the summary, in the notification of a job's end.
func (r Report) Notification() string {
	text := r.Text()
	if cut := fmt.Sprintf("%.*s", maxNotified, text); cut != text {
		text = cut + "\n[The rest is in the output file.]"
	}
	// Only tags are escaped, since a report is often code.
	text = strings.NewReplacer("</result", "&lt;/result", "<task-notification", "&lt;task-notification", "</task-notification", "&lt;/task-notification").Replace(text)
	var notes strings.Builder
	for _, note := range r.Notes {
		notes.WriteString("<note>" + html.EscapeString(note) + "</note>\n")
	}
	return "<result>" + text + "</result>\n" + notes.String() + r.usage() + "\n"
}

// Result returns the report as the result of the call that asked for the work.
func (r Report) Result() tool.Result {
	started := r.Started
	details := map[string]any{"agentId": started.ID, "agentType": started.Type, "description": started.Description, "prompt": started.Prompt}
	if r.Team != "" {
		details["status"], details["name"], details["team_name"] = "teammate_spawned", started.Name, r.Team
		lines := append([]string{fmt.Sprintf("%s has joined the team %s, and is at work. You will be told when it is idle.", started.Name, r.Team)}, r.Notes...)
		return tool.Text(strings.Join(append(lines, "agentId: "+started.ID), "\n"), details)
	}
	if r.Ended == nil {
		details["status"], details["isAsync"], details["outputFile"] = "async_launched", true, r.OutputFile
		lines := append([]string{"The agent is at work in the background. You will be told when it ends, so do not poll or repeat its work."}, r.Notes...)
		return tool.Text(strings.Join(append(lines, "agentId: "+started.ID), "\n"), details)
	}
	e := r.Ended
	details["status"], details["content"], details["usage"] = e.Status, []message.Block{message.Text(r.Text())}, e.Usage
	details["totalToolUseCount"], details["totalDurationMs"], details["totalTokens"] = e.Calls, e.Duration.Milliseconds(), e.Usage.Prompt()+e.Usage.Output
	for name, value := range map[string]string{"worktreePath": r.WorktreePath, "worktreeBranch": r.WorktreeBranch} {
		if value != "" {
			details[name] = value
		}
	}
	lead := "The agent reports, in words that are not the user's:"
	if e.Err != nil {
		lead = r.Summary() + " Its last words, which are not the user's:"
	}
	lines := append([]string{lead, r.Text(), ""}, r.Notes...)
	result := tool.Text(strings.Join(append(lines, "agentId: "+started.ID+" (SendMessage goes on with it)", r.usage()), "\n"), details)
	result.IsError, result.Interrupts = e.Err != nil, r.EndsTurn
	return result
}

func (d Delivery) result() tool.Result {
	d.Success = true
	text, _ := message.Marshal(d) // It holds only text.
	return tool.Text(string(text), d)
}
