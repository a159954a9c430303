package permission

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/safety/bash"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/powershell"
)

// The layers in this file refuse a call, or insist on a question.

func (p *Policy) denyRules(f *facts) *Decision {
	if r := cmp.Or(p.deny.wholeCall(f.Call), p.deny.wholeShell(f), f.restriction(Deny)); r != nil {
		return byRule(Deny, r, "the tool")
	}
	return p.matchRestricting(f, p.deny, Deny)
}

func (p *Policy) askRules(f *facts) *Decision {
	if f.Tool == askTool {
		return &Decision{Behavior: Ask, NeedsUser: true, Reason: "only the user can answer it"}
	}
	d := p.matchRestricting(f, p.ask, Ask)
	if r := cmp.Or(p.ask.wholeCall(f.Call), p.ask.wholeShell(f), f.restriction(Ask)); r != nil && p.sandboxed(f) == nil {
		d = byRule(Ask, r, "the tool")
	}
	if d != nil {
		d.NeedsUser = true
	}
	return d
}

// restriction returns the rule that the entry of an MCP server stands for, if it has that behaviour.
func (f *facts) restriction(behavior Behavior) *Rule {
	if f.Effect.Restriction != string(behavior) {
		return nil
	}
	return &Rule{Text: f.Tool, Source: Source{Name: "its server's entry"}}
}

func byRule(behavior Behavior, r *Rule, subject string) *Decision {
	return &Decision{Behavior: behavior, Rule: r, Reason: fmt.Sprintf("the %s rule %s in %s covers %s", behavior, r.Text, r.Source.Name, subject)}
}

func quoted(command string) string { return fmt.Sprintf("`%.200s`", command) }

// matchRestricting finds a deny or ask rule for the call's input, for any of
// its commands, or for any of its files.
func (p *Policy) matchRestricting(f *facts, set *ruleSet, behavior Behavior) *Decision {
	if r := set.matchInput(f.Call); r != nil {
		return byRule(behavior, r, "this input")
	}
	if f.script != nil {
		for _, part := range f.script.Parts {
			if r := set.commandsOf(part.PowerShell).first(part.Forms...); r != nil {
				return byRule(behavior, r, quoted(part.Text))
			}
		}
		if r := set.commandsOf(f.Effect.PowerShell).first(strings.TrimSpace(f.Effect.Command)); r != nil {
			return byRule(behavior, r, "the command")
		}
	}
	for _, t := range f.touches {
		for _, rules := range p.rulesFor(t, set) {
			if r := rules.first(t.paths...); r != nil {
				return byRule(behavior, r, t.paths[0])
			}
			// A command that picks among the files may not pick that one: the next layers ask.
			if found := p.findBelow(f, t, rules); found.rule != nil && !t.Filtered {
				return byRule(behavior, found.rule, found.path+", which lies in a folder that the command goes through (Grep and Glob leave such files out)")
			}
		}
	}
	return nil
}

// rulesFor returns the path rules that govern a touch. What may not be read
// may not be changed either.
func (p *Policy) rulesFor(t touch, set *ruleSet) []*pathRules {
	switch {
	case t.writes() && set == p.deny:
		return []*pathRules{&set.edits, &set.reads}
	case t.writes():
		return []*pathRules{&set.edits}
	}
	return []*pathRules{&set.reads}
}

// findBelow looks for a match in a folder whose whole content a command uses.
func (p *Policy) findBelow(f *facts, t touch, rules *pathRules) finding {
	if len(rules.rules) == 0 || t.Unknown || !t.Recursive || t.Access == bash.List || !t.WholeRepo && !rules.mayMatchBelow(t.real()) {
		return finding{complete: true}
	}
	key := search{t.real(), t.Names, t.BelowNames, t.Tracked, t.WholeRepo, rules}
	found, ok := f.searched[key]
	if ok {
		return found
	}
	match := func(path, target string) bool {
		if t.mayPick(path) {
			found.rule = rules.first(slices.Compact([]string{path, target})...)
		}
		return found.rule != nil
	}
	if t.Tracked {
		found.path, found.complete = p.disk.FindTracked(t.real(), t.WholeRepo, match)
	} else {
		found.path, found.complete = p.disk.Find(t.real(), match)
	}
	f.searched[key] = found
	return found
}

