// Package cli is the command line: flags, subcommands, signals and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/surface/headless"
	"github.com/rein/rein/internal/surface/tui"
)

// errReported ends a command that has already said what went wrong.
var errReported = errors.New("reported")

// A usageError is a command line that cannot be parsed.
type usageError struct{ error }

// A signalError is the cause of a context that a signal has ended.
type signalError struct{ signal syscall.Signal }

func (e signalError) Error() string { return "rein received the signal " + e.signal.String() }

// Main runs the command line, and returns the exit code.
func Main(args []string) int {
	postponeCollection()
	ctx, stop := onSignal()
	defer stop()
	root := NewCommand()
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) { // A shell asks what may follow.
		addCompletions(root)
		root.SetArgs(args)
	} else {
		root.SetArgs(normalise(root, args))
	}
	err := root.ExecuteContext(ctx)

	if received, ok := errors.AsType[signalError](context.Cause(ctx)); ok {
		return 128 + int(received.signal)
	}
	_, isUsage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, tui.ErrInterrupted):
		return 128 + int(syscall.SIGINT)
	case errors.Is(err, syscall.EPIPE):
		return 128 + int(syscall.SIGPIPE)
	case isUsage:
		fmt.Fprintf(os.Stderr, "error: %s\nSee rein --help.\n", plain.Text(err.Error()))
	case !errors.Is(err, errReported):
		fmt.Fprintln(os.Stderr, "Error: "+plain.Text(err.Error()))
	}
	return 1
}

// startTime is how long collection is postponed.
const startTime = 75 * time.Millisecond

// collectSooner is for a process that holds many conversations. Its heap may then
// grow to one and a half times what is in use, and not to twice that.
func collectSooner() {
	if os.Getenv("GOGC") == "" {
		time.AfterFunc(10*startTime, func() { debug.SetGCPercent(50) })
	}
}

// postponeCollection spares the start a garbage collection, which would find
// little to free, and with many skills costs a fifth of the time.
func postponeCollection() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(400)
		time.AfterFunc(startTime, func() { debug.SetGCPercent(usual) })
	}
}

// onSignal returns a context that a signal ends, so that rein can stop its
// commands before it exits.
func onSignal() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		signal.Notify(signals, syscall.SIGHUP)
	}
	// Once this is asked for, a write to a closed pipe fails instead of killing rein.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		select {
		case received := <-signals:
			number, _ := received.(syscall.Signal)
			cancel(signalError{number})
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// NewCommand returns the command rein, with all its subcommands.
func NewCommand() *cobra.Command {
	run := &runFlags{}
	root := &cobra.Command{
		Use: "rein [flags] [prompt]",
		Long: `Reading the project needs no permission. For edits and other commands rein asks.
With -p it cannot, so they need a rule or a mode; a run that lacked one ends by
printing the rule to add.`,
		Example: `  rein demo
  rein -p "Why does TestLogin fail?"
  rein -p "Fix the failing test" --allowedTools Edit 'Bash(go test *)'
  rein -c -p /context
  git diff | rein -p "Review this" --model sonnet --output-format json`,
		Args:          cobra.ArbitraryArgs,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          run.run,
	}
	run.define(root)
	root.AddCommand(newDemoCommand(), newEvalCommand(), newSessionsCommand(), newRewindCommand(), newTeamCommand(),
		newConfigCommand(), newPermissionsCommand(), newTrustCommand(), newAuthCommand(), newModelsCommand(),
		newACPCommand(root, run), newServeCommand(root, run), newMCPCommand(), newPluginCommand(),
		newAutoModeCommand(), newDoctorCommand(), newWorkerCommand())
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if name, ok := strings.CutPrefix(err.Error(), "unknown flag: "); ok {
			err = fmt.Errorf("unknown option '%s'", name)
		}
		if before, _, ok := strings.Cut(err.Error(), ": strconv."); ok {
			err = errors.New(before + ": give a number")
		}
		return usageError{err}
	})
	root.SetHelpFunc(printHelp)
	showUsageOnBadArguments(root)
	return root
}

// showUsageOnBadArguments replaces cobra's "requires at least 1 arg(s)" by what the command takes.
func showUsageOnBadArguments(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if check := cmd.Args; check != nil {
			cmd.Args = func(cmd *cobra.Command, args []string) error {
				if check(cmd, args) != nil {
					return fmt.Errorf("wrong arguments %q. Usage: %s; see %s --help", args, cmd.UseLine(), cmd.CommandPath())
				}
				return nil
			}
		}
		showUsageOnBadArguments(cmd)
	}
}

// stream describes standard output or standard error.
func stream(file *os.File) headless.Stream {
	s := headless.Stream{Writer: file}
	if term.IsTerminal(int(file.Fd())) {
		if s.Width, _, _ = term.GetSize(int(file.Fd())); s.Width <= 0 {
			s.Width = 80
		}
		s.Colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	return s
}
