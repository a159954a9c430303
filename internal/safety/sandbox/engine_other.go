//go:build !linux

package sandbox

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
)

// sandboxExec is never looked for on PATH, where a command could put another.
const sandboxExec = "/usr/bin/sandbox-exec"

// RunHelper does nothing on this system.
func RunHelper([]string) {}

func findEngine(_ Config, rules Rules) *engine {
	if runtime.GOOS != "darwin" {
		return unavailable(errors.New("there is none for " + runtime.GOOS + " (on Windows, use WSL 2)"))
	}
	everything := &layout{zones: []zone{{path: "/"}}}
	if err := probe(exec.Command(sandboxExec, append(seatbeltArgs(everything, rules, 1), "/usr/bin/true")...)); err != nil {
		return unavailable(fmt.Errorf("sandbox-exec does not work here (%w)", err))
	}
	return &engine{Report: Report{Backend: Seatbelt}, program: sandboxExec}
}

func (r *Run) confine(cmd *exec.Cmd) error {
	defer r.built()
	// A missing parent is made here. A command that made it could bring the guarded file along.
	if _, _, err := r.hold(slices.DeleteFunc(slices.Clone(r.layout.zones), func(z zone) bool { return !z.pinned })); err != nil {
		return err
	}
	r.watch(nil)
	address, err := r.listen()
	if err != nil {
		return err
	}
	cmd.Env = commandEnv(cmd.Env, r.rules, r.layout, r.scratch, address.String())
	cmd.Args = slices.Concat([]string{sandboxExec}, seatbeltArgs(r.layout, r.rules, address.Port), []string{"--", cmd.Path}, cmd.Args[1:])
	cmd.Path = sandboxExec
	return nil
}
