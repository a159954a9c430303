package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/state/schedule"
	"github.com/rein/rein/internal/tool"
)

// Tools returns the model's. All are deferred, but for Sleep in a session that starts proactive.
func (s *Scheduler) Tools() []tool.Tool {
	return []tool.Tool{{
		Name: "CronCreate", Deferred: true,
		Description: "Schedule a prompt for yourself, once or again and again. It runs while this session is open and idle, and comes back if the session is resumed. " +
			"One that recurs may start a little late, and ends after 7 days. Write the prompt so that it makes sense on its own.",
		Schema: `{"type": "object", "required": ["cron", "prompt"], "properties": {
			"cron": {"type": "string", "description": "minute hour day month weekday, in local time: \"*/10 * * * *\", \"30 9 * * 1-5\""},
			"prompt": {"type": "string"},
			"recurring": {"type": "boolean", "description": "False runs it once, at the next match. Default: true"},
			"durable": {"type": "boolean", "description": "Keep it in the project, for any session there. Only if the user wants it to outlive this one"}}}`,
		Prepare: tool.Typed(s.prepareCreate),
	}, {
		Name: "CronList", Deferred: true,
		Description: "List the scheduled prompts and loops, with their ids.",
		Schema:      `{"type": "object", "properties": {}}`,
		Prepare: tool.Typed(func(struct{}) (tool.Call, error) {
			call := sessionCall("", s.list)
			call.Concurrent = true
			return call, nil
		}),
	}, {
		Name: "CronDelete", Deferred: true,
		Description: "Stop a scheduled prompt or a loop.",
		Schema:      `{"type": "object", "required": ["id"], "properties": {"id": {"type": "string"}}}`,
		Prepare:     tool.Typed(s.prepareDelete),
	}, {
		Name: "ScheduleWakeup", Deferred: true,
		Description: "Set the next run of a loop that you pace, or wake yourself with a prompt after a delay. Then end your turn.",
		Schema: `{"type": "object", "properties": {
			"delaySeconds": {"type": "number", "description": "60 to 3600"},
			"reason": {"type": "string", "description": "Why that long, for the user"},
			"prompt": {"type": "string", "description": "What to do then. A running loop keeps its own"},
			"stop": {"type": "boolean", "description": "End the loop instead"},
			"noop": {"type": "boolean"}}}`,
		Prepare: tool.Typed(s.prepareWakeup),
	}, {
		Name: "Sleep", Deferred: !s.State().Proactive,
		Description: "In proactive mode, end your turn and get no tick for a time. A message from the user wakes you.",
		Schema:      `{"type": "object", "required": ["seconds"], "properties": {"seconds": {"type": "number", "description": "30 to 28800"}}}`,
		Prepare:     tool.Typed(s.prepareSleep),
	}}
}

// IsTool reports whether a tool is one of those.
func IsTool(name string) bool {
	return slices.Contains([]string{"CronCreate", "CronList", "CronDelete", "ScheduleWakeup", "Sleep"}, name)
}

func sessionCall(summary string, run func() tool.Result) tool.Call {
	return tool.Call{Summary: summary, Effect: effect.Effect{Kind: effect.Session}, Run: func(context.Context, string) tool.Result { return run() }}
}

// projectCall is a call that changes the project's file. It needs approval, since later sessions act on that.
func (s *Scheduler) projectCall(summary string, run func() tool.Result) tool.Call {
	call := sessionCall(summary, func() tool.Result {
		if err := s.host.MayWrite(s.host.Project.Path()); err != nil {
			return tool.Failf("The project's schedule cannot be changed, since %v.", err)
		}
		return run()
	})
	call.Effect = effect.Effect{Kind: effect.Unknown, MayWrite: true}
	return call
}

