package teams

import (
	"context"
	"fmt"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/tool/todo"
)

// Run is the agent's Run, with the team told of its start and its end.
func (p *Part) Run(ctx context.Context, emit func(event.Event)) event.TurnEnded {
	if m := p.Member(); m != nil {
		m.BeginTurn()
	}
	ended := p.Agent.Run(ctx, nil, emit)
	if m := p.Member(); m != nil {
		m.EndTurn(ctx, ended)
	}
	return ended
}

// Serve runs a teammate's turns, the first at once, until it has left or is stopped.
func (p *Part) Serve(ctx context.Context, emit func(event.Event)) event.TurnEnded {
	for m := p.member.Load(); ; {
		ended := p.Run(ctx, emit)
		select {
		case <-p.Jobs.Woken():
		case <-m.Left():
		case <-ctx.Done():
		}
		if m.HasLeft() || ctx.Err() != nil {
			return ended
		}
	}
}

// Drain returns the mail and the tasks that wait for the model.
func (p *Part) Drain() []message.Block {
	if m := p.Member(); m != nil {
		return m.Drain()
	}
	return nil
}

// Tasks returns the list that the Task tools work on: the team's, or else the session's own.
func (p *Part) Tasks(own todo.Store) todo.Store {
	if m := p.Member(); m != nil {
		return m.Seat
	}
	return own
}

// Pending is [teamwork.Member.Pending], in a team or not.
func (p *Part) Pending() (bool, <-chan struct{}) {
	if m := p.Member(); m != nil {
		return m.Pending()
	}
	return false, nil
}

// Awaited reports whether the session leads a team that is still at work.
func (p *Part) Awaited() bool {
	pending, _ := p.Pending()
	return pending && !p.Role.IsTeammate
}

// TellOfOpenTasks says how much the team leaves undone, if anything.
func (p *Part) TellOfOpenTasks(emit func(event.Event)) {
	if m := p.Member(); m != nil {
		if state, _ := m.Seat.State(); state.Open() > 0 {
			emit(event.Notice{Text: fmt.Sprintf("The team has %d of %d tasks open: see rein team show %s.", state.Open(), len(state.Tasks), m.Seat.Name)})
		}
	}
}

// AdmitTask fires TaskCreated or TaskCompleted.
func (p *Part) AdmitTask(ctx context.Context, task *tasks.Task, completed bool) error {
	e := hook.Event{Name: "TaskCreated", Fields: p.withTeam(map[string]any{"task_id": task.ID, "task_subject": task.Subject, "task_description": task.Description})}
	if completed {
		e.Name = "TaskCompleted"
	}
	if why := p.Hooks.Fire(ctx, e).Objection(); why != "" {
		return fmt.Errorf("a %s hook objects to %.200q: %s", e.Name, task.Subject, why)
	}
	return nil
}

// withTeam adds the names of the session's team, if it has one, to the fields of a hook's event.
func (p *Part) withTeam(fields map[string]any) map[string]any {
	if m := p.Member(); m != nil {
		if fields["team_name"] = m.Seat.Name; !m.IsLead() {
			fields["teammate_name"] = m.Seat.Who
		}
	}
	return fields
}

func (p *Part) beforeIdle(ctx context.Context) (feedback, halt string) {
	outcome := p.Hooks.Fire(ctx, hook.Event{Name: "TeammateIdle", Fields: p.withTeam(map[string]any{})})
	return outcome.Reason, outcome.Halt
}
