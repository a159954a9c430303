package rein

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/mcp"
	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/link"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

// A teammate in a process of its own has two sessions. The one in that process
// (team_worker.go) runs the loop and the tools. The one in the lead's is an ordinary
// subagent's but asks no model: it judges the other's calls, runs its hooks, books
// its cost and writes its transcript (team_home.go). This file starts the process.

const (
	// joinWait is how long the process may take to join its team, and leaveGrace to end.
	joinWait   = time.Minute
	leaveGrace = 5 * time.Second
)

// orders are what the process is to open.
type orders struct {
	Flags                  setup.Flags
	Team, Name, Type       string
	SessionID, AgentID     string
	Dir, OutputDir, Prompt string
	Models, Betas          []string
	Reasoning              provider.Reasoning
	Limits                 agent.Limits
	MaxWindow              int
	System, Skills         []string
	NoCommands             bool
	// Selected is as [Options.Tools]. Of those, it keeps only the Tools that the agent has.
	Selected, Tools []string
	// Admitted and Forbidden choose among the tools of its MCP servers, as a definition's lists do.
	Admitted, Forbidden []string
	NoInstructions      bool
}

// A process is a teammate's, as the lead's side sees it.
type process struct {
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

// An ending is the last of a process's turns.
type ending struct {
	Stop      event.Stop
	Text, Err string
}

// wantsProcess reports whether a teammate is to have one. If it would then lack
// something that lives in this process, it stays here, and the caller is told.
func (s *Session) wantsProcess(loaded *setup.Setup) bool {
	if loaded.Settings.Text(settings.TeammateMode) != "process" {
		return false
	}
	a, o := s.assignment, s.options
	isHosts := func(status mcp.Status) bool { return status.Server.Type == config.SDK }
	var needs string
	switch {
	case a.Isolation != "" || s.gate.Policy().Tree != "":
		needs = "its worktree"
	case a.definition.OwnServers != nil:
		needs = "MCP servers of its own"
	case o.CustomModel != nil || o.CustomTools != nil || o.Buffers != nil || slices.ContainsFunc(s.servers.Hub.Statuses(), isHosts):
		needs = "what the program supplies"
	default:
		return true
	}
	note := fmt.Sprintf("%s runs in the lead's process, since it needs %s.", a.Name, needs)
	a.report.Notes = append(a.report.Notes, note)
	s.crew.lead.out.Notice(note)
	return false
}

func (s *Session) orders(loaded *setup.Setup) orders {
	a, o := s.assignment, s.options
	orders := orders{Flags: loaded.Flags, Team: a.team.Name, Name: a.Name, Type: a.Type, SessionID: s.record.ID, AgentID: a.ID,
		Dir: s.workspace.Dir(), OutputDir: s.record.OutputDir, Prompt: a.report.Started.Prompt, Betas: o.Betas, Reasoning: s.agent.Reasoning, Limits: s.agent.Limits,
		MaxWindow: o.MaxWindow, System: s.agent.System, Skills: o.Skills, NoCommands: o.NoCommands, Selected: o.Tools, Tools: s.agent.Tools.Names()}
	orders.Flags.Dir, orders.Flags.Trust, orders.Flags.Env = loaded.Root, loaded.Trusted(), nil
	orders.Flags.PermissionMode, orders.Flags.HasUser = string(permission.Default), false // This side has the mode and the user.
	lead := s.crew.lead
	orders.Admitted, orders.NoInstructions = a.definition.Tools, a.definition.NoInstructions
	orders.Forbidden = slices.Concat(a.definition.DisallowedTools, lead.role.DisallowedTools, strings.Fields(lead.options.PermissionTool))
	for _, model := range s.agent.Models {
		orders.Models = append(orders.Models, model.Name)
	}
	return orders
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

// startProcess returns once the teammate has joined. The process ends with the
// session or, since its input then closes, with whatever ends this process.
func (s *Session) startProcess(ctx context.Context, loaded *setup.Setup) error {
	program, err := reinProgram(loaded.Flags.Env)
	if err != nil {
		return err
	}
	p := &process{joined: make(chan error, 1), turn: make(chan *homeTurn, 1)}
	cmd := exec.Command(program, "team", "work", s.assignment.team.Name, s.assignment.Name) // The names are for ps.
	cmd.Dir, cmd.Env = loaded.Root, loaded.Flags.Env
	if p.Process, err = link.Spawn(cmd, p.connect(s, s.orders(loaded))); err != nil {
		return err
	}
	s.team.process = p
	s.onClose(p.Stop)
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

// failure says why a process has stopped talking.
func (p *process) failure() error { return fmt.Errorf("its process has ended: %w", p.Lost()) }

// attend is a teammate's work on the lead's side.
func (p *process) attend(ctx context.Context, emit func(Event)) TurnEnded {
	p.turn <- &homeTurn{ctx: ctx, emit: emit}
	select {
	case <-p.Life.Done():
	case <-ctx.Done():
	}
	if !p.Dismiss(leaveGrace) {
		return TurnEnded{Err: errors.New("its process cannot be ended")}
	}
	switch p.watches.Wait(); {
	case p.ended == nil:
		return TurnEnded{Err: p.failure()}
	case p.ended.Err != "":
		return TurnEnded{Stop: p.ended.Stop, Text: p.ended.Text, Err: errors.New(p.ended.Err)}
	}
	return TurnEnded{Stop: p.ended.Stop, Text: p.ended.Text}
}
