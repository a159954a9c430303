package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/link"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/state/bundle"
)

// transferTimeout bounds the sending of one bundle, however alive the connection is.
const transferTimeout = 30 * time.Minute

// Config says how to start a worker, and what to give it.
type Config struct {
	// Command runs `rein worker`, here or elsewhere.
	Command *exec.Cmd
	// Patience is how long either side may be silent.
	Patience time.Duration
	// ID names the agent. A second worker of that id goes on from the first one's work.
	ID string
	// Git runs in the checkout, whose top is Top. Dir leads from there to the working folder.
	Git      *git.Runner
	Top, Dir string
	// Hidden names the files that must not go out, by their paths from the top.
	Hidden func(name string) bool
}

// A Client is home's end of a worker.
type Client struct {
	Place
	Trip *bundle.Trip
	// Touched hears of each file that a tool has read or written.
	Touched func(path string)
	// Guard must be set before [Client.Open].
	Guard Guard

	process *link.Process
	agent   *agent.Agent
	// turn is the one that runs, if any does.
	turn atomic.Pointer[turn]
	// toldOf is the policy whose terms the worker has, and telling is held to change it.
	toldOf  atomic.Pointer[permission.Policy]
	telling sync.Mutex

	// collecting guards the trip, and the file that a bundle passes through.
	collecting sync.Mutex
	file       string
	// history is that of the worker's last request.
	history   []*message.Message
	historyMu sync.Mutex
}

// Dial starts a worker, and gives it the repository.
func Dial(ctx context.Context, config Config) (_ *Client, err error) {
	scratch, err := os.MkdirTemp("", "rein-bundle-")
	if err != nil {
		return nil, err
	}
	c := &Client{file: filepath.Join(scratch, "bundle")}
	if c.process, err = link.Spawn(config.Command, link.NewConn(c.handlers(), c.hear, max(startPatience, config.Patience))); err != nil {
		return nil, errors.Join(err, os.RemoveAll(scratch))
	}
	if err = c.greet(ctx, config); err == nil {
		err = c.ship(ctx, config)
	}
	if err != nil {
		if lost := c.process.Lost(); lost != nil {
			err = fmt.Errorf("the worker could not be reached: %w. Check remote.command, and that rein and git are installed there", lost)
		}
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Client) greet(ctx context.Context, config Config) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startPatience, fmt.Errorf("the worker has not answered in %v: check remote.command", startPatience))
	defer cancel()
	if err := c.process.Call(ctx, askHello, hello{protocol, config.ID, filepath.Base(config.Top), config.Patience}, &c.Place); err != nil {
		return err
	}
	c.process.SetPatience(config.Patience)
	c.Platform, c.SetAside = plain.Line(c.Platform, 40), plain.Line(c.SetAside, 500)
	for _, path := range []string{c.Top, c.Temp, c.Home} {
		if !filepath.IsAbs(path) || filepath.Clean(path) != path || plain.Line(path, 1000) != path {
			return fmt.Errorf("the worker names the folder %.200q, which this system's rules cannot judge: use Linux or macOS on both sides", path)
		}
	}
	return nil
}

func (c *Client) ship(ctx context.Context, config Config) (err error) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	if c.Trip, err = bundle.Depart(ctx, config.Git, config.ID, c.file, config.Hidden); err != nil {
		return fmt.Errorf("the repository cannot be packed: %w", err)
	}
	for offset := int64(0); ; offset += pieceBytes {
		next, err := readPiece(c.file, offset)
		if err == nil {
			err = c.process.Call(ctx, askPut, next, nil)
		}
		if err != nil {
			return err
		} else if len(next.Data) < pieceBytes {
			break
		}
	}
	if err := c.process.Call(ctx, askUnpack, unpacking{c.Trip.Ticket(ctx), config.Dir}, nil); err != nil {
		return fmt.Errorf("the worker cannot unpack the repository: %w", err)
	}
	return nil
}

func readPiece(path string, offset int64) (piece, error) {
	file, err := os.Open(path)
	if err != nil {
		return piece{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, offset, pieceBytes))
	return piece{offset, data}, err
}

// writePiece starts the file anew with the first piece.
func writePiece(path string, p piece) error {
	flags := os.O_WRONLY | os.O_CREATE
	if p.Offset == 0 {
		flags |= os.O_TRUNC
	} else if p.Offset >= bundle.MaxBytes {
		return fmt.Errorf("the bundle has over %d MiB", bundle.MaxBytes>>20)
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(p.Data[:min(len(p.Data), pieceBytes)], p.Offset)
	return errors.Join(err, file.Close())
}

// Disk returns the worker's files as a gate sees them.
func (c *Client) Disk() permission.Disk { return farDisk{c.process.Conn} }

// Open has the worker take over an agent's conversation. Env holds the settings of its tools.
func (c *Client) Open(ctx context.Context, a *agent.Agent, env []string) error {
	c.agent = a
	o := opening{Reasoning: a.Reasoning, Retries: a.Limits.Retries, OutputTokens: a.Limits.OutputTokens, System: a.System, Tools: a.Tools.Names(), Env: env}
	for _, model := range a.Models {
		o.Models = append(o.Models, *model)
		if o.Models[len(o.Models)-1].Client = nil; a.Repairs != nil && a.Repairs(model) {
			o.Repaired = append(o.Repaired, model.Name)
		}
	}
	// The last worker may have told the model more than is on record, and thinking is signed for all of that.
	history, _ := message.SetAside(a.History(), message.KindThinking)
	for _, m := range history {
		o.History = append(o.History, saidOf(m))
	}
	return c.process.Call(ctx, askOpen, o, nil)
}

// Collect brings home whatever work the worker has that home lacks.
func (c *Client) Collect(ctx context.Context) error {
	c.collecting.Lock()
	defer c.collecting.Unlock()
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	var work packed
	if err := c.process.Call(ctx, askPack, packed{c.Trip.Got}, &work); err != nil || work.Tip == c.Trip.Got {
		return err
	}
	for offset := int64(0); ; offset += pieceBytes {
		var next piece
		err := c.process.Call(ctx, askGet, piece{Offset: offset}, &next)
		if next.Offset = offset; err == nil {
			err = writePiece(c.file, next)
		}
		if err != nil {
			return err
		} else if len(next.Data) < pieceBytes {
			break
		}
	}
	if err := c.Trip.Receive(ctx, c.file, work.Tip); err != nil {
		return fmt.Errorf("its bundle was refused: %w", err)
	}
	return c.process.Call(ctx, askHave, work, nil)
}

// Close ends the worker. That keeps its folder only if there is work in it that home lacks.
func (c *Client) Close() {
	c.process.Stop()
	_ = os.RemoveAll(filepath.Dir(c.file)) // It is a temporary folder.
}

// Note tells the agent where it works.
func (c *Client) Note() string {
	note := fmt.Sprintf("Your tools run on another machine, in a copy of the project at %s. Paths of the original mean nothing there. "+
		"What is checked out when you finish goes back as a branch, committed or not. Ignored files, stashes and other branches do not.", c.Top)
	if trip := c.Trip; trip.Withheld != nil {
		note += " The copy lacks the history, and the files that the user's rules keep from being read."
	} else if trip.Sent != trip.Base {
		note += " The copy lacks the history."
	}
	return note
}
