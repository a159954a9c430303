package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/session/crew"
	"github.com/rein/rein/internal/setup/report"
)

func (c *Call) showAgents() (string, error) {
	if action, rest := cutWord(c.arguments); action == "stop" && rest != "" {
		return c.stopJob(rest)
	} else if action == "" {
		return c.listAgents(), nil
	}
	p, text := c.printer()
	if working := c.findWorking(c.arguments); working != nil {
		for _, a := range working {
			printWorking(p, a)
			if a.Transcript != "" {
				p.Field("", p.Path(a.Transcript))
			}
		}
		return text.String(), nil
	}
	d, err := c.Role.Catalog.Reload().Find(unquote(c.arguments))
	if err != nil {
		return "", err
	}
	return c.describeAgent(d)
}

// findWorking returns the agents at work that have a name, or an id that starts so.
func (c *Call) findWorking(idOrName string) (found []crew.Status) {
	const leastOfID = 4
	for _, a := range c.Crew.Statuses() {
		if strings.EqualFold(a.Name, idOrName) || len(idOrName) >= leastOfID && strings.HasPrefix(a.ID, idOrName) {
			found = append(found, a)
		}
	}
	return found
}

func printWorking(p report.Printer, a crew.Status) {
	p.Field(a.ID[:min(len(a.ID), 8)], plain.Line(a.Name+": "+a.Description, 200),
		fmt.Sprintf("%s for %s, $%.4f, calls: %d", a.Model, time.Since(a.Started).Round(time.Second), a.CostUSD, a.Calls), cmp.Or(a.Step, "Waiting for the model"))
}

func (c *Call) listAgents() string {
	catalog := c.Role.Catalog.Reload()
	p, text := c.printer()
	rows := []string{"Agent\tFrom\tModel\tFor"}
	for _, d := range catalog.Definitions {
		use := plain.Line(d.Description, 40)
		if c.Role.WhyDenied(d.Name) != "" {
			use = "(denied)"
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s", d.Name, d.Scope, cmp.Or(d.Model, "inherit"), use))
	}
	text.WriteString(table(rows...))
	for _, problem := range catalog.Problems {
		fmt.Fprintf(text, "Failed: %s: %v.\n", p.Path(problem.Path), problem.Err)
	}
	for _, note := range catalog.Notes {
		fmt.Fprintf(text, "Note: %s: %v.\n", p.Path(note.Path), note.Err)
	}
	for _, power := range catalog.Withheld {
		fmt.Fprintf(text, "Needs trust: %s %.200s.\n", power.Agent, power.Does)
	}
	if c.Role.Name != "" {
		fmt.Fprintf(text, "This session runs as %s.\n", c.Role.Name)
	}
	if working := c.Crew.Statuses(); working == nil {
		text.WriteString("\n/agents NAME shows one. To add one, write .claude/agents/NAME.md.")
	} else {
		text.WriteString("\nAt work:\n")
		for _, a := range working {
			printWorking(p, a)
		}
		text.WriteString("\n/agents NAME or ID shows one, and /agents stop ID ends its work.")
	}
	return plain.Text(text.String())
}

func (c *Call) describeAgent(d *subagent.Definition) (string, error) {
	prompt, err := c.Role.Catalog.Prompt(d)
	if err != nil {
		return "", err
	}
	tools := strings.Join(d.Tools, ", ")
	if d.Tools == nil {
		tools = "all"
	}
	if d.DisallowedTools != nil {
		tools += " but " + strings.Join(d.DisallowedTools, ", ")
	}
	var traits []string
	for trait, has := range map[string]bool{"only reads": d.ReadOnly, "gets no CLAUDE.md": d.NoInstructions, "works in the background": d.Background,
		"isolation " + d.Isolation: d.Isolation != "", fmt.Sprint("at most ", d.MaxTurns, " replies"): d.MaxTurns > 0} {
		if has {
			traits = append(traits, trait)
		}
	}
	slices.Sort(traits)
	servers := slices.Clone(d.Servers)
	for name := range gjson.ParseBytes(d.OwnServers).ForEach { // Their entries may hold secrets.
		servers = append(servers, name.Str+" (its own)")
	}
	p, text := c.printer()
	memoryDir, _ := c.Role.Catalog.Memory(d)
	for _, field := range [][2]string{
		{"Agent", d.Name}, {"For", d.Description}, {"From", d.Scope}, {"File", p.Path(d.Path)}, {"Tools", cmp.Or(tools, "none")}, {"Starts", strings.Join(d.Agents, ", ")},
		{"Model", cmp.Or(d.Model, "inherit")}, {"Effort", d.Effort}, {"Mode", d.Mode}, {"Terms", strings.Join(traits, "; ")}, {"Skills", strings.Join(d.Skills, ", ")},
		{"Hooks", string(d.Hooks)}, {"Servers", strings.Join(servers, ", ")}, {"Memory", p.Path(memoryDir)}, {"Denied", c.Role.WhyDenied(d.Name)},
	} {
		if field[1] != "" {
			p.Row(field[0], field[1])
		}
	}
	return plain.Text(text.String() + "\n" + prompt), nil
}

// statusLinePrompt hands the user's wish to the agent that is made for it.
func (c *Call) statusLinePrompt() string {
	return "Have an agent of the type statusline-setup set up my status line. My wish: " + cmp.Or(c.arguments, "make it like my shell's prompt.")
}

// stopJob takes an agent's name, or the start of its id, as well as a job's id.
func (c *Call) stopJob(id string) (string, error) {
	what := "job " + id
	if found := c.findWorking(id); len(found) > 1 {
		return "", errors.New("several agents answer to that: give an id, as /tasks lists them")
	} else if len(found) == 1 {
		id, what = found[0].ID, "agent "+found[0].Name
	}
	if err := c.StopJob(id); err != nil {
		return "", fmt.Errorf("%w: /tasks lists them", err)
	}
	return "Stopped the " + what + ".", nil
}

func (c *Call) describeTeam() (string, error) {
	m := c.Team.Member()
	if m == nil {
		return "This session is in no team. Ask for one, or start rein with --team NAME.", nil
	}
	if action, name := cutWord(c.arguments); action == "stop" && name != "" && m.IsLead() {
		asked, err := m.Seat.Dismiss(name)
		return "Asked to shut down: " + cmp.Or(strings.Join(asked, ", "), "nobody") + ".", err
	} else if action != "" {
		return "", errors.New("it takes no argument but, in the lead's session, stop NAME or stop *")
	}
	if err := m.Seat.Refresh(); err != nil {
		return "", err
	}
	state, _ := m.Seat.State()
	p, text := c.printer()
	p.Team(state)
	return text.String(), nil
}
