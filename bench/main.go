// Bench gives coding agents the same work against a model that answers at
// once, and measures what each agent itself costs. docs/performance.md has the
// method.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/pflag"
)

const usage = `usage: go run ./bench [flags] [KIND[=BINARY]...]

KIND is rein, floor, claude, codex, opencode, pi or crush. Without a BINARY, rein
and the floor are built from this checkout, and a peer is looked for in PATH.
The default is "rein floor".

`

type options struct {
	runs, steps  int
	scale        string
	json         bool
	allowNetwork bool
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		return
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
	os.Exit(1)
}

// errReported is the failure of the isolated copy of this program, which has said why.
var errReported = errors.New("the benchmark failed")

func run(ctx context.Context, args []string) error {
	var o options
	flags := pflag.NewFlagSet("bench", pflag.ContinueOnError)
	flags.IntVar(&o.runs, "runs", 5, "how many runs each median is taken from")
	flags.IntVar(&o.steps, "steps", 100, "how many shell calls the long run makes")
	flags.StringVar(&o.scale, "scale", "", "show how rein's cost grows, with all or some of: "+subjectNames())
	flags.Lookup("scale").NoOptDefVal = "all"
	flags.BoolVar(&o.json, "json", false, "print JSON in place of a table")
	flags.BoolVar(&o.allowNetwork, "allow-network", false, "do without a network namespace")
	flags.Usage = func() { fmt.Fprint(os.Stderr, usage, flags.FlagUsages()) }
	if err := flags.Parse(args); err != nil {
		return err
	}
	if o.runs < 1 || o.steps < 1 {
		return errors.New("--runs and --steps must be at least 1")
	}
	names := flags.Args()
	if len(names) == 0 {
		names = []string{"rein", "floor"}
	}

	scratch, err := os.MkdirTemp("", "rein-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	agents, err := findAgents(ctx, names, scratch)
	if err != nil {
		return err
	}

	if !o.allowNetwork && !isOffline() {
		err := runOffline(ctx, flags, agents)
		if err == nil || errors.Is(err, errReported) {
			return err
		}
		if slices.ContainsFunc(agents, agent.isPeer) {
			return fmt.Errorf("the peers cannot be kept off the network: %w. Disconnect the machine, use a container without a network, or pass --allow-network", err)
		}
		fmt.Fprintf(os.Stderr, "bench: going on without a network namespace, since only loopback will be used: %v\n", err)
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("loopback cannot be brought up: %w. Pass --allow-network to do without a network namespace", err)
	}
	benchmark := compare
	if o.scale != "" {
		benchmark = scale
	}
	table, err := benchmark(ctx, agents, o, scratch)
	if err != nil {
		return err
	}
	return table.print(os.Stdout, o.json)
}

// runOffline runs this program again, with the same flags and the agents as they
// were found, in a network namespace that has only loopback.
func runOffline(ctx context.Context, flags *pflag.FlagSet, agents []agent) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self)
	flags.Visit(func(f *pflag.Flag) { cmd.Args = append(cmd.Args, "--"+f.Name+"="+f.Value.String()) })
	for _, a := range agents {
		cmd.Args = append(cmd.Args, a.kind+"="+a.binary)
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // It has an agent to end.
	if err := startOffline(cmd); err != nil {
		return err
	}
	if cmd.Wait() != nil {
		return errReported
	}
	return nil
}

// isOffline reports whether no interface but loopback is up.
func isOffline() bool {
	interfaces, err := net.Interfaces()
	return err == nil && !slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp
	})
}
