// Package tui is the interactive rein. This package decides what happens next,
// as plain sequential code; a screen, inline or in plain lines, shows it and
// reads the keys.
package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/surface/tui/composer"
	"github.com/rein/rein/internal/surface/tui/dialog"
	"github.com/rein/rein/internal/surface/tui/feed"
	"github.com/rein/rein/internal/surface/tui/inline"
	"github.com/rein/rein/internal/surface/tui/line"
	"github.com/rein/rein/internal/surface/tui/style"
)

// Config is what the command line chose.
type Config struct {
	In, Out *os.File
	// Options are those of the first session, and Flags the part of them that decides its setup.
	Options rein.Options
	Flags   setup.Flags
	// Prompt, unless empty, is sent at once.
	Prompt string
	// PickSession starts with the list of sessions to resume.
	PickSession bool
	// Plain chooses the line mode.
	Plain bool
	// Notices are shown at the start.
	Notices []string
}

// ErrInterrupted is the error of a run that SIGINT ended.
var ErrInterrupted = inline.ErrInterrupted

// errLeft is the cause of an exit that the user asked for.
var errLeft = errors.New("the user has left")

// A screen is the terminal. See [inline.Screen] for the contracts.
type screen interface {
	Run() error
	Close()
	Show(rein.Event)
	Feed(func(*feed.Feed))
	Ready()
	Restore(composer.Input)
	StatusLine(rows []string)
	Ask(context.Context, dialog.Form) dialog.Result
	Lend(*exec.Cmd) error
}

// exitGrace is how long a terminal that takes no output may hold up the exit.
const exitGrace = 5 * time.Second

// Run converses with the user until they leave or ctx ends. The terminal is
// restored, and the session closed, when it returns.
func Run(ctx context.Context, config Config) error {
	// With these flags the first session can start from the same setup.
	config.Flags.Env, config.Flags.Tools, config.Flags.HasUser = config.Flags.Env.With("CLAUDE_CODE_ENTRYPOINT=cli"), config.Options.Tools, true
	loaded, err := setup.Load(config.Flags)
	if err != nil {
		return err
	}
	cooked, err := term.GetState(int(config.In.Fd()))
	if err != nil {
		return fmt.Errorf("the terminal cannot be used: %w", err)
	}
	ctx, exit := context.WithCancelCause(ctx)
	defer exit(nil)
	a := newApp(config, loaded, exit)
	a.forgetRules(ctx)
	a.screen = a.newScreen()
	restored := make(chan struct{})
	go func() {
		defer close(restored)
		if err := a.screen.Run(); err != nil {
			exit(fmt.Errorf("the terminal failed: %w", err))
		}
	}()
	go func() {
		defer a.screen.Close()
		defer a.leave()
		defer a.recoverBug()
		exit(a.run(ctx))
	}()
	<-ctx.Done()
	select {
	case <-restored:
	case <-time.After(exitGrace):
		_ = term.Restore(int(config.In.Fd()), cooked) // This much needs no output.
	}
	if session := a.Session(); session != nil {
		_ = session.Close() // If the screen is stuck, leave has not come to this.
	}
	if err := context.Cause(ctx); !errors.Is(err, errLeft) {
		return err
	}
	return nil
}

// recoverBug ends rein in order, so that a panic cannot leave the terminal in raw mode.
func (a *app) recoverBug() {
	if p := recover(); p != nil {
		a.exit(fmt.Errorf("a bug in rein: %v\n%s", p, debug.Stack()))
	}
}

func (a *app) newScreen() screen {
	loaded := a.loaded
	if a.config.Plain || loaded.Env.Get("TERM") == "dumb" || loaded.Settings.Bool(settings.PlainTerminal, false) {
		return line.New(line.Config{In: a.config.In, Out: a.config.Out, Dir: loaded.Root, Env: loaded.Env}, a)
	}
	return inline.New(inline.Config{
		In: a.config.In, Out: a.config.Out, Env: loaded.Env,
		Composer: composer.Config{Dir: loaded.Root, Env: loaded.ChildEnv(), History: a.history, Commands: a.commands, Hides: a.hides,
			OffersIgnored: !loaded.Settings.Bool(settings.RespectGitignore, true)},
		Theme:         theme(loaded.Env, loaded.Settings.Text(settings.Theme)),
		Notifications: loaded.Settings.Text(settings.Notifications),
		Still:         loaded.Settings.Bool(settings.ReducedMotion, false),
	}, a)
}

func theme(env environ.Env, chosen string) style.Theme {
	t := style.Theme{Attributes: true, Colour: env.Get("NO_COLOR") == ""}
	t.TrueColour = env.Get("COLORTERM") == "truecolor" || env.Get("COLORTERM") == "24bit"
	if strings.HasPrefix(chosen, "light") {
		t.Background = style.Light
	} else if strings.HasPrefix(chosen, "dark") {
		t.Background = style.Dark
	}
	return t
}