// A listing is an entry in the words of the Agent SDK.
type listing struct {
	ID        string `json:"id"`
	Cron      string `json:"cron"`
	When      string `json:"humanSchedule"`
	Prompt    string `json:"prompt"`
	Recurring bool   `json:"recurring"`
	Durable   bool   `json:"durable"`
	Next      int64  `json:"nextFireAt"`
}

func listingOf(e schedule.Entry) listing {
	return listing{e.ID, e.Expression(), e.When(), e.Prompt, e.Recurs(), e.Durable, e.Due().UnixMilli()}
}

type createInput struct {
	Cron      string `json:"cron"`
	Prompt    string `json:"prompt"`
	Recurring *bool  `json:"recurring"`
	Durable   bool   `json:"durable"`
}

func (s *Scheduler) prepareCreate(in createInput) (tool.Call, error) {
	e := schedule.Entry{ID: "new", Cron: in.Cron, Prompt: in.Prompt, Once: in.Recurring != nil && !*in.Recurring, Durable: in.Durable, Created: now()}
	if in.Cron == "" {
		return tool.Call{}, errors.New(`give a cron expression, such as "30 9 * * 1-5"`)
	} else if err := e.Validate(); err != nil {
		return tool.Call{}, err
	}
	summary := e.When() + ": " + plain.Line(e.Prompt, 200)
	create := func() tool.Result {
		s.mu.Lock()
		defer s.mu.Unlock()
		e, err := s.add(e)
		if err != nil {
			return tool.Failf("It is not scheduled: %v.", err)
		}
		return tool.Text(fmt.Sprintf("Scheduled as %s (%s), first on %s. It is now %s.%s", e.ID, e.When(), schedule.Clock(e.Due()), schedule.Clock(now()), s.caveats(e)), listingOf(e))
	}
	if e.Durable {
		return s.projectCall("for any session here, "+summary, create), nil
	}
	return sessionCall(summary, create), nil
}

func (s *Scheduler) caveats(e schedule.Entry) (text string) {
	if e.Recurs() {
		text += " It ends after 7 days."
	}
	if e.Durable {
		text += " It is in .claude/scheduled_tasks.json, and runs while a session is open in this folder."
	}
	if e.Durable && !s.host.Trusted() {
		text += " It will not run until the user trusts this folder (rein trust): tell them."
	}
	return text
}

func (s *Scheduler) list() tool.Result {
	jobs, text := []listing{}, ""
	for _, e := range s.List() {
		jobs = append(jobs, listingOf(e))
		text += fmt.Sprintf("%s  %s  next %s  durable=%t  %s\n", e.ID, e.When(), schedule.Clock(e.Due()), e.Durable, plain.Line(e.Prompt, 500))
	}
	if text == "" {
		text = "Nothing is scheduled.\n"
	}
	return tool.Text(text+"It is now "+schedule.Clock(now())+".", map[string]any{"jobs": jobs})
}

type deleteInput struct {
	ID string `json:"id"`
}

func (s *Scheduler) prepareDelete(in deleteInput) (tool.Call, error) {
	// Only the entry that is found now is deleted, so what was approved is what happens.
	e, err := s.Find(in.ID)
	remove := func() tool.Result {
		if err != nil {
			return tool.Failf("%v. CronList shows them.", err)
		} else if err := s.Remove(e); err != nil {
			return tool.Failf("It is still scheduled: %v.", err)
		}
		return tool.Text("Stopped "+e.ID+".", in)
	}
	if e.Durable {
		return s.projectCall(in.ID, remove), nil
	}
	return sessionCall(in.ID, remove), nil
}

type wakeupInput struct {
	Delay  *float64 `json:"delaySeconds"`
	Reason string   `json:"reason"`
	Prompt string   `json:"prompt"`
	Stop   bool     `json:"stop"`
}

type wakeupDetails struct {
	At        int64   `json:"scheduledFor"`
	Delay     float64 `json:"clampedDelaySeconds"`
	Clamped   bool    `json:"wasClamped"`
	Stopped   bool    `json:"stopped,omitempty"`
	Cancelled int     `json:"cancelledWakeups,omitempty"`
}

