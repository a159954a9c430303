package tui

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/session/command"
	"github.com/rein/rein/internal/surface/tui/composer"
)

// A host is the side of the app that a screen calls, from its own goroutine.
type host struct {
	session atomic.Pointer[rein.Session]
	footer  atomic.Pointer[footer]
	// opened is closed once there is a session.
	opened chan struct{}
	// hidden returns the session's word on files, as of the last input.
	hidden atomic.Pointer[func() func(path string) bool]
	exit   context.CancelCauseFunc
	// inspect shows the agents and jobs beside other work. It reports false if that ends first.
	inspect func(work context.Context) bool
	// submitted has a token whenever the queue may have grown.
	submitted chan struct{}

	mu sync.Mutex
	// queue holds the inputs that wait, and steered those that a turn has taken and not yet shown.
	queue, steered []composer.Input
	// work, which interrupt ends, is nil while rein waits for an input.
	work      context.Context
	interrupt context.CancelFunc
}

// Session returns the session that is open, or nil.
func (h *host) Session() *rein.Session { return h.session.Load() }

// SetMode changes the permission mode of the session, which must be open.
func (h *host) SetMode(mode string) error {
	defer h.footer.Load().update()
	return h.Session().SetMode(mode)
}

// Exit ends rein.
func (h *host) Exit(cause error) { h.exit(cmp.Or(cause, errLeft)) }

// Submit queues an input. Only /exit does not wait, nor a look at the agents during a turn.
func (h *host) Submit(input composer.Input) {
	name, arguments := h.command(input)
	switch work := h.current(); {
	case name == "exit":
		h.Exit(nil)
	case work != nil && (name == "agents" || name == "tasks") && arguments == "" && len(h.Session().Status().Agents) > 0:
		go func() {
			if !h.inspect(work) {
				h.enqueue(input)
			}
		}()
	default:
		h.enqueue(input)
	}
}

func (h *host) enqueue(input composer.Input) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.queue = append(h.queue, input)
	select {
	case h.submitted <- struct{}{}:
	default:
	}
}

// Queued lists the inputs that wait.
func (h *host) Queued() []composer.Input {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.queue)
}

// Unqueue takes back the inputs that wait.
func (h *host) Unqueue() []composer.Input {
	return h.takeWhile(func(composer.Input) bool { return true })
}

func (h *host) takeWhile(wanted func(composer.Input) bool) (taken []composer.Input) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for len(h.queue) > 0 && wanted(h.queue[0]) {
		taken, h.queue = append(taken, h.queue[0]), h.queue[1:]
	}
	return taken
}

// Interrupt stops the work on an input, and reports whether there was any.
func (h *host) Interrupt() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.interrupt == nil {
		return false
	}
	h.interrupt()
	return true
}

// next takes the first input, if any waits, and begins the work on it. That is
// one step, so that the user always finds it either queued or interruptible.
func (h *host) next(ctx context.Context) (input composer.Input, work context.Context, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.queue) == 0 {
		return composer.Input{}, nil, false
	}
	input, h.queue = h.queue[0], h.queue[1:]
	h.work, h.interrupt = context.WithCancel(ctx)
	return input, h.work, true
}

// begin returns the context of work that no queued input has asked for.
func (h *host) begin(ctx context.Context) (work context.Context) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.work, h.interrupt = context.WithCancel(ctx)
	return h.work
}

// finish ends the work that next or begin began.
func (h *host) finish() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.interrupt()
	h.work, h.interrupt = nil, nil
}

// current returns the context of the work that is under way, or nil.
func (h *host) current() context.Context {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.work
}

// Resized tells that the window has another size.
func (h *host) Resized() { h.footer.Load().update() }

// hides reports whether a rule keeps a file from being read.
func (h *host) hides(path string) bool {
	return (*h.hidden.Load())()(path)
}

// command returns the name and arguments of the command that an input is, or
// "". The name of a shell command is "!".
func (h *host) command(input composer.Input) (name, arguments string) {
	if line, ok := strings.CutPrefix(input.Text, "!"); ok {
		return "!", strings.TrimSpace(line)
	}
	if !strings.HasPrefix(input.Text, "/") { // A space before it marks a paste as text.
		return "", ""
	}
	words := strings.Fields(input.Text)
	name = command.Canonical(words[0][1:])
	if name != "exit" && !slices.ContainsFunc(h.commands(), func(c composer.Command) bool { return c.Name == name }) {
		return "", ""
	}
	return name, strings.TrimSpace(input.Text[len(words[0]):])
}

func (h *host) commands() (commands []composer.Command) {
	if session := h.Session(); session != nil {
		for _, c := range session.Commands() {
			commands = append(commands, composer.Command{Name: c.Name, Arguments: c.Arguments, Summary: c.Summary})
		}
	}
	return commands
}

func (h *host) history() iter.Seq[string] {
	if session := h.Session(); session != nil {
		return session.History()
	}
	return slices.Values([]string{})
}

// forgetRules has the session asked again for the files that its rules hide, when the menu
// next needs that. The menu lists files in the background, and so can wait for the first session.
func (h *host) forgetRules(ctx context.Context) {
	h.hidden.Store(new(sync.OnceValue(func() func(path string) bool {
		select {
		case <-h.opened:
			return h.Session().Hidden(ctx)
		case <-ctx.Done():
			return func(string) bool { return true }
		}
	})))
}
