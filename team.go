package rein

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/extension/mcp"
	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/mate"
	"github.com/rein/rein/internal/session/teams"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/state/team"
)

// This file ties a session to its team.

func (o *Options) teamChoice() teams.Choice {
	return teams.Choice{Team: o.Team, Teammate: o.Teammate, Coordinator: o.Coordinator}
}

// openTeam makes the session ready for one. It takes its seat only when it has its conversation.
func (s *Session) openTeam(context.Context, *setup.Setup) error {
	s.team.Host = teams.Host{Setup: s.setup.Now, Record: s.record, Agent: s.agent, Gate: s.gate, Hooks: s.hooks, Jobs: &s.jobs, Role: s.role, Agents: s.agents(),
		HasUser: s.options.AskUser, Changed: s.showTeam, Notice: s.out.Notice}
	return nil
}

func (s *Session) joinChosenTeam() error {
	var replaces *teams.Part
	if old := s.options.Replaces; old != nil {
		replaces = &old.team
	}
	return s.team.Open(s.options.teamChoice(), replaces)
}

// showTeam brings the status up to date with the team's tasks, and with the teammates that are idle.
func (s *Session) showTeam(state *team.State) {
	if !s.isLead() {
		return
	}
	var list []Task
	for _, task := range state.Tasks {
		list = append(list, Task{task.Subject, task.ActiveForm, task.Status})
	}
	s.published.mu.Lock()
	s.published.teamTasks = list
	s.published.mu.Unlock()
	s.crew.ShowIdle(state)
}

// takeSeat is the last step in opening a subagent. A teammate claims nothing before it has answered its prompt.
func (s *Session) takeSeat(ctx context.Context, loaded *setup.Setup) error {
	a := s.assignment
	if a.Team == nil {
		return nil
	}
	if a.Report.Team = a.Team.Name; !s.wantsProcess(loaded) {
		return s.team.Join(a.Team, team.Member{Name: a.Name, Status: team.Working, Type: a.Type, Session: a.ID})
	}
	process, err := mate.Start(mate.Home{Life: s.open, Agent: s.agent, Gate: s.gate, Hooks: s.hooks, Workspace: s.workspace, Changes: s.changes, Jobs: &s.jobs,
		Folders: s.folders, BudgetUSD: s.lead.published.budget, News: s.newsForProcess}, s.orders(loaded), loaded.Flags.Env)
	if err != nil {
		return err
	}
	s.process = process
	s.onClose(process.Stop)
	return process.AwaitJoining(ctx)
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
	case s.role.OwnServers != nil:
		needs = "MCP servers of its own"
	case o.CustomModel != nil || o.CustomTools != nil || o.Buffers != nil || slices.ContainsFunc(s.servers.Hub.Statuses(), isHosts):
		needs = "what the program supplies"
	default:
		return true
	}
	note := fmt.Sprintf("%s runs in the lead's process, since it needs %s.", a.Name, needs)
	a.Report.Notes = append(a.Report.Notes, note)
	s.lead.out.Notice(note)
	return false
}

func (s *Session) orders(loaded *setup.Setup) mate.Orders {
	a, o := s.assignment, s.options
	orders := mate.Orders{Flags: loaded.Flags, Team: a.Team.Name, Name: a.Name, Type: a.Type, SessionID: s.record.ID, AgentID: a.ID,
		Dir: s.workspace.Dir(), OutputDir: s.record.OutputDir, Prompt: a.Report.Started.Prompt, Betas: o.Betas, Reasoning: s.agent.Reasoning, Limits: s.agent.Limits,
		MaxWindow: o.MaxWindow, System: s.agent.System, Skills: o.Skills, NoCommands: o.NoCommands, Selected: o.Tools, Tools: s.agent.Tools.Names()}
	orders.Flags.Dir, orders.Flags.Trust, orders.Flags.Env = loaded.Root, loaded.Trusted(), nil
	orders.Flags.PermissionMode, orders.Flags.HasUser = string(permission.Default), false // This side has the mode and the user.
	lead := s.lead
	orders.Admitted, orders.NoInstructions = a.Definition.Tools, a.Definition.NoInstructions
	orders.Forbidden = slices.Concat(a.Definition.DisallowedTools, lead.role.DisallowedTools, strings.Fields(lead.options.PermissionTool))
	for _, model := range s.agent.Models {
		orders.Models = append(orders.Models, model.Name)
	}
	return orders
}

func (s *Session) newsForProcess() []Block {
	s.serverNews() // It keeps the pool up to date. The process hears of the servers itself.
	news := slices.Concat(s.unsent.reminders, s.hooks.Drain(), s.modeChange())
	s.unsent.reminders = nil
	return news
}
