package rein

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/state/team"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/tool/job"
)

// maxAgents is how many subagents of a session may be at work at once.
const maxAgents = 128

// A crew is the subagents of a session, at every depth.
type crew struct {
	// lead is the user's own session.
	lead *Session

	mu sync.Mutex
	// working are in the order in which they started.
	working []*assignment
	// unrecorded are the agents that have ended, and that no transcript could bring back.
	unrecorded []*member
}

// A member is a subagent, through every stretch of its work.
type member struct {
	transcript.Meta
	definition *subagent.Definition
	// team is nil unless it is a teammate.
	team *team.Team
	// conversation is what it goes on from, if its transcript does not hold that.
	conversation *transcript.Conversation
	// resumed is true if it has worked before.
	resumed bool
	// skill is set if its task is one, and forHook, its model, if a hook has started it.
	skill   *readySkill
	forHook *provider.Model
}

// An assignment is one stretch of a member's work: from a prompt to its report.
type assignment struct {
	*member
	caller *Session
	stop   context.CancelCauseFunc
	// detach is closed to move the work to the background, halted once nothing of it
	// runs any more, and done once the user has been told and report has its Ended.
	detach, halted, done chan struct{}
	report               subagent.Report

	// The crew's mu guards the rest. session is nil unless the agent can take a message.
	session *Session
	status  AgentStatus
	isIdle  bool
}

var errAgentStopped = errors.New("it was stopped")

// delegate starts an agent. It is called by whoever holds the turn, or by one of its calls.
func (s *Session) delegate(ctx context.Context, definition *subagent.Definition, task subagent.Task) (subagent.Report, error) {
	if why := s.whyTypeIsDenied(definition.Name); why != "" {
		return subagent.Report{}, errors.New(why)
	}
	m, err := s.newMember(ctx, definition, task)
	if err != nil {
		return subagent.Report{}, err
	}
	if m.team, err = s.teamFor(definition, task); err != nil {
		return subagent.Report{}, err
	}
	return s.assign(ctx, m, task)
}

func (s *Session) memberFor(definition *subagent.Definition, task subagent.Task) *member {
	return &member{definition: definition, Meta: transcript.Meta{
		ID: newAgentID(), Type: definition.Name, Name: task.Name, Description: task.Title(), ParentID: s.agentID(), Depth: s.depth() + 1,
		Mode: task.Mode, Effort: task.Effort, Dir: s.workspace.Abs(cmp.Or(task.Dir, ".")), Isolation: cmp.Or(task.Isolation, definition.Isolation),
	}}
}

// newMember checks what a task asks for, and chooses the model.
func (s *Session) newMember(ctx context.Context, definition *subagent.Definition, task subagent.Task) (*member, error) {
	m := s.memberFor(definition, task)
	if task.Dir != "" {
		if info, err := os.Stat(m.Dir); !s.workspace.Contains(m.Dir) || s.workspace.Hides(m.Dir) || err != nil || !info.IsDir() {
			return nil, fmt.Errorf("its cwd must be a folder within the working folders, which %s is not", m.Dir)
		}
	}
	own, _, _ := s.tuned()
	model, err := s.models.ForAgent(ctx, own[0], definition, task.Model)
	if err != nil {
		return nil, err
	}
	if m.Model = model.Name; definition.Name == subagent.Fork {
		m.conversation = s.copyOfConversation()
	}
	return m, nil
}

func newAgentID() string {
	var random [8]byte
	rand.Read(random[:])
	return fmt.Sprintf("a%x", random)
}

