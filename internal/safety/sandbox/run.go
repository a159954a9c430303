package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpproxy"

	"github.com/rein/rein/internal/safety/sandbox/proxy"
)

// These are for one command. Further hosts are refused without a question.
const (
	maxViolations = 8
	maxQuestions  = 32
)

// A Run is the confinement of one command.
type Run struct {
	sandbox *Sandbox
	engine  *engine
	rules   Rules
	layout  *layout
	scratch scratch
	proxy   *proxy.Server

	// cleanups run at Close, last first.
	cleanups  []func()
	closeOnce sync.Once
	// started, unless nil, runs once the command has started or failed to.
	started func()
	// built is called once the back end has no more need of the layout's paths.
	built func()

	// asking is held while the user is asked about a host, and guards answers.
	asking  sync.Mutex
	answers map[string]bool

	mu sync.Mutex
	// blocked is told if the command fails, and events in any case.
	blocked, events []string
}

// Wrap changes cmd, which must be ready to start, so that it runs in the
// sandbox under the rules now in force. If it fails, cmd must not run. Otherwise
// call [Run.Started] after the attempt to start it, and [Run.Close] at its end.
func (s *Sandbox) Wrap(cmd *exec.Cmd, plan Plan) (_ *Run, err error) {
	r := &Run{sandbox: s, rules: s.cfg.Rules(), answers: map[string]bool{}}
	if !r.rules.Enabled {
		return nil, errors.New("the sandbox has just been turned off. Send it again, and it will be judged in that light")
	}
	r.built = holdWorktrees(r.rules.Folders)
	r.onClose(r.built)
	defer func() {
		if err != nil {
			r.built()
		}
	}()
	r.engine, r.layout = s.survey(r.rules)
	report := r.engine.report(r.layout, r.rules)
	s.note(report)
	switch {
	case report.Backend == "":
		return nil, errors.New(report.String())
	case len(report.Gaps) > 0 && (plan.Whole || r.rules.Required):
		return nil, fmt.Errorf("%s. Send it again, and it will be judged in that light", report)
	}
	if dir, _ := resolve(cmd.Dir); r.layout.accessAt(dir) == hidden {
		return nil, fmt.Errorf("its folder, %s, is unreadable in the sandbox; the user can add it to sandbox.filesystem.allowRead", dir)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed
	}
	r.scratch = s.scratch
	r.proxy = proxy.New(proxy.Config{
		Rules: func() proxy.Rules { return s.cfg.Rules().Hosts }, Ask: r.askHost, Refused: r.block, Modules: goDownloads(cmd.Env, r.layout),
		Upstream: httpproxy.Config{HTTPProxy: either(s.cfg.Env, "HTTP_PROXY"), HTTPSProxy: either(s.cfg.Env, "HTTPS_PROXY"), NoProxy: either(s.cfg.Env, "NO_PROXY")},
	})
	r.onClose(r.proxy.Close)
	if err := r.confine(cmd); err != nil {
		r.Started()
		r.cleanUp()
		return nil, fmt.Errorf("the sandbox cannot be set up: %w", err)
	}
	s.runs[r] = true
	return r, nil
}

func (r *Run) onClose(cleanup func()) { r.cleanups = append(r.cleanups, cleanup) }

// listen serves the proxy on the machine's own loopback.
func (r *Run) listen() (*net.TCPAddr, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	go r.proxy.Serve(listener)
	return listener.Addr().(*net.TCPAddr), nil
}

// hold keeps placeholders in the vacant zones until the run is closed.
func (r *Run) hold(zones []zone) (present []zone, held lease, err error) {
	ledger := r.sandbox.cfg.ledger()
	present, held, err = ledger.hold(zones)
	r.onClose(func() { ledger.release(held) })
	return present, held, err
}

// watch sets aside what appears at the paths, until the run is closed.
func (r *Run) watch(paths []string) {
	r.onClose(watcher{paths, r.layout.newRepos, filepath.Join(r.sandbox.cfg.StateDir, "blocked"), r.tell}.start())
}

// askHost asks one question at a time, and keeps each answer for the command.
func (r *Run) askHost(ctx context.Context, host string) bool {
	r.asking.Lock()
	defer r.asking.Unlock()
	if _, asked := r.answers[host]; !asked && len(r.answers) < maxQuestions {
		r.answers[host] = r.sandbox.cfg.AskHost != nil && r.sandbox.cfg.AskHost(ctx, host)
	}
	return r.answers[host]
}

func (r *Run) block(what string) { r.record(&r.blocked, what) }
func (r *Run) tell(what string)  { r.record(&r.events, what) }

func (r *Run) record(list *[]string, what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(*list) < maxViolations && !slices.Contains(*list, what) {
		*list = append(*list, strings.ToValidUTF8(what, "\uFFFD"))
	}
}

// Started releases what only the command's start needed. Like the other
// methods, it does nothing for a nil run.
func (r *Run) Started() {
	if r != nil && r.started != nil {
		r.started()
	}
}

// Close cuts the command off from the network, and clears up after it.
func (r *Run) Close() {
	if r == nil {
		return
	}
	r.cleanUp()
	r.sandbox.mu.Lock()
	defer r.sandbox.mu.Unlock()
	delete(r.sandbox.runs, r)
}

func (r *Run) cleanUp() {
	r.closeOnce.Do(func() {
		for _, cleanup := range slices.Backward(r.cleanups) {
			cleanup()
		}
	})
}
