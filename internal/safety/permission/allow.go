package permission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/safety/bash"
	"github.com/rein/rein/internal/safety/effect"
)

// The layers in this file let a call run.

const onlyReads = "it only reads the working folders"

func (p *Policy) hooks(f *facts) *Decision {
	because := strings.TrimSuffix(": "+f.HookReason, ": ")
	switch f.Hook {
	case Allow:
		return &Decision{Behavior: Allow, Reason: "a hook allowed it" + because}
	case Ask:
		return &Decision{Behavior: Ask, NeedsUser: true, Reason: "a hook wants the user's word" + because}
	}
	return nil
}

func (p *Policy) bypass(*facts) *Decision {
	if p.Mode != Bypass {
		return nil
	}
	return &Decision{Behavior: Allow, Reason: "the mode is bypassPermissions"}
}

func (p *Policy) memory(f *facts) *Decision {
	if !p.isMemoryFile(f) {
		return nil
	}
	return &Decision{Behavior: Allow, Reason: "it is a file of the model's own memory"}
}

func (p *Policy) isMemoryFile(f *facts) bool {
	return f.Effect.Kind == effect.Write && fspath.Contains(p.MemoryDir, f.touches[0].real()) && strings.HasSuffix(f.touches[0].real(), ".md")
}

func (p *Policy) sandboxed(f *facts) *Decision {
	if !f.Effect.Sandboxed || !p.AllowSandboxed || p.Mode == Plan {
		return nil
	}
	// The sandbox can read far more than the working folders.
	if slices.ContainsFunc(f.touches, func(t touch) bool {
		return !p.isInside(t) && p.mayReadSecrets(t)
	}) {
		return nil
	}
	return &Decision{Behavior: Allow, Reason: "it runs in the sandbox"}
}

// ordinary answers every call that nothing above has: by an allow rule, by the
// mode, or with a question.
func (p *Policy) ordinary(f *facts) *Decision {
	if f.Effect.Kind == effect.Session {
		return &Decision{Behavior: Allow, Reason: "it touches only the session"}
	}
	if f.Effect.Kind == effect.Query {
		return &Decision{Behavior: Allow, Reason: "the program that supplies it says that it only reads"}
	}
	// Auto mode sets aside the rules that would let anything past its classifier.
	if r := p.allow.wholeCall(f.Call); r != nil && (p.Mode != Auto || f.script == nil) {
		return byRule(Allow, r, "the tool")
	}
	if r := p.allow.matchInput(f.Call); r != nil {
		return byRule(Allow, r, "this input")
	}
	switch f.Effect.Kind {
	case effect.Read, effect.Write:
		return p.judgeTouch(f.touches[0])
	case effect.Shell:
		return p.judgeScript(f)
	}
	return &Decision{Behavior: Ask, Reason: "no rule allows " + f.Tool, Remedy: []string{inputRule(f.Call)}}
}

// isInside reports whether a touch stays in the working folders, or only reads
// the session's own files.
func (p *Policy) isInside(t touch) bool {
	return !t.Unknown && (withinAny(t.real(), p.folders) || !t.writes() && withinAny(t.real(), p.Readable))
}

// allowsPath returns the rule that covers a touch. A link needs a rule for
// itself and for its target.
func (p *Policy) allowsPath(t touch, rules *pathRules) (r *Rule) {
	for _, path := range t.paths {
		if r = rules.first(path); r == nil {
			return nil
		}
	}
	return r
}

func (p *Policy) judgeTouch(t touch) *Decision {
	rules, tool := &p.allow.reads, "Read"
	if t.writes() {
		rules, tool = &p.allow.edits, "Edit"
	}
	inside := p.isInside(t)
	if inside && !t.writes() {
		return &Decision{Behavior: Allow, Reason: onlyReads}
	}
	if t.writes() && p.Mode == Plan {
		return &Decision{Behavior: Ask, Reason: t.String() + ", and plan mode changes nothing"}
	}
	if r := p.allowsPath(t, rules); r != nil {
		return byRule(Allow, r, t.paths[0])
	}
	// A bare Edit is about the editing tools. It lends the shell only the working folders.
	if r := p.allow.wholeTool(tool); r != nil && !t.Unknown && (inside || !t.writes()) {
		return byRule(Allow, r, t.paths[0])
	}
	switch {
	case inside && (p.Mode == AcceptEdits || p.Mode == Auto && t.part == nil):
		return &Decision{Behavior: Allow, Reason: fmt.Sprintf("the mode is %s, and it stays in the working folders", p.Mode)}
	case inside:
		return &Decision{Behavior: Ask, Reason: t.String(), Remedy: p.pathRule(t)}
	case t.Unknown:
		return &Decision{Behavior: Ask, Reason: t.String()}
	case p.Mode == Auto && !t.writes() && !p.mayReadSecrets(t):
		return &Decision{Behavior: Allow, Reason: "the mode is auto, and it only reads"}
	}
	return &Decision{Behavior: Ask, Reason: t.String() + ", outside the working folders", Remedy: p.pathRule(t)}
}

