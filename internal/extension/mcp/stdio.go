package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/bounded"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/proc"
)

const (
	// A program has exitGrace to end once its input is closed, and then stopGrace after a signal.
	exitGrace = 200 * time.Millisecond
	stopGrace = 500 * time.Millisecond
	// maxTailBytes is how much of a program's other output an error quotes.
	maxTailBytes = 1000
)

// A program is a server that takes a message a line on its standard input, and
// answers alike. Unlike the SDK's transport, it owns the whole tree of
// processes, and passes over the lines that are no messages.
type program struct {
	entry config.Server
	dir   string
	env   environ.Env
	// intercept reports whether it has dealt with a message.
	intercept func(jsonrpc.Message) bool

	tree          *proc.Tree
	stdin, stdout *os.File
	lines         *bufio.Reader
	// said holds its standard error, and the lines that were passed over.
	said    *bounded.Tail
	writing sync.Mutex
	closing sync.Once
}

func (p *program) command() (*exec.Cmd, error) {
	env := p.env.With("CLAUDE_PROJECT_DIR=" + p.dir).With(p.entry.Origin.Plugin.Env()...)
	for _, name := range slices.Sorted(maps.Keys(p.entry.Env)) {
		env = append(env, name+"="+p.entry.Env[name])
	}
	path := p.entry.Command
	if filepath.Base(path) == path {
		var err error
		if path, err = env.LookPath(path); err != nil {
			return nil, err
		}
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(p.dir, path)
	}
	cmd := exec.Command(path, p.entry.Args...) //nolint:noctx // Close ends the tree.
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, env, p.said
	return cmd, nil
}

func (p *program) Connect(context.Context) (sdk.Connection, error) {
	cmd, err := p.command()
	if err != nil {
		return nil, err
	}
	theirInput, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirInput.Close()
	stdout, theirOutput, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer theirOutput.Close()
	cmd.Stdin, cmd.Stdout = theirInput, theirOutput
	if p.tree, err = proc.Start(cmd); err != nil {
		return nil, errors.Join(err, stdin.Close(), stdout.Close())
	}
	p.stdin, p.stdout, p.lines = stdin, stdout, bufio.NewReaderSize(stdout, 64<<10)
	go func() { // A child that outlives the program would hold its output open.
		<-p.tree.Done()
		if p.tree.Lingers() {
			p.tree.Stop(stopGrace)
		}
	}()
	return p, nil
}

func (p *program) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := p.readLine()
		if err != nil {
			return nil, err
		}
		m, junk := decodeLine(line)
		if len(junk) > 0 {
			fmt.Fprintf(p.said, "%s\n", junk[:min(len(junk), maxTailBytes)])
		}
		if m != nil && !p.intercept(m) {
			return m, nil
		}
	}
}

func (p *program) readLine() ([]byte, error) {
	line, err := bounded.Line(nil, p.lines, maxMessageBytes)
	switch {
	case errors.Is(err, bounded.ErrTooLong):
		return nil, fmt.Errorf("it sent a message of more than %d MB", maxMessageBytes>>20)
	case err != nil && len(line) == 0:
		return nil, p.exit()
	}
	return bytes.TrimSpace(line), nil
}

// decodeLine returns the message that ends a line, if one does, and the rest of the line.
func decodeLine(line []byte) (_ jsonrpc.Message, junk []byte) {
	if start := bytes.IndexByte(line, '{'); start >= 0 {
		if m := decode(line[start:]); m != nil {
			return m, line[:start]
		}
	}
	return nil, line
}

func (p *program) Write(ctx context.Context, m jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(m)
	if err != nil {
		return err
	}
	written := make(chan error, 1)
	go func() { // It outlives ctx if the program is not reading, since half a line would spoil the next.
		p.writing.Lock()
		defer p.writing.Unlock()
		if ctx.Err() != nil {
			written <- ctx.Err()
		} else if _, err := p.stdin.Write(append(data, '\n')); err != nil {
			written <- p.exit()
		} else {
			written <- nil
		}
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// An exitError says how a program ended, with its last words.
type exitError struct{ error }

// exit is called once the program has closed a pipe, and so is about to end.
func (p *program) exit() error {
	select {
	case <-p.tree.Done():
		return exitError{p.explain(fmt.Errorf("it exited with status %d", p.tree.ExitCode()))}
	case <-time.After(time.Second):
		return exitError{p.explain(errors.New("it closed its input or output"))}
	}
}

// explain adds the program's last words to an error.
func (p *program) explain(err error) error {
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit
	}
	if said := strings.TrimSpace(strings.ToValidUTF8(p.said.String(), "")); said != "" {
		return fmt.Errorf("%w, after it printed: %s", err, said)
	}
	return err
}

func (p *program) Close() error {
	p.closing.Do(func() {
		p.tree.Alive() // The tree learns its members while their parents live.
		p.stdin.Close()
		select {
		case <-p.tree.Done():
		case <-time.After(exitGrace):
		}
		p.tree.Stop(stopGrace)
		p.stdout.Close()
	})
	return nil
}

func (p *program) SessionID() string { return "" }