func (p *Policy) blockedOutside(f *facts) *Decision {
	for _, t := range f.touches {
		setting, blocked := "blockReadsOutsideWorkingDirectories", p.BlockReadsOutside
		if t.writes() {
			setting, blocked = "blockWritesOutsideWorkingDirectories", p.BlockWritesOutside
		}
		if blocked && !p.isInside(t) && !p.isPlanFile(f) {
			return &Decision{Behavior: Deny, Reason: fmt.Sprintf("%s, and %s is set", t, setting)}
		}
	}
	return nil
}

// unknowns asks wherever a deny or ask rule might apply, but the command does
// not say enough to tell.
func (p *Policy) unknowns(f *facts) *Decision {
	if d := p.foreignPaths(f); d != nil || f.script == nil {
		return d
	}
	ask := func(r *Rule, why string) *Decision {
		return &Decision{Behavior: Ask, Rule: r, NeedsUser: true,
			Reason: fmt.Sprintf("%s, so the rule %s in %s cannot be checked; spell out the command and its files", why, r.Text, r.Source.Name)}
	}
	for _, set := range []*ruleSet{p.deny, p.ask} {
		if f.script.Opaque != "" && len(set.powerShell.all) > 0 { // These are the rules of both shells.
			return ask(set.powerShell.all[0].Rule, f.script.Opaque)
		}
		checked := map[string]bool{}
		for _, part := range f.script.Parts {
			if part.Stem == "" || checked[part.Stem] && !part.PowerShell {
				continue
			}
			checked[part.Stem] = !part.PowerShell
			if r := set.commandsOf(part.PowerShell).mayMatch(part.Stem); r != nil {
				return ask(r, "the arguments of "+quoted(part.Text)+" cannot be known beforehand")
			}
		}
		if r, why := p.uncheckedPath(f, set); r != nil {
			return ask(r, why)
		}
		for i := range f.script.Parts {
			if part := &f.script.Parts[i]; len(part.Words) > 1 {
				if r := set.shapeOf(part); r != nil {
					return &Decision{Behavior: Ask, Rule: r, NeedsUser: true,
						Reason: fmt.Sprintf("%s may be another spelling of what the rule %s in %s covers", quoted(part.Text), r.Text, r.Source.Name)}
				}
			}
		}
	}
	return nil
}

func (p *Policy) uncheckedPath(f *facts, set *ruleSet) (*Rule, string) {
	if r := cmp.Or(f.suspects(&set.reads), f.suspects(&set.edits)); f.script.Opaque != "" && r != nil {
		return r, f.script.Opaque
	}
	sandboxHides := set == p.deny && f.Effect.Sandboxed && p.SandboxHidesReads
	for _, t := range f.touches {
		for _, rules := range p.rulesFor(t, set) {
			if len(rules.rules) == 0 || t.Access == bash.List || t.Access == bash.Read && t.Unknown && sandboxHides {
				continue
			}
			suspect := f.suspects(rules)
			if t.Unknown && suspect != nil {
				return suspect, t.String()
			}
			if t.Unnamed && suspect != nil && rules.mayMatchBelow(t.real()) {
				return suspect, "it changes whichever files its diff names"
			}
			if found := p.findBelow(f, t, rules); found.rule != nil {
				return found.rule, "it may touch " + found.path + " among the files that it picks"
			} else if !found.complete && suspect != nil {
				return suspect, t.String() + ", which holds too many files to look through"
			}
		}
	}
	return nil, ""
}

// suspects returns a rule that a command with unknown files may break. A built-in
// one counts only if the command mentions its file: else to store a key would
// make a question of every xargs.
func (f *facts) suspects(rules *pathRules) *Rule {
	for _, r := range rules.rules {
		if r.Source.Name != BuiltIn || strings.Contains(f.Effect.Command, filepath.Base(r.specifier)) {
			return r.Rule
		}
	}
	return nil
}

