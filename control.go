package rein

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/provider"
)

// A change is the caller's wish for something that only the holder of the turn may touch.
type change struct {
	// show makes a status tell of it, and apply carries it out.
	show  func(*Status)
	apply func()
}

// soon makes a change before the next request, or once no turn runs. It never waits for a turn.
func (s *Session) soon(show func(*Status), apply func()) {
	p := &s.published
	p.mu.Lock()
	show(&p.status)
	p.changes = append(p.changes, change{show, apply})
	isFirst := len(p.changes) == 1
	p.mu.Unlock()
	catchUp := func() {
		defer s.turn.Unlock()
		s.catchUp()
	}
	if s.turn.TryLock() {
		catchUp()
	} else if isFirst {
		go func() { s.turn.Lock(); catchUp() }()
	}
}

// catchUp makes the changes that wait. It is called by whoever holds the turn, while no call runs.
func (s *Session) catchUp() {
	p := &s.published
	p.mu.Lock()
	changes := p.changes
	p.changes = nil
	p.mu.Unlock()
	if changes == nil {
		return
	}
	s.recording.Lock()
	for _, c := range changes {
		c.apply()
	}
	s.recording.Unlock()
	s.publish()
}

// tune makes a change, as the holder of the turn, to what [Session.tuned] returns.
func (s *Session) tune(change func()) {
	s.tuning.Lock()
	defer s.tuning.Unlock()
	change()
}

// tuned returns what a subagent starts from. A hook may start one while the session goes on.
func (s *Session) tuned() ([]*provider.Model, provider.Reasoning, agent.Limits) {
	s.tuning.Lock()
	defer s.tuning.Unlock()
	return slices.Clone(s.agent.Models), s.agent.Reasoning, s.agent.Limits
}

// SetModel changes the model from the next request on, also within a turn and for a
// later resume. The name is like [Options.Model]; empty means the model with which the
// session opened. [Status] then has its full name. It may be called from any goroutine.
func (s *Session) SetModel(ctx context.Context, name string) error {
	s.published.mu.Lock()
	model := s.published.first
	s.published.mu.Unlock()
	err := s.models.CheckPriced(s.published.budget(), model)
	if name != "" {
		model, err = s.models.Connect(ctx, name)
	}
	if err != nil {
		return err
	}
	s.soon(func(status *Status) { status.Model, status.Priced = model.Name, model.Price != nil }, func() {
		if s.tune(func() { s.agent.Models[0] = model }); s.record.Writer != nil {
			_ = s.record.Writer.SetModel(cmp.Or(model.Alias, model.Name)) // The record waits for the next, whose failure is reported.
		}
	})
	return nil
}

// SetEffort replaces [Options.Effort] from the next request on. Empty means the model's
// default. It may be called from any goroutine.
func (s *Session) SetEffort(effort string) error {
	if effort != "" && !slices.Contains(provider.Efforts(), effort) {
		return fmt.Errorf("%.40q is no effort: choose one of %s", effort, strings.Join(provider.Efforts(), ", "))
	}
	s.soon(func(status *Status) { status.Effort = effort }, func() {
		if effort != s.agent.Reasoning.Effort {
			s.tune(func() { s.agent.Reasoning.Effort = effort })
			s.agent.Shaper.PrefixChanged("the effort changed")
		}
	})
	return nil
}

// SetThinking replaces [Options.ThinkingTokens] from the next request on. Nil goes back to
// what the session opened with. It may be called from any goroutine.
func (s *Session) SetThinking(tokens *int) error {
	s.published.mu.Lock()
	off, budget := s.published.firstReasoning.ThinkingOff, s.published.firstReasoning.ThinkingBudget
	s.published.mu.Unlock()
	if tokens != nil {
		off, budget = *tokens == 0, *tokens
	}
	if budget < 0 {
		return errors.New("the tokens for thinking must not be negative")
	}
	s.soon(func(*Status) {}, func() {
		if r := &s.agent.Reasoning; r.ThinkingOff != off || r.ThinkingBudget != budget {
			s.tune(func() { r.ThinkingOff, r.ThinkingBudget = off, budget })
			s.agent.Shaper.PrefixChanged("the thinking changed")
		}
	})
	return nil
}