// judgeScript allows a command if each of its parts is allowed.
func (p *Policy) judgeScript(f *facts) *Decision {
	if r := p.allowsExactly(f); r != nil {
		return byRule(Allow, r, "the command")
	}
	if f.script.Opaque != "" {
		return &Decision{Behavior: Ask, Reason: f.script.Opaque, Remedy: f.exactRule(f.Effect.Command)}
	}
	if name := f.script.Inherited; name != "" {
		return &Decision{Behavior: Ask, Reason: "it uses $" + name + " from the environment, which may be a secret", Remedy: f.exactRule(f.Effect.Command)}
	}
	allowed := &Decision{Behavior: Allow, Reason: onlyReads}
	var asked *Decision
	var remedy []string
	remediable := true
	for i := range f.script.Parts {
		for _, d := range p.judgePart(f, &f.script.Parts[i], f.byPart[i]) {
			switch {
			case d.Behavior == Ask:
				asked, remediable = cmp.Or(asked, d), remediable && len(d.Remedy) > 0
				remedy = append(remedy, d.Remedy...)
			case allowed.Rule == nil && d.Reason != onlyReads:
				allowed = d
			}
		}
	}
	if asked == nil {
		return allowed
	}
	slices.Sort(remedy)
	if asked.Remedy = slices.Compact(remedy); !remediable || len(asked.Remedy) > maxRemedyRules {
		asked.Remedy = f.exactRule(f.Effect.Command)
	}
	return asked
}

// judgePart returns the answers for a part's program and for each of its files.
func (p *Policy) judgePart(f *facts, part *bash.Part, touches []touch) []*Decision {
	var answers []*Decision
	rule := p.commandRule(f, part)
	// A read-only program whose output is redirected is judged by that file.
	editsOnlyByRedirect := !slices.ContainsFunc(touches, func(t touch) bool { return t.writes() && !t.Redirect })
	switch {
	case rule != nil:
		answers = append(answers, byRule(Allow, rule.Rule, quoted(part.Text)))
	case part.UsesGit && part.Class != bash.Other && p.distrustsGit(f, part.Dir):
		return []*Decision{{Behavior: Ask, Remedy: f.commandRuleFor(part),
			Reason: "this repository's git configuration may run commands, and the folder is not trusted (see --trust)"}}
	case part.Class == bash.ReadOnly, part.Class == bash.FileEdit && (p.Mode == AcceptEdits || editsOnlyByRedirect):
	default:
		answers = append(answers, &Decision{Behavior: Ask, Reason: "no rule allows " + quoted(part.Text), Remedy: f.commandRuleFor(part)})
		rule = &commandRule{pattern: wildcard{"", ""}} // Judge the files as they would be under that remedy.
	}
	for _, t := range touches {
		// A rule for a program covers its arguments in the working folders, and an exact one covers them anywhere.
		if rule == nil || t.Redirect || !p.isInside(t) && !rule.pattern.isExact() {
			answers = append(answers, p.judgeTouch(t))
		}
	}
	return answers
}

// distrustsGit reports whether git, run in a folder, may run commands that the
// user has not agreed to.
func (p *Policy) distrustsGit(f *facts, folder string) bool {
	distrusts, known := f.distrusted[folder]
	if !known {
		distrusts = !p.Trusted() && (folder == "" || p.disk.GitRunsCommands(folder))
		f.distrusted[folder] = distrusts
	}
	return distrusts
}

// commandRule returns the narrowest allow rule for a part, or nil.
func (p *Policy) commandRule(f *facts, part *bash.Part) (best *commandRule) {
	rules := p.allow.commandsOf(f.Effect.PowerShell)
	if r := rules.byCommand[part.Text]; r != nil && len(part.Words)+len(part.Assignments) == 0 { // Such a text is as it was written.
		return &commandRule{Rule: r, pattern: wildcard{part.Text}, exact: true}
	}
	for r := range rules.matching(wordsOf(part)) {
		switch {
		case r.exact:
			return r
		case part.ExactOnly, r.broad && p.Mode == Auto:
		case best == nil || best.broad:
			best = r
		}
	}
	return best
}

// allowsExactly returns the rule that spells out the whole command, with its quotes, or nil.
func (p *Policy) allowsExactly(f *facts) *Rule {
	return p.allow.commandsOf(f.Effect.PowerShell).byCommand[strings.TrimSpace(f.Effect.Command)]
}

// spellsOut reports whether a rule without a wildcard allows a part.
func (p *Policy) spellsOut(f *facts, part *bash.Part) bool {
	r := p.commandRule(f, part)
	return r != nil && r.exact
}
