package rein

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rein/rein/internal/core/scheduler"
	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/core/teamwork"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/state/team"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/todo"
)

// teaming is a session's part in a team.
type teaming struct {
	// coordinates is true if it only delegates. That is settled when the session opens.
	coordinates bool
	// founding is held while it makes a team, which calls of one reply may all ask for.
	founding sync.Mutex
	member   atomic.Pointer[teamwork.Member]
	// A teammate in a process of its own has a process on the lead's side, and a worker on the other.
	process *process
	worker  *worker
}

// membership returns nil unless the session is in a team.
func (s *Session) membership() *teamwork.Member {
	if m := s.team.member.Load(); m != nil && !m.HasLeft() {
		return m
	}
	return nil
}

func (s *Session) isTeammate() bool {
	if s.isLead() {
		return s.options.Teammate != ""
	}
	return s.assignment.team != nil
}

func (o *Options) validateTeam() error {
	switch {
	case o.Teammate != "" && o.Team == "":
		return errors.New("--teammate needs --team, to name the team that it joins")
	case o.Teammate != "" && o.Coordinator:
		return errors.New("a teammate cannot be a coordinator: give either --teammate or --coordinator")
	case o.Teammate == team.Lead:
		return fmt.Errorf("%s is the lead's name: leave out --teammate to lead the team", team.Lead)
	}
	return nil
}

// openTeam seats the user's session in the team that it was told to, or that it led before it was resumed.
func (s *Session) openTeam(loaded *setup.Setup) error {
	if s.team.worker != nil {
		return s.joinAsOrdered(loaded)
	}
	if s.team.coordinates && !s.agent.Tools.Has(subagent.ToolName) {
		return errors.New("a coordinator needs the Agent tool, which --tools, --bare or a rule has taken away")
	}
	name := s.options.Team
	if name == "" && s.record.IsResumed() {
		name = team.LedBy(loaded.Home.Teams(), s.record.ID)
	}
	if name == "" {
		return nil
	}
	t, err := team.Open(loaded.Home.Teams(), name)
	if errors.Is(err, team.ErrMissing) && s.options.Teammate != "" {
		return fmt.Errorf("%w: start its lead with --team %s first, or run rein team create %[2]s", err, name)
	} else if errors.Is(err, team.ErrMissing) {
		t, err = team.Create(loaded.Home.Teams(), team.Info{Name: name, Root: loaded.Root})
	}
	if err == nil {
		if old := s.options.Replaces; old != nil && old.membership() != nil && old.membership().Seat.Name == name {
			old.membership().Leave("")
		}
		err = s.joinTeam(t, team.Member{Name: cmp.Or(s.options.Teammate, team.Lead), Status: team.Idle, Session: s.record.ID})
	}
	if err != nil && s.options.Team == "" {
		s.out.Notice(fmt.Sprintf("The session goes on without its team: %v.", err))
		return nil
	}
	return err
}

func (s *Session) joinTeam(t *team.Team, as team.Member) error {
	as.Model = s.agent.Models[0].Name
	m, err := teamwork.Join(t, as, teamwork.Host{Jobs: &s.jobs, HasUser: s.options.AskUser, BeforeIdle: s.beforeIdle, Changed: s.showTeam, Notice: s.out.Notice})
	if err == nil {
		s.team.member.Store(m)
	}
	return err
}

func (s *Session) leaveTeam() {
	if m := s.team.member.Load(); m != nil {
		m.Leave("was stopped")
	}
}

// foundTeam makes a team that the session leads. If it leads that one already, nothing is done.
func (s *Session) foundTeam(name, description string) error {
	s.team.founding.Lock()
	defer s.team.founding.Unlock()
	if m := s.membership(); m != nil && m.Seat.Name == name {
		return nil
	} else if m != nil {
		return fmt.Errorf("you lead the team %s, and can lead only one: go on with it, or use TeamDelete", m.Seat.Name)
	}
	t, err := team.Create(s.setup.Now().Home.Teams(), team.Info{Name: name, Description: description, Root: s.setup.Now().Root})
	if errors.Is(err, team.ErrExists) {
		return fmt.Errorf("%w, with members or open tasks: choose another name. The user can take it up with rein --team %s", err, name)
	} else if err != nil {
		return err
	}
	return s.joinTeam(t, team.Member{Name: team.Lead, Status: team.Working, Session: s.record.ID})
}

// teamTools returns those that the session could have a use for.
func (s *Session) teamTools() []tool.Tool {
	tools := teamwork.Tools{Current: s.membership, Create: s.foundTeam, Home: s.setup.Now().Home.Teams()}
	switch {
	case s.isTeammate(): // The pool keeps the first SendMessage, if it has one for its own agents too.
		return append(tools.Members(), subagent.SendTool(s.sendMessage))
	case s.isLead():
		return append(tools.Leads(), tools.Members()...)
	}
	return nil
}

