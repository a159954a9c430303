package crew

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/tool/job"
)

// An Assignment is one stretch of a member's work: from a prompt to its report.
type Assignment struct {
	*Member
	// Report is the agent's session's to add to, while that opens and closes.
	Report subagent.Report

	caller *Caller
	stop   context.CancelCauseFunc
	// detach is closed to move the work to the background, halted once nothing of it
	// runs any more, and done once the user has been told and the report has its Ended.
	detach, halted, done chan struct{}

	// The crew's mu guards the rest. inbox is nil unless the agent can take a message.
	inbox  *job.Registry
	status Status
	isIdle bool
}

var errStopped = errors.New("it was stopped")

// describe fills in what is known before the work begins.
func (a *Assignment) describe(task subagent.Task) {
	a.CallID, a.Shape, a.Finished = task.CallID, "foreground", false
	if task.Background {
		a.Shape = "background"
	}
	e := event.AgentStarted{ID: a.ID, ParentID: a.ParentID, CallID: a.CallID, Type: a.Type, Name: cmp.Or(a.Name, a.Type), Description: a.Description,
		Prompt: task.Prompt, Model: a.Model, Color: a.Definition.Color, Background: task.Background}
	if lead := a.caller.Crew.Record; lead.Kept {
		e.Transcript = transcript.Sidechain(lead.Path, a.ID)
	}
	a.Report.Started = e
	a.status = Status{ID: e.ID, CallID: e.CallID, Type: e.Type, Name: e.Name, Description: e.Description, Model: e.Model, Color: e.Color,
		Transcript: e.Transcript, Background: e.Background, Started: time.Now(), Teammate: a.Team != nil}
}

// becomeJob lets the caller go on, to be told of the end. It returns the file that will hold the report.
func (a *Assignment) becomeJob() (outputFile string) {
	c := a.caller
	outputFile = filepath.Join(c.Crew.Record.OutputDir, a.ID+".output")
	work := func(ctx context.Context) (status, summary string) {
		defer context.AfterFunc(ctx, func() { a.stop(errStopped) })()
		<-a.done
		if err := errors.Join(os.MkdirAll(c.Crew.Record.OutputDir, 0o700), os.WriteFile(outputFile, []byte(a.Report.Text()+"\n"), 0o600)); err != nil {
			a.Report.Notes = append(a.Report.Notes, fmt.Sprintf("The output file could not be written: %v.", err))
		}
		if a.Team != nil && a.Report.WorktreePath != "" { // Its mail cannot say that, since it leaves the team first.
			c.Jobs.Post(message.Reminder(a.Name + " has ended. " + strings.Join(a.Report.Notes, " ")))
		}
		return a.Report.Ended.Status, a.Report.Summary()
	}
	c.Jobs.Start(job.Job{ID: a.ID, Kind: "local_agent", CallID: a.CallID, Description: a.Description, OutputFile: outputFile,
		Name: a.Name, Awaited: a.Team == nil, IsTeammate: a.Team != nil, Report: &a.Report}, work)
	return outputFile
}

// begin announces the work, from which time the agent takes messages.
func (a *Assignment) begin(child *Child) {
	a.admit(child.Jobs)
	a.saveMeta()
	a.tell(a.Report.Started)
}

// tell gives the user's session an event, unless a hook's own events stand for the agent.
func (a *Assignment) tell(e event.Event) {
	if a.ForHook == nil {
		a.caller.Crew.Out.Post(e)
	}
}

// admit says where the messages for the agent go, if it takes any.
func (a *Assignment) admit(inbox *job.Registry) {
	a.caller.Crew.mu.Lock()
	defer a.caller.Crew.mu.Unlock()
	a.inbox = inbox
}

// TakeNoMessages shuts the agent's door, and reports true unless a message has just come in.
func (a *Assignment) TakeNoMessages() bool {
	a.caller.Crew.mu.Lock()
	defer a.caller.Crew.mu.Unlock()
	_, hasMessage, _ := a.inbox.Status()
	if !hasMessage {
		a.inbox = nil
	}
	return !hasMessage
}

// run does the work, closes the agent's session, and completes the report.
func (a *Assignment) run(ctx context.Context, child *Child) {
	defer close(a.done)
	defer a.stop(nil)
	last := child.Work(ctx, a.relay)
	a.admit(nil)
	if a.Type == subagent.Fork || !a.caller.Crew.Record.Kept {
		a.Conversation = child.Conversation()
	}
	if err := child.Close(); err != nil {
		a.caller.Crew.Out.Notice(fmt.Sprintf("Agent %s: %v.", a.Report.Started.Name, err))
	}
	close(a.halted)
	a.end(ctx, last)
}

// end takes the last turn of work that has stopped for good.
func (a *Assignment) end(ctx context.Context, last event.TurnEnded) {
	c := a.caller.Crew
	c.mu.Lock()
	status := a.status
	c.mu.Unlock()
	ended := event.AgentEnded{ID: a.ID, CallID: a.CallID, Status: job.Completed, Text: last.Text, Err: last.Err,
		Calls: status.Calls, Usage: status.Usage, CostUSD: status.CostUSD, Duration: time.Since(status.Started)}
	switch {
	case ended.Err != nil && ctx.Err() != nil:
		ended.Status, ended.Err = job.Stopped, context.Cause(ctx)
	case last.Stop == event.AbortedTools: // The user's answer has ended the turn.
		ended.Status, a.Report.EndsTurn = job.Stopped, true
	case ended.Err != nil:
		ended.Status = job.Failed
	}
	a.Report.Ended, a.Finished = &ended, true
	a.saveMeta()
	c.dismiss(a)
	a.tell(ended)
}

func (a *Assignment) saveMeta() {
	if c := a.caller.Crew; c.Record.Kept {
		if err := a.Save(c.Record.Path); err != nil {
			c.Out.Notice(fmt.Sprintf("The agent %s is not recorded: %v.", a.Report.Started.Name, err))
		}
	}
}

// relay passes one of the agent's events to the user's session.
func (a *Assignment) relay(e event.Event) {
	a.count(e)
	name := a.Report.Started.Name
	switch own := e.(type) {
	case event.Question:
		own.Agent, own.AgentID = name, a.ID
		e = own
	case event.Notice:
		e = event.Notice{Text: "Agent " + name + ": " + own.Text}
	default:
		e = event.AgentEvent{ID: a.ID, CallID: a.CallID, Event: e}
	}
	a.tell(e)
}

// count keeps the agent's status up to date.
func (a *Assignment) count(e event.Event) {
	c := a.caller.Crew
	c.mu.Lock()
	defer c.mu.Unlock()
	book := func(usage message.Usage, costUSD float64) {
		a.status.Usage, a.status.CostUSD = a.status.Usage.Plus(usage), a.status.CostUSD+costUSD
	}
	switch e := e.(type) {
	case event.ReplyEnded:
		book(e.Usage, e.CostUSD)
	case event.ReplyWithdrawn:
		book(e.Usage, e.CostUSD)
	case event.SideRequest:
		book(e.Usage, e.CostUSD)
	case event.CallDecided:
		a.status.Step = plain.Line(e.Tool+" "+e.Summary, 200)
	case event.CallEnded:
		a.status.Calls++
	}
}
