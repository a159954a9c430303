package skills

import (
	"fmt"
	"slices"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/settings"
)

// A Style is a session's output style. The turn guards it, but for [Style.Load].
type Style struct {
	skill.Style
	host *Host
	// asked is the name that the user chose, and setting the last value of outputStyle that was followed.
	asked, setting string
	// told is true once the conversation is known to have the style.
	told bool
}

// Follow takes up outputStyle, at the start and whenever it has changed.
func (s *Style) Follow() {
	if name := s.host.Setup.Now().Settings.Text(settings.OutputStyle); name != s.setting || s.Name == "" {
		s.setting = name
		s.choose(name)
	}
}

// choose reads no file if neither the user nor any plugin could have a style.
func (s *Style) choose(name string) {
	s.Style, s.asked, s.told = skill.Default(), name, false
	if name == "" && !slices.ContainsFunc(s.host.Plugins, func(p *extension.Plugin) bool { return len(p.OutputStyles) > 0 }) {
		return
	}
	styles, problems := s.Load()
	extension.NoticeNew(s.host.Out.Notice, nil, problems)
	var err error
	if s.Style, err = styles.Choose(name); err != nil {
		s.host.Out.Notice(fmt.Sprintf("The default output style is used, since %v.", err))
	}
}

// Load reads the styles as the files are now.
func (s *Style) Load() (skill.Styles, []extension.Problem) {
	return skill.LoadStyles(skill.Guarded(s.host.Setup.Now().StyleSources(s.host.Plugins), s.host.Workspace.Hides, s.host.Out.Notice))
}

// Change returns the reminder of a style that the model has yet to hear of.
func (s *Style) Change() []message.Block {
	if s.Follow(); s.told {
		return nil
	}
	s.told = true
	return s.Tell(s.host.Agent.System, s.host.Agent.History())
}

// Set chooses a style until the setting changes.
func (s *Style) Set(style skill.Style) {
	s.Style, s.asked, s.told = style, style.Name, false
	s.setting = s.host.Setup.Now().Settings.Text(settings.OutputStyle)
}

// Reread takes the chosen style from its file again.
func (s *Style) Reread() { s.choose(s.asked) }

// TellAgain has [Style.Change] look at the conversation anew, which may not have heard of the style.
func (s *Style) TellAgain() { s.told = false }
