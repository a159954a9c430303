package command

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rein/rein/internal/core/briefing"
	"github.com/rein/rein/internal/core/compact"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/state/transcript"
)

// The commands in this file show and change what the model sees.

func (c *Call) between(work func(*compact.Shaper, *compact.Scene) error) (err error) {
	c.usage, err = c.Agent.Between(c.emit, work)
	return err
}

func (c *Call) context() (text string, err error) {
	word, file := cutWord(c.arguments)
	if word != "" && word != "dump" {
		return "", errors.New("it takes no argument but dump, or dump FILE")
	}
	if file != "" {
		if err := c.needsUser("leave out the file, and redirect the output"); err != nil {
			return "", err
		}
	}
	if word == "" {
		return describeContext(c.Status().Model, c.Measure(), &c.Agent.Shaper), nil
	}
	err = c.between(func(_ *compact.Shaper, scene *compact.Scene) error {
		// What waits for the next request belongs in the picture, but stays waiting.
		history := slices.Clone(*scene.History)
		for _, block := range c.Reminders() {
			history = append(history, &message.Message{Role: message.User, Blocks: []message.Block{block}})
		}
		scene.History = &history
		text, err = c.dump(scene, file)
		return err
	})
	return text, err
}

func describeContext(model string, r compact.Report, shaper *compact.Shaper) string {
	head := fmt.Sprintf("%s: about %d of %d tokens (%d%%). The shapers act at %d.\n", model, r.Size, r.Window, 100*r.Size/r.Window, r.Trigger)
	if r.Guessed {
		head += "The window is a guess, until the server reveals it.\n"
	}
	const barWidth = 30
	var parts []string
	for _, part := range r.Parts {
		parts = append(parts, fmt.Sprintf("  %s\t%7d\t%s", part.Name, part.Tokens, strings.Repeat("█", (barWidth*part.Tokens+r.Size/2)/max(r.Size, 1))))
	}
	parts = append(parts, "\t\t", "Removed by\t\t")
	for _, name := range []string{compact.Budget, compact.Snip, compact.Microcompact, compact.Collapse, compact.AutoCompact} {
		parts = append(parts, fmt.Sprintf("  %s\t%7d\t%s", name, shaper.Freed[name], map[bool]string{false: "off"}[shaper.On[name]]))
	}
	return head + "\n" + table(parts...)
}

// dump writes the body of the next request, up to where the next prompt goes.
func (c *Call) dump(scene *compact.Scene, file string) (string, error) {
	encoder, ok := scene.Model.Client.(provider.Encoder)
	if !ok {
		return "", errors.New("this model's requests cannot be shown")
	}
	body, err := encoder.Encode(scene.Request(*scene.History))
	if err != nil {
		return "", err
	}
	if file == "" {
		return string(body), nil
	}
	path := c.Workspace.Abs(file)
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", fmt.Errorf("%w: name a new file", err)
	}
	_, err = out.Write(body)
	return "The next request is in " + path + ". Your next prompt goes at its end.", errors.Join(err, out.Close())
}

func (c *Call) compact() (text string, err error) {
	err = c.between(func(shaper *compact.Shaper, scene *compact.Scene) error {
		before := shaper.Report(scene).Size
		err := shaper.Compact(c.ctx, scene, c.arguments)
		text = fmt.Sprintf("Compacted from about %d to %d tokens. /summary shows the summary, and can edit or undo it.", before, shaper.Report(scene).Size)
		return err
	})
	if errors.Is(err, compact.ErrNothingToCompact) {
		return "There is nothing to compact yet.", nil
	}
	return text, err
}

func (c *Call) summary() (string, error) {
	current, err := compact.Summary(c.Agent.History())
	switch word, text := cutWord(c.arguments); {
	case err != nil || word == "":
		return current, err
	case word == "edit" && text != "":
		return "The summary is replaced.", c.between(func(shaper *compact.Shaper, scene *compact.Scene) error { return shaper.EditSummary(scene, text) })
	case word == "undo":
		return "The compaction is undone. If the conversation is too long now, it is compacted again before the next request.", c.uncompact()
	}
	return "", errors.New("it takes no argument but undo, or edit and the new text")
}

func (c *Call) uncompact() error {
	err := c.ReadLog(func(log *transcript.Log) error { return c.Record.Writer.Uncompact(log.Conversation().Boundary) })
	if err != nil {
		return err
	}
	if err := c.Reread(); err != nil {
		return err
	}
	// The history has the instruction files from before the compaction, and as that told them again.
	return c.between(func(shaper *compact.Shaper, scene *compact.Scene) error {
		shaper.DropRepeats(scene, briefing.Repeats(*scene.History))
		return nil
	})
}

func (c *Call) initPrompt() string {
	return strings.TrimSpace(briefing.InitPrompt() + "\n\n" + c.arguments)
}

func (c *Call) memory() (string, error) {
	var rows []string
	for _, file := range c.Briefing.Files() {
		rows = append(rows, fmt.Sprintf("%s\t%s\t%d tokens", file.Kind, file.Path, file.Tokens))
	}
	text := "No instruction file is loaded. /init writes one.\n"
	if rows != nil {
		text = table(rows...)
	}
	if dir := c.Gate.Policy().MemoryDir; dir != "" {
		return text + "Auto memory is in " + dir + ". Its files are yours to edit.", nil
	}
	return text + "Auto memory is off.", nil
}
