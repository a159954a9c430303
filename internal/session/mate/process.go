package mate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"sync"
	"time"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/link"
	"github.com/rein/rein/internal/state/settings"
)

const (
	// joinWait is how long the process may take to join its team, and leaveGrace to end.
	joinWait   = time.Minute
	leaveGrace = 5 * time.Second
)

// A Process is a teammate's, as the lead's side sees it.
type Process struct {
	*link.Process
	// joined gets nil once it is in the team, or why it will not be.
	joined chan error
	// ended is set if it has said how its work ended.
	ended *ending
	// watches are the checkpoints around its calls.
	watches sync.WaitGroup
	// turn gets the assignment's own, which all but the orders wait for.
	turn chan *homeTurn
}

// Start starts the process, in the folder of its orders. It ends with Stop or, since
// its input then closes, with whatever ends this process.
func Start(home Home, given Orders, env environ.Env) (*Process, error) {
	program, err := reinProgram(env)
	if err != nil {
		return nil, err
	}
	p := &Process{joined: make(chan error, 1), turn: make(chan *homeTurn, 1)}
	cmd := exec.Command(program, "team", "work", given.Team, given.Name) // The names are for ps.
	cmd.Dir, cmd.Env = given.Flags.Dir, env
	p.Process, err = link.Spawn(cmd, p.connect(home, given))
	return p, err
}

// AwaitJoining returns once the teammate is in its team.
func (p *Process) AwaitJoining(ctx context.Context) error {
	select {
	case err := <-p.joined:
		return err
	case <-p.Life.Done():
		if len(p.joined) > 0 {
			return <-p.joined
		}
		return p.failure()
	case <-time.After(joinWait):
		return fmt.Errorf("its process has not joined the team within %v", joinWait)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// reinProgram returns this program if it is the rein command, and otherwise the one on PATH.
func reinProgram(env environ.Env) (string, error) {
	if info, ok := debug.ReadBuildInfo(); ok && info.Path == "github.com/rein/rein/cmd/rein" {
		return os.Executable()
	}
	program, err := env.LookPath("rein")
	if err != nil {
		return "", fmt.Errorf(`%s is "process", for which a program that embeds rein needs the rein command on PATH`, settings.TeammateMode)
	}
	return program, nil
}

// failure says why a process has stopped talking.
func (p *Process) failure() error { return fmt.Errorf("its process has ended: %w", p.Lost()) }

// Attend is a teammate's work on the lead's side.
func (p *Process) Attend(ctx context.Context, emit func(event.Event)) event.TurnEnded {
	p.turn <- &homeTurn{ctx: ctx, emit: emit}
	select {
	case <-p.Life.Done():
	case <-ctx.Done():
	}
	if !p.Dismiss(leaveGrace) {
		return event.TurnEnded{Err: errors.New("its process cannot be ended")}
	}
	switch p.watches.Wait(); {
	case p.ended == nil:
		return event.TurnEnded{Err: p.failure()}
	case p.ended.Err != "":
		return event.TurnEnded{Stop: p.ended.Stop, Text: p.ended.Text, Err: errors.New(p.ended.Err)}
	}
	return event.TurnEnded{Stop: p.ended.Stop, Text: p.ended.Text}
}
