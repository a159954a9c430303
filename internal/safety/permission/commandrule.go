package permission

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/rein/rein/internal/safety/powershell"
)

// A commandRule is one spelling of a Bash(...) or PowerShell(...) rule.
type commandRule struct {
	*Rule
	pattern wildcard
	// broad is true if the rule lets arbitrary code run, as Bash(python3 *) does.
	broad bool
	// exact is true if the rule has no wildcard.
	exact bool
}

// commandRules finds the rules for a command in time that does not grow with
// their number, by the literal text with which each starts.
type commandRules struct {
	all      []*commandRule
	byPrefix map[string][]*commandRule
	lengths  []int
	dialect  dialect
	// byCommand holds the allow rules without a wildcard, by the command that each spells out.
	byCommand map[string]*Rule
}

// allow takes a rule that lets commands run. Match it with [wordsOf].
func (c *commandRules) allow(rule *Rule) {
	written, patterns := rule.wildcard(rule.specifier), allowSpellings(rule.tool, rule.specifier)
	if c.byCommand == nil {
		c.byCommand = map[string]*Rule{}
	}
	if written.isExact() {
		c.byCommand[written[0]] = cmp.Or(c.byCommand[written[0]], rule)
	}
	for _, pattern := range patterns {
		c.add(&commandRule{rule, c.dialect.compile(rule, pattern), isBroad(c.dialect.fold(patterns[0])), written.isExact()})
	}
}

// restrict takes a deny or ask rule, which holds wherever the words of a command end.
func (c *commandRules) restrict(rule *Rule) {
	patterns := spellings(rule.specifier)
	if read := strings.Join(splitRule(rule.tool, rule.specifier).values, " "); !slices.Contains(patterns, read) {
		patterns = append(patterns, withBare(read)...)
	}
	if c.dialect == asAnyPowerShell {
		for _, pattern := range patterns {
			patterns = append(patterns, withBare(powershell.Synonyms(pattern)...)...)
		}
	}
	for _, pattern := range patterns {
		c.add(&commandRule{Rule: rule, pattern: c.dialect.compile(rule, pattern)})
	}
}

func (c *commandRules) add(r *commandRule) {
	if c.byPrefix == nil {
		c.byPrefix = map[string][]*commandRule{}
	}
	prefix := r.pattern[0]
	c.all, c.byPrefix[prefix] = append(c.all, r), append(c.byPrefix[prefix], r)
	if i, found := slices.BinarySearch(c.lengths, len(prefix)); !found {
		c.lengths = slices.Insert(c.lengths, i, len(prefix))
	}
}

// spellings returns the patterns that a specifier stands for: as written, without
// any quotes, and without the outer ones.
func spellings(specifier string) []string {
	specifier = withoutColonStar(specifier)
	unquoted := strings.Join(strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(specifier)), " ")
	return withBare(specifier, unquoted, cmp.Or(withoutOuterQuotes(specifier), unquoted))
}

// withoutOuterQuotes knows no shell's escapes, since a rule of one restricts the other too.
func withoutOuterQuotes(specifier string) string {
	var text []rune
	var quote rune
	apart := false
	for _, c := range specifier {
		switch {
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && unicode.IsSpace(c):
			apart = len(text) > 0
		case apart:
			text, apart = append(text, ' ', c), false
		default:
			text = append(text, c)
		}
	}
	return string(text)
}

// withoutColonStar reads "make:*" as "make *".
func withoutColonStar(specifier string) string {
	if stem, ok := strings.CutSuffix(specifier, ":*"); ok {
		return strings.TrimSpace(stem) + " *"
	}
	return specifier
}

// withBare returns the patterns, each once, and lets "make *" cover a bare "make" too.
func withBare(patterns ...string) (all []string) {
	for _, pattern := range slices.Compact(patterns) {
		all = append(all, pattern)
		if stem, ok := strings.CutSuffix(pattern, " *"); ok {
			all = append(all, stem)
		}
	}
	return all
}

func (c *commandRules) matching(text string) iter.Seq[*commandRule] {
	return func(yield func(*commandRule) bool) {
		for _, text := range c.dialect.readings(text) {
			for _, length := range c.lengths {
				if length > len(text) {
					break
				}
				for _, r := range c.byPrefix[text[:length]] {
					if r.pattern.matches(text) && !yield(r) {
						return
					}
				}
			}
		}
	}
}

// first returns a rule that matches any of the texts, or nil.
func (c *commandRules) first(texts ...string) *Rule {
	for _, text := range texts {
		for r := range c.matching(text) {
			return r.Rule
		}
	}
	return nil
}

// mayMatch returns a rule that could match a command of which only the first
// words are known, or nil. The others may turn out to be none.
func (c *commandRules) mayMatch(stem string) *Rule {
	stem = c.dialect.level(c.dialect.fold(stem)) + " "
	for _, r := range c.all {
		if prefix := r.pattern[0]; strings.HasPrefix(prefix+" ", stem) || !r.pattern.isExact() && strings.HasPrefix(stem, prefix) {
			return r.Rule
		}
	}
	return nil
}

func isBroad(pattern string) bool {
	literal, _, hasWildcard := strings.Cut(pattern, "*")
	return hasWildcard && runsAnything(strings.Fields(strings.TrimRight(literal, ":"+innerSpace)))
}

// runsAnything reports whether what follows these words can be any program.
func runsAnything(words []string) bool {
	if len(words) == 0 {
		return true
	}
	onlyOptions := !slices.ContainsFunc(words[1:], func(w string) bool { return !strings.HasPrefix(w, "-") })
	if isInterpreter(words[0]) {
		return onlyOptions
	}
	switch path.Base(words[0]) {
	case "npm", "pnpm", "yarn", "uv", "poetry", "pipx", "bundle", "go", "cargo", "docker", "podman", "kubectl", "conda", "mise":
		return onlyOptions || len(words) == 2 && slices.Contains([]string{"run", "exec", "x", "dlx", "tool"}, words[1])
	}
	return false
}

func isInterpreter(program string) bool {
	switch strings.TrimRight(strings.TrimSuffix(path.Base(program), ".exe"), "0123456789.") {
	case "sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "eval", "source", "", "python", "pypy", "node", "deno", "bun", "tsx", "ruby", "perl",
		"php", "lua", "java", "Rscript", "osascript", "awk", "gawk", "npx", "bunx", "uvx", "ssh",
		"powershell", "cmd", "wsl", "py", "invoke-expression", "invoke-command", "invoke-item", "start-process", "start-job":
		return true
	}
	return false
}