// fitToTeam takes from a coordinator the tools that do work, and loads those that a member is sure to need.
func (s *Session) fitToTeam(tools []tool.Tool, loaded *setup.Setup) []tool.Tool {
	if s.isLead() && !s.isTeammate() && (s.options.Coordinator || loaded.Settings.Bool(settings.Coordinator, false)) {
		s.team.coordinates = true
		tools = slices.DeleteFunc(tools, func(t tool.Tool) bool { return !teamwork.IsCoordinatorsTool(t.Name) && !scheduler.IsTool(t.Name) })
	}
	tools = slices.DeleteFunc(tools, func(t tool.Tool) bool { return !s.team.worker.keeps(t) })
	isMember := s.isTeammate() || s.isLead() && s.options.Team != ""
	for i, t := range tools {
		if isMember && teamwork.IsMembersTool(t.Name) || s.team.coordinates && t.Name == subagent.ToolName {
			tools[i].Deferred = false
		}
	}
	return tools
}

// taskList returns the list that the Task tools work on.
func (s *Session) taskList() todo.Store {
	if m := s.membership(); m != nil {
		return m.Seat
	}
	return s.tasks
}

// sendMessage is SendMessage: to the team's members if it names them, and otherwise to an agent.
func (s *Session) sendMessage(ctx context.Context, sent subagent.Message) (subagent.Delivery, error) {
	m := s.membership()
	if m == nil {
		return s.sendToAgent(ctx, sent)
	}
	to, isMember := m.Address(sent.To)
	if !isMember {
		delivery, err := s.sendToAgent(ctx, sent)
		if err != nil {
			err = fmt.Errorf("%w; nor is that one of the members that TeamList shows", err)
		}
		return delivery, err
	}
	names, err := m.Seat.Send(to, sent.Text)
	return subagent.Delivery{Message: "It is in the mailbox of " + strings.Join(names, ", ") + ". An answer would wake you."}, err
}

// runLoop is the agent's Run, with the team told of its start and its end.
func (s *Session) runLoop(ctx context.Context, emit func(Event)) TurnEnded {
	if m := s.membership(); m != nil {
		m.BeginTurn()
	}
	ended := s.agent.Run(ctx, nil, emit)
	if m := s.membership(); m != nil {
		m.EndTurn(ctx, ended)
	}
	return ended
}

// teamNews returns the mail and the tasks that wait for the model.
func (s *Session) teamNews() []Block {
	if m := s.membership(); m != nil {
		return append(s.followLead(), m.Drain()...)
	}
	return s.followLead()
}

// teamPending is [teamwork.Member.Pending], in a team or not.
func (s *Session) teamPending() (bool, <-chan struct{}) {
	if m := s.membership(); m != nil {
		return m.Pending()
	}
	return false, nil
}

// awaitsTeammates reports whether the session leads a team that is still at work.
func (s *Session) awaitsTeammates() bool {
	pending, _ := s.teamPending()
	return pending && !s.isTeammate()
}

func (s *Session) tellOfOpenTasks(emit func(Event)) {
	if m := s.membership(); m != nil && s.begun {
		if state, _ := m.Seat.State(); state.Open() > 0 {
			emit(Notice{Text: fmt.Sprintf("The team has %d of %d tasks open: see rein team show %s.", state.Open(), len(state.Tasks), m.Seat.Name)})
		}
	}
}

// withTeam adds the names of the session's team, if it has one, to the fields of a hook's event.
func (s *Session) withTeam(fields map[string]any) map[string]any {
	if m := s.membership(); m != nil {
		if fields["team_name"] = m.Seat.Name; !m.IsLead() {
			fields["teammate_name"] = m.Seat.Who
		}
	}
	return fields
}

func (s *Session) beforeIdle(ctx context.Context) (feedback, halt string) {
	outcome := s.hooks.Fire(ctx, hook.Event{Name: "TeammateIdle", Fields: s.withTeam(map[string]any{})})
	return outcome.Reason, outcome.Halt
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

	s.crew.mu.Lock()
	defer s.crew.mu.Unlock()
	for _, a := range s.crew.working {
		m, _ := state.Member(a.Name)
		a.isIdle = a.team != nil && m.Status == team.Idle
	}
}

func (c *commandCall) describeTeam() (string, error) {
	m := c.membership()
	if m == nil {
		return "This session is in no team. Ask for one, or start rein with --team NAME.", nil
	}
	if action, name := cutWord(c.arguments); action == "stop" && name != "" && m.IsLead() {
		asked, err := m.Seat.Dismiss(name)
		return "Asked to shut down: " + cmp.Or(strings.Join(asked, ", "), "nobody") + ".", err
	} else if action != "" {
		return "", errors.New("it takes no argument but, in the lead's session, stop NAME or stop *")
	}
	if err := m.Seat.Refresh(); err != nil {
		return "", err
	}
	state, _ := m.Seat.State()
	p, text := c.printer()
	p.Team(state)
	return text.String(), nil
}
