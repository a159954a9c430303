package permission

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/safety/effect"
)

// The layers after the policy's own.
const (
	layerMode       Layer = "mode"
	layerClassifier Layer = "classifier"
	layerUser       Layer = "user"
)

// Surroundings connect a gate to its session. Any may be left zero.
type Surroundings struct {
	// HasUser is true if somebody answers questions.
	HasUser bool
	// Approve takes the user's place for all but a call's own choices. It does not
	// race the classifier and the hooks, but gets what they leave open.
	Approve func(context.Context, event.Question) event.Answer
	// Refer has another process's [Gate.Judge] decide every call.
	Refer func(context.Context, Call) (Judgement, error)
	// Reload returns the new configuration if the settings have changed, and
	// anything that the user should be told. Its Mode is ignored.
	Reload func(context.Context) (config *Config, notices []string)
	// AllowBypass opens bypass to a session that starts in another mode.
	AllowBypass bool
	// CheckMode returns why a mode may not be used.
	CheckMode  func(Mode) error
	Classifier Classifier
	Hooks      Hooks
	// Save keeps allow rules for later sessions.
	Save func(rules []string) error
	// Amend carries out an update that comes with an answer.
	Amend func(event.PermissionUpdate) error
	// ReadPlan returns the text of the plan file.
	ReadPlan func() string
}

// A Gate is the one path of every call in a session: the policy, then those
// who can answer its questions. It is safe for concurrent use.
type Gate struct {
	Surroundings
	policy atomic.Pointer[Policy]
	auto   autoMode
	// heritage is nil unless the gate is a subagent's, whose config then stays unused.
	heritage *heritage

	// reloading is held around Reload, which may wait for a hook. It is taken before mu.
	reloading sync.Mutex
	// mu guards what the policy is built from.
	mu     sync.Mutex
	config Config
	// grants are the user's approvals. They are never stored, so they die with the session.
	grants []Rule
	lent   Loan
	// readable are the folders of skills.
	readable []string
	// tree is the worktree in which the session works, or "".
	tree string
	// machine is nil unless the calls run on another.
	machine *Machine
	// denies and asks are the rules that hooks have added for the session.
	denies, asks []Rule
	// startMode is the mode at launch, and beforePlan the one that plan mode replaced.
	startMode, beforePlan Mode
}

// NewGate returns a gate that enforces config on the real disk.
func NewGate(config Config, surroundings Surroundings) *Gate {
	g := &Gate{Surroundings: surroundings, config: config, startMode: config.Mode, beforePlan: Default}
	g.rebuild()
	return g
}

// Policy returns the policy in force.
func (g *Gate) Policy() *Policy {
	g.followParent()
	return g.policy.Load()
}

// rebuild is called with mu held.
func (g *Gate) rebuild() {
	config, grants, standing := g.config, g.grants, len(g.config.Allow)
	if h := g.heritage; h != nil {
		base := h.parent.Policy()
		defer h.base.Store(base) // Only then may a reader take the policy for current.
		config, grants, standing = h.inherit(base, grants), nil, base.standing
	}
	config = g.lent.addTo(config)
	config.Readable = slices.Concat(config.Readable, g.readable)
	if config.Tree != g.tree { // What could be read before the move still can.
		config.Tree, config.Readable = g.tree, append(config.Readable, config.WorkDir())
	}
	config.Deny, config.Ask = slices.Concat(config.Deny, g.denies), slices.Concat(config.Ask, g.asks)
	if !config.NoGrants {
		config.Allow = slices.Concat(config.Allow, grants)
	}
	policy := g.machine.compile(config)
	policy.standing = standing
	g.policy.Store(policy)
}

// Check returns Allow or Deny, never Ask.
func (g *Gate) Check(ctx context.Context, call Call, emit func(event.Event)) Decision {
	defer g.auto.forget(call.ID)
	policy := g.refresh(ctx, emit)
	if g.Refer != nil {
		return g.refer(ctx, call)
	}
	d := policy.Decide(call)
	if d.Behavior == Ask {
		d = g.resolve(ctx, policy, call, d, emit)
		// An answer takes time, and a deny that was added meanwhile holds.
		if again := g.refresh(ctx, emit).Decide(call); d.Behavior == Allow && !d.Rewritten && again.Behavior == Deny && call.Effect.Kind != effect.ExitPlan {
			again.EndsTurn = d.EndsTurn
			return again
		}
	}
	if d.Behavior == Deny && d.Layer == layerClassifier && g.Hooks != nil && g.Hooks.Blocked(ctx, call, d.Reason) {
		d.told = fmt.Sprintf("Permission to use %s was denied: %s. A hook says that you may make the call again.", call.Tool, strings.TrimSuffix(d.Reason, "."))
	}
	if d.Behavior == Allow && call.Effect.Kind == effect.EnterPlan {
		_ = g.SetMode(Plan) // No lock forbids it.
	}
	return d
}

// refresh takes up any change to the settings, and returns the policy.
func (g *Gate) refresh(ctx context.Context, emit func(event.Event)) *Policy {
	if g.refreshParent(ctx, emit); g.Reload == nil {
		return g.Policy()
	}
	g.reloading.Lock()
	config, notices := g.Reload(ctx)
	g.mu.Lock()
	if config != nil {
		config.Mode = g.config.Mode
		if err := g.checkMode(config.Mode); err != nil {
			config.Mode, notices = Default, append(notices, fmt.Sprintf("The session is now in the default mode: %v.", err))
		}
		g.config = *config
		g.rebuild()
	}
	g.mu.Unlock()
	g.reloading.Unlock()
	for _, text := range notices {
		emit(event.Notice{Text: text})
	}
	return g.Policy()
}

// ErrBypassNotLaunched is why a session cannot come to [Bypass].
var ErrBypassNotLaunched = errors.New("the mode bypassPermissions can be chosen only at launch, or after --allow-dangerously-skip-permissions")

// SetMode changes the mode. Bypass is open only to a session that was launched for it.
func (g *Gate) SetMode(mode Mode) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.checkMode(mode); err != nil {
		return err
	}
	if mode == Plan && g.config.Mode != Plan {
		g.beforePlan = g.config.Mode
	}
	g.config.Mode = mode
	g.rebuild()
	return nil
}

// Allows reports whether SetMode would accept a mode. It never waits.
func (g *Gate) Allows(mode Mode) bool { return g.checkMode(mode) == nil }

func (g *Gate) checkMode(mode Mode) error {
	if mode == Bypass && g.startMode != Bypass && !g.AllowBypass {
		return ErrBypassNotLaunched
	}
	if g.CheckMode == nil {
		return nil
	}
	return g.CheckMode(mode)
}

// grant adds allow rules for the rest of the session.
func (g *Gate) grant(texts []string) {
	if g.heritage != nil {
		g.heritage.parent.grant(texts)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, text := range texts {
		if rule, err := ParseRule(text, Allow, Source{Name: SessionApprovals}); err == nil {
			g.grants = append(g.grants, rule)
		}
	}
	g.rebuild()
}
