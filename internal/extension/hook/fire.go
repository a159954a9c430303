package hook

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
)

// These bound what waits in the background.
const (
	maxQueued = 1000
	maxMail   = 100
)

// maxEchoChars is how much of each of a hook's streams its event carries.
const maxEchoChars = 100_000

// A run is one use of one handler.
type run struct {
	*handler
	about Event
	id    string
	input []byte
}

// A reply is what came back from a handler of any type.
type reply struct {
	stdout, stderr string
	// code is nil unless a command has exited.
	code *int
	// err is why there is no answer.
	err error
	// detached is true if the run goes on in the background.
	detached bool
}

// Fire runs the event's hooks side by side, and waits for those that are not async.
func (r *Runner) Fire(ctx context.Context, e Event) (outcome Outcome) {
	if r.refers(e.Name) {
		outcome = r.refer(ctx, e)
	}
	chosen := r.choose(e)
	if chosen == nil {
		return outcome
	}
	input, err := message.Marshal(r.input(e))
	words := make(chan Outcome, len(chosen))
	for _, h := range chosen {
		u := &run{handler: h, about: e, id: uuid.NewString(), input: append(slices.Clip(input), '\n')}
		h.runs.Add(1)
		r.host.Emit(event.HookStarted{ID: u.id, Event: e.Name, Name: e.label(), Status: h.StatusMessage, Async: h.isAsync()})
		go func() {
			got := reply{err: err}
			if err == nil {
				got = r.execute(ctx, u)
			}
			words <- r.settle(ctx, u, got)
		}()
	}
	for range chosen {
		outcome.add(<-words)
	}
	return outcome
}

func (r *Runner) choose(e Event) (chosen []*handler) {
	for _, h := range r.handlers(e.Name) {
		switch {
		case !h.matcher.matches(e.Target):
		case h.condition != nil && (e.call == nil || !r.host.Policy().Covers(*h.condition, *e.call)):
		case slices.ContainsFunc(chosen, func(other *handler) bool { return other.key == h.key }):
		case h.Once && h.spent.Swap(true):
		default:
			chosen = append(chosen, h)
		}
	}
	return chosen
}

func (r *Runner) input(e Event) map[string]any {
	input := map[string]any{"session_id": r.host.SessionID, "transcript_path": r.host.Transcript, "cwd": r.host.Dir(), "hook_event_name": e.Name}
	if e.Name != "SessionStart" && e.Name != "SessionEnd" {
		input["permission_mode"] = r.host.Policy().Mode
	}
	if r.parent != nil {
		input["agent_id"], input["agent_type"] = r.agent.ID, r.agent.Type
	} else if r.host.MainAgent != "" {
		input["agent_type"] = r.host.MainAgent
	}
	if effort := r.host.Effort(); effort != "" {
		input["effort"] = map[string]string{"level": effort}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.promptID != "" && e.Name != "UserPromptSubmit" && e.Name != "UserPromptExpansion" { // A new prompt has no id yet.
		input["prompt_id"] = r.promptID
	}
	maps.Copy(input, e.Fields)
	return input
}

// A lateError ends the context of a hook whose time is up, which is no interruption.
type lateError time.Duration

func (e lateError) Error() string {
	return fmt.Sprintf(`it did not finish within %v (see its "timeout")`, time.Duration(e))
}

func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, lateError(limit))
}

func interrupted(ctx context.Context) bool {
	_, late := errors.AsType[lateError](context.Cause(ctx))
	return ctx.Err() != nil && !late
}

func (r *Runner) execute(ctx context.Context, u *run) reply {
	if u.fault != nil {
		return reply{err: u.fault}
	}
	if ctx.Err() != nil {
		return reply{err: context.Cause(ctx)}
	}
	ctx, cancel := within(ctx, u.timeout())
	defer cancel()
	var got reply
	switch u.Type {
	case "command":
		return r.runCommand(ctx, u)
	case "http":
		got.stdout, got.err = r.post(ctx, u)
	case "prompt", "agent":
		got.stdout, got.err = r.judge(ctx, u)
	case "mcp_tool":
		got.stdout, got.err = r.callTool(ctx, u)
	default:
		got.stdout, got.err = callBack(ctx, u)
	}
	if got.err != nil && ctx.Err() != nil {
		got.err = context.Cause(ctx)
	}
	return got
}

// settle ends a run: it tells the user what is theirs to know, and returns the hook's word.
func (r *Runner) settle(ctx context.Context, u *run, got reply) (word Outcome) {
	if got.detached {
		return word
	}
	ended := event.HookEnded{ID: u.id, Event: u.event, Name: u.about.label(), Outcome: "success",
		Stdout: fmt.Sprintf("%.*s", maxEchoChars, got.stdout), Stderr: fmt.Sprintf("%.*s", maxEchoChars, got.stderr), ExitCode: got.code}
	defer func() { r.host.Emit(ended) }()
	if got.err != nil && interrupted(ctx) {
		if ended.Outcome = "cancelled"; u.isAsync() {
			return word
		}
		return Outcome{Blocked: true, Reason: "the hook was interrupted"}
	}
	word, err := r.interpret(u, got)
	if u.failure.Store(&err); word.Objection() != "" {
		ended.Outcome = "blocked"
	}
	if err != nil {
		ended.Outcome = "broken"
		if r.report(u.problem(err)); u.failsClosed() && !word.Blocked {
			word = Outcome{Blocked: true, Reason: fmt.Sprintf("[%.200s] is broken, and must pass: %v", u, err)}
		}
	}
	if traitsOf(u.event).has(setsEnv) {
		r.watchPaths(u.handler, word.Specific["watchPaths"])
	}
	return word
}

// notify fires an event whose hooks have no say, without waiting. Such events run one after another.
func (r *Runner) notify(e Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.activeFor(e.Name)) == 0 || len(r.queue) == maxQueued || r.life.Err() != nil {
		return
	}
	if r.queue = append(r.queue, e); len(r.queue) > 1 {
		return
	}
	idle := make(chan struct{})
	r.idle = idle
	r.background.Go(func() {
		defer close(idle)
		for next, ok := e, true; ok; next, ok = r.advance() {
			r.Fire(r.life, next)
		}
	})
}

// advance drops the queue's first event, which has been fired, and returns the next.
func (r *Runner) advance() (Event, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.queue = r.queue[1:]; len(r.queue) == 0 {
		return Event{}, false
	}
	return r.queue[0], true
}

// Tell keeps a hook's context for the model's next request. If too much waits, the oldest goes.
func (r *Runner) Tell(text string) {
	if text == "" {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mail = append(r.mail[max(len(r.mail)+1-maxMail, 0):], text)
}

// Drain returns what waits for the model.
func (r *Runner) Drain() (reminders []message.Block) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, text := range r.mail {
		reminders = append(reminders, message.Reminder(text))
	}
	r.mail = nil
	return reminders
}
