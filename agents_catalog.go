package rein

import (
	"context"
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rein/rein/internal/core/briefing"
	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/extension/role"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/memory"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/manual"
)

//go:embed README.md docs/*.md
var manualPages embed.FS

// A catalog holds the kinds of agent, for a session and all its subagents. It is safe for concurrent use.
type catalog struct {
	// load reads the disk, and tells the user what is newly wrong.
	load func(old *role.Catalog) *role.Catalog

	mu  sync.Mutex
	now *role.Catalog
}

// current waits for any reading that is under way.
func (c *catalog) current() *role.Catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

func (c *catalog) reload() *role.Catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.load(c.now)
	return c.now
}

// find looks at the disk again before it gives up.
func (c *catalog) find(name string) (*subagent.Definition, error) {
	if d, err := c.current().Find(name); err == nil {
		return d, nil
	}
	return c.reload().Find(name)
}

// openCatalog starts to read the definitions, beside the steps that follow it.
func (s *Session) openCatalog(_ context.Context, loaded *setup.Setup) error {
	given, err := loaded.GivenAgents(s.options.Agents)
	if err != nil {
		return err
	}
	c := &catalog{load: func(old *role.Catalog) *role.Catalog {
		now := role.Load(s.guarded(s.setup.Now().AgentSources(s.plugins, s.setup.Folders()...)), given)
		s.noticeNew(old.Problems, now.Problems)
		s.noticeWithheld(old.Withheld, now.Withheld)
		for _, note := range now.Notes {
			if old.Definitions == nil && len(given) > 0 && note.Path == given[0].Path { // rein doctor does not see the flag.
				s.out.Notice(plain.Text(note.Error() + "."))
			}
		}
		return now
	}}
	s.catalog = c
	c.mu.Lock()
	go func() {
		defer c.mu.Unlock()
		c.now = c.load(&role.Catalog{})
	}()
	return nil
}

func (s *Session) noticeWithheld(old, now []role.Power) {
	var names []string
	for _, power := range now {
		if !slices.Contains(old, power) {
			names = append(names, power.Agent)
		}
	}
	if names != nil {
		s.out.Notice(fmt.Sprintf("The folder is not trusted, so these of its agents get no hooks, servers, mode, provider, memory or initial prompt: %s. Pass --trust for this run, or run `rein trust`.",
			plain.Cut(strings.Join(slices.Compact(names), ", "), 200)))
	}
}

// definitions returns the kinds of agent, one to a name. It may be called from any goroutine.
func (s *Session) definitions() []*subagent.Definition { return s.catalog.current().Definitions }

// AgentTypes lists the kinds of subagent. It may be called from any goroutine.
func (s *Session) AgentTypes() (types []AgentType) {
	for _, d := range s.definitions() {
		types = append(types, AgentType{Name: d.Name, Description: d.Description, Model: d.Model})
	}
	return types
}

// agentMemory returns the folder of an agent's own memory, and what its system
// prompt says of that. Both are empty if it has none.
func (s *Session) agentMemory(d *subagent.Definition) (dir, prompt string) {
	dir, err := s.setup.Now().AgentMemoryDir(d)
	var index memory.File
	if dir != "" {
		index, err = memory.Folder{Dir: dir, Hides: s.workspace.Hides}.Index()
	}
	if err != nil {
		s.crew.lead.out.Notice(plain.Text(fmt.Sprintf("The memory of the agent %s is not used: %v.", d.Name, err)))
	}
	if dir == "" {
		return "", ""
	}
	return dir, briefing.AgentMemory(dir, d.Memory, index.Text)
}

// promptOf returns an agent's own system prompt.
func (s *Session) promptOf(d *subagent.Definition) (string, error) {
	prompt, err := d.SystemPrompt()
	if err != nil {
		return "", fmt.Errorf("%s cannot be read: %w", d.Path, err)
	} else if d.Scope == skill.Bundled {
		prompt = strings.ReplaceAll(prompt, "${REIN_HOME}", string(s.setup.Now().Home))
	}
	return strings.TrimSpace(prompt), nil
}

// specialTools returns what an agent gets besides the tools that it admits: the
// manual if it names that, and for its memory the file tools that its list lacks.
func (s *Session) specialTools(all []tool.Tool) (tools []tool.Tool) {
	d, dir := s.definition(), s.gate.Policy().MemoryDir
	if slices.Contains(d.Tools, manual.ToolName) {
		tools = append(tools, manual.Tool(manualPages))
	}
	if d.Memory == "" || dir == "" {
		return tools
	}
	for _, t := range all {
		if slices.Contains([]string{"Read", "Write", "Edit"}, t.Name) && !d.Admits(t) && !d.Forbids(t) && (s.isLead() || s.assignment.caller.passesOn(t)) {
			tools = append(tools, subagent.Confined(t, dir))
		}
	}
	return tools
}
