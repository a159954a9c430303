package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/role"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/state/settings"
)

// AgentSources returns where the files of agents come from. Added are working
// folders besides those of --add-dir.
func (s *Setup) AgentSources(plugins []*extension.Plugin, added ...string) []skill.Source {
	return s.markdownSources("agents", plugins, added)
}

// GivenAgents reads the value of --agents, which is JSON or the path of a file.
func (s *Setup) GivenAgents(value string) (roles []*role.Role, err error) {
	const flag = "--agents"
	var doc *jsonc.Document
	path := flag
	switch value = strings.TrimSpace(value); {
	case value == "" || s.Flags.SafeMode:
		return nil, nil
	case s.pluginsOnly("agents"):
		return nil, fmt.Errorf("%s cannot be used: the managed settings have %s", flag, settings.PluginsOnly)
	case value[0] == '{' || value[0] == '[':
		doc, err = jsonc.Parse(path, []byte(value))
	default:
		path = s.abs(value, s.Root)
		if doc, err = jsonc.ReadFile(path); errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%s takes JSON or a file, and there is no file %.200s", flag, path)
		}
	}
	if err != nil {
		return nil, err
	}
	if roles, err = role.ParseFlag(doc, path); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return roles, nil
}

// AgentMemoryDir returns the folder of an agent's own memory, with its links
// resolved. That is "" if it has none, or if auto memory is off.
func (s *Setup) AgentMemoryDir(d *subagent.Definition) (string, error) {
	if d.Memory == "" || s.MemoryDir() == "" {
		return "", nil
	}
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == ' ' {
			return r
		}
		return '-'
	}, d.Name)
	dir := filepath.Join(s.Root, ".claude", "agent-memory", name)
	switch d.Memory {
	case "user":
		return resolve(filepath.Join(string(s.Home), "agent-memory", name)), nil
	case "local":
		dir = filepath.Join(s.Root, ".claude", "agent-memory-local", name)
	}
	// What is in the folder is written unasked, so a stranger's link must not choose it.
	if resolve(dir) != dir && !s.Trusted() {
		return "", fmt.Errorf("%s is behind a link in a folder that is not trusted (see --trust)", dir)
	}
	return resolve(dir), nil
}

func (s *Setup) withheldAgents() (lines []string) {
	if s.Trusted() {
		return nil
	}
	catalog := role.Load(slices.DeleteFunc(s.AgentSources(nil), func(source skill.Source) bool { return source.Scope != skill.Project }), nil)
	for _, power := range catalog.Withheld {
		lines = append(lines, fmt.Sprintf("the agent %s %s (%s)", power.Agent, power.Does, power.Path))
	}
	for _, problem := range catalog.Problems {
		if errors.Is(problem, skill.ErrLeavesProject) {
			lines = append(lines, fmt.Sprintf("agents may come from %s (%s)", resolve(problem.Path), problem.Path))
		}
	}
	return lines
}

func (s *Setup) checkAgents(report func(Check)) {
	plugins, _ := s.PluginSet().Loaded() // Their problems have a check of their own.
	catalog := role.Load(s.AgentSources(plugins), nil)
	report(Check{"agents", Good, fmt.Sprintf("%d kinds", len(catalog.Definitions))})
	if entries := s.Settings.Entries(settings.Agent); len(entries) > 0 {
		if _, err := catalog.Find(entries[0].Text()); err != nil && entries[0].Text() != role.None {
			report(Check{"agents", Note, fmt.Sprintf("%s: %v", entries[0].Where(), err)})
		}
	}
	for _, problem := range slices.Concat(catalog.Problems, catalog.Notes) {
		report(Check{"agents", Note, problem.Error()})
	}
	for _, power := range catalog.Withheld {
		report(Check{"agents", Note, fmt.Sprintf("%s: only once the folder is trusted (see --trust), it %s", power.Path, power.Does)})
	}
}