// assign sets a member to work, and waits for it unless it is to work in the background.
func (s *Session) assign(ctx context.Context, m *member, task subagent.Task) (subagent.Report, error) {
	if s.team.worker != nil {
		return subagent.Report{}, errors.New("a teammate in a process of its own starts no agents")
	}
	task.Background = (task.Background || m.definition.Background || m.team != nil) && s.mayBackground()
	life, stop := context.WithCancelCause(context.Background())
	a := &assignment{member: m, caller: s, stop: stop, detach: make(chan struct{}), halted: make(chan struct{}), done: make(chan struct{})}
	a.describe(task)
	if err := s.crew.enlist(a); err != nil {
		stop(nil)
		return subagent.Report{}, err
	}
	child, err := s.openChild(ctx, a)
	if err != nil {
		stop(nil)
		s.crew.dismiss(a)
		return subagent.Report{}, err
	}
	launched := a.report // From here on the report is the work's, until that is done.
	if task.Background {
		child.gate.MoveToBackground()
	}
	a.begin(child)
	go a.run(life, child)
	if !task.Background {
		defer context.AfterFunc(ctx, func() { stop(context.Cause(ctx)) })()
		select {
		case <-a.done:
			return a.report, nil
		case <-a.detach:
			child.gate.MoveToBackground()
		}
	}
	launched.OutputFile = a.becomeJob()
	return launched, nil
}

func (s *Session) mayBackground() bool {
	return !s.setup.Now().Env.IsSet("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS")
}

// describe fills in what is known before the work begins.
func (a *assignment) describe(task subagent.Task) {
	a.CallID, a.Shape, a.Finished = task.CallID, "foreground", false
	if task.Background {
		a.Shape = "background"
	}
	e := AgentStarted{ID: a.ID, ParentID: a.ParentID, CallID: a.CallID, Type: a.Type, Name: cmp.Or(a.Name, a.Type), Description: a.Description,
		Prompt: task.Prompt, Model: a.Model, Color: a.definition.Color, Background: task.Background}
	if lead := a.caller.crew.lead; !lead.options.NoTranscript {
		e.Transcript = transcript.Sidechain(lead.record.Path, a.ID)
	}
	a.report.Started = e
	a.status = AgentStatus{ID: e.ID, CallID: e.CallID, Type: e.Type, Name: e.Name, Description: e.Description, Model: e.Model, Color: e.Color,
		Transcript: e.Transcript, Background: e.Background, Started: time.Now(), Teammate: a.team != nil}
}

// becomeJob lets the caller go on, to be told of the end. It returns the file that will hold the report.
func (a *assignment) becomeJob() (outputFile string) {
	s := a.caller
	outputFile = filepath.Join(s.record.OutputDir, a.ID+".output")
	work := func(ctx context.Context) (status, summary string) {
		defer context.AfterFunc(ctx, func() { a.stop(errAgentStopped) })()
		<-a.done
		if err := errors.Join(os.MkdirAll(s.record.OutputDir, 0o700), os.WriteFile(outputFile, []byte(a.report.Text()+"\n"), 0o600)); err != nil {
			a.report.Notes = append(a.report.Notes, fmt.Sprintf("The output file could not be written: %v.", err))
		}
		if a.team != nil && a.report.WorktreePath != "" { // Its mail cannot say that, since it leaves the team first.
			s.jobs.Post(message.Reminder(a.Name + " has ended. " + strings.Join(a.report.Notes, " ")))
		}
		return a.report.Ended.Status, a.report.Summary()
	}
	s.jobs.Start(job.Job{ID: a.ID, Kind: "local_agent", CallID: a.CallID, Description: a.Description, OutputFile: outputFile,
		Name: a.Name, Awaited: a.team == nil, IsTeammate: a.team != nil, Report: &a.report}, work)
	return outputFile
}

// sendToAgent gives a message to an agent that this conversation has started.
func (s *Session) sendToAgent(ctx context.Context, m subagent.Message) (subagent.Delivery, error) {
	if a, took := s.crew.deliver(s.agentID(), m); took {
		return subagent.Delivery{Message: "The agent is at work, and reads it before its next step."}, nil
	} else if a != nil { // It is just ending.
		select {
		case <-a.done:
		case <-ctx.Done():
			return subagent.Delivery{}, context.Cause(ctx)
		}
	}
	found, err := s.findEnded(m.To)
	if err != nil {
		return subagent.Delivery{}, err
	}
	report, err := s.assign(ctx, found, subagent.Task{Prompt: m.Text, CallID: m.CallID, Background: true})
	if err != nil {
		return subagent.Delivery{}, err
	}
	delivery := subagent.Delivery{Message: "The agent goes on in the background. You will be told when it ends.", ResumedID: found.ID}
	if report.Ended != nil { // Nothing may run in the background.
		delivery.Message = strings.Join(append([]string{report.Summary(), report.Text()}, report.Notes...), "\n")
	}
	return delivery, nil
}

