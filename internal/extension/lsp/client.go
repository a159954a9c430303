package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/bounded"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/proc"
	"github.com/rein/rein/internal/version"
)

const (
	// killGrace is what a process gets between SIGTERM and SIGKILL.
	killGrace = 500 * time.Millisecond
	// maxUnanswered is how many requests in a row may time out before a server counts as hung.
	maxUnanswered = 2
	maxAttempts   = 3
)

var errShutDown = errors.New("it was shut down")

// A client is one run of a server's program, and all that the two have told each other.
type client struct {
	*conn
	config *Config
	waits  waits
	folder string
	env    environ.Env
	began  time.Time
	tree   *proc.Tree
	// ready is closed once the server is initialized, and gone once its processes have ended.
	ready, gone chan struct{}
	unanswered  atomic.Int32

	// scanning guards stamps, which are the folder's files as the server knows them.
	scanning sync.Mutex
	stamps   map[string]stamp

	mu sync.Mutex
	// capabilities exist once the server is initialized.
	capabilities gjson.Result
	documents    map[string]*document
	reports      map[string]*report
	// watchers are the patterns of files that the server wants to hear of, by registration.
	watchers map[string][]string
	// working holds the tokens of work in progress, such as indexing.
	working map[string]bool
	// complaint is the last error that the server wanted the user to see.
	complaint string
	// active is when a document, a report or working last changed, and changed is closed at the next time.
	active  time.Time
	changed chan struct{}
	// mayHaveNews is true from any such change until the news is taken.
	mayHaveNews bool
	// hasReported is true from the server's first diagnostics, warm once its first look
	// at the folder is over, and tracking while what it finds anywhere may be an edit's doing.
	hasReported, warm, tracking bool
}

// start runs the program, and returns without waiting for it to be ready.
func start(config *Config, program, root string, env environ.Env, waits waits) (*client, error) {
	c := &client{conn: newConn(), config: config, waits: waits, folder: config.folder(root), env: env, began: time.Now(),
		ready: make(chan struct{}), gone: make(chan struct{}), changed: make(chan struct{}),
		documents: map[string]*document{}, reports: map[string]*report{}, watchers: map[string][]string{}, working: map[string]bool{}}
	if !fspath.IsDir(c.folder) {
		return nil, fmt.Errorf("its workspaceFolder, %s, is not a folder", c.folder)
	}
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer stdout.Close()
	stderr := bounded.NewTail(8 << 10)
	cmd := exec.Command(program, config.Args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.folder, config.environ(env), stdin, stdout, stderr
	if c.tree, err = proc.Start(cmd); err != nil {
		return nil, errors.Join(err, input.Close(), output.Close())
	}
	go c.write(input)
	go c.supervise(input, output, stderr)
	go c.initialize()
	return c, nil
}

// supervise reads from the server, and ends its processes when the connection ends for any reason.
func (c *client) supervise(input, output *os.File, stderr *bounded.Tail) {
	defer close(c.gone)
	unreadable := make(chan error, 1)
	go func() { unreadable <- c.read(output, c.handle) }()
	exited := func() {
		c.end(fmt.Errorf("it exited with status %d%s", c.tree.ExitCode(), quoteEnd(c.config.redact(stderr.String()))))
	}
	select {
	case <-c.alive.Done():
	case <-c.tree.Done():
		exited()
	case err := <-unreadable:
		if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			c.end(err)
			break
		}
		select {
		case <-c.tree.Done():
			exited()
		case <-time.After(2 * killGrace):
			c.end(errors.New("it closed its output"))
		}
	}
	input.Close()
	c.tree.Stop(killGrace)
	output.Close()
}

