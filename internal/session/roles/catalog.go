// Package roles says what kind of agent a session is, and so which tools it has and which agents it may start.
package roles

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/rein/rein/internal/core/briefing"
	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/role"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/session/live"
	"github.com/rein/rein/internal/state/memory"
)

// A Host is what a [Catalog] needs of the user's own session.
type Host struct {
	Setup   *live.Setup
	Plugins []*extension.Plugin
	// Hides reports whether a rule keeps a file from the model.
	Hides  func(path string) bool
	Notice func(text string)
	// Manual holds rein's documentation, for an agent that asks for it.
	Manual fs.FS
}

// A Catalog holds the kinds of agent, for a session and all its subagents. It is safe for concurrent use.
type Catalog struct {
	Host
	given []*role.Role

	mu  sync.Mutex
	now *role.Catalog
}

// OpenCatalog starts to read the definitions, in the background. Given is the option that defines more.
func OpenCatalog(host Host, given string) (_ *Catalog, err error) {
	c := &Catalog{Host: host}
	if c.given, err = host.Setup.Now().GivenAgents(given); err != nil {
		return nil, err
	}
	c.mu.Lock()
	go func() {
		defer c.mu.Unlock()
		c.now = c.load(&role.Catalog{})
	}()
	return c, nil
}

// load reads the disk, and tells the user what is newly wrong.
func (c *Catalog) load(old *role.Catalog) *role.Catalog {
	now := role.Load(skill.Guarded(c.Setup.Now().AgentSources(c.Plugins, c.Setup.Folders()...), c.Hides, c.Notice), c.given)
	extension.NoticeNew(c.Notice, old.Problems, now.Problems)
	c.noticeWithheld(old.Withheld, now.Withheld)
	for _, note := range now.Notes {
		if old.Definitions == nil && len(c.given) > 0 && note.Path == c.given[0].Path { // rein doctor does not see the flag.
			c.Notice(plain.Text(note.Error() + "."))
		}
	}
	return now
}

func (c *Catalog) noticeWithheld(old, now []role.Power) {
	var names []string
	for _, power := range now {
		if !slices.Contains(old, power) {
			names = append(names, power.Agent)
		}
	}
	if names != nil {
		c.Notice(fmt.Sprintf("The folder is not trusted, so these of its agents get no hooks, servers, mode, provider, memory or initial prompt: %s. Pass --trust for this run, or run `rein trust`.",
			plain.Cut(strings.Join(slices.Compact(names), ", "), 200)))
	}
}

// Current waits for any reading that is under way.
func (c *Catalog) Current() *role.Catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// Reload reads the definitions again.
func (c *Catalog) Reload() *role.Catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.load(c.now)
	return c.now
}

// Find looks at the disk again before it gives up.
func (c *Catalog) Find(name string) (*subagent.Definition, error) {
	if d, err := c.Current().Find(name); err == nil {
		return d, nil
	}
	return c.Reload().Find(name)
}

// Kinds returns the session's definitions, and the fork, which needs none.
func (c *Catalog) Kinds() []*subagent.Definition {
	return append(slices.Clone(c.Current().Definitions), &subagent.Definition{Name: subagent.Fork, Description: "A copy of you that knows this whole conversation."})
}

// Kind returns one of the [Catalog.Kinds], or nil. It overlooks capitals, as the rules do,
// and also finds one that has been written since the start.
func (c *Catalog) Kind(name string) *subagent.Definition {
	if found := c.knownKind(name); found != nil {
		return found
	}
	c.Reload()
	return c.knownKind(name)
}

func (c *Catalog) knownKind(name string) (found *subagent.Definition) {
	for _, d := range c.Kinds() {
		if d.Name == name {
			return d
		} else if found == nil && strings.EqualFold(d.Name, name) {
			found = d
		}
	}
	return found
}

// Memory returns the folder of an agent's own memory, and what its system
// prompt says of that. Both are empty if it has none.
func (c *Catalog) Memory(d *subagent.Definition) (dir, prompt string) {
	dir, err := c.Setup.Now().AgentMemoryDir(d)
	var index memory.File
	if dir != "" {
		index, err = memory.Folder{Dir: dir, Hides: c.Hides}.Index()
	}
	if err != nil {
		c.Notice(plain.Text(fmt.Sprintf("The memory of the agent %s is not used: %v.", d.Name, err)))
	}
	if dir == "" {
		return "", ""
	}
	return dir, briefing.AgentMemory(dir, d.Memory, index.Text)
}

// Prompt returns an agent's own system prompt.
func (c *Catalog) Prompt(d *subagent.Definition) (string, error) {
	prompt, err := d.SystemPrompt()
	if err != nil {
		return "", fmt.Errorf("%s cannot be read: %w", d.Path, err)
	} else if d.Scope == skill.Bundled {
		prompt = strings.ReplaceAll(prompt, "${REIN_HOME}", string(c.Setup.Now().Home))
	}
	return strings.TrimSpace(prompt), nil
}
