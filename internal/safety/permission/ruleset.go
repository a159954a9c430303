package permission

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"github.com/rein/rein/internal/safety/effect"
)

// A ruleSet holds the rules of one behaviour, sorted by what they match.
type ruleSet struct {
	// whole are the rules that name a tool and nothing more.
	whole        []*Rule
	commands     commandRules
	powerShell   commandRules
	shapes       commandShapes
	reads, edits pathRules
	// byInput are matched against a call's parameters.
	byInput   []*Rule
	restricts bool
}

func newRuleSet(rules []Rule, restricts bool, at Places, disk Disk) *ruleSet {
	s := &ruleSet{restricts: restricts, shapes: commandShapes{}, reads: pathRules{restricts: restricts}, edits: pathRules{restricts: restricts}}
	if s.powerShell.dialect = asPowerShell; restricts {
		s.powerShell.dialect = asAnyPowerShell
	}
	for i := range rules {
		switch r := &rules[i]; {
		case r.specifier == "":
			s.whole = append(s.whole, r)
			continue
		case effect.IsShellTool(r.tool):
			s.addCommand(r)
		case isReadTool(r.tool):
			s.reads.add(r, at, disk)
		case isEditTool(r.tool):
			s.edits.add(r, at, disk)
		}
		if _, _, isParameter := rules[i].parameter(); isParameter || rules[i].tool == "Agent" || rules[i].tool == "Skill" {
			s.byInput = append(s.byInput, &rules[i])
		}
	}
	return s
}

// wholeTool returns the rule that covers every use of a tool, or nil.
func (s *ruleSet) wholeTool(tool string) *Rule {
	if i := slices.IndexFunc(s.whole, func(r *Rule) bool { return s.namesTool(r, tool) }); i >= 0 {
		return s.whole[i]
	}
	return nil
}

// wholeCall is wholeTool for the tool of a call, under any name that counts.
func (s *ruleSet) wholeCall(call Call) *Rule {
	if i := slices.IndexFunc(s.whole, func(r *Rule) bool { return s.names(r, call) }); i >= 0 {
		return s.whole[i]
	}
	return nil
}

// namesTool lets what restricts Bash restrict PowerShell, which could do all the same.
func (s *ruleSet) namesTool(r *Rule, tool string) bool {
	return r.namesTool(tool) || s.restricts && tool == powerShellTool && r.namesTool("Bash")
}

func (s *ruleSet) names(r *Rule, call Call) bool {
	full := call.Effect.FullName
	return s.namesTool(r, call.Tool) || full != "" && (s.restricts || !call.Effect.SharesName) && r.namesTool(full)
}

// matchInput returns the rule that covers a call by its parameters, or nil.
func (s *ruleSet) matchInput(call Call) *Rule {
	var input map[string]any
	for _, r := range s.byInput {
		if !s.names(r, call) {
			continue
		}
		if input == nil && json.Unmarshal(call.Input, &input) != nil && s.restricts {
			return r // What cannot be read cannot be cleared.
		}
		if s.matchesAnyName(r, input, call.Effect.Skill) || s.restricts && r.matchesParameter(input) {
			return r
		}
	}
	return nil
}

// matchesAnyName matches a rule's subject, and a skill under each of its names.
func (s *ruleSet) matchesAnyName(r *Rule, input map[string]any, skill *effect.SkillNames) bool {
	if skill == nil {
		return r.matchesSubject(input)
	}
	matches := func(name string) bool { return r.matchesSubject(map[string]any{"skill": name, "args": input["args"]}) }
	return slices.ContainsFunc(skill.Own, matches) || s.restricts && slices.ContainsFunc(skill.Lost, matches)
}

// matchesSubject matches the specifiers that are particular to a tool.
func (r *Rule) matchesSubject(input map[string]any) bool {
	text := func(name string) string {
		value, _ := input[name].(string)
		return value
	}
	switch r.tool {
	case "WebFetch":
		domain, ok := strings.CutPrefix(r.specifier, "domain:")
		u, err := url.Parse(strings.TrimSpace(text("url")))
		return ok && err == nil && MatchDomain(domain, u.Hostname())
	case "Agent":
		kind := text("subagent_type")
		if kind == "" {
			kind = "general-purpose"
		}
		return newWildcard(strings.ToLower(r.specifier)).matches(strings.ToLower(kind))
	case "Skill":
		name := strings.TrimPrefix(text("skill"), "/")
		return slices.ContainsFunc(spellings(strings.TrimPrefix(r.specifier, "/")), func(pattern string) bool {
			return newWildcard(pattern).matches(name) || newWildcard(pattern).matches(name+" "+strings.Join(strings.Fields(text("args")), " ")) ||
				newWildcard(strings.TrimSuffix(pattern, " *")+"*").matches(name) && strings.HasSuffix(r.specifier, ":*")
		})
	}
	return false
}

func (r *Rule) matchesParameter(input map[string]any) bool {
	name, pattern, ok := r.parameter()
	// These have grammars of their own; Bash(command:*) is about the builtin.
	if !ok || slices.Contains([]string{"command", "file_path", "path", "notebook_path", "url"}, name) && !strings.HasPrefix(r.tool, "mcp__") {
		return false
	}
	switch value := input[name].(type) {
	case string, bool:
		return newWildcard(pattern).matches(fmt.Sprint(value))
	case float64:
		text, err := json.Marshal(value)
		return err == nil && newWildcard(pattern).matches(string(text))
	}
	return false
}

// MatchDomain reports whether a host fits a pattern. "*" is every host, and
// "*.a.test" every subdomain of a.test; any other * stops at a dot.
func MatchDomain(pattern, host string) bool {
	normal := func(s string) string {
		s, _ = idna.Punycode.ToASCII(strings.ToLower(strings.TrimSpace(s))) // With an error too, it gives its best.
		return strings.TrimSuffix(strings.Trim(s, "[]"), ".")
	}
	pattern, host = normal(pattern), normal(host)
	if pattern == "*" {
		return true
	}
	pattern, subdomains := strings.CutPrefix(pattern, "*.")
	want, have := strings.Split(pattern, "."), strings.Split(host, ".")
	if subdomains {
		if len(have) <= len(want) {
			return false
		}
		have = have[len(have)-len(want):]
	}
	return slices.EqualFunc(want, have, func(w, h string) bool { return newWildcard(w).matches(h) })
}
