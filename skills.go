package rein

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/tool"
)

// openSkills starts to read the skills and commands, beside the steps that follow it.
func (s *Session) openSkills(_ context.Context, loaded *setup.Setup) error {
	budget, err := loaded.Env.Int("SLASH_COMMAND_TOOL_CHAR_BUDGET", 0)
	if err != nil {
		return err
	}
	// The menu asks on every keystroke, so the commands are made once for each catalogue.
	var commands atomic.Pointer[[]addedCommand]
	commands.Store(new([]addedCommand))
	s.commandSources = append(s.commandSources, func() []addedCommand { return *commands.Load() })
	config := skill.Config{
		Sources: s.skillSources,
		Root:    loaded.Root,
		Denies: func(one *skill.Skill) bool {
			return !s.agent.Tools.Has(skill.ToolName) || s.builtIn.lean && one.Scope == skill.Bundled || !s.options.selects(one.Name) || s.gate.Policy().DeniesSkill(one.Names())
		},
		Budget: func() int { return cmp.Or(budget, skill.Budget(s.agent.Shaper.Window(s.agent.Models[0]))) },
		Loaded: func(old, now *skill.Catalog) {
			s.gate.AddReadable(now.Folders()...)
			s.noticeNew(old.Problems, now.Problems)
			commands.Store(new(skillCommands(now)))
		},
	}
	if !s.isLead() {
		s.skills, s.style.Style = s.assignment.caller.skills.Fork(config), skill.Default()
		return nil
	}
	s.skills = skill.NewLibrary(config)
	s.followStyleSetting()
	return nil
}

// selects reports whether [Options.Skills] leaves a skill to the model.
func (o *Options) selects(skill string) bool {
	return o.Skills == nil || slices.ContainsFunc(o.Skills, func(name string) bool { return strings.HasSuffix(":"+skill, ":"+name) })
}

func (s *Session) skillSources() ([]skill.Source, map[string]string) {
	if s.options.NoCommands {
		return nil, nil
	}
	loaded := s.setup.Now()
	return s.guarded(loaded.SkillSources(s.plugins, s.setup.Folders()...)), loaded.SkillOverrides()
}

// guarded keeps a link from showing the model a file that a Read rule hides.
// No rule may silence the administrator.
func (s *Session) guarded(sources []skill.Source) []skill.Source {
	for i := range sources {
		sources[i].Notice = func(text string) { s.notice(plain.Text(text)) }
		if sources[i].Scope != skill.Managed {
			sources[i].Hides = s.workspace.Hides
		}
	}
	return sources
}

// noticeNew tells the user of the files that have come to be broken.
func (s *Session) noticeNew(old, now []extension.Problem) {
	const maxShown = 3
	told := map[string]bool{}
	for _, problem := range old {
		told[problem.Path] = true
	}
	now = slices.DeleteFunc(slices.Clone(now), func(p extension.Problem) bool { return told[p.Path] })
	for _, problem := range now[:min(len(now), maxShown)] {
		s.out.Notice(plain.Text(fmt.Sprintf("%s is not used: %v.", problem.Path, problem.Err)))
	}
	if len(now) > maxShown {
		s.out.Notice(fmt.Sprintf("%d more files are not used: see rein doctor.", len(now)-maxShown))
	}
}

func skillCommands(catalog *skill.Catalog) []addedCommand {
	commands := make([]addedCommand, 0, len(catalog.Skills))
	for _, one := range catalog.Skills {
		if !one.ForUser {
			continue
		}
		commands = append(commands, addedCommand{name: one.Name, aliases: one.Aliases, arguments: one.Hint, summary: one.Description, source: one.Scope,
			expand: func(c *commandCall) (blocks []Block, err error) {
				opened, err := one.Open()
				if err != nil {
					return nil, err
				} else if c.forks(opened) {
					return nil, c.forkForUser(opened)
				}
				text, prose, err := c.launch(c.ctx, opened, c.arguments)
				c.prose = prose
				return []Block{text}, err
			}})
	}
	return commands
}

// skillTools returns the Skill tool, unless skills are off.
func (s *Session) skillTools() []tool.Tool {
	if s.options.NoCommands {
		return nil
	}
	launch := func(ctx context.Context, opened *skill.Opened, arguments string) ([]Block, error) {
		if !s.options.selects(opened.Name) {
			return nil, errors.New("it is not among this session's skills")
		}
		text, prose, err := s.launch(ctx, opened, arguments)
		if err != nil {
			return nil, err
		}
		return append([]Block{text}, s.briefing.Attach(ctx, prose)...), nil
	}
	return []tool.Tool{s.skills.Tool(skill.Launcher{Launch: launch, Forks: s.forks, Fork: s.forkForModel})}
}

// ReloadSkills reads the skills and commands again, and returns their names. It may be called from any goroutine.
func (s *Session) ReloadSkills() (names []string) {
	for _, one := range s.skills.Reload().Skills {
		names = append(names, one.Name)
	}
	return names
}

func (s *Session) skillNames() (names []string) {
	for _, one := range s.skills.Catalog().Skills {
		if !one.IsCommand {
			names = append(names, one.Name)
		}
	}
	return names
}

// reannounceSkills returns the style, the listing and the skills that a compaction has dropped.
func (s *Session) reannounceSkills(history []*message.Message) []Block {
	return slices.Concat(s.style.Tell(s.agent.System, history), s.skills.Compacted(history, s.agent.Shaper.Window(s.agent.Models[0])))
}

func (c *commandCall) listSkills() (string, error) {
	catalog, costs := c.skills.Reload(), c.skills.Costs()
	p, _ := c.printer()
	where := func(one *skill.Skill) string {
		if one.Scope == skill.Bundled {
			return ""
		}
		return p.Path(one.Path)
	}
	rows, total := []string{"Name\tFrom\tUsed by\tTokens\tFile"}, 0
	var notes []string
	for _, one := range catalog.Skills {
		rows, total = append(rows, fmt.Sprintf("%s\t%s\t%s\t%d\t%s", one.Name, one.Scope, usedBy(one), costs[one.Name], where(one))), total+costs[one.Name]
		if _, taken := findCommand(one.Name); taken && one.ForUser {
			notes = append(notes, fmt.Sprintf("/%s is a command of rein's own, so rename %s to type it.", one.Name, where(one)))
		}
	}
	for _, unused := range catalog.Unused {
		notes = append(notes, fmt.Sprintf("Not used: %s (%s): %s.", unused.Name, cmp.Or(where(unused.Skill), skill.Bundled), unused.Why))
	}
	for _, problem := range catalog.Problems {
		notes = append(notes, fmt.Sprintf("Failed: %s: %v.", p.Path(problem.Path), problem.Err))
	}
	for _, problem := range catalog.Check() {
		notes = append(notes, fmt.Sprintf("Note: %s: %v.", p.Path(problem.Path), problem.Err))
	}
	return plain.Text(table(rows...) + fmt.Sprintf("\nThe listing takes %d tokens. A skill's text costs nothing until it is used.\n", total) + strings.Join(notes, "\n")), nil
}

func usedBy(one *skill.Skill) string {
	model := "model"
	if len(one.Paths) > 0 {
		model += " (by paths)"
	}
	switch {
	case !one.ForModel:
		return "you"
	case !one.ForUser:
		return model
	}
	return "you, " + model
}

func (c *commandCall) reloadSkills() (string, error) {
	catalog := c.skills.Reload()
	c.chooseStyle(c.style.asked)
	return fmt.Sprintf("Skills and commands: %d loaded, %d failed. /skills lists them.", len(catalog.Skills), len(catalog.Problems)), nil
}
