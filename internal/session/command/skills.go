package command

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/settings"
)

func (c *Call) listSkills() (string, error) {
	catalog, costs := c.Skills.Reload(), c.Skills.Costs()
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
		if _, taken := find(one.Name); taken && one.ForUser {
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

func (c *Call) reloadSkills() (string, error) {
	catalog := c.Skills.Reload()
	c.Skills.Style.Reread()
	return fmt.Sprintf("Skills and commands: %d loaded, %d failed. /skills lists them.", len(catalog.Skills), len(catalog.Problems)), nil
}

func (c *Call) outputStyle() (string, error) {
	c.Skills.Style.Follow()
	styles, problems := c.Skills.Style.Load()
	if c.arguments == "" {
		return c.listStyles(styles, problems), nil
	}
	style, err := styles.Choose(unquote(c.arguments))
	if err != nil {
		return "", err
	}
	if named, _ := styles.Find(unquote(c.arguments)); named.Name != style.Name {
		return "", fmt.Errorf("the plugin %s imposes the style %s: disable it to choose another", style.Plugin.Name, style.Name)
	}
	lasts := "until rein exits"
	if c.HasPerson { // A prompt from a pipe must not change the settings.
		path, err := c.save(settings.Local, func(file *settings.Editor) error { return file.Set(settings.OutputStyle, style.Name) })
		if err != nil {
			return "", err
		}
		lasts = "as saved in " + path
	}
	c.Skills.Style.Set(style)
	return fmt.Sprintf("The output style is %s, %s.", style.Name, lasts), nil
}

func (c *Call) listStyles(styles skill.Styles, problems []extension.Problem) string {
	var rows, failed []string
	for _, style := range styles {
		mark := " "
		if style.Name == c.Skills.Style.Name {
			mark = "*"
		}
		rows = append(rows, fmt.Sprintf("%s %s\t%s\t%s", mark, style.Name, style.Scope, plain.Cut(style.Description, 52)))
	}
	for _, problem := range problems {
		failed = append(failed, plain.Text(fmt.Sprintf("Failed: %v.", problem)))
	}
	return table(rows...) + strings.Join(failed, "\n")
}
