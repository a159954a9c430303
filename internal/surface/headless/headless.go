// Package headless runs one prompt without a user, and prints the session's
// events as text, json or stream-json.
package headless

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/surface/streamjson"
)

// The formats of standard output.
const (
	Text       = "text"
	JSON       = "json"
	StreamJSON = "stream-json"
)

// A Stream is somewhere to print.
type Stream struct {
	io.Writer
	// Width is the terminal's, or zero if the stream is not one.
	Width  int
	Colour bool
}

// Output says what to print, and where.
type Output struct {
	Stdout, Stderr Stream
	Format         string
	// Verbose makes json an array of every message, and shows progress with
	// text even if stderr is not a terminal.
	Verbose bool
	// Partial adds the model's stream events to stream-json.
	Partial bool
	// Hooks adds the start and end of every hook, not only of those that open the session.
	Hooks bool
	// AgentText adds the words of subagents to their calls.
	AgentText bool
	// Scratch says that the session will not outlive the run, so no undo is offered.
	Scratch bool
	// Teammate says that the session is one, and so has work without a prompt.
	Teammate bool
}

// Run sends a prompt, waits for what it leaves in the background, and reports
// whether the last turn succeeded. Its error is a failure to print.
func Run(ctx context.Context, session *rein.Session, prompt string, out Output) (ok bool, err error) {
	p := &printer{Output: out, wire: streamjson.Translator{SessionID: session.ID(), Hooks: out.Hooks, AgentText: out.AgentText, Partial: out.Partial && out.Format == StreamJSON}}
	p.progress = newReporter(out.Stderr, out.Stderr.Width > 0 || out.Verbose && out.Format == Text)
	p.progress.hidesUndo, p.session = out.Scratch, session
	defer p.progress.stop()
	if prompt != "" || !out.Teammate {
		err = p.print(session.Send(ctx, prompt))
	}
	if err == nil && p.last.Err == nil {
		err = p.print(session.Settle(ctx))
	}
	if err == nil && p.last.Stop == "" { // A reader waits for a result.
		err = p.print(slices.Values([]rein.Event{rein.TurnEnded{Stop: event.Completed, Local: true, Text: "The team had nothing for this teammate to do."}}))
	}
	if err == nil {
		err = p.printAll(append(p.since, p.held))
	}
	if err != nil {
		return false, err
	}
	if out.Format == JSON && out.Verbose {
		err = p.writeJSON(p.kept)
	} else if out.Format == JSON {
		err = p.writeJSON(p.lastResult)
	}
	return p.last.Err == nil || p.last.Stop == event.StoppedByHook, err
}

// PrintFailure prints the result of a session that could not be opened, in the
// formats whose readers wait for one.
func PrintFailure(out Output, err error) {
	p := &printer{Output: out, progress: newReporter(out.Stderr, false)}
	if out.Format != Text {
		_ = p.writeJSON(streamjson.Failure(err)) // The caller reports err on stderr too.
	}
}

type printer struct {
	Output
	wire     streamjson.Translator
	progress *reporter
	session  *rein.Session

	last       rein.TurnEnded
	lastResult any
	turns      int
	// held is a result that may be the run's last, which readers look for on the last line.
	held any
	// since are the messages after it, if a job may yet bring another turn: they then follow it, and else go first.
	since       []any
	awaitsShell bool
	// kept are the messages of verbose json.
	kept []json.RawMessage
}

func (p *printer) print(events iter.Seq[rein.Event]) error {
	for e := range events {
		if ended, ok := e.(rein.TurnEnded); ok {
			excused, notice := streamjson.ExcuseHook(ended)
			if p.last, e = ended, excused; notice != "" {
				p.progress.show(rein.Notice{Text: notice})
			}
		}
		p.progress.show(e)
		if err := p.printMessages(e); err != nil {
			return err
		}
		if ended, ok := e.(rein.TurnEnded); ok {
			if err := p.printAnswer(ended); err != nil {
				return err
			}
			p.progress.receipt(ended, p.wire.SessionID, p.Format == Text)
		}
	}
	return nil
}

func (p *printer) printMessages(e rein.Event) error {
	if p.Format == Text {
		return nil
	}
	switch e.(type) {
	case rein.TurnStarted, rein.TurnEnded:
		if err := p.release(); err != nil {
			return err
		}
	}
	for _, m := range p.wire.Translate(e) {
		if streamjson.IsResult(m) {
			if p.lastResult = m; p.hold(m) {
				continue
			}
		} else if p.awaitsShell {
			p.since = append(p.since, m)
			continue
		}
		if err := p.printMessage(m); err != nil {
			return err
		}
	}
	return nil
}

// hold keeps back a result unless a subagent is at work, whose report will bring another.
func (p *printer) hold(result any) bool {
	status := p.session.Status()
	goesOn := p.last.Err == nil && len(status.Jobs) > 0
	if goesOn && slices.ContainsFunc(status.Agents, func(a rein.AgentStatus) bool { return !a.Teammate && slices.ContainsFunc(status.Jobs, isJob(a.ID)) }) {
		return false
	}
	p.held, p.awaitsShell = result, goesOn && len(status.Agents) == 0
	return true
}

func isJob(id string) func(rein.Job) bool { return func(job rein.Job) bool { return job.ID == id } }

// release prints what was kept back, in its order.
func (p *printer) release() error {
	messages := append([]any{p.held}, p.since...)
	p.held, p.since, p.awaitsShell = nil, nil, false
	return p.printAll(messages)
}

// printAll passes over nil.
func (p *printer) printAll(messages []any) error {
	for _, m := range messages {
		if m == nil {
			continue
		}
		if err := p.printMessage(m); err != nil {
			return err
		}
	}
	return nil
}

func (p *printer) printMessage(m any) error {
	if p.Format == StreamJSON {
		return p.writeJSON(m)
	} else if !p.Verbose {
		return nil
	}
	encoded, err := message.Marshal(m)
	p.kept = append(p.kept, encoded)
	return err
}

// printAnswer puts the answer on stdout. So it does an error, where scripts
// written for Claude Code look for it; a person whose stdout is elsewhere sees
// that on stderr too.
func (p *printer) printAnswer(ended rein.TurnEnded) error {
	text := ended.Text
	if ended.Err != nil {
		if text = streamjson.ErrorLine(ended); p.Stderr.Width > 0 && (p.Stdout.Width == 0 || p.Format != Text) {
			fmt.Fprintln(p.Stderr, plain.Text(text))
		}
	}
	if p.Format != Text {
		return nil
	}
	if p.Stdout.Width > 0 {
		text = plain.Text(text)
	}
	if p.turns++; p.turns > 1 {
		text = "\n" + text
	}
	_, err := io.WriteString(p.Stdout, strings.TrimSuffix(text, "\n")+"\n")
	return err
}

func (p *printer) writeJSON(v any) error {
	line, err := streamjson.Encode(v)
	if err != nil {
		return err
	}
	if p.Stdout.Width > 0 {
		p.progress.clear()
	}
	_, err = p.Stdout.Write(line)
	return err
}
