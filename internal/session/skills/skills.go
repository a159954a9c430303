// Package skills puts skills and output styles to use in a session: their text, and
// the rules, hooks, model and agent that they ask for.
package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/live"
	"github.com/rein/rein/internal/session/models"
	"github.com/rein/rein/internal/session/outbox"
	"github.com/rein/rein/internal/session/roles"
	"github.com/rein/rein/internal/tool"
)

// A Host is what a [Kit] needs of its session.
type Host struct {
	Setup     *live.Setup
	Plugins   []*extension.Plugin
	SessionID string
	Agent     *agent.Agent
	Gate      *permission.Gate
	Hooks     *hook.Runner
	Workspace *tool.Workspace
	Models    *models.Source
	Role      *roles.Role
	Out       *outbox.Outbox

	// Off loads no skill. Only, unless nil, names all that the model may use.
	Off  bool
	Only []string
	// IsRemote is true if the session's tools run on another machine.
	IsRemote bool
	// IsLean reports whether its window is too small for the bundled skills.
	IsLean func() bool
	// Attach returns the files that a skill's prose mentions.
	Attach func(ctx context.Context, prose string) []message.Block
	// Start gives a skill to a new agent, whose kit must take it up.
	Start func(context.Context, *subagent.Definition, subagent.Task, *Ready) (subagent.Report, error)
}

// A Kit is a session's skills and its output style.
type Kit struct {
	*skill.Library
	Style  Style
	host   Host
	loaded atomic.Pointer[skill.Catalog]
}

// Open starts to read the skills, in the background. A subagent's kit starts from its caller's, which is otherwise nil.
func Open(host Host, caller *Kit) (*Kit, error) {
	loaded := host.Setup.Now()
	budget, err := loaded.Env.Int("SLASH_COMMAND_TOOL_CHAR_BUDGET", 0)
	if err != nil {
		return nil, err
	}
	k := &Kit{host: host}
	k.Style.host = &k.host
	config := skill.Config{
		Sources: k.sources,
		Root:    loaded.Root,
		Denies: func(one *skill.Skill) bool {
			return !host.Agent.Tools.Has(skill.ToolName) || host.IsLean() && one.Scope == skill.Bundled || !k.selects(one.Name) || host.Gate.Policy().DeniesSkill(one.Names())
		},
		Budget: func() int { return cmp.Or(budget, skill.Budget(k.window())) },
		Loaded: func(old, now *skill.Catalog) {
			host.Gate.AddReadable(now.Folders()...)
			extension.NoticeNew(host.Out.Notice, old.Problems, now.Problems)
			k.loaded.Store(now)
		},
	}
	if caller != nil {
		k.Library, k.Style.Style = caller.Fork(config), skill.Default()
		return k, nil
	}
	k.Library = skill.NewLibrary(config)
	k.Style.Follow()
	return k, nil
}

func (k *Kit) window() int { return k.host.Agent.Shaper.Window(k.host.Agent.Models[0]) }

// Loaded returns the skills that have been read so far. It never waits, and any goroutine may call it.
func (k *Kit) Loaded() []*skill.Skill {
	if catalog := k.loaded.Load(); catalog != nil {
		return catalog.Skills
	}
	return nil
}

// selects reports whether a skill is left to the model.
func (k *Kit) selects(skill string) bool {
	return k.host.Only == nil || slices.ContainsFunc(k.host.Only, func(name string) bool { return strings.HasSuffix(":"+skill, ":"+name) })
}

func (k *Kit) sources() ([]skill.Source, map[string]string) {
	if k.host.Off {
		return nil, nil
	}
	loaded := k.host.Setup.Now()
	return skill.Guarded(loaded.SkillSources(k.host.Plugins, k.host.Setup.Folders()...), k.host.Workspace.Hides, k.host.Out.Notice), loaded.SkillOverrides()
}

// Tools returns the Skill tool, unless skills are off.
func (k *Kit) Tools() []tool.Tool {
	if k.host.Off {
		return nil
	}
	launch := func(ctx context.Context, opened *skill.Opened, arguments string) ([]message.Block, error) {
		if !k.selects(opened.Name) {
			return nil, errors.New("it is not among this session's skills")
		}
		text, prose, err := k.Launch(ctx, opened, arguments)
		if err != nil {
			return nil, err
		}
		return append([]message.Block{text}, k.host.Attach(ctx, prose)...), nil
	}
	return []tool.Tool{k.Tool(skill.Launcher{Launch: launch, Forks: k.Forks, Fork: k.forkForModel})}
}

// Names lists the skills that are more than commands.
func (k *Kit) Names() (names []string) {
	for _, one := range k.Catalog().Skills {
		if !one.IsCommand {
			names = append(names, one.Name)
		}
	}
	return names
}

// Reannounce returns the style, the listing and the skills that a compaction has dropped.
func (k *Kit) Reannounce(history []*message.Message) []message.Block {
	return slices.Concat(k.Style.Tell(k.host.Agent.System, history), k.Compacted(history, k.window()))
}

// Preload returns the text of the skills that the agent's definition names, as far as it
// has come. Nobody has approved their use, so they allow no tool.
func (k *Kit) Preload(ctx context.Context) (blocks []message.Block, _ error) {
	for _, name := range k.host.Role.Skills {
		found := k.Catalog().Find(strings.TrimPrefix(name, "/"))
		if found == nil || k.host.Gate.Policy().DeniesSkill(found.Names()) {
			k.host.Out.Notice(fmt.Sprintf("It starts without the skill %.80q, which is missing or denied.", name))
			continue
		}
		opened, err := found.Open()
		if err != nil {
			return blocks, fmt.Errorf("its skill %s cannot be read: %w", name, err)
		}
		values := skill.Values{ProjectDir: k.host.Workspace.Root, SessionID: k.host.SessionID, Effort: cmp.Or(k.host.Agent.Reasoning.Effort, "default")}
		text, _, err := opened.Render(values, func(command string) (string, error) { return k.runInline(ctx, opened, permission.Loan{}, command) })
		if err != nil {
			return blocks, fmt.Errorf("its skill %s was not loaded: %w", name, err)
		}
		blocks = append(blocks, k.Used(found, text))
	}
	return blocks, nil
}