// findEnded returns a member to go on with, on the terms that it had.
func (s *Session) findEnded(idOrName string) (*member, error) {
	m := s.crew.findUnrecorded(s.agentID(), idOrName)
	if m == nil {
		meta, err := transcript.FindAgent(s.crew.lead.record.Path, idOrName)
		switch {
		case errors.Is(err, os.ErrNotExist) || err == nil && meta.ParentID != s.agentID():
			return nil, fmt.Errorf("you have started no agent with the id or name %.80q", idOrName)
		case err != nil:
			return nil, err
		case meta.Type == subagent.Fork:
			return nil, errors.New("a fork does not outlive the process that made it: start another")
		}
		m = &member{Meta: meta}
	}
	if m.definition = s.findDefinition(m.Type); m.definition == nil {
		return nil, fmt.Errorf("there are no agents of the type %.80q any more", m.Type)
	} else if why := s.whyTypeIsDenied(m.Type); why != "" {
		return nil, errors.New(why)
	}
	m.Depth, m.resumed, m.team = s.depth()+1, true, nil
	return m, nil
}

func (m *member) answersTo(parentID, idOrName string) bool {
	return m.ParentID == parentID && (m.ID == idOrName || m.Name == idOrName)
}

func (c *crew) findUnrecorded(parentID, idOrName string) *member {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range slices.Backward(c.unrecorded) {
		if m.answersTo(parentID, idOrName) {
			return new(*m)
		}
	}
	return nil
}

// deliver returns the assignment that a message is for, if there is one, and whether that took it.
func (c *crew) deliver(parentID string, m subagent.Message) (_ *assignment, took bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.working, func(a *assignment) bool { return a.answersTo(parentID, m.To) })
	if i < 0 {
		return nil, false
	}
	a := c.working[i]
	if a.session != nil {
		a.session.jobs.Post(message.Text("The agent that you work for adds:\n" + message.Defuse(m.Text)))
	}
	return a, a.session != nil
}

func (c *crew) enlist(a *assignment) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.working) >= maxAgents {
		return fmt.Errorf("%d agents are at work, which is the limit: wait for some to end", maxAgents)
	}
	if slices.ContainsFunc(c.working, func(other *assignment) bool { return other.ID == a.ID || a.Name != "" && other.Name == a.Name }) {
		return fmt.Errorf("the agent %s is at work already: choose another name, or use SendMessage", cmp.Or(a.Name, a.ID))
	}
	c.working = append(c.working, a)
	return nil
}

func (c *crew) dismiss(a *assignment) {
	const maxUnrecorded = 256
	c.mu.Lock()
	defer c.mu.Unlock()
	c.working = slices.DeleteFunc(c.working, func(other *assignment) bool { return other == a })
	if a.Finished && a.conversation != nil {
		c.unrecorded = slices.DeleteFunc(c.unrecorded, func(m *member) bool { return m.ID == a.ID })
		c.unrecorded = append(c.unrecorded[max(len(c.unrecorded)+1-maxUnrecorded, 0):], a.member)
	}
}

func (c *crew) statuses() (list []AgentStatus) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range c.working {
		status := a.status
		if a.isIdle {
			status.Step = team.Idle
		}
		list = append(list, status)
	}
	return list
}

// stop ends the work of an agent at any depth, and reports whether there was one.
func (c *crew) stop(id string) bool {
	c.mu.Lock()
	i := slices.IndexFunc(c.working, func(a *assignment) bool { return a.ID == id && a.session != nil })
	if i < 0 {
		c.mu.Unlock()
		return false
	}
	a := c.working[i]
	c.mu.Unlock()
	a.stop(errors.New("the user stopped it"))
	<-a.halted
	return true
}

// detach moves the agents that a session waits for to the background, and reports whether there were any.
func (c *crew) detach(caller *Session) (moved bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range c.working {
		if a.caller == caller && !a.status.Background && a.status.CallID != "" {
			a.status.Background, moved = true, true
			close(a.detach)
		}
	}
	return moved
}
