// Package teams gives a session its place in a team, as the lead or as a teammate.
package teams

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/core/scheduler"
	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/core/teamwork"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/crew"
	"github.com/rein/rein/internal/session/record"
	"github.com/rein/rein/internal/session/roles"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/state/team"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/job"
)

// A Host is what a [Part] needs of its session.
type Host struct {
	Setup   func() *setup.Setup
	Record  *record.Record
	Agent   *agent.Agent
	Gate    *permission.Gate
	Hooks   *hook.Runner
	Jobs    *job.Registry
	Role    *roles.Role
	Agents  *crew.Caller
	HasUser bool
	// Changed is told of each change in the team.
	Changed func(*team.State)
	Notice  func(text string)
}

// A Part is a session's in a team. The zero value is in none, and can join one once it has its Host.
type Part struct {
	Host
	// Coordinates is true if the session only delegates. [Part.Fit] settles that.
	Coordinates bool
	// founding is held while it makes a team, which calls of one reply may all ask for.
	founding sync.Mutex
	member   atomic.Pointer[teamwork.Member]
}

// A Choice is what the user has asked for: the options of those names.
type Choice struct {
	Team, Teammate string
	Coordinator    bool
}

// Validate returns why the options do not go together.
func (c Choice) Validate() error {
	switch {
	case c.Teammate != "" && c.Team == "":
		return errors.New("--teammate needs --team, to name the team that it joins")
	case c.Teammate != "" && c.Coordinator:
		return errors.New("a teammate cannot be a coordinator: give either --teammate or --coordinator")
	case c.Teammate == team.Lead:
		return fmt.Errorf("%s is the lead's name: leave out --teammate to lead the team", team.Lead)
	}
	return nil
}

// Member returns nil unless the session is in a team.
func (p *Part) Member() *teamwork.Member {
	if m := p.member.Load(); m != nil && !m.HasLeft() {
		return m
	}
	return nil
}

// Open seats the user's session in the team that it was told to, or that it led before it was
// resumed. It takes over the seat of a session that it replaces, unless that is nil.
func (p *Part) Open(choice Choice, replaces *Part) error {
	loaded := p.Setup()
	if p.Coordinates && !p.Agent.Tools.Has(subagent.ToolName) {
		return errors.New("a coordinator needs the Agent tool, which --tools, --bare or a rule has taken away")
	}
	name := choice.Team
	if name == "" && p.Record.IsResumed() {
		name = team.LedBy(loaded.Home.Teams(), p.Record.ID)
	}
	if name == "" {
		return nil
	}
	t, err := team.Open(loaded.Home.Teams(), name)
	if errors.Is(err, team.ErrMissing) && choice.Teammate != "" {
		return fmt.Errorf("%w: start its lead with --team %s first, or run rein team create %[2]s", err, name)
	} else if errors.Is(err, team.ErrMissing) {
		t, err = team.Create(loaded.Home.Teams(), team.Info{Name: name, Root: loaded.Root})
	}
	if err == nil {
		if replaces != nil && replaces.Member() != nil && replaces.Member().Seat.Name == name {
			replaces.Member().Leave("")
		}
		err = p.Join(t, team.Member{Name: cmp.Or(choice.Teammate, team.Lead), Status: team.Idle, Session: p.Record.ID})
	}
	if err != nil && choice.Team == "" {
		p.Notice(fmt.Sprintf("The session goes on without its team: %v.", err))
		return nil
	}
	return err
}

// Join takes a seat in a team.
func (p *Part) Join(t *team.Team, as team.Member) error {
	as.Model = p.Agent.Models[0].Name
	m, err := teamwork.Join(t, as, teamwork.Host{Jobs: p.Jobs, HasUser: p.HasUser, BeforeIdle: p.beforeIdle, Changed: p.Changed, Notice: p.Notice})
	if err == nil {
		p.member.Store(m)
	}
	return err
}

// foundTeam makes a team that the session leads. If it leads that one already, nothing is done.
func (p *Part) foundTeam(name, description string) error {
	p.founding.Lock()
	defer p.founding.Unlock()
	if m := p.Member(); m != nil && m.Seat.Name == name {
		return nil
	} else if m != nil {
		return fmt.Errorf("you lead the team %s, and can lead only one: go on with it, or use TeamDelete", m.Seat.Name)
	}
	t, err := team.Create(p.Setup().Home.Teams(), team.Info{Name: name, Description: description, Root: p.Setup().Root})
	if errors.Is(err, team.ErrExists) {
		return fmt.Errorf("%w, with members or open tasks: choose another name. The user can take it up with rein --team %s", err, name)
	} else if err != nil {
		return err
	}
	return p.Join(t, team.Member{Name: team.Lead, Status: team.Working, Session: p.Record.ID})
}

