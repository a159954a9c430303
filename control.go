package rein

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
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

// SetMode changes the permission mode, from any goroutine and at any time. It
// holds from the next decision on, and leaves an open [Question] open. The settings
// may forbid a mode, and only a session that started in bypassPermissions can return to it,
// unless it has [Options.AllowBypass].
func (s *Session) SetMode(mode string) error {
	parsed, err := permission.ParseMode(mode)
	if err != nil {
		return err
	}
	return s.gate.SetMode(parsed)
}

// SetBudget replaces [Options.MaxBudgetUSD] from the next request on. The amount
// includes what has been spent since [Open], and zero lifts the limit. It fails
// if a model's price is unknown. It may be called from any goroutine.
func (s *Session) SetBudget(usd float64) error {
	if usd < 0 || math.IsNaN(usd) || math.IsInf(usd, 0) {
		return errors.New("a budget must be an amount above zero, or zero for none")
	}
	s.published.mu.Lock()
	defer s.published.mu.Unlock()
	if err := s.models.CheckPriced(usd, s.published.models...); err != nil {
		return err
	}
	s.published.status.BudgetUSD = usd
	return nil
}

// CheckRead returns nil if a file lies in the working folders and the model could Read it
// unasked. It is for a caller that reads the file itself. If a deny or ask rule names the
// path, wherever it lies, the error wraps [fs.ErrPermission]. Any goroutine may call it.
func (s *Session) CheckRead(ctx context.Context, path string) error {
	s.refreshRules(ctx)
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.workspace.Dir(), path)
	}
	path = filepath.Clean(path)
	policy := s.gate.Policy()
	switch d := policy.Decide(permission.Call{Tool: "Read", Effect: effect.Effect{Kind: effect.Read, Path: path}}); {
	case policy.Hides(path):
		return fmt.Errorf("a Read rule covers it: %w", fs.ErrPermission)
	case !policy.Contains(path):
		return errors.New("it lies outside the working folders")
	case d.Behavior != permission.Allow:
		return errors.New(d.Reason)
	}
	return nil
}

// Hidden returns a function that reports whether a deny or ask rule keeps the file at an absolute
// path from being read, by the rules as they are now. It suits a menu of many files, for which
// [Session.CheckRead] would be slow. Any goroutine may call either function.
func (s *Session) Hidden(ctx context.Context) func(path string) bool {
	s.refreshRules(ctx)
	return s.gate.Policy().Hides
}

// refreshRules looks at the settings files, whether or not a turn runs.
func (s *Session) refreshRules(ctx context.Context) {
	s.gate.Refresh(ctx, func(e Event) {
		if notice, ok := e.(Notice); ok {
			s.out.Notice(notice.Text)
		}
	})
}

// ReloadSkills reads the skills and commands again, and returns their names. It may be called from any goroutine.
func (s *Session) ReloadSkills() (names []string) {
	for _, one := range s.skills.Reload().Skills {
		names = append(names, one.Name)
	}
	return names
}

// OutputStyles names the styles that /output-style can choose, as the files are now.
func (s *Session) OutputStyles() (names []string) {
	styles, _ := s.skills.Style.Load() // The command lists what has failed.
	for _, style := range styles {
		names = append(names, style.Name)
	}
	return names
}
