package rein

import (
	"context"
	"fmt"
	"iter"

	"github.com/rein/rein/internal/debuglog"
	"github.com/rein/rein/internal/event"
)

func (s *Session) announce(emit func(Event)) {
	model := s.agent.Models[0]
	if s.begun = true; s.record.Writer != nil {
		s.record.Writer.SetAlias(model.Alias)
	}
	emit(TurnStarted{Model: model.Name, KeySource: model.KeySource, Mode: string(s.gate.Policy().Mode), Dir: s.workspace.Dir(), Tools: s.agent.Tools.Names(),
		MCPServers: s.servers.States(), Commands: s.commandNames(), Skills: s.skills.Names(), OutputStyle: s.skills.Style.Name, Plugins: s.pluginNames(), Agents: s.AgentTypes()})
	for _, text := range s.Notices() {
		emit(Notice{Text: text})
	}
	s.out.Divert(emit)
}

// Notices takes what the user should know and has not been told, such as a fault
// in the settings. Whatever is not taken comes as a [Notice] in the next turn.
func (s *Session) Notices() []string { return s.out.TakeNotices() }

// stream runs work in a goroutine of its own and yields what it emits. Each
// event is in the transcript before emit returns.
func (s *Session) stream(ctx context.Context, work func(context.Context, func(Event))) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		ctx, cancel := context.WithCancelCause(ctx)
		// The buffer lets the loop run ahead of a slow reader, but not far.
		events := make(chan Event, 256)
		go func() {
			defer close(events)
			s.turn.Lock()
			defer s.turn.Unlock()
			defer context.AfterFunc(s.open, func() { cancel(errClosed) })()
			if s.open.Err() != nil {
				cancel(errClosed) // AfterFunc would be too late.
			}
			if s.isLead() {
				defer s.clock.Hold()()
			}
			emit, stop := s.emitter(events)
			defer stop()
			s.out.SetTurn(emit)
			defer s.out.SetTurn(nil)
			defer s.out.Divert(nil)
			s.catchUp()
			work(ctx, emit)
		}()
		defer func() {
			cancel(nil)
			for range events { //nolint:revive // Waits for the work to wind down.
			}
		}()
		for e := range events {
			if !yield(e) {
				return
			}
		}
	}
}

// emitter returns the function that records and sends events, until stop is called.
func (s *Session) emitter(events chan<- Event) (emit func(Event), stop func()) {
	order := &s.recording
	var stopped bool
	stop = func() {
		order.Lock()
		defer order.Unlock()
		stopped = true
	}
	send := func(e Event) {
		select {
		case events <- e:
			return
		default:
		}
		select {
		case events <- e:
		case <-s.open.Done(): // A reader that has stopped must not hold up Close.
		}
	}
	return func(e Event) {
		if _, isLast := e.(TurnEnded); isLast {
			s.out.Divert(nil)
		}
		s.clock.Observe(e)
		shared := s.concernsAll(e)
		if shared {
			s.changes.Observe(e)
		}
		e = s.hooks.Observe(e)
		switch e.(type) {
		case ReplyEnded, Shaped, Compacted, TurnEnded: // Only the turn's own goroutine emits these.
			s.publish()
		}
		order.Lock()
		defer order.Unlock()
		if stopped {
			return
		}
		if shared && s.classifier != nil {
			s.classifier.Observe(e)
		}
		if s.unrecorded != nil {
			s.unrecorded.Observe(e)
		}
		if err := s.record.Write(e); err != nil {
			send(Notice{Text: fmt.Sprintf("The transcript cannot be written: %v. The session goes on, and rein keeps trying.", err)})
		}
		if s.options.Logger != nil {
			debuglog.Log(s.options.Logger, e)
		}
		send(e)
	}, stop
}

// concernsAll reports whether the classifier and the checkpoints, which all agents
// share, are to see an event. What a subagent is told never passes for the user's word.
func (s *Session) concernsAll(e Event) bool {
	switch e.(type) {
	case BlockEnded, CallDecided, JobEnded:
		return true
	}
	return s.isLead()
}

// Listen yields what happens while no turn runs: the work and the questions of
// agents in the background. It ends with ctx or the session, and holds up no turn.
// Whatever it does not take comes in the next turn, after the [TurnStarted], so a
// caller that ranges over the two by turns gets every event in order.
func (s *Session) Listen(ctx context.Context) iter.Seq[Event] {
	return s.out.Listen(ctx, s.open.Done())
}

func (s *Session) pluginNames() (list []event.Plugin) {
	for _, p := range s.plugins {
		list = append(list, event.Plugin{Name: p.Name, ID: p.ID, Version: p.Version, Path: p.Root})
	}
	return list
}
