package tui

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/surface/tui/composer"
	"github.com/rein/rein/internal/surface/tui/feed"
	"github.com/rein/rein/internal/surface/wake"
)

// An app is one run of the terminal, through any number of sessions. But for
// its host and its screen, it belongs to the goroutine of [app.run].
type app struct {
	host
	config Config
	loaded *setup.Setup
	screen screen
	// asking is held through all the forms of a question, and showing while any form is on the screen.
	asking, showing chan struct{}
	wake            wake.Rule
	// skipsWelcome is true if the command line had --trust.
	skipsWelcome bool
}

func newApp(config Config, loaded *setup.Setup, exit context.CancelCauseFunc) *app {
	a := &app{host: host{exit: exit, opened: make(chan struct{}), submitted: make(chan struct{}, 1)}, config: config, loaded: loaded,
		asking: make(chan struct{}, 1), showing: make(chan struct{}, 1), skipsWelcome: config.Flags.Trust}
	a.host.inspect = a.inspect
	return a
}

// run returns why it has ended.
func (a *app) run(ctx context.Context) error {
	if err := a.start(ctx); err != nil {
		return err
	}
	if prompt, initial := a.config.Prompt, a.Session().Status().InitialPrompt; prompt+initial != "" {
		a.echo(composer.Input{Text: initial, Shown: initial})
		a.send(a.begin(ctx), composer.Input{Text: prompt, Shown: prompt})
		a.finish()
	}
	for ctx.Err() == nil {
		if input, work, ok := a.next(ctx); ok {
			a.handle(work, input)
			a.finish()
		} else {
			a.idle(ctx)
		}
	}
	return context.Cause(ctx)
}

// idle waits for the user, and lets the model answer a job that ends meanwhile.
func (a *app) idle(ctx context.Context) {
	a.forgetRules(ctx)
	a.screen.Ready()
	woken := a.wake.When(a.Session())
	stopListening := a.listen(ctx)
	defer stopListening()
	for len(a.Queued()) == 0 {
		select {
		case <-a.submitted:
		case <-woken:
			stopListening()
			a.converse(a.begin(ctx), a.Session().Proceed)
			a.finish()
			return
		case <-ctx.Done():
			return
		}
	}
}

// handle carries out an input. Most commands are the session's; here are those
// that replace it, and the pickers for those that were given no argument.
func (a *app) handle(ctx context.Context, input composer.Input) {
	name, arguments := a.command(input)
	var work func(context.Context) error
	switch name {
	case "!":
		a.echo(input)
		a.turn(ctx, arguments, func(ctx context.Context) iter.Seq[rein.Event] { return a.Session().Shell(ctx, arguments) })
		return
	case "clear":
		work = a.clear
	case "resume":
		work = func(ctx context.Context) error { return a.resume(ctx, arguments) }
	case "fork":
		work = func(ctx context.Context) error { return a.fork(ctx, arguments) }
	default:
		if arguments == "" {
			work = a.picker(name)
		}
	}
	if work == nil {
		a.send(ctx, input)
	} else if err := work(ctx); err != nil && !errors.Is(err, errCancelled) && !errors.Is(err, context.Canceled) {
		a.add(feed.Failure(err))
	}
}

func (a *app) add(entry feed.Entry) { a.screen.Feed(func(f *feed.Feed) { f.Add(entry) }) }

// echo prints what the user has sent, unless the terminal has done that.
func (a *app) echo(input composer.Input) {
	if input.Shown != "" {
		a.add(feed.Prompt(input.Shown, input.Text))
	}
}

func (a *app) send(ctx context.Context, input composer.Input) {
	a.echo(input)
	a.converse(ctx, func(ctx context.Context) iter.Seq[rein.Event] {
		return a.Session().Send(ctx, input.Text, input.Images...)
	})
}

// sendCommand runs a command that a picker has put together.
func (a *app) sendCommand(ctx context.Context, words ...string) {
	text := strings.Join(words, " ")
	a.send(ctx, composer.Input{Text: text, Shown: text})
}

// steer gives the running turn the messages that were typed meanwhile. A
// command waits for the turn's end, and so does all that was typed after it.
func (a *app) steer() (inputs []rein.Input) {
	for _, input := range a.takeWhile(func(input composer.Input) bool { name, _ := a.command(input); return name == "" }) {
		a.mu.Lock()
		a.steered = append(a.steered, input)
		a.mu.Unlock()
		inputs = append(inputs, rein.Input{Text: input.Text, Attachments: input.Images})
	}
	return inputs
}

// echoSteered prints a queued message at the place where the model gets it. The
// turn runs ahead of its events, so steer would be too early.
func (a *app) echoSteered(e rein.UserMessage) {
	a.mu.Lock()
	var input composer.Input
	text := strings.TrimSpace(message.TextOf(e.Blocks))
	// Any before it were blocked by a hook.
	if i := slices.IndexFunc(a.steered, func(in composer.Input) bool { return strings.TrimSpace(in.Text) == text }); i >= 0 && !e.Injected {
		input, a.steered = a.steered[i], a.steered[i+1:]
	}
	a.mu.Unlock()
	a.echo(input)
}

type turnStarter func(context.Context) iter.Seq[rein.Event]

// converse runs a turn, and goes on past each limit that the user lifts.
func (a *app) converse(ctx context.Context, start turnStarter) {
	ended := a.turn(ctx, "", start)
	for (ended.Stop == event.BudgetExhausted || ended.Stop == event.MaxTurns) && !ended.Unattended && a.liftLimit(ctx, ended) {
		ended = a.turn(ctx, "", a.Session().Proceed)
	}
	if a.wake.Follow(ended) {
		// What was queued was meant for a turn that went well.
		for _, input := range slices.Backward(a.Unqueue()) {
			a.screen.Restore(input)
		}
	}
}

// turn shows the events of one turn, and has its questions answered. If it runs
// a shell command of the user's own, that is ownCommand.
func (a *app) turn(ctx context.Context, ownCommand string, start turnStarter) (ended rein.TurnEnded) {
	ctx, withdraw := context.WithCancel(ctx)
	var questions sync.WaitGroup // They are asked beside the turn, whose events go on: a classifier may answer first.
	defer questions.Wait()
	defer withdraw()
	a.screen.Show(rein.TurnStarted{}) // The session announces a first turn only once its MCP servers are up.
	for e := range start(ctx) {
		a.show(e)
		switch e := e.(type) {
		case rein.Question:
			if e.AgentID == "" {
				questions.Go(func() { a.answer(ctx, e) })
			}
		case rein.TurnStarted:
			if ownCommand != "" {
				a.screen.Feed(func(f *feed.Feed) { f.OwnCommand(ownCommand) })
			}
		case rein.UserMessage:
			a.echoSteered(e)
		case rein.TurnEnded:
			ended = e
			a.mu.Lock()
			a.steered = nil
			a.mu.Unlock()
		}
	}
	return ended
}
