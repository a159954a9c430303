package streamjson

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/event"
)

var errInterrupted = errors.New("the host asked for it")

// An activity is one range over the session's events, on a goroutine of its own.
type activity struct {
	events <-chan rein.Event
	cancel context.CancelCauseFunc
	// done is closed once it is cancelled.
	done <-chan struct{}
	// isTurn is false of a listener.
	isTurn bool
	// due are the prompts that the turn starts with, until it has. taken are all that it answers.
	due, taken []*prompt
}

func (c *Conversation) start(work *activity, source func(context.Context) iter.Seq[rein.Event]) {
	c.stopWork()
	ctx, cancel := context.WithCancelCause(c.life)
	events := make(chan rein.Event)
	work.events, work.cancel, work.done, c.work = events, cancel, ctx.Done(), work
	sequence := source(ctx)
	go func() {
		defer close(events)
		for e := range sequence {
			events <- e
		}
	}()
}

// stopWork ends the activity, and tells the host all that it still has to say.
func (c *Conversation) stopWork() {
	if c.work == nil {
		return
	}
	c.work.cancel(nil)
	for e := range c.work.events {
		c.observe(e)
	}
	if c.work.isTurn {
		c.leavePlace()
		c.paused.Store(nil)
	}
	c.work = nil
}

func (c *Conversation) inTurn() bool { return c.work != nil && c.work.isTurn }

// isFree reports whether a turn may start.
func (c *Conversation) isFree() bool { return !c.inTurn() && c.chores == 0 }

func (c *Conversation) isWoken() bool { return c.session != nil && isClosed(c.session.Woken()) }

// isTurnDue reports whether a turn is to start as soon as one can.
func (c *Conversation) isTurnDue() bool { return c.mustProceed || c.queue.hasTurn() || c.isWoken() }

// advance starts whatever is next, and reports false if nothing ever will be.
func (c *Conversation) advance() bool {
	if c.lendPlace(); c.isFree() && c.takePlace() {
		switch {
		case c.mustProceed:
			c.mustProceed = false
			c.start(&activity{isTurn: true}, c.session.Proceed)
		case c.queue.hasTurn():
			c.begin(c.queue.next())
		case c.isGone():
			return c.settle()
		case c.isWoken():
			c.start(&activity{isTurn: true}, c.session.Proceed)
		}
	}
	if c.work == nil && c.session != nil {
		c.start(&activity{}, c.session.Listen)
	}
	return true
}

// settle waits, once, for the work in the background, as a headless run does.
func (c *Conversation) settle() bool {
	for _, p := range c.queue.remove(every) {
		if c.session != nil || c.open() {
			c.store(p)
		}
	}
	if c.session == nil && c.options.Resume != "" {
		c.open() // Even without input, a session that is not there is an error.
	}
	if c.session == nil || c.isSettled || c.hasFailed {
		return false
	}
	c.start(&activity{isTurn: true}, c.session.Settle)
	c.isSettled = true
	return true
}

// store adds a quiet prompt that no other has followed to the conversation, for a
// resume. The host sees no turn.
func (c *Conversation) store(p *prompt) {
	c.stopWork()
	in, state := p.input, "completed"
	in.NoReply = true
	for e := range c.session.SendInput(c.life, in) {
		switch e := e.(type) {
		case rein.TurnStarted:
		case rein.TurnEnded:
			if e.Err != nil {
				state = "discarded"
				c.config.Warn(fmt.Sprintf("A message with shouldQuery false is not stored: %v.", e.Err))
			}
		default:
			c.observe(e)
		}
	}
	c.tellOf(p, state)
}

func (c *Conversation) enqueue(p *prompt) {
	// The transcript takes only UUIDs, and a turn's events name a prompt by one.
	if p.input.UUID = p.id; len(p.id) != len(uuid.Nil.String()) || uuid.Validate(p.id) != nil {
		p.input.UUID = uuid.NewString()
	}
	if _, isKnown := c.records[p.id]; isKnown {
		p.fault = fmt.Errorf("a message with the uuid %.80q was sent already: give a new one, or none", p.id)
	} else if p.id != "" {
		c.records[p.id] = p.input.UUID
	}
	p.isQuiet = p.isQuiet && p.fault == nil
	if err := c.queue.add(p); err != nil {
		c.abort(err)
		return
	}
	if c.tellOf(p, "queued"); p.priority == interrupts && !p.isQuiet && p.fault == nil {
		c.cancelTurn()
	}
}

