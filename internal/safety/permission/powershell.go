package permission

import (
	"slices"
	"strings"

	"github.com/rein/rein/internal/safety/bash"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/powershell"
)

// A call of either shell tool is allowed only by that tool's own rules. What
// PowerShell runs, whichever tool started it, is denied by the rules of both.

const powerShellTool = "PowerShell"

// A dialect says how rules and commands are spelled before they are compared.
type dialect int

const (
	asBash dialect = iota
	asPowerShell
	asAnyPowerShell
)

// fold returns a command, or a pattern, with its program's name in one spelling.
func (d dialect) fold(text string) string {
	switch d {
	case asPowerShell:
		return powershell.Fold(text)
	case asAnyPowerShell:
		return powershell.FoldWidely(text)
	}
	return text
}

// level makes one of the two separators of paths, where a rule restricts.
func (d dialect) level(text string) string {
	if d == asAnyPowerShell {
		return strings.ReplaceAll(text, `\`, "/")
	}
	return text
}

// readings returns the texts by which rules match a command. A wildcard that
// restricts may be about what folding takes away, as in *iex* or *.ps1.
func (d dialect) readings(text string) []string {
	if d == asAnyPowerShell {
		return slices.Compact([]string{d.level(d.fold(text)), d.level(strings.ToLower(text))})
	}
	return []string{d.fold(text)}
}

// compile returns the pattern for one spelling of a rule.
func (d dialect) compile(rule *Rule, spelling string) wildcard {
	pattern := rule.wildcard(d.fold(spelling))
	for i, piece := range pattern {
		pattern[i] = d.level(piece)
	}
	return pattern
}

// starEscape is what makes a star in a tool's rule stand for itself. To PowerShell, a\* is all in a folder.
func starEscape(tool string) string {
	if tool == powerShellTool {
		return "`"
	}
	return `\`
}

// wildcard reads a pattern in the way of the rule's tool.
func (r *Rule) wildcard(pattern string) wildcard { return splitWildcard(pattern, starEscape(r.tool)) }

// commandsOf returns the rules for the commands of one shell.
func (s *ruleSet) commandsOf(isPowerShell bool) *commandRules {
	if isPowerShell {
		return &s.powerShell
	}
	return &s.commands
}

// addCommand takes a Bash or PowerShell rule.
func (s *ruleSet) addCommand(r *Rule) {
	if !s.restricts {
		s.commandsOf(r.tool == powerShellTool).allow(r)
		return
	}
	if s.powerShell.restrict(r); r.tool != powerShellTool {
		s.commands.restrict(r)
		s.shapes.add(r)
	}
}

// wholeShell returns the rule that covers every use of a shell tool other than
// the call's own, if the call runs what that rule is about.
func (s *ruleSet) wholeShell(f *facts) *Rule {
	if f.script == nil || !slices.ContainsFunc(f.script.Parts, func(part bash.Part) bool { return part.PowerShell }) {
		return nil
	}
	return s.wholeTool(powerShellTool)
}

// shapeOf returns a rule of which a part may be another spelling, or nil.
func (s *ruleSet) shapeOf(part *bash.Part) *Rule {
	if !part.PowerShell {
		return s.shapes.first(part.Words)
	}
	for _, form := range part.Forms {
		words := strings.Fields(form)
		if len(words) < 2 {
			continue
		}
		for _, r := range s.powerShell.all {
			if hasPowerShellShape(r.Rule, words) {
				return r.Rule
			}
		}
	}
	return nil
}

// hasPowerShellShape is [commandShapes.first] for one rule. A cmdlet's parameters
// may be cut short, so Remove-Item -Recurse -Force has the shape of rm -rf.
func hasPowerShellShape(rule *Rule, words []string) bool {
	written, _, _ := strings.Cut(rule.specifier, " ")
	name := powershell.FoldWidely(words[0])
	if powershell.FoldWidely(written) != name {
		return false
	}
	shape, ok := newShape(rule, strings.ToLower(rule.specifier))
	if !ok {
		return false
	}
	program, args := strings.ToLower(written), strings.Fields(strings.ToLower(strings.Join(words[1:], " ")))
	if shape.hasOperands(program, args) && shape.hasOptions(program, args) {
		return true
	}
	return powershell.IsCmdlet(name) && !slices.ContainsFunc(slices.Concat(shape.operands, shape.options), func(want string) bool {
		return !slices.ContainsFunc(args, func(arg string) bool {
			arg, _, _ = strings.Cut(arg, ":$")
			areOptions := len(arg) > 1 && arg[0] == '-' && want[0] == '-'
			return arg == want || areOptions && (strings.HasPrefix(arg, want) || strings.HasPrefix(want, arg))
		})
	})
}

// analyze returns what a shell command would do. One that does not parse is opaque.
func analyze(e effect.Effect, home string) *bash.Script {
	place := bash.Place{Dir: e.Path, Home: home}
	if e.PowerShell {
		return powershell.Analyze(e.Command, place)
	}
	script, err := bash.Analyze(e.Command, place)
	if err != nil {
		return &bash.Script{Opaque: "it does not parse as bash (" + err.Error() + ")"}
	}
	powershell.Follow(script, place)
	return script
}
