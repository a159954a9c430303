package link

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/rein/rein/internal/bounded"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/proc"
)

const (
	// exitWait is how long a command gets to end by itself once its input is closed.
	exitWait  = 2 * time.Second
	stopGrace = 500 * time.Millisecond
)

// A Process is a command at the other end of a connection: rein itself, or whatever leads to one.
type Process struct {
	*Conn
	tree    *proc.Tree
	in, out *os.File
	stderr  *bounded.Tail
}

// Spawn starts a command, and the connection on its standard streams.
func Spawn(cmd *exec.Cmd, conn *Conn) (*Process, error) {
	stdin, in, errIn := os.Pipe()
	out, stdout, errOut := os.Pipe()
	defer stdin.Close()
	defer stdout.Close()
	p := &Process{Conn: conn, in: in, out: out, stderr: bounded.NewTail(maxQuoted)}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, p.stderr
	err := errors.Join(errIn, errOut)
	if err == nil {
		p.tree, err = proc.Start(cmd)
	}
	if err != nil {
		in.Close()
		out.Close()
		return nil, err
	}
	conn.Start(out, in)
	return p, nil
}

// Lost returns why the connection has ended, with what the command had to say, or nil if it has not.
func (p *Process) Lost() error {
	why := context.Cause(p.Life)
	if errors.Is(why, ErrHungUp) && p.awaitExit() {
		why = fmt.Errorf("its command exited with %d", p.tree.ExitCode())
	}
	if said := p.lastWords(); why != nil && said != "" {
		why = fmt.Errorf("%w, after it said: %s", why, said)
	}
	return why
}

func (p *Process) awaitExit() bool {
	select {
	case <-p.tree.Done():
		return true
	case <-time.After(exitWait):
		return false
	}
}

// Exited is closed once the command has ended.
func (p *Process) Exited() <-chan struct{} { return p.tree.Done() }

// Dismiss ends the command with a signal, and hears it out meanwhile. It reports
// whether all that it said has been heard, and the handlers have returned.
func (p *Process) Dismiss(grace time.Duration) bool {
	p.tree.Stop(grace) // Even one that has been killed may leave commands behind.
	select {
	case <-p.heard:
		p.Close(ErrHungUp)
		return true
	case <-time.After(grace):
		return false
	}
}

// Stop closes the command's input, which ends a rein, and then ends whatever is left of it here.
func (p *Process) Stop() {
	wasAlive := p.Life.Err() == nil
	p.Close(errors.New("the connection was closed"))
	if p.in.Close(); wasAlive {
		p.awaitExit()
	}
	p.tree.Stop(stopGrace)
	p.out.Close()
}

// maxQuoted is how much of the standard error a failure quotes.
const maxQuoted = 1000

func (p *Process) lastWords() string {
	return strings.TrimSuffix(plain.Line(strings.Join(strings.Fields(p.stderr.String()), " "), maxQuoted), ".")
}
