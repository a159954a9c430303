package teamwork

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/state/team"
	"github.com/rein/rein/internal/tool"
)

// partingWait is how long idle teammates get to leave a team that is to be deleted.
const partingWait = 10 * time.Second

// Tools is what the tools of a team need of their session.
type Tools struct {
	// Current returns its membership, or nil.
	Current func() *Member
	// Create makes a team that it leads.
	Create func(name, description string) error
	// Home is the folder of all teams.
	Home string
}

// IsMembersTool reports whether a teammate needs a tool for its part, whatever kind of agent it is.
func IsMembersTool(name string) bool {
	switch name {
	case "SendMessage", "TaskClaim", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TeamList":
		return true
	}
	return false
}

// IsCoordinatorsTool reports whether a session that only delegates has a tool.
// Any other, a server's too, may change files or run something.
func IsCoordinatorsTool(name string) bool {
	switch name {
	case "Agent", "AskUserQuestion", "ExitPlanMode", "Glob", "Grep", "LSP", "Read", "Recall", "Skill", "TaskStop",
		"TeamCreate", "TeamDelete", "TeamShutdown", "TodoWrite", tool.SearchName, "WebFetch", "WebSearch":
		return true
	}
	return IsMembersTool(name) && name != "TaskClaim"
}

type input struct {
	Team        string `json:"team_name"`
	Description string `json:"description"`
	Name        string `json:"name"`
	TaskID      string `json:"taskId"`
}

// Members returns the tools of every member, and [Tools.Leads] the further ones of a lead.
func (t Tools) Members() []tool.Tool {
	return []tool.Tool{{
		Name: "TeamList", Deferred: true,
		Description: "List your team's members, how each stands, and the tasks that each holds.",
		Schema:      `{"type": "object", "properties": {}}`,
		Prepare:     t.inTeam(list),
	}, {
		Name: "TaskClaim", Deferred: true,
		Description: "Claim a task of your team's list, so that nobody else does it. Without a taskId, the next that is free.",
		Schema:      `{"type": "object", "properties": {"taskId": {"type": "string"}}}`,
		Prepare:     t.inTeam(claim),
	}}
}

// Leads returns the tools that make and end a team.
func (t Tools) Leads() []tool.Tool {
	return []tool.Tool{{
		Name: "TeamCreate", Deferred: true,
		Description: "Make a team that you lead: named agents that stay alive, share a task list with dependencies, and message each other. " +
			"Each costs as much as you do, so use one only if the user asks, or for a large job of parts that can be done side by side.",
		Schema:  `{"type": "object", "required": ["team_name"], "properties": {"team_name": {"type": "string"}, "description": {"type": "string"}}}`,
		Prepare: prepare(t.create),
	}, {
		Name: "TeamShutdown", Deferred: true,
		Description: "Ask a teammate, or all as *, to shut down once its turn has ended. TaskStop ends one at once.",
		Schema:      `{"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}}`,
		Prepare:     t.inTeam(shutDown),
	}, {
		Name: "TeamDelete", Deferred: true,
		Description: "Shut down your idle teammates, and delete the team with its tasks and mail. It fails while one works, or a task is open.",
		Schema:      `{"type": "object", "properties": {}}`,
		Prepare:     t.inTeam(t.delete),
	}}
}

func prepare(work func(context.Context, input) (tool.Result, error)) func(json.RawMessage) (tool.Call, error) {
	return tool.Typed(func(in input) (tool.Call, error) {
		run := func(ctx context.Context, _ string) tool.Result {
			result, err := work(ctx, in)
			if err != nil {
				return tool.Failf("It was not done: %v.", err)
			}
			return result
		}
		return tool.Call{Summary: plain.Line(in.Team+in.Name+in.TaskID, 80), Effect: effect.Effect{Kind: effect.Session}, Run: run}, nil
	})
}

func (t Tools) inTeam(work func(context.Context, *Member, input) (tool.Result, error)) func(json.RawMessage) (tool.Call, error) {
	return prepare(func(ctx context.Context, in input) (tool.Result, error) {
		m := t.Current()
		if m == nil {
			return tool.Result{}, errors.New("you are in no team")
		}
		if err := m.Seat.Refresh(); err != nil {
			return tool.Result{}, err
		}
		return work(ctx, m, in)
	})
}

func (t Tools) create(_ context.Context, in input) (tool.Result, error) {
	err := t.Create(in.Team, in.Description)
	return tool.Text("You lead the team "+in.Team+".", map[string]string{"team_name": in.Team}), err
}

func list(_ context.Context, m *Member, _ input) (tool.Result, error) {
	state, _ := m.Seat.State()
	lines := []string{fmt.Sprintf("Team %s, with %d of %d tasks open:", m.Seat.Name, state.Open(), len(state.Tasks))}
	for _, member := range state.Members {
		line := member.Name + ": " + state.Describe(member)
		if member.Name == m.Seat.Who {
			line += " (you)"
		}
		lines = append(lines, line)
	}
	return tool.Text(strings.Join(lines, "\n"), map[string]any{"team_name": m.Seat.Name, "members": state.Members}), nil
}

func claim(_ context.Context, m *Member, in input) (tool.Result, error) {
	task, err := m.Seat.Claim(in.TaskID)
	if task == nil {
		return tool.Text("No task can be claimed now. End your turn: you are woken when one can.", map[string]*tasks.Task{"task": nil}), err
	}
	return tool.Result{Content: []message.Block{assignment(task)}, Details: map[string]*tasks.Task{"task": task}}, nil
}

func shutDown(_ context.Context, m *Member, in input) (tool.Result, error) {
	asked, err := m.Seat.Dismiss(in.Name)
	if asked == nil {
		return tool.Text("You have no teammates.", nil), err
	}
	return tool.Text("Asked to shut down: "+strings.Join(asked, ", ")+". You are told as each does.", map[string][]string{"asked": asked}), err
}

func (t Tools) delete(ctx context.Context, m *Member, _ input) (tool.Result, error) {
	state, _ := m.Seat.State()
	for _, mate := range state.Teammates() {
		if mate.Status == team.Working {
			return tool.Result{}, fmt.Errorf("%s is at work: wait until it is idle, or use TeamShutdown and wait until it has gone", mate.Name)
		}
	}
	if open := state.Open(); open > 0 {
		return tool.Result{}, fmt.Errorf("%d of its tasks are open: see them completed, delete those that are not wanted, or keep the team", open)
	}
	m.mu.Lock()
	hasMail := m.hasMail(state)
	m.mu.Unlock()
	if hasMail {
		return tool.Result{}, errors.New("you have mail, which follows: read it, and try again")
	}
	if err := m.awaitParting(ctx); err != nil {
		return tool.Result{}, err
	}
	m.Leave("")
	if err := team.Delete(t.Home, m.Seat.Name); err != nil {
		return tool.Result{}, fmt.Errorf("you have left, but cannot delete the %w", err)
	}
	return tool.Text("The team "+m.Seat.Name+" is deleted.", map[string]string{"team_name": m.Seat.Name}), nil
}

// awaitParting has all teammates shut down.
func (m *Member) awaitParting(ctx context.Context) error {
	if _, err := m.Seat.Dismiss(team.Everyone); err != nil {
		return err
	}
	for late := time.After(partingWait); ; {
		state, changed := m.Seat.State()
		if len(state.Teammates()) == 0 {
			return nil
		}
		select {
		case <-changed:
		case <-late:
			return fmt.Errorf("%s has yet to shut down: try again when you are told that it has", state.Teammates()[0].Name)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
