package tui

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/surface/tui/dialog"
	"github.com/rein/rein/internal/surface/tui/feed"
)

// listen shows what agents do while no turn runs, until stop returns.
func (a *app) listen(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		defer a.recoverBug()
		for e := range a.Session().Listen(ctx) {
			a.show(e)
		}
	})
	return func() {
		cancel()
		listening.Wait()
	}
}

// show gives an event to the screen and the footer, and asks an agent's question,
// which may outlive the turn.
func (a *app) show(e rein.Event) {
	if q, ok := e.(rein.Question); ok && q.AgentID != "" {
		go a.answer(context.Background(), q)
	}
	a.screen.Show(e)
	a.footer.Load().observe(e)
}

func (a *app) isInBackground(agentID string) bool {
	return agentID != "" && slices.ContainsFunc(a.Session().Status().Agents, func(agent rein.AgentStatus) bool { return agent.ID == agentID && agent.Background })
}

// inspect is /agents and /tasks during a turn, whose end the session's own
// commands would wait for. It lists the work that is under way, and stops any of it.
func (a *app) inspect(ctx context.Context) (seen bool) {
	defer a.recoverBug()
	session := a.Session()
	status, now := session.Status(), time.Now()
	form := dialog.Form{Title: "Stop one of these?", Escape: "go back", Options: []dialog.Option{{Label: "No, let them work"}}}
	ids, listed := []string{""}, map[string]bool{}
	for _, agent := range status.Agents {
		ids, listed[agent.ID] = append(ids, agent.ID), true
		form.Options = append(form.Options, dialog.Option{Label: fmt.Sprintf("Agent %s: %s", agent.Name, agent.Description),
			Detail: feed.Progress(agent, now) + " · " + feed.Step(agent)})
	}
	for _, job := range status.Jobs {
		if !listed[job.ID] {
			ids, form.Options = append(ids, job.ID), append(form.Options, dialog.Option{Label: "Job " + job.ID, Detail: job.Description})
		}
	}
	option, _, err := a.choose(ctx, form)
	if err != nil || option == 0 {
		return ctx.Err() == nil
	}
	if err := session.StopJob(ids[option]); err != nil {
		a.add(feed.Failure(err))
	}
	return true
}