func (p *Policy) criticalPaths(f *facts) *Decision {
	for _, t := range f.touches {
		if t.Access == bash.Remove && !t.Filtered && p.isCritical(t) {
			return &Decision{Behavior: Ask, Reason: t.String() + ", a critical path"}
		}
		if t.writes() && p.isOwnSettings(t) {
			return &Decision{Behavior: Ask, NeedsUser: true, Reason: t.String() + ", where rein's own settings are"}
		}
	}
	if f.script != nil && slices.ContainsFunc(f.script.Parts, changesOwnSettings) {
		return &Decision{Behavior: Ask, NeedsUser: true, Reason: "it has rein change its own settings"}
	}
	return nil
}

func changesOwnSettings(part bash.Part) bool {
	has := func(words ...string) bool {
		return slices.ContainsFunc(part.Words, func(word string) bool { return slices.Contains(words, word) })
	}
	return len(part.Words) > 1 && powershell.FoldWidely(filepath.Base(part.Words[0])) == "rein" &&
		(part.Words[1] == "trust" || has("plugin", "plugins") && has("install", "i", "update", "uninstall", "remove", "rm", "enable", "disable", "configure", "add") ||
			has("auth") && has("login", "logout") || has("permissions", "config") && has("allow", "remove", "set", "unset") ||
			has("serve") && has("token", "pair", "revoke") || // A device can answer the session's questions.
			has("mcp") && has("add", "add-json", "remove", "approve", "reset-project-choices", "login", "logout"))
}

func (p *Policy) planMode(f *facts) *Decision {
	switch {
	case f.Effect.Kind == effect.EnterPlan:
		return &Decision{Behavior: Allow, Reason: "plan mode only restricts"}
	case f.Effect.Kind == effect.ExitPlan && p.Mode != Plan:
		return &Decision{Behavior: Deny, Reason: "the session is not in plan mode"}
	case f.Effect.Kind == effect.ExitPlan:
		return &Decision{Behavior: Ask, NeedsUser: true, Reason: "only the user can approve a plan"}
	case p.Mode != Plan:
		return nil
	case p.isPlanFile(f):
		return &Decision{Behavior: Allow, Reason: "it is the plan file"}
	case f.Effect.Kind == effect.Write:
		return &Decision{Behavior: Ask, NeedsUser: true, Reason: f.touches[0].String() + ", and plan mode changes nothing"}
	}
	return nil
}

func (p *Policy) isPlanFile(f *facts) bool {
	return p.PlanFile != "" && f.script == nil && len(f.touches) == 1 && f.touches[0].real() == p.PlanFile
}

func (p *Policy) protectedPaths(f *facts) *Decision {
	for _, t := range f.touches {
		if t.writes() && slices.ContainsFunc(t.paths, p.isProtected) {
			return &Decision{Behavior: Ask, Reason: t.String() + ", a protected path that can make other programs run"}
		}
	}
	return nil
}

// dangerousPatterns asks about what a blanket allow was never meant to cover.
// A rule that names the very thing still does.
func (p *Policy) dangerousPatterns(f *facts) *Decision {
	if f.script != nil && p.allowsExactly(f) != nil {
		return nil
	}
	ask := func(why string, remedy ...string) *Decision {
		return &Decision{Behavior: Ask, Remedy: remedy, Reason: why + ", which only a rule that names it can allow"}
	}
	if f.script != nil {
		for _, part := range f.script.Parts {
			if r := p.commandRule(f, &part); part.Danger != "" && (r == nil || r.broad) {
				return ask(part.Danger, f.exactRule(f.Effect.Command)...)
			}
		}
	}
	for _, t := range f.touches {
		if !t.writes() || t.Unknown || t.part != nil && p.spellsOut(f, t.part) {
			continue
		}
		if t.Access == bash.Remove && t.Recursive && !p.isInside(t) && p.allowsPath(t, &p.allow.edits) == nil {
			return ask(t.String()+" and all below it, outside the working folders", f.exactRule(f.Effect.Command)...)
		}
		if slices.ContainsFunc(t.paths, func(path string) bool { return holdsSecrets(path) && !p.allow.edits.namesSecret(path) }) {
			return ask(t.String()+", a file for secrets", p.pathRule(t)...)
		}
	}
	return nil
}
