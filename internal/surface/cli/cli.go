// Package cli is the command line: flags, subcommands, signals and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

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

// Main runs the command line, and returns the exit code.
func Main(args []string) int {
	tuneCollector()
	ctx, stop := onSignal()
	defer stop()
	root := commandFor(args)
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

// commandFor returns the command rein with its arguments set. It has no subcommands
// if the arguments plainly start a session, since to build them would delay that.
func commandFor(args []string) *cobra.Command {
	root, run := newRoot()
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) { // A shell asks what may follow.
		addSubcommands(root, run)
		addCompletions(root)
		root.SetArgs(args)
		return root
	}
	normal, allPrompt := normalise(root, args)
	if !allPrompt || slices.ContainsFunc(args, mayAskForHelp) {
		addSubcommands(root, run)
	}
	root.SetArgs(normal)
	return root
}

// NewCommand returns the command rein, with all its subcommands.
func NewCommand() *cobra.Command {
	root, run := newRoot()
	addSubcommands(root, run)
	return root
}

func newRoot() (*cobra.Command, *runFlags) {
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
	return root, run
}

func addSubcommands(root *cobra.Command, run *runFlags) {
	root.AddCommand(newDemoCommand(), newEvalCommand(), newSessionsCommand(), newRewindCommand(), newTeamCommand(),
		newConfigCommand(), newPermissionsCommand(), newTrustCommand(), newAuthCommand(), newModelsCommand(),
		newACPCommand(root, run), newServeCommand(root, run), newMCPCommand(), newPluginCommand(),
		newAutoModeCommand(), newDoctorCommand(), newWorkerCommand())
	showUsageOnBadArguments(root)
}

// showUsageOnBadArguments replaces cobra's "requires at least 1 arg(s)" by what the command takes.
func showUsageOnBadArguments(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if check := cmd.Args; check != nil {
			cmd.Args = func(cmd *cobra.Command, args []string) error {
				switch {
				case check(cmd, args) == nil:
					return nil
				case cmd.HasSubCommands() && len(args) > 0 && check(cmd, args[:1]) != nil:
					return fmt.Errorf("%s has no subcommand %q: %[1]s --help lists them", cmd.CommandPath(), args[0])
				}
				return fmt.Errorf("wrong arguments %q. Usage: %s; see %s --help", args, cmd.UseLine(), cmd.CommandPath())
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
