package permission

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/rein/rein/internal/safety/bash"
)

// A commandRule is one spelling of a Bash(...) or PowerShell(...) rule.
type commandRule struct {
	*Rule
	pattern wildcard
	// broad is true if the rule lets arbitrary code run, as Bash(python3 *) does.
	broad bool
	// program, unless nil, is the rule's first word, which has a blank within quotes.
	program wildcard
}

// commandRules finds the rules for a command in time that does not grow with
// their number, by the literal text with which each starts.
type commandRules struct {
	all      []*commandRule
	byPrefix map[string][]*commandRule
	lengths  []int
	dialect  dialect
}

func (c *commandRules) add(rule *Rule) {
	if c.byPrefix == nil {
		c.byPrefix = map[string][]*commandRule{}
	}
	var program wildcard
	// Without a folder in them, the quotes are around a command, as in Bash("npm run *").
	if words := quotedWords(strings.TrimSuffix(rule.specifier, ":*")); len(words) > 0 && hasBlank(words[0]) && strings.ContainsAny(words[0], `/\`) {
		program = rule.wildcard(words[0])
	}
	for _, spelling := range spellings(rule.specifier) {
		r := &commandRule{rule, c.dialect.compile(rule, spelling), isBroad(c.dialect.fold(rule.specifier)), program}
		prefix := r.pattern[0]
		c.all, c.byPrefix[prefix] = append(c.all, r), append(c.byPrefix[prefix], r)
		if i, found := slices.BinarySearch(c.lengths, len(prefix)); !found {
			c.lengths = slices.Insert(c.lengths, i, len(prefix))
		}
	}
}

// spellings returns the patterns that a specifier stands for. "make *" and
// "make:*" cover a bare "make" too, and commands are matched without quotes.
func spellings(specifier string) []string {
	if stem, ok := strings.CutSuffix(specifier, ":*"); ok {
		specifier = strings.TrimSpace(stem) + " *"
	}
	unquoted := strings.Join(strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(specifier)), " ")
	var patterns []string
	for _, pattern := range slices.Compact([]string{specifier, unquoted, cmp.Or(strings.Join(quotedWords(specifier), " "), unquoted)}) {
		patterns = append(patterns, pattern)
		if stem, ok := strings.CutSuffix(pattern, " *"); ok {
			patterns = append(patterns, stem)
		}
	}
	return patterns
}

// quotedWords splits a specifier at the blanks outside quotes, and takes those
// off. It returns nil if there is no quote, or one is never closed.
func quotedWords(specifier string) (words []string) {
	if !strings.ContainsAny(specifier, `"'`) {
		return nil
	}
	var word strings.Builder
	var quote rune
	for _, c := range specifier + " " {
		switch {
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0 || !unicode.IsSpace(c):
			word.WriteRune(c)
		case word.Len() > 0:
			words = append(words, word.String())
			word.Reset()
		}
	}
	if quote != 0 {
		return nil
	}
	return words
}

func hasBlank(word string) bool { return strings.ContainsAny(word, " \t\n") }

// namesProgram reports whether a rule that matches a part's text also agrees on
// where the program's name ends, which that text does not show.
func (r *commandRule) namesProgram(part *bash.Part) bool {
	switch {
	case len(part.Words) == 0:
		return true
	case r.program != nil:
		return r.program.matches(part.Words[0])
	}
	return !hasBlank(part.Words[0])
}

func (c *commandRules) matching(text string) iter.Seq[*commandRule] {
	return func(yield func(*commandRule) bool) {
		text := c.dialect.level(c.dialect.fold(text))
		for _, length := range c.lengths {
			if length > len(text) {
				return
			}
			for _, r := range c.byPrefix[text[:length]] {
				if r.pattern.matches(text) && !yield(r) {
					return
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

// cover reports whether a rule matches a part's text, and names its program.
func (c *commandRules) cover(part *bash.Part) bool {
	for r := range c.matching(part.Text) {
		if r.namesProgram(part) {
			return true
		}
	}
	return false
}

// mayMatch returns a rule that could match a command of which only the first
// words are known, or nil.
func (c *commandRules) mayMatch(stem string) *Rule {
	stem = c.dialect.level(c.dialect.fold(stem)) + " "
	for _, r := range c.all {
		if prefix := r.pattern[0]; strings.HasPrefix(prefix, stem) || !r.pattern.isExact() && strings.HasPrefix(stem, prefix) {
			return r.Rule
		}
	}
	return nil
}

func isBroad(specifier string) bool {
	literal, _, hasWildcard := strings.Cut(specifier, "*")
	if words := quotedWords(strings.TrimSuffix(literal, ":")); hasWildcard && words != nil && runsAnything(words) {
		return true
	}
	return hasWildcard && runsAnything(strings.Fields(strings.TrimSuffix(literal, ":")))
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
