package permission

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/safety/bash"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/powershell"
)

// The functions in this file offer allow rules that fit a call. Each returns
// none if no rule would be both useful and narrow.

const (
	maxRemedyRules = 5
	maxExactRule   = 500
)

func (f *facts) exactRule(command string) []string {
	command, tool := strings.TrimSpace(command), effect.ShellTool(f.Effect.PowerShell)
	star := starEscape(tool) + "*"
	if command == "" || len(command) > maxExactRule || strings.Contains(command, "\n") || strings.Contains(command, star) {
		return nil
	}
	return []string{tool + "(" + strings.ReplaceAll(command, "*", star) + ")"}
}

// exactPartRule offers a part's text, with the quotes that keep its words apart.
func (f *facts) exactPartRule(part *bash.Part) []string {
	if strings.ContainsAny(part.Text, ";&|<>()$`") {
		return nil
	}
	var quoted []string
	for _, word := range part.Assignments {
		name, value, _ := strings.Cut(word, "=")
		quoted = append(quoted, name+"="+quoteWord(value))
	}
	for _, word := range part.Words {
		quoted = append(quoted, quoteWord(word))
	}
	for _, text := range []string{part.Text, strings.Join(quoted, " ")} {
		if slices.Contains(allowSpellings(effect.ShellTool(f.Effect.PowerShell), text), wordsOf(part)) {
			return f.exactRule(text)
		}
	}
	return nil
}

func quoteWord(word string) string {
	switch {
	case strings.Contains(word, "'"):
		return `"` + word + `"`
	case word == "" || strings.ContainsAny(word, " \t\"\\"):
		return "'" + word + "'"
	}
	return word
}

// commandRuleFor offers the program with its subcommand or script, but never a
// prefix after which anything could run.
func (f *facts) commandRuleFor(part *bash.Part) []string {
	words := part.Words
	if f.Effect.PowerShell && len(words) > 0 {
		if name := powershell.FoldWidely(words[0]); isInterpreter(name) && powershell.IsCmdlet(name) || isDestructive(name) {
			return f.exactPartRule(part)
		}
	}
	if len(words) == 0 || part.ExactOnly || part.Danger != "" || isDestructive(words[0]) {
		return f.exactPartRule(part)
	}
	n := 1
	for n < len(words) && needsAnotherWord(words[:n]) {
		n++
	}
	prefix := words[:n]
	hasOddWord := slices.ContainsFunc(prefix, func(w string) bool { return w == "" || strings.ContainsAny(w, " \t\n*$`'\"()\\;&|<>") })
	if hasOddWord || runsAnything(prefix) || n > 1 && strings.HasPrefix(prefix[n-1], "-") || isInterpreter(words[0]) && slices.ContainsFunc(prefix, isCodeOption) {
		return f.exactPartRule(part)
	}
	text := strings.Join(slices.Concat(part.Assignments, prefix), " ")
	return []string{effect.ShellTool(f.Effect.PowerShell) + "(" + strings.ReplaceAll(text, "*", `\*`) + " *)"}
}

func needsAnotherWord(prefix []string) bool {
	if runsAnything(prefix) {
		return true
	}
	switch path.Base(prefix[0]) {
	case "git", "make", "just", "pip", "pip3", "mvn", "gradle", "gradlew", "dotnet", "terraform", "helm", "brew", "apt", "apt-get",
		"systemctl", "composer", "mix", "swift", "bazel", "rustup", "gem", "rake":
		return len(prefix) < 2
	case "gh", "aws", "gcloud", "az":
		return len(prefix) < 3
	}
	return false
}

func isCodeOption(word string) bool {
	return slices.Contains([]string{"-c", "-e", "-E", "-p", "-r", "-lc", "--eval", "--print"}, word)
}

// isDestructive lists the programs whose next use may be far worse than this one.
func isDestructive(program string) bool {
	return slices.Contains([]string{"rm", "dd", "kill", "pkill", "killall", "chmod", "chown", "curl", "wget", "nc", "scp", "rsync", "eval",
		"remove-item", "stop-process", "invoke-webrequest", "invoke-restmethod"}, path.Base(program))
}

// pathRule offers the file's folder, or the file alone if the folder is too wide.
func (p *Policy) pathRule(t touch) []string {
	var rules []string
	for _, file := range t.paths {
		file = p.Original(file) // The rule then holds in every copy.
		tool, below := "Read", ""
		if t.writes() {
			tool = "Edit"
		}
		folder := filepath.Dir(file)
		if t.Recursive {
			folder = file
		}
		isWide := fspath.Contains(folder, p.Home) || fspath.Contains(folder, p.Root) && folder != p.Root || filepath.Dir(filepath.Dir(folder)) == filepath.Dir(folder)
		if !isWide && !holdsSecrets(file) && !t.Redirect {
			file, below = folder, "/**"
		}
		pattern := "/" + EscapeGlob(fspath.ToPosix(file))
		if rest, ok := fspath.Below(p.Root, file); ok {
			pattern = strings.TrimSuffix("./"+EscapeGlob(filepath.ToSlash(rest)), "/.")
		}
		rules = append(rules, tool+"("+pattern+below+")")
	}
	return slices.Compact(rules)
}

// EscapeGlob returns the pattern that matches just this path.
func EscapeGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, "]", `\]`, "}", `\}`).Replace(path)
}

// inputRule offers a rule for a tool that names no file or command.
func inputRule(call Call) string {
	var input struct {
		URL   string `json:"url"`
		Skill string `json:"skill"`
	}
	_ = json.Unmarshal(call.Input, &input) // Without them, the rule is the tool's name.
	if u, err := url.Parse(input.URL); call.Tool == "WebFetch" && err == nil && u.Hostname() != "" {
		return "WebFetch(domain:" + u.Hostname() + ")"
	}
	if call.Tool == "Skill" {
		return "Skill(" + cmp.Or(input.Skill, "*") + ")"
	}
	return call.Tool
}

// fullRemedy returns rules under which a call would really run, or none. One
// layer's remedy may only uncover the question of the next.
func (p *Policy) fullRemedy(call Call, d Decision) []string {
	if p.NoGrants {
		return nil
	}
	var texts []string
	trial := *p
	trial.Allow = slices.Clone(p.Allow)
	for range 3 {
		for _, text := range d.Remedy {
			rule, err := ParseRule(text, Allow, Source{})
			if err != nil || slices.Contains(texts, text) {
				return nil
			}
			texts, trial.Allow = append(texts, text), append(trial.Allow, rule)
		}
		if len(d.Remedy) == 0 {
			break
		}
		trial.allow = newRuleSet(trial.Allow, false, p.Places, p.disk)
		if d = trial.Decide(call); d.Behavior == Allow {
			return texts
		}
	}
	return nil
}
