package rein

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/settings"
)

// styling is a session's output style. The turn guards it.
type styling struct {
	skill.Style
	// asked is the name that the user chose, and setting the last value of outputStyle that was followed.
	asked, setting string
	// told is true once the conversation is known to have the style.
	told bool
}

// followStyleSetting takes up outputStyle, at the start and whenever it has changed.
func (s *Session) followStyleSetting() {
	if name := s.setup.Now().Settings.Text(settings.OutputStyle); name != s.style.setting || s.style.Name == "" {
		s.style.setting = name
		s.chooseStyle(name)
	}
}

// chooseStyle reads no file if neither the user nor any plugin could have a style.
func (s *Session) chooseStyle(name string) {
	s.style.Style, s.style.asked, s.style.told = skill.Default(), name, false
	if name == "" && !slices.ContainsFunc(s.plugins, func(p *extension.Plugin) bool { return len(p.OutputStyles) > 0 }) {
		return
	}
	styles, problems := s.loadStyles()
	s.noticeNew(nil, problems)
	var err error
	if s.style.Style, err = styles.Choose(name); err != nil {
		s.out.Notice(fmt.Sprintf("The default output style is used, since %v.", err))
	}
}

// OutputStyles names the styles that /output-style can choose, as the files are now.
func (s *Session) OutputStyles() (names []string) {
	styles, _ := s.loadStyles() // The command lists what has failed.
	for _, style := range styles {
		names = append(names, style.Name)
	}
	return names
}

func (s *Session) loadStyles() (skill.Styles, []extension.Problem) {
	return skill.LoadStyles(s.guarded(s.setup.Now().StyleSources(s.plugins)))
}

// styleChange returns the reminder of a style that the model has yet to hear of.
func (s *Session) styleChange() []Block {
	if s.followStyleSetting(); s.style.told {
		return nil
	}
	s.style.told = true
	return s.style.Tell(s.agent.System, s.agent.History())
}

func (c *commandCall) outputStyle() (string, error) {
	c.followStyleSetting()
	styles, problems := c.loadStyles()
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
	if c.options.hasPerson() { // A prompt from a pipe must not change the settings.
		path, err := c.save(settings.Local, func(file *settings.Editor) error { return file.Set(settings.OutputStyle, style.Name) })
		if err != nil {
			return "", err
		}
		lasts = "as saved in " + path
	}
	c.style = styling{Style: style, asked: style.Name, setting: c.setup.Now().Settings.Text(settings.OutputStyle)}
	return fmt.Sprintf("The output style is %s, %s.", style.Name, lasts), nil
}

func (c *commandCall) listStyles(styles skill.Styles, problems []extension.Problem) string {
	var rows, failed []string
	for _, style := range styles {
		mark := " "
		if style.Name == c.style.Name {
			mark = "*"
		}
		rows = append(rows, fmt.Sprintf("%s %s\t%s\t%s", mark, style.Name, style.Scope, plain.Cut(style.Description, 52)))
	}
	for _, problem := range problems {
		failed = append(failed, plain.Text(fmt.Sprintf("Failed: %v.", problem)))
	}
	return table(rows...) + strings.Join(failed, "\n")
}
