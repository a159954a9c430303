package streamjson

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/session/hosted"
)

// ErrLastTurnFailed is how a conversation ends whose last result was an error.
var ErrLastTurnFailed = errors.New("the last turn failed")

// Config describes a conversation.
type Config struct {
	// Options open the session, with what the host adds when it initializes.
	// AskUser makes each question a can_use_tool request.
	Options rein.Options
	// Partial, Hooks and AgentText are as in a [Translator], and Replay echoes each prompt.
	Partial, Hooks, AgentText, Replay bool
	States                            States
	// Mirror, unless empty, is the folder of transcripts as the host knows it. Each new line of them is then sent.
	Mirror string
	// Warn gets each notice, also those that no message is left to carry. It may be called from any goroutine.
	Warn func(text string)

	// Served is for a server that people watch, and that knows a conversation by
	// its session. It sets Live in the [Translator], and makes /clear fail.
	Served bool
	// Places, unless nil, bounds the turns of all the conversations that share it: each
	// turn keeps a token in it, except while it waits for a person.
	Places chan struct{}
	// Opened, unless nil, is told of each session before any message about it is written. It must not wait.
	Opened func(*rein.Session)
}

// States says who is told whether the conversation is running or idle.
type States int

// An SDK keeps from its caller the states that only it has asked for.
const (
	NoStates States = iota
	StatesForSDK
	StatesForAll
)

// A Conversation is a session, and those that replace it, as a host drives it. It
// knows no transport and no state of the process, so one process can hold many.
// Several clients may share one: the first answer to a request counts.
type Conversation struct {
	config  Config
	mail    mailbox
	queue   queue
	servers hostServers
	// gone is closed once the host can no longer answer.
	gone chan struct{}
	// paused is nil unless the turn has given up its place.
	paused atomic.Pointer[pause]

	// Only the goroutine of Run touches the rest. Others post to the mailbox.
	life  context.Context
	abort context.CancelCauseFunc
	write func(line []byte) error

	// session is opened by the first message that needs it, since initialize may never come.
	session *rein.Session
	parts   *hosted.Session
	options rein.Options
	// opening is the initialize that the options include, and changes what the host has set since.
	opening *initialize
	changes changes
	wire    Translator
	mirror  *mirror

	// work is a turn or, between turns, a listener.
	work  *activity
	place place
	// mustProceed is true while the host is owed a turn without a prompt.
	mustProceed bool
	// chores are the slow requests under way. No turn starts meanwhile, so that
	// a prompt gets all that the host has asked for before it.
	chores   int
	choresWG sync.WaitGroup
	asks     asks
	// records maps the host's ids of prompts to the transcript's.
	records map[string]string
	tasks   map[string]task
	totals  totals

	toldMode, toldState            string
	hasBegun, isSettled, hasFailed bool
}

// New returns a conversation that does nothing until [Conversation.Run].
func New(config Config) *Conversation {
	c := &Conversation{config: config, options: config.Options, gone: make(chan struct{}), records: map[string]string{}, tasks: map[string]task{}, toldState: idle}
	c.mail.ready, c.asks.shown, c.changes.off = make(chan struct{}, 1), map[string]bool{}, map[string]bool{}
	c.options.Hosted, c.options.Steer, c.options.DialMCP, c.options.Elicit = true, c.steer, c.dial, c.elicit
	return c
}

// Receive takes one message of the host's, from any goroutine, and never waits for
// the conversation. A message that it refuses has no effect, nor has one of an unknown type.
func (c *Conversation) Receive(line []byte) error {
	deliver, err := c.Prepare(line)
	if err != nil {
		return err
	}
	return deliver()
}

// Prepare is [Conversation.Receive] in two steps: the message has no effect until it is delivered.
func (c *Conversation) Prepare(line []byte) (deliver func() error, err error) {
	act, err := c.parse(line)
	if errors.Is(err, errUnknownType) {
		err = nil
	}
	if act == nil || err != nil {
		return func() error { return err }, err
	}
	return func() error { return c.mail.deliver(act, len(line)) }, nil
}

// EndInput says that the host has no more to say, and no more answers.
// Run returns once the prompts so far, and their work in the background, are done.
func (c *Conversation) EndInput() { c.mail.post(c.hangUp) }

// Run carries on the conversation until its input or ctx has ended, and then closes
// the session. It passes write each message as a line, one at a time. While write
// waits, so does the turn; if it fails, the conversation ends.
func (c *Conversation) Run(ctx context.Context, write func(line []byte) error) error {
	c.life, c.abort = context.WithCancelCause(ctx)
	c.write = write
	for c.life.Err() == nil && c.advance() {
		c.tellState()
		c.step()
	}
	c.tellState()
	err := context.Cause(c.life)
	c.shutDown()
	if err == nil && c.hasFailed {
		return ErrLastTurnFailed
	}
	return err
}

// step waits for one thing to happen.
func (c *Conversation) step() {
	var events <-chan rein.Event
	var woken <-chan struct{}
	if c.work != nil {
		events = c.work.events
	}
	if c.session != nil && c.isFree() && c.place.granted == nil {
		woken = c.session.Woken()
	}
	select {
	case <-c.mail.ready:
		c.mail.take()()
	case e, ok := <-events:
		if ok {
			c.observe(e)
		}
		// What the host says on seeing a result must find the turn over. Only settling has many turns.
		if _, isEnd := e.(rein.TurnEnded); !ok || isEnd && !c.isSettled {
			c.stopWork()
		}
	case <-woken:
	case <-c.place.granted:
		c.place = place{isHeld: true}
	case <-c.life.Done():
	}
}

func (c *Conversation) shutDown() {
	c.abort(nil)
	c.hangUp()
	c.stopWork()
	c.leavePlace()
	if c.session != nil {
		c.close(c.session)
		c.mirror.flush(c.send)
	}
	c.choresWG.Wait()
}

// send writes messages, unless an earlier write has failed.
func (c *Conversation) send(messages ...any) {
	for _, m := range messages {
		if c.write == nil {
			return
		}
		line, err := Encode(m)
		if err == nil {
			err = c.write(line)
		}
		if err != nil {
			c.write = nil
			c.abort(fmt.Errorf("cannot write the output: %w", err))
		}
	}
}

// warn gives a notice of the conversation's own. Until there is a session, no message can carry it.
func (c *Conversation) warn(text string) {
	if c.config.Warn(text); c.session != nil {
		c.send(c.wire.Translate(rein.Notice{Text: text})...)
	}
}

// chore runs slow work beside the conversation, and then what the work returns within it.
func (c *Conversation) chore(work func() (then func())) {
	c.chores++
	c.choresWG.Go(func() {
		then := work()
		c.mail.post(func() {
			c.chores--
			then()
		})
	})
}
