package skill

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/powershell"
)

const (
	maxInlineCommands = 100
	maxRenderedBytes  = 2 << 20
)

// Values are what a body's placeholders stand for.
type Values struct {
	Arguments                     string
	ProjectDir, SessionID, Effort string
}

// A part of a body is text, or an inline command.
type part struct {
	text      string
	isCommand bool
}

// splitBody finds !`command` at the start or after white space, and fences that open with ```!.
func splitBody(body string) (parts []part) {
	start := 0
	for i := 0; i < len(body); i++ {
		if i > 0 && !strings.ContainsRune(" \t\n", rune(body[i-1])) {
			continue
		}
		if command, rest, ok := cutCommand(body[i:]); ok {
			parts = append(parts, part{body[start:i], false}, part{strings.TrimSpace(command), true})
			start = len(body) - len(rest)
			i = start - 1
		}
	}
	return append(parts, part{body[start:], false})
}

func cutCommand(text string) (command, rest string, ok bool) {
	for _, marks := range [][2]string{{"!`", "`"}, {"```!", "```"}} {
		if inside, opens := strings.CutPrefix(text, marks[0]); opens {
			command, rest, ok = strings.Cut(inside, marks[1])
			return command, rest, ok && strings.TrimSpace(command) != ""
		}
	}
	return "", "", false
}

// UsesPowerShell reports whether the skill's inline commands are PowerShell's.
func (o *Opened) UsesPowerShell() bool {
	return strings.EqualFold(o.fields.Text("shell"), "powershell")
}

// Render returns the text for the model, and its prose: the text without what
// commands printed, in which mentions count.
//
// The commands are found before anything is substituted, so neither an argument
// nor an output can add one. Run gets each with its arguments in place, and must
// judge it as that. Its error ends the rendering.
func (o *Opened) Render(values Values, run func(command string) (string, error)) (text, prose string, err error) {
	if len(o.parts) > 2*maxInlineCommands+1 {
		return "", "", fmt.Errorf("%s has more than %d inline commands", o.Path, maxInlineCommands)
	}
	if shell := o.fields.Text("shell"); len(o.parts) > 1 && shell != "" && !strings.EqualFold(shell, "bash") && !o.UsesPowerShell() {
		return "", "", fmt.Errorf("%s wants %.40q for its inline commands, and rein runs only bash and powershell", o.Path, shell)
	}
	arguments, variables := newArguments(values.Arguments, o.fields.Words("arguments")), o.variables(values)
	escaped := map[string]string{}
	for name, value := range variables {
		escaped[name] = arguments.escape(value)
	}
	var all, said strings.Builder
	if !o.IsCommand && o.Dir() != "" {
		fmt.Fprintf(&all, "Base directory for this skill: %s\n\n", o.Dir())
	}
	for _, p := range o.parts {
		switch {
		case !p.isCommand:
			p.text = fillText(p.text, escaped)
		case o.UsesPowerShell():
			p.text = powershell.Fill(p.text, variables, arguments.escape)
		default:
			p.text = extension.FillShell(p.text, escaped)
		}
		piece, ok := arguments.substitute(o.Plugin.ExpandOptions(p.text), maxRenderedBytes-all.Len())
		if !ok {
			return "", "", errors.New("with its arguments and output the text is over 2 MiB: put long input in a file, and name that")
		}
		if !p.isCommand {
			said.WriteString(piece + " ")
		} else if piece, err = run(piece); err != nil {
			return "", "", err
		} else {
			piece = message.Defuse(piece)
		}
		all.WriteString(piece)
	}
	if !arguments.used && values.Arguments != "" {
		all.WriteString("\n\nARGUMENTS: " + values.Arguments)
		said.WriteString(values.Arguments)
	}
	return all.String(), said.String(), nil
}

func (o *Opened) variables(v Values) map[string]string {
	variables := map[string]string{"CLAUDE_SKILL_DIR": o.Dir(), "CLAUDE_PROJECT_DIR": v.ProjectDir, "CLAUDE_SESSION_ID": v.SessionID, "CLAUDE_EFFORT": v.Effort}
	if p := o.Plugin; p != nil {
		variables["CLAUDE_PLUGIN_ROOT"], variables["CLAUDE_PLUGIN_DATA"], variables["CLAUDE_PROJECT_DIR"] = p.Root, p.Data, cmp.Or(p.Project, v.ProjectDir)
	}
	return variables
}

func fillText(text string, variables map[string]string) string {
	var pairs []string
	for name, value := range variables {
		pairs = append(pairs, "${"+name+"}", value)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