// Rename replaces [Options.Name]. It may be called from any goroutine.
func (s *Session) Rename(name string) error {
	switch name = strings.TrimSpace(name); {
	case name == "" || len(name) > maxNameBytes:
		return fmt.Errorf("give a name of at most %d bytes", maxNameBytes)
	case s.options.NoTranscript:
		return errors.New("a session without a transcript has no name")
	case s.open.Err() != nil:
		return errClosed
	}
	s.soon(func(status *Status) { status.Name = name }, func() {
		if s.record.Writer != nil {
			s.record.Writer.Rename(name)
			_ = s.record.Writer.WriteName() // The record waits for the next, whose failure is reported.
		}
	})
	return nil
}

// A ModelChoice is a model to offer the user.
type ModelChoice struct {
	// Name is what to give [Session.SetModel], and may be an alias. Model is what [Status] then says.
	Name, Model string
	// Window is in tokens, and zero if it is unknown.
	Window int
	// Efforts are the levels that it accepts.
	Efforts []string
	// Thinking is "adaptive" if the model decides how much it thinks, "budget" if it takes one, or empty.
	Thinking string
}

// Models lists the models that the settings allow and that have a key, the usual aliases
// first. The session's own is always among them. It asks no server, and may be called from any goroutine.
func (s *Session) Models() (choices []ModelChoice) {
	add := func(name, model string, info provider.Info) {
		choices = append(choices, ModelChoice{name, model, info.Window, slices.Clone(info.Efforts), info.Thinking})
	}
	if models, err := s.setup.Now().Models(); err == nil { // SetModel says what is wrong with the catalogue.
		for _, offered := range models.Offered() {
			if !s.models.MeansCustom(offered.Name) {
				add(offered.Name, offered.ID, offered.Info)
			}
		}
	}
	p := &s.published
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, model := range append(slices.Clip(p.models), p.first, &provider.Model{Name: p.status.Model}) {
		if !slices.ContainsFunc(choices, func(c ModelChoice) bool { return c.Model == model.Name }) {
			add(model.Name, model.Name, model.Info)
		}
	}
	return choices
}

// ContextUsage says what fills the model's window. All its figures are tokens.
type ContextUsage struct {
	Model string
	// Tokens and Window are as in [Status]. At Threshold, rein makes the history smaller.
	Tokens, Window, Threshold int
	// WindowGuessed is true until the window is known, and AutoCompact if the last resort is a summary.
	WindowGuessed, AutoCompact bool
	// Parts are estimates that add up to about Tokens.
	Parts []ContextPart
	// Files are the instruction and memory files that are loaded.
	Files []ContextFile
}

// A ContextPart is one kind of content: "system prompt", "tools", and then such as
// "instructions and attachments", "your messages", "tool calls" and "tool results".
type ContextPart struct {
	Name   string
	Tokens int
}

// A ContextFile is a file that the model has been given. Its Kind is a word such as "project".
type ContextFile struct {
	Path, Kind string
	Tokens     int
}

// ContextUsage is as fresh as [Status], and like it never waits for a turn. The tools of MCP
// servers count from the first turn on.
func (s *Session) ContextUsage() ContextUsage {
	s.published.mu.Lock()
	model, measure := s.published.status.Model, s.published.context
	s.published.mu.Unlock()
	r := measure()
	usage := ContextUsage{Model: model, Tokens: r.Size, Window: r.Window, Threshold: r.Trigger, WindowGuessed: r.Guessed, AutoCompact: r.Compacts}
	for _, part := range r.Parts {
		usage.Parts = append(usage.Parts, ContextPart(part))
	}
	for _, file := range s.briefing.Files() {
		usage.Files = append(usage.Files, ContextFile{file.Path, file.Kind, file.Tokens})
	}
	return usage
}
