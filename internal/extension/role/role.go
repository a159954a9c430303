// Package role finds and reads the definitions of agents: files under agents,
// the JSON of --agents, and the built-in ones. What a definition's origin is not
// trusted with is taken out here, so that whoever runs one need not ask.
package role

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/skill"
)

// Flag is the scope of --agents. The others are those of skills.
const Flag = "flag"

// None is the name that asks for a session without a main agent, unless an agent has it.
const None = "default"

// A Catalog is the kinds of agent at one moment. It never changes. No text in it
// but the names, descriptions and models of definitions is yet safe to print.
type Catalog struct {
	// Definitions are one to a name, in the order of precedence.
	Definitions []*subagent.Definition
	// Problems are the files that define nothing. Notes tell what is passed over
	// in the others, and which are shadowed.
	Problems, Notes []extension.Problem
	// Withheld is all that trust in a folder would turn on, shadowed or not.
	Withheld []Power
}

// A Power is something that an agent's file asks for, and that needs trust.
type Power struct {
	Agent, Path string
	// Does is a clause, such as "runs in the mode acceptEdits".
	Does string
}

// A Role is a definition as it was read, before any clash.
type Role struct {
	subagent.Definition
	notes    []error
	withheld []string
}

// Load reads the agents of some sources, of which nearer projects come first,
// and adds those of [ParseFlag] and the built-in ones.
func Load(sources []skill.Source, given []*Role) *Catalog {
	read, problems := skill.ReadAgents(sources, readFile)
	c := &Catalog{}
	for _, problem := range problems {
		if errors.Is(problem, errNoHeader) { // People keep notes beside their agents.
			c.Notes = append(c.Notes, problem)
		} else {
			c.Problems = append(c.Problems, problem)
		}
	}
	all, order := slices.Concat(read, given, builtIn()), []string{skill.Managed, Flag, skill.Project, skill.User, skill.Plugin, skill.Bundled}
	slices.SortStableFunc(all, func(a, b *Role) int { return slices.Index(order, a.Scope) - slices.Index(order, b.Scope) })
	winners := make(map[string]*Role, len(all))
	for _, r := range all {
		switch winner := winners[r.Name]; {
		case winner == nil:
			winners[r.Name], c.Definitions = r, append(c.Definitions, &r.Definition)
			c.note(r, r.notes...)
		case winner.Path == r.Path: // A manifest may name a folder and a file in it.
			continue
		case r.Scope != skill.Bundled:
			c.note(r, fmt.Errorf("it is shadowed by %s, which is also named %s", winner.Path, r.Name))
		}
		for _, does := range r.withheld {
			c.Withheld = append(c.Withheld, Power{r.Name, r.Path, does})
		}
	}
	return c
}

func (c *Catalog) note(r *Role, notes ...error) {
	for _, note := range notes {
		c.Notes = append(c.Notes, extension.Problem{Path: r.Path, Err: note})
	}
}

// Find returns the definition that a person means by a name: the one that has it,
// else one that has it in another case, else the only plugin's that ends in it.
func (c *Catalog) Find(name string) (*subagent.Definition, error) {
	name = strings.TrimSpace(name)
	for _, matches := range []func(string) bool{
		func(own string) bool { return own == name },
		func(own string) bool { return strings.EqualFold(own, name) },
		func(own string) bool { return strings.HasSuffix(strings.ToLower(own), ":"+strings.ToLower(name)) },
	} {
		found := slices.DeleteFunc(slices.Clone(c.Definitions), func(d *subagent.Definition) bool { return !matches(d.Name) })
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return nil, fmt.Errorf("%.80q may mean several agents: choose one of %s", name, names(found))
		}
	}
	for _, problem := range c.Problems {
		if strings.EqualFold(stem(problem.Path), name) {
			return nil, fmt.Errorf("the agent %.80q cannot be used: %w", name, problem)
		}
	}
	return nil, fmt.Errorf("there is no agent named %.80q: choose one of %s", name, names(c.Definitions))
}

func names(definitions []*subagent.Definition) string {
	const maxShown = 30
	var list []string
	for _, d := range definitions[:min(len(definitions), maxShown)] {
		list = append(list, d.Name)
	}
	if more := len(definitions) - maxShown; more > 0 {
		list = append(list, fmt.Sprintf("and %d more that /agents lists", more))
	}
	return strings.Join(list, ", ")
}