func (s *Scheduler) prepareWakeup(in wakeupInput) (tool.Call, error) {
	if in.Stop {
		return sessionCall("stop", s.stopPaced), nil
	} else if in.Delay == nil {
		return tool.Call{}, errors.New("give delaySeconds, or stop")
	}
	delay := clamp(*in.Delay, time.Minute, time.Hour)
	return sessionCall(strings.TrimSuffix(schedule.Span(delay)+": "+plain.Line(in.Reason, 200), ": "), func() tool.Result {
		e, err := s.wakeAt(now().Add(delay), in.Prompt)
		if err != nil {
			return tool.Failf("No wake-up is set: %v.", err)
		}
		details := wakeupDetails{At: e.Wake.UnixMilli(), Delay: delay.Seconds(), Clamped: *in.Delay < 60 || *in.Delay > 3600}
		return tool.Text(fmt.Sprintf("%s runs in %s. End your turn when you are done.%s", e.ID, schedule.Span(delay), s.caveats(e)), details)
	}), nil
}

// wakeAt sets the next run of the paced loop that is running, or else of the model's own one.
func (s *Scheduler) wakeAt(wake time.Time, prompt string) (schedule.Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.own.Entries, func(e schedule.Entry) bool { return e.IsPaced() && s.isRunning(e.ID) })
	if i >= 0 {
		s.current.isPaced = true
	} else if i = slices.IndexFunc(s.own.Entries, func(e schedule.Entry) bool { return e.IsPaced() && !e.ByUser }); i < 0 {
		return s.add(schedule.Entry{Prompt: prompt, Wake: wake})
	}
	e := s.own.Entries[i]
	if e.Wake = wake; !e.ByUser && prompt != "" {
		e.Prompt = prompt
	}
	if err := e.Validate(); err != nil {
		return e, err
	}
	s.own.Entries[i] = e
	s.save()
	return e, nil
}

// stopPaced ends the paced loop that is running, or else all of them.
func (s *Scheduler) stopPaced() tool.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	details := wakeupDetails{Stopped: true}
	isWithin := s.current != nil && s.current.Entry.ID != "" && s.current.Entry.IsPaced()
	for _, e := range slices.Clone(s.own.Entries) {
		if e.IsPaced() && (!isWithin || s.isRunning(e.ID)) && s.drop(e.ID) {
			details.Cancelled++
		}
	}
	return tool.Text(fmt.Sprintf("Loops ended: %d. One with a fixed schedule needs CronDelete.", details.Cancelled), details)
}

type sleepInput struct {
	Seconds float64 `json:"seconds"`
}

func (s *Scheduler) prepareSleep(in sleepInput) (tool.Call, error) {
	end, _ := s.endOfSleep(in.Seconds)
	return sessionCall(schedule.Span(time.Until(end)), func() tool.Result {
		text, wake, err := s.sleep(in.Seconds)
		if err != nil {
			return tool.Failf("%v.", err)
		}
		result := tool.Text(text, map[string]int64{"wakeAt": wake.UnixMilli()})
		result.Rests = true
		return result
	}), nil
}

// ForHooks returns the session's own entries as a Stop hook gets them.
func (s *Scheduler) ForHooks() []map[string]any {
	const maxChars = 1000
	crons := []map[string]any{}
	for _, e := range s.State().Entries {
		if prompt := []rune(e.Prompt); len(prompt) > maxChars {
			e.Prompt = fmt.Sprintf("%s… [+%d chars]", string(prompt[:maxChars]), len(prompt)-maxChars)
		}
		if !e.Durable && (!e.IsPaced() || !e.Wake.IsZero()) {
			crons = append(crons, map[string]any{"id": e.ID, "schedule": e.Expression(), "recurring": e.Recurs(), "prompt": e.Prompt})
		}
	}
	return crons
}
