package feed

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/surface/tui/style"
)

const (
	// maxSteps of an agent are kept for the full view. Its transcript has all.
	maxSteps   = 200
	reportRows = 3
)

// An agent is one stretch of a subagent's work.
type agent struct {
	rein.AgentStarted
	// own follows its calls as the feed does the session's. Its entries are the steps.
	own     Feed
	refused int
	// call is the open call that waits for it, and will show its end. It may be nil.
	call *call
	// byUser is true while the turn of the user's own command waits for it.
	byUser bool
	ended  *rein.AgentEnded
}

func (f *Feed) agentStarted(e rein.AgentStarted) {
	if f.agents == nil {
		f.agents = map[string]*agent{}
	}
	a := &agent{AgentStarted: e}
	f.agents[e.ID] = a
	if c := f.call(e.CallID); c != nil {
		if c.agent = a; !e.Background {
			a.call = c
		}
	} else if e.ParentID == "" && !e.Background {
		a.byUser, f.delegate = true, a
	}
	if f.Look.Words && (a.call != nil || a.byUser) { // Nothing else shows that it is at work.
		f.Add(Note("The agent %s has begun: %s", e.Name, e.Description))
	}
}

func (f *Feed) agentStep(e rein.AgentEvent, now time.Time) {
	a := f.agents[e.ID]
	if a == nil {
		return
	}
	switch step := e.Event.(type) {
	case rein.CallDecided:
		if step.CallID != "" {
			a.own.calls = append(a.own.calls, &call{id: step.CallID, input: wholeInput(step.Tool, step.Input)})
		}
		if a.own.decided(step, now); !step.Allowed {
			a.refused++
		} else if f.Look.Words && (a.call != nil || a.byUser) {
			f.Add(Note("%s: %s %s", a.Name, step.Tool, step.Summary))
		}
	case rein.CallEnded:
		a.own.Keep(a.own.closeCall(step, now).entry())
		a.own.entries = slices.Delete(a.own.entries, 0, max(len(a.own.entries)-maxSteps, 0))
	case rein.Retrying:
		f.Add(Warning(fmt.Sprintf("Agent %s: %s", a.Name, retry(step))))
	}
}

func (f *Feed) agentEnded(e rein.AgentEnded) {
	a := f.agents[e.ID]
	if a == nil {
		return
	}
	delete(f.agents, e.ID)
	if a.ended = &e; a.byUser {
		e.Text = "" // It ends the turn.
	}
	if a.call == nil {
		f.Add((&call{tool: "Agent", agent: a, took: e.Duration, failed: e.Err != nil}).entry())
	}
}

// leave lets the agent of a call that has ended go on without it, if it does.
func (a *agent) leave(c *call) {
	if a.call == nil || a.ended == nil {
		a.call, c.job, c.output = nil, a.ID, ""
	}
}

func (a *agent) facts() []string {
	facts := spent(a.ended.Calls, a.ended.Usage, a.ended.CostUSD)
	if a.refused > 0 {
		facts = append(facts, fmt.Sprint(a.refused, " refused"))
	}
	return facts
}

// spent gives tokens in the place of a cost that is not known.
func spent(calls int, usage rein.Usage, usd float64) (facts []string) {
	if calls > 0 {
		facts = append(facts, phrase.Count(calls, "call"))
	}
	if tokens := usage.Prompt() + usage.Output; usd > 0 {
		facts = append(facts, Dollars(usd))
	} else if tokens > 0 {
		facts = append(facts, Tokens(tokens)+" tokens")
	}
	return facts
}

// body draws the start of the report or, in full, the task, each step and the whole report.
func (a *agent) body(l Look) (rows []string) {
	if l.Full {
		rows = l.wrap(style.Italic, 0, a.Prompt)
		for _, step := range a.own.entries {
			rows = append(rows, step.Rows(l)...)
		}
	}
	if a.ended.Err != nil {
		rows = append(rows, l.wrap(style.Warning, 0, sentence(a.ended.Err.Error()))...)
	}
	text := strings.TrimSpace(a.ended.Text)
	if text == "" {
		return rows
	}
	report := l.wrap(style.Faint, 0, text)
	if last := report[len(report)-1]; !l.Full && len(report) > reportRows+2 && strings.Contains(last, "VERDICT: ") {
		return slices.Concat(rows, l.fold(report[:len(report)-1], reportRows), []string{last})
	}
	return append(rows, l.fold(report, reportRows)...)
}

// Progress says how an agent's work stands, but for its step.
func Progress(a rein.AgentStatus, now time.Time) string {
	return strings.Join(append(spent(a.Calls, a.Usage, a.CostUSD), Elapsed(max(now.Sub(a.Started), 0))), " · ")
}

// Step returns what an agent is doing.
func Step(a rein.AgentStatus) string { return cmp.Or(a.Step, "Waiting for the model") }

// working draws an agent at work, with its step on a second row if there is room for that.
func (l Look) working(a rein.AgentStatus, mark string, now time.Time, twoRows bool) []string {
	c := &call{tool: "Agent", agent: &agent{AgentStarted: rein.AgentStarted{Name: a.Name, Description: a.Description, Color: a.Color}}}
	if a.Step == "idle" { // A teammate between its turns.
		mark = "·"
	}
	if !twoRows {
		c.agent.Description = cmp.Or(a.Step, a.Description)
	}
	rows := []string{c.head(l, l.Paint(style.Accent, mark), l.Paint(style.Faint, Progress(a, now)))}
	if twoRows {
		rows = append(rows, strings.Repeat(" ", indent)+l.Paint(style.Faint, plain.Line(Step(a), l.Width-indent)))
	}
	return rows
}

// Agents draws those at work that no running call shows, in at most so many rows.
func (f *Feed) Agents(spinner string, now time.Time, maxRows int) (rows []string) {
	l := f.Look
	others := slices.DeleteFunc(slices.Clone(f.Working), func(status rein.AgentStatus) bool {
		a := f.agents[status.ID]
		return a == nil || a.call != nil
	})
	shown := others
	if len(others) > maxRows {
		shown = others[:max(maxRows-1, 0)]
	}
	for _, a := range shown {
		rows = append(rows, l.working(a, spinner, now, 2*len(others) <= maxRows)...)
	}
	if hidden := len(others) - len(shown); hidden > 0 && maxRows > 0 {
		rows = append(rows, l.Paint(style.Faint, style.Cut("  and "+phrase.Count(hidden, "other agent")+": see /agents", l.Width)))
	}
	return rows
}