// begin starts the turn of some prompts.
func (c *Conversation) begin(prompts []*prompt) {
	if c.session == nil && !c.open() {
		return
	}
	in, fault := merged(prompts), prompts[len(prompts)-1].fault
	command, _, _ := strings.Cut(strings.TrimSpace(in.Text), " ")
	clears := fault == nil && !in.Literal && !c.options.NoCommands && (command == "/clear" || slices.Contains([]string{"/reset", "/new"}, strings.TrimSpace(in.Text)))
	if clears && c.config.Served {
		fault = errors.New("on a server, a new conversation is a new session: start one")
	} else if clears {
		in.Text, fault = "/clear", c.clear(prompts[0])
	}
	if fault != nil {
		in = rein.Input{}
	}
	session := c.session
	c.hasBegun = true
	c.start(&activity{isTurn: true, due: prompts}, func(ctx context.Context) iter.Seq[rein.Event] {
		if !clears && fault == nil {
			return session.SendInput(ctx, in)
		}
		return concluding(session.SendInput(ctx, in), fault)
	})
}

// concluding gives another end to a turn that the session has only to announce.
func concluding(events iter.Seq[rein.Event], fault error) iter.Seq[rein.Event] {
	return func(yield func(rein.Event) bool) {
		for e := range events {
			if ended, ok := e.(rein.TurnEnded); ok {
				ended.Text, ended.Err = "", fault
				e = ended
			}
			if !yield(e) {
				return
			}
		}
	}
}

// observe tells the host of an event.
func (c *Conversation) observe(e rein.Event) {
	c.withdraw((*ask).isMoot)
	c.mirror.follow(e, c.send)
	switch e := e.(type) {
	case rein.TurnStarted:
		c.turnStarted(e)
	case rein.TurnEnded:
		c.turnEnded(e)
	case rein.Question:
		if !isClosed(e.Done) {
			c.pose(e)
		}
	case rein.Notice, rein.SetAside:
		c.config.Warn(NoticeText(e))
		c.send(c.wire.Translate(e)...)
	case rein.UserMessage:
		c.take(c.queue.claim(func(p *prompt) bool { return p.input.UUID == e.UUID }))
		c.send(c.wire.Translate(e)...)
	case rein.JobStarted, rein.JobEnded:
		c.tellOfJob(e)
	case rein.CallEnded:
		c.send(c.wire.Translate(e)...)
		c.tellMode()
	default:
		c.send(c.wire.Translate(e)...)
	}
	c.noteCall(e)
}

func (c *Conversation) turnStarted(e rein.TurnStarted) {
	if !c.options.NoCommands {
		e.Commands = append(e.Commands, "clear")
	}
	c.toldMode, c.hasBegun = e.Mode, true
	c.send(c.wire.Translate(e)...)
	c.take(c.work.due)
	c.work.due = nil
}

// take tells the host that the turn has taken up some prompts.
func (c *Conversation) take(prompts []*prompt) {
	for _, p := range prompts {
		c.work.taken = append(c.work.taken, p)
		if c.tellOf(p, "started"); c.config.Replay {
			c.replay(cmp.Or(p.id, p.input.UUID), p.content)
		}
	}
}

func (c *Conversation) replay(id string, content any) {
	echo := c.wire.chat("user", id, object{"role": "user", "content": content})
	echo.IsReplay = true
	c.send(echo)
}

// turnEnded sends the result last, since the SDKs take any later message for the start of more work.
func (c *Conversation) turnEnded(e rein.TurnEnded) {
	for _, p := range c.queue.claim(every) { // A hook has kept it from the model.
		c.tellOf(p, "cancelled")
	}
	prompts := c.work.taken
	for _, p := range prompts {
		if e.Stop == event.AbortedStream || e.Stop == event.AbortedTools {
			c.tellOf(p, "cancelled")
		} else {
			c.tellOf(p, "completed")
		}
	}
	c.tellMode()
	e, notice := ExcuseHook(e)
	if notice != "" {
		c.observe(rein.Notice{Text: notice})
	}
	for _, m := range c.wire.Translate(e) {
		if result, ok := m.(resultMessage); ok {
			if result.Prompts = idsOf(prompts); len(result.Prompts) > 0 {
				result.Prompt = result.Prompts[0]
			} else if prompts == nil {
				result.Origin = object{"kind": "task-notification"}
			}
			c.totals.add(e, result)
			m = result
		}
		c.send(m)
	}
	c.work.taken, c.hasFailed = nil, e.Err != nil
}