func (c *client) initialize() {
	limit := millis(c.config.StartupTimeout)
	ctx, cancel := context.WithTimeoutCause(c.alive, limit, fmt.Errorf("it did not start in %s: raise its startupTimeout, or check its args", limit))
	defer cancel()
	c.scan(ctx) // What changes from here on may have been read too early.
	params := object{"processId": os.Getpid(), "clientInfo": object{"name": "rein", "version": version.String()},
		"rootUri": fspath.URI(c.folder), "rootPath": c.folder, "workspaceFolders": c.folders(), "capabilities": json.RawMessage(capabilities)}
	if c.config.InitializationOptions != nil {
		params["initializationOptions"] = c.config.InitializationOptions
	}
	result, err := c.call(ctx, "initialize", params)
	if err == nil && !gjson.GetBytes(result, "capabilities").IsObject() {
		err = errors.New("it answered initialize without its capabilities")
	}
	if err != nil {
		c.end(err)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.capabilities = gjson.GetBytes(result, "capabilities")
	c.notify("initialized", object{})
	if c.config.Settings != nil {
		c.notify("workspace/didChangeConfiguration", object{"settings": c.config.Settings})
	}
	for _, d := range c.documents {
		c.announce(d)
	}
	c.touch()
	close(c.ready)
}

const capabilities = `{
	"general": {"positionEncodings": ["utf-16"]},
	"window": {"workDoneProgress": true},
	"workspace": {"configuration": true, "workspaceFolders": true, "symbol": {},
		"didChangeWatchedFiles": {"dynamicRegistration": true}},
	"textDocument": {"synchronization": {"didSave": true}, "publishDiagnostics": {"versionSupport": true},
		"hover": {"contentFormat": ["markdown", "plaintext"]}, "definition": {"linkSupport": true},
		"implementation": {"linkSupport": true}, "references": {}, "callHierarchy": {},
		"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}}}`

func (c *client) folders() []object {
	return []object{{"uri": fspath.URI(c.folder), "name": filepath.Base(c.folder)}}
}

// failure returns why the server is of no more use, or nil.
func (c *client) failure() error { return context.Cause(c.alive) }

func (c *client) isReady() bool {
	select {
	case <-c.ready:
		return true
	default:
		return false
	}
}

// awaitReady waits for at most the server's startupTimeout.
func (c *client) awaitReady(ctx context.Context) error {
	select {
	case <-c.ready:
		return nil
	case <-c.alive.Done():
		return c.failure()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// ask makes a request within a time limit. It is repeated if the server drops it because files have changed.
func (c *client) ask(ctx context.Context, method string, params object) (json.RawMessage, error) {
	late := fmt.Errorf("it did not answer in %s", c.waits.request)
	ctx, cancel := context.WithTimeoutCause(ctx, c.waits.request, late)
	defer cancel()
	for attempt := 1; ; attempt++ {
		result, err := c.call(ctx, method, params)
		if !errors.Is(err, late) {
			c.unanswered.Store(0)
		} else if c.unanswered.Add(1) >= maxUnanswered {
			c.end(fmt.Errorf("it hung: %d requests in a row had no answer in %s", maxUnanswered, c.waits.request))
		}
		refusal, ok := errors.AsType[*rpcError](err)
		if !ok || refusal.Code != contentModified && refusal.Code != serverCancelled || attempt == maxAttempts {
			return result, err
		}
		select {
		case <-time.After(time.Duration(attempt) * c.waits.quiet):
		case <-ctx.Done():
		}
	}
}

// touch wakes those who wait for the server. The lock is held.
func (c *client) touch() {
	close(c.changed)
	c.active, c.changed, c.mayHaveNews = time.Now(), make(chan struct{}), true
}

// settle waits until done, which is called under the lock, is true and nothing
// has changed for the time quiet. It reports whether that was before the deadline.
func (c *client) settle(ctx context.Context, deadline time.Time, quiet time.Duration, done func() bool) bool {
	for {
		c.mu.Lock()
		isDone, wait, changed := done(), quiet-time.Since(c.active), c.changed
		c.mu.Unlock()
		left := time.Until(deadline)
		switch {
		case isDone && wait <= 0:
			return true
		case left <= 0:
			return false
		case !isDone:
			wait = left
		}
		select {
		case <-changed:
		case <-time.After(min(wait, left)):
		case <-c.alive.Done():
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// idle reports whether the server is ready and has no work in progress. The lock is held.
func (c *client) idle() bool { return c.capabilities.Exists() && len(c.working) == 0 }

// stop lets the server leave by itself within its shutdownTimeout, and returns once its processes have ended.
func (c *client) stop() {
	if c.isReady() {
		ctx, cancel := context.WithTimeout(c.alive, millis(c.config.ShutdownTimeout))
		defer cancel()
		if _, err := c.call(ctx, "shutdown", nil); err == nil {
			c.notify("exit", nil)
			<-ctx.Done()
		}
	}
	c.end(errShutDown)
	<-c.gone
}

// quoteEnd returns the end of a server's standard error, to follow a sentence.
func quoteEnd(stderr string) string {
	text := []rune(stderr)
	if said := oneLine(string(text[max(len(text)-maxLineRunes, 0):])); said != "" {
		return ": " + said
	}
	return ""
}
