// Package style paints and measures the rows of the terminal.
//
// A row is one line of text whose only escape sequences are SGR, and which
// leaves no attribute on at its end. Text from a model, a tool or a file must
// pass through [Safe] before it becomes part of one.
package style

// A Theme is what is known about the terminal. The zero value paints nothing.
type Theme struct {
	// Attributes allows bold, faint, italic and reverse. Colour allows colours too.
	Attributes, Colour bool
	// TrueColour is true if the terminal takes any colour, not only the 256.
	TrueColour bool
	Background Background
}

// Background is the terminal's. While it is unknown, only the user's own
// sixteen colours are used, and nothing is given a background.
type Background int

// The backgrounds.
const (
	Unknown Background = iota
	Dark
	Light
)

// A Role is the meaning of a piece of text.
type Role int

// The roles.
const (
	Plain Role = iota
	Bold
	Faint
	Italic
	Reverse
	// Accent marks what has the focus, and the user's own words.
	Accent
	Good
	Bad
	Warning
	Code
)

// Reset turns every attribute off.
const Reset = "\x1b[m"

// Paint returns one line of unpainted text in a role.
func (t Theme) Paint(role Role, text string) string {
	parameters := t.SGR(role)
	if parameters == "" || text == "" {
		return text
	}
	return "\x1b[" + parameters + "m" + text + Reset
}

// Tint returns one line of unpainted text in a colour that an agent's definition
// names. Any other name leaves it plain.
func (t Theme) Tint(colour, text string) string {
	roles := map[string]Role{"red": Bad, "green": Good, "yellow": Warning, "cyan": Accent, "purple": Code, "magenta": Code}
	if own := map[string]string{"blue": "33", "orange": "166", "pink": "205"}[colour]; own != "" && t.Colour && text != "" {
		return "\x1b[38;5;" + own + "m" + text + Reset
	}
	return t.Paint(roles[colour], text)
}

// SGR returns the parameters that turn a role on, or "".
func (t Theme) SGR(role Role) string {
	if role < Accent {
		if !t.Attributes {
			return ""
		}
		return [...]string{Plain: "", Bold: "1", Faint: "2", Italic: "3", Reverse: "7"}[role]
	}
	switch {
	case !t.Colour:
		return ""
	case t.Background == Light: // Yellow and cyan are hard to read on white.
		return [...]string{Accent: "38;5;25", Good: "38;5;28", Bad: "38;5;160", Warning: "38;5;130", Code: "38;5;90"}[role]
	}
	return [...]string{Accent: "36", Good: "32", Bad: "31", Warning: "33", Code: "35"}[role]
}
