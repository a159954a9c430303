package command

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/checkpoint"
	"github.com/rein/rein/internal/state/rewind"
	"github.com/rein/rein/internal/state/transcript"
)

// The commands in this file show and take back what the agent has done.

func (c *Call) rewindTo() (string, error) {
	var request rewind.Request
	switch word, rest := cutWord(c.arguments); {
	case word == "":
		return c.listPrompts()
	case rest != "" && rest != "force":
		return "", errors.New("give a prompt's number or redo, and nothing after it but force")
	case word == "redo":
		request = rewind.Request{Redo: true, Force: rest != ""}
	default:
		request = rewind.Request{Prompt: word, Force: rest != ""}
	}
	if err := c.needsUser("run rein rewind"); err != nil {
		return "", err
	}
	done, err := c.Rewind(c.ctx, request)
	if errors.Is(err, fs.ErrNotExist) && len(done.Files) == 0 {
		return "", errors.New("the conversation has no prompt to go back to")
	} else if err != nil && len(done.Files) == 0 {
		return "", err
	}
	p, text := c.printer()
	p.Rewind(c.Record.ID, request, done)
	switch {
	case request.Redo:
	case len(done.Conflicts) > 0:
		fmt.Fprintf(text, "Conflicts were left. To overwrite them: /rewind redo, then /rewind %s force", request.Prompt)
	default:
		text.WriteString("To take this back: /rewind redo")
	}
	return text.String(), err
}

func (c *Call) listPrompts() (string, error) {
	var rows []string
	err := c.ReadLog(func(log *transcript.Log) error {
		for i, prompt := range log.Prompts() {
			rows = append(rows, fmt.Sprintf("%3d  %s", i+1, plain.Line(prompt.Text, 72)))
		}
		return nil
	})
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	case rows == nil:
		return "There is no prompt to go back to.", nil
	}
	return strings.Join(rows, "\n") + "\n\n/rewind N goes back to just before prompt N, in files and conversation.", nil
}

func (c *Call) diff() (string, error) {
	if c.Changes.Store == nil {
		return "Checkpoints are off, so rein does not know what has changed.", nil
	}
	p, text := c.printer()
	err := c.ReadLog(func(log *transcript.Log) error {
		// Every prompt counts, since a rewind of the conversation alone leaves the files.
		var prompts []string
		for record := range log.All("user") {
			if _, typed := transcript.PromptText(record.Result); typed {
				prompts = append(prompts, record.UUID)
			}
		}
		if prompts == nil {
			return nil
		}
		plan, err := c.Changes.Store.Plan(c.ctx, prompts[0], prompts[1:]...)
		if err != nil {
			return err
		}
		if log.HasUnrecordedCalls(prompts[0]) {
			plan.NotCovered = append(plan.NotCovered, checkpoint.Gap{Reason: "turns that ran in Claude Code or with checkpoints off"})
		}
		if len(plan.Conflicts) == 0 && !slices.ContainsFunc(plan.Changes, func(change checkpoint.Change) bool { return !change.Folder }) {
			text.WriteString(unchanged + "\n")
		}
		return p.Diff(c.ctx, plan)
	})
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	case text.Len() == 0:
		return unchanged, nil
	}
	return text.String(), nil
}

const unchanged = "No file differs from how the agent found it."
