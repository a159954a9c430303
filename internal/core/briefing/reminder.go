package briefing

import (
	"cmp"
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/memory"
)

// Each reminder starts with one of these and a quoted path, by which a later
// process finds it in the history.
const (
	instructionsLead = "Instructions from "
	indexLead        = "Your memory index, "
	topicLead        = "A memory that may bear on the request, "
	accountLead      = "Your memory across sessions is the folder "

	maxScopeLength = 300
)

//go:embed init.md
var initPrompt string

// InitPrompt returns the prompt of /init.
func InitPrompt() string { return initPrompt }

func memoryAccount(dir string) message.Block {
	return message.Reminder(accountLead + strconv.Quote(dir) + ". When the user corrects you or asks you to remember, or you learn a lasting fact that code and git do not show, " +
		"Write it there: one TOPIC.md each, with frontmatter name, description and type (user, feedback, project or reference), " +
		"and one line linking it in MEMORY.md, which each session loads. Mend or remove stale notes. Save no secrets or task progress.")
}

// AgentMemory returns what an agent's system prompt says of a memory of its own,
// whose scope is user, project or local.
func AgentMemory(dir, scope, index string) string {
	reach := map[string]string{
		"user":    "It serves you in every project, so save only what holds in all.",
		"project": "It is this project's, and may be committed for the whole team.",
		"local":   "It is for this project on this machine.",
	}
	return fmt.Sprintf("# Your memory\nWhat you keep between tasks is in the folder %q. %s When you learn something that would speed up your next task, and that code and git do not show, "+
		"Write it there: one TOPIC.md each, and one line linking it in MEMORY.md. Read the topics that bear on your task, and mend or remove stale ones. Save no secrets or task progress.\n\nMEMORY.md:\n%s",
		dir, reach[scope], cmp.Or(index, "(empty so far)"))
}

// fileReminder takes a file without text for one that is gone.
func fileReminder(f memory.File) message.Block {
	path := strconv.Quote(f.Path)
	switch {
	case f.Text == "":
		return message.Reminder(instructionsLead + path + " no longer apply: the file is gone or empty.")
	case f.Kind == memory.Index:
		return message.Reminder(indexLead + path + ":\n\n" + f.Text)
	case f.Kind == memory.Topic:
		return message.Reminder(topicLead + path + ". It may be out of date, so check it before you rely on it.\n\n" + f.Text)
	case f.Kind == memory.Managed:
		return message.Reminder(instructionsLead + path + ", set by the administrator. Follow them above all others.\n\n" + f.Text)
	case f.Scope != "":
		path += ", for work on " + plain.Line(f.Scope, maxScopeLength)
	}
	return message.Reminder(instructionsLead + path + ". Follow them; where files differ, the later one wins.\n\n" + f.Text)
}

func reminderf(format string, args ...any) message.Block {
	return message.Reminder(fmt.Sprintf(format, args...))
}

// A record is what a history holds of a briefing.
type record struct {
	// latest is the last reminder of each file, by path.
	latest map[string]string
	// instructions and topics are paths, in the order in which they first came.
	instructions, topics []string
	account              string
	// repeats are the records of the messages that say again what still held.
	repeats []string
}

// Repeats returns the records of a history that tell of a file, or of the memory, with no change since the last time.
func Repeats(history []*message.Message) []string { return readHistory(history).repeats }

func readHistory(history []*message.Message) record {
	r := record{latest: map[string]string{}}
	opening, _, _ := strings.Cut(message.Reminder("\x00").Text, "\x00")
	for _, m := range history {
		for _, block := range m.Blocks {
			text, ok := strings.CutPrefix(block.Text, opening)
			if ok && m.Role == message.User && r.add(text, block.Text) && len(m.Blocks) == 1 && len(m.Said) == 0 {
				r.repeats = append(r.repeats, m.Records...)
			}
		}
	}
	return r
}

func (r *record) add(text, whole string) (isRepeat bool) {
	lead, _, _ := strings.Cut(text, `"`)
	quoted, err := strconv.QuotedPrefix(text[len(lead):])
	if err != nil {
		return false
	}
	path, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it.
	before, again := r.latest[path]
	switch {
	case lead == accountLead:
		before, r.account = r.account, whole
		return before == whole
	case lead != instructionsLead && lead != topicLead && lead != indexLead:
		return false
	case lead == instructionsLead && !again:
		r.instructions = append(r.instructions, path)
	case lead == topicLead && !again:
		r.topics = append(r.topics, path)
	}
	r.latest[path] = whole
	return before == whole
}
