package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/core/scheduler"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/schedule"
)

// loopPrompt schedules a loop, and returns its prompt: the first run is the user's own turn.
func (c *Call) loopPrompt() string {
	if words := strings.Fields(c.arguments); len(words) == 0 || len(words) == 1 && words[0] == "list" || len(words) <= 2 && words[0] == "stop" {
		return ""
	}
	prompt, interval, err := scheduler.ParseLoop(c.arguments)
	name, _ := c.Parse(prompt)
	if _, isOwn := find(name); isOwn {
		err = fmt.Errorf("/%s cannot be repeated: give a prompt, or a skill", name)
	}
	if c.refusal = errors.Join(c.Clock.WhyOff(), err); c.refusal != nil {
		return ""
	}
	e, note, err := c.Clock.Loop(prompt, interval)
	if c.refusal = err; err != nil {
		return ""
	}
	c.Remind(message.Reminder(note))
	c.Out.Post(event.Notice{Text: fmt.Sprintf("The loop %s runs now, and then %s for up to 7 days. /loop stop ends it.", e.ID, e.When())})
	return prompt
}

func (c *Call) loop() (string, error) {
	switch word, id := cutWord(c.arguments); {
	case c.refusal != nil:
		return "", c.refusal
	case word == "stop":
		return c.stopLoops(id)
	}
	rows := []string{"ID\tWhen\tNext\tFrom\tPrompt"}
	for _, e := range c.Clock.List() {
		from := "the model"
		if e.ByUser {
			from = "you"
		} else if e.Durable {
			from = "the project"
		}
		next := schedule.Clock(e.Due())
		if e.Durable && !c.Setup.Now().Trusted() {
			next = "once trusted"
		}
		rows = append(rows, strings.Join([]string{e.ID, e.When(), next, from, plain.Line(e.Prompt, 60)}, "\t"))
	}
	if len(rows) == 1 {
		return "Nothing is scheduled. /loop 10m PROMPT repeats a prompt, and without an interval the model sets the pace.", nil
	}
	return table(rows...) + c.describeBudget(), nil
}

// stopLoops ends one entry, or all but the project's.
func (c *Call) stopLoops(id string) (string, error) {
	entries := slices.DeleteFunc(c.Clock.List(), func(e schedule.Entry) bool { return e.Durable })
	if id != "" && id != "all" {
		e, err := c.Clock.Find(id)
		if err != nil {
			return "", fmt.Errorf("%w: /loop lists them", err)
		}
		if err := c.needsUser("edit .claude/scheduled_tasks.json, or ask the model"); err != nil && e.Durable {
			return "", err
		}
		entries = []schedule.Entry{e}
	}
	var ids []string
	for _, e := range entries {
		if err := c.Clock.Remove(e); err != nil {
			return "", err
		}
		ids = append(ids, e.ID)
	}
	text := "The session has nothing scheduled."
	if ids != nil {
		text = "Stopped " + strings.Join(ids, ", ") + "."
		c.Remind(message.Reminder("The user has stopped these scheduled prompts: " + strings.Join(ids, ", ") + "."))
	}
	if (id == "" || id == "all") && len(c.Clock.State().Entries) > 0 {
		text += " The project's own go on: /loop lists them, and /loop stop ID ends one."
	}
	return text, nil
}

func (c *Call) proactive() (string, error) {
	switch why := c.Clock.WhyOff(); {
	case why != nil:
		return "", why
	case c.arguments == "on" || c.arguments == "off":
		if c.arguments == "off" && c.Clock.State().Proactive {
			c.Remind(message.Reminder("Proactive mode is off: there are no more ticks."))
		}
		c.Clock.SetProactive(c.arguments == "on")
	case c.arguments != "":
		return "", errors.New("say on or off")
	}
	if !c.Clock.State().Proactive {
		return "Proactive mode is off.", nil
	}
	return fmt.Sprintf("Proactive mode is on. After %s of quiet, the model goes on with the conversation's work or with HEARTBEAT.md, or sleeps.\n%s",
		schedule.Span(c.Clock.Settings().Tick), c.describeBudget()), nil
}

func (c *Call) describeBudget() string {
	used, err := c.Clock.Used()
	if err != nil {
		return fmt.Sprintf("Unattended work is paused, since %v.", err)
	}
	limit := c.Clock.Settings().Daily
	text := fmt.Sprintf("Today, unattended work has cost $%.2f of $%g", used.CostUSD, limit.CostUSD)
	if used.Turns > 0 || !c.Status().Priced {
		text += fmt.Sprintf(", and used %d of %d turns without a price", used.Turns, limit.Turns)
	}
	if why := c.Clock.State().Paused; why != "" {
		text += ".\nIt is paused, since " + why
	}
	return text + "."
}