// Tools returns those that the session could have a use for.
func (p *Part) Tools() []tool.Tool {
	tools := teamwork.Tools{Current: p.Member, Create: p.foundTeam, Home: p.Setup().Home.Teams()}
	switch {
	case p.Role.IsTeammate: // The pool keeps the first SendMessage, if it has one for its own agents too.
		return append(tools.Members(), subagent.SendTool(p.Send))
	case p.Role.Caller == nil:
		return append(tools.Leads(), tools.Members()...)
	}
	return nil
}

// Fit takes from a coordinator the tools that do work, and loads those that a member is sure to need.
func (p *Part) Fit(tools []tool.Tool, choice Choice) []tool.Tool {
	if p.Role.Caller == nil && !p.Role.IsTeammate && (choice.Coordinator || p.Setup().Settings.Bool(settings.Coordinator, false)) {
		p.Coordinates = true
		tools = slices.DeleteFunc(tools, func(t tool.Tool) bool { return !teamwork.IsCoordinatorsTool(t.Name) && !scheduler.IsTool(t.Name) })
	}
	isMember := p.Role.IsTeammate || p.Role.Caller == nil && choice.Team != ""
	for i, t := range tools {
		if isMember && teamwork.IsMembersTool(t.Name) || p.Coordinates && t.Name == subagent.ToolName {
			tools[i].Deferred = false
		}
	}
	return tools
}

// Send is SendMessage: to the team's members if it names them, and otherwise to an agent.
func (p *Part) Send(ctx context.Context, sent subagent.Message) (subagent.Delivery, error) {
	m := p.Member()
	if m == nil {
		return p.Agents.Send(ctx, sent)
	}
	to, isMember := m.Address(sent.To)
	if !isMember {
		delivery, err := p.Agents.Send(ctx, sent)
		if err != nil {
			err = fmt.Errorf("%w; nor is that one of the members that TeamList shows", err)
		}
		return delivery, err
	}
	names, err := m.Seat.Send(to, sent.Text)
	return subagent.Delivery{Message: "It is in the mailbox of " + strings.Join(names, ", ") + ". An answer would wake you."}, err
}

// Leave gives up the seat, as the session closes.
func (p *Part) Leave() {
	if m := p.member.Load(); m != nil {
		m.Leave("was stopped")
	}
}

// For returns the team that an agent is to join, or nil if it is an ordinary one.
// In a lead's session, that is any agent with a name.
func (p *Part) For(definition *subagent.Definition, task subagent.Task) (*team.Team, error) {
	if m := p.Member(); task.Team == "" && (m == nil || !m.IsLead() || task.Name == "") {
		return nil, nil
	}
	switch {
	case p.Role.Caller != nil || p.Role.IsTeammate:
		return nil, errors.New("only a team's lead starts teammates: leave out team_name")
	case task.Name == "":
		return nil, errors.New("a teammate needs a name")
	case definition.Name == subagent.Fork:
		return nil, errors.New("a fork cannot be a teammate: choose another type, or leave out the name")
	case !p.Agents.Crew.MayBackground():
		return nil, errors.New("teammates work in the background, which CLAUDE_CODE_DISABLE_BACKGROUND_TASKS forbids")
	}
	if err := team.CheckTeammateName(task.Name); err != nil {
		return nil, err
	}
	if m := p.Member(); task.Team == "" {
		return m.Seat.Team, nil
	} else if m == nil && !p.mayFoundTeam(task.Team) {
		return nil, errors.New("this session may not use TeamCreate, and so has no team: leave out team_name")
	}
	if err := p.foundTeam(task.Team, ""); err != nil {
		return nil, err
	}
	return p.member.Load().Seat.Team, nil
}

// mayFoundTeam keeps the Agent tool from being a way round a rule against TeamCreate.
func (p *Part) mayFoundTeam(name string) bool {
	input, _ := json.Marshal(map[string]string{"team_name": name}) // Cannot fail.
	call := permission.Call{Tool: "TeamCreate", Input: input, Effect: effect.Effect{Kind: effect.Session}}
	return p.Agent.Tools.Has(call.Tool) && p.Gate.Policy().Decide(call).Behavior == permission.Allow
}
