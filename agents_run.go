package rein

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/tool/job"
)

// begin announces the work, from which time the agent takes messages.
func (a *assignment) begin(child *Session) {
	a.admit(child)
	a.saveMeta()
	a.tell(a.report.Started)
}

// tell gives the user's session an event, unless a hook's own events stand for the agent.
func (a *assignment) tell(e Event) {
	if a.forHook == nil {
		a.caller.crew.lead.out.Post(e)
	}
}

// admit names the session that takes messages for the agent, if any does.
func (a *assignment) admit(session *Session) {
	a.caller.crew.mu.Lock()
	defer a.caller.crew.mu.Unlock()
	a.session = session
}

// run does the work, closes the agent's session, and completes the report.
func (a *assignment) run(ctx context.Context, child *Session) {
	defer close(a.done)
	defer a.stop(nil)
	var last TurnEnded
	for e := range child.stream(ctx, func(ctx context.Context, emit func(Event)) { last = child.work(ctx, emit) }) {
		a.relay(e)
	}
	a.admit(nil)
	if a.Type == subagent.Fork || child.options.NoTranscript {
		a.conversation = child.conversationOf(child.agent.History())
	}
	if err := child.Close(); err != nil {
		child.crew.lead.out.Notice(fmt.Sprintf("Agent %s: %v.", a.report.Started.Name, err))
	}
	close(a.halted)
	a.end(ctx, last)
}

// end takes the last turn of work that has stopped for good.
func (a *assignment) end(ctx context.Context, last TurnEnded) {
	c := a.caller.crew
	c.mu.Lock()
	status := a.status
	c.mu.Unlock()
	ended := AgentEnded{ID: a.ID, CallID: a.CallID, Status: job.Completed, Text: last.Text, Err: last.Err,
		Calls: status.Calls, Usage: status.Usage, CostUSD: status.CostUSD, Duration: time.Since(status.Started)}
	switch {
	case ended.Err != nil && ctx.Err() != nil:
		ended.Status, ended.Err = job.Stopped, context.Cause(ctx)
	case last.Stop == event.AbortedTools: // The user's answer has ended the turn.
		ended.Status, a.report.EndsTurn = job.Stopped, true
	case ended.Err != nil:
		ended.Status = job.Failed
	}
	a.report.Ended, a.Finished = &ended, true
	a.saveMeta()
	c.dismiss(a)
	a.tell(ended)
}

func (a *assignment) saveMeta() {
	if lead := a.caller.crew.lead; !lead.options.NoTranscript {
		if err := a.Save(lead.record.Path); err != nil {
			lead.out.Notice(fmt.Sprintf("The agent %s is not recorded: %v.", a.report.Started.Name, err))
		}
	}
}

// relay passes one of the agent's events to the user's session.
func (a *assignment) relay(e Event) {
	a.count(e)
	name := a.report.Started.Name
	switch own := e.(type) {
	case Question:
		own.Agent, own.AgentID = name, a.ID
		e = own
	case Notice:
		e = Notice{Text: "Agent " + name + ": " + own.Text}
	default:
		e = AgentEvent{ID: a.ID, CallID: a.CallID, Event: e}
	}
	a.tell(e)
}

// count keeps the agent's status up to date.
func (a *assignment) count(e Event) {
	c := a.caller.crew
	c.mu.Lock()
	defer c.mu.Unlock()
	book := func(usage Usage, costUSD float64) {
		a.status.Usage, a.status.CostUSD = a.status.Usage.Plus(usage), a.status.CostUSD+costUSD
	}
	switch e := e.(type) {
	case ReplyEnded:
		book(e.Usage, e.CostUSD)
	case ReplyWithdrawn:
		book(e.Usage, e.CostUSD)
	case SideRequest:
		book(e.Usage, e.CostUSD)
	case CallDecided:
		a.status.Step = plain.Line(e.Tool+" "+e.Summary, 200)
	case CallEnded:
		a.status.Calls++
	}
}

// work is a subagent's side of an assignment. It goes on for as long as a job
// of its own, or its caller, has more to tell it.
func (s *Session) work(ctx context.Context, emit func(Event)) TurnEnded {
	if !s.servers.Hub.IsEmpty() {
		s.followServers(ctx)
	}
	s.hooks.StartAgent(ctx)
	if err := s.preloadSkills(ctx); err != nil {
		return TurnEnded{Err: err}
	}
	s.takeUpSkill(ctx)
	s.prompt = []Block{message.Text(message.Defuse(s.assignment.report.Started.Prompt))}
	if s.isTeammate() {
		return s.serveTeam(ctx, emit)
	}
	for {
		ended := s.runOnce(ctx, emit)
		if ended.Err != nil || !s.awaitJob(ctx, emit) && s.takeNoMessages() {
			if ended.Err == nil {
				ended.Err = context.Cause(ctx)
			}
			return ended
		}
	}
}

// takeNoMessages shuts the agent's door, and reports true unless a message has just come in.
func (s *Session) takeNoMessages() bool {
	s.crew.mu.Lock()
	defer s.crew.mu.Unlock()
	_, hasMessage, _ := s.jobs.Status()
	if !hasMessage {
		s.assignment.session = nil
	}
	return !hasMessage
}

// preloadSkills gives a new agent the text of its definition's skills. Nobody
// has approved their use, so they allow no tool.
func (s *Session) preloadSkills(ctx context.Context) error {
	if len(s.agent.History()) > 0 {
		return nil
	}
	for _, name := range s.definition().Skills {
		found := s.skills.Catalog().Find(strings.TrimPrefix(name, "/"))
		if found == nil || s.gate.Policy().DeniesSkill(found.Names()) {
			s.out.Notice(fmt.Sprintf("It starts without the skill %.80q, which is missing or denied.", name))
			continue
		}
		opened, err := found.Open()
		if err != nil {
			return fmt.Errorf("its skill %s cannot be read: %w", name, err)
		}
		values := skill.Values{ProjectDir: s.workspace.Root, SessionID: s.record.ID, Effort: cmp.Or(s.agent.Reasoning.Effort, "default")}
		text, _, err := opened.Render(values, func(command string) (string, error) { return s.runInline(ctx, opened, permission.Loan{}, command) })
		if err != nil {
			return fmt.Errorf("its skill %s was not loaded: %w", name, err)
		}
		block := s.skills.Used(found, text)
		if !slices.ContainsFunc(s.reminders, func(b Block) bool { return b.Text == block.Text }) { // A first prompt may have been refused.
			s.reminders = append(s.reminders, block)
		}
	}
	return nil
}
