package rein

import (
	"os"
	"slices"
	"strings"

	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/session/models"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool"
)

// leanWindow is the size in tokens up to which a window is small.
const leanWindow = 32 << 10

// wantsHelp reports whether a model gets a kind of small-model help, given whether it usually would.
func (s *Session) wantsHelp(usually bool) bool {
	choice := s.setup.Now().Settings.Text(settings.SmallModelHelp)
	return choice == "on" || choice != "off" && usually
}

// repairsCalls reports whether a model's calls are mended. The vendors' own
// models need none of that, and what they write as text is meant as text.
func (s *Session) repairsCalls(model *provider.Model) bool {
	name := strings.ToLower(model.Name)
	return s.wantsHelp(!strings.Contains(name, "claude") && !strings.HasPrefix(name, "openai/") && !strings.HasPrefix(name, "gemini/") && model.KeySource != models.CustomKeySource)
}

// isLean reports whether the conversation is to have the short prompt and few tools.
func (s *Session) isLean() bool {
	if s.isFork() {
		return s.assignment.caller.builtIn.lean
	}
	window := s.agent.Models[0].Window
	return s.wantsHelp(0 < window && window <= leanWindow)
}

// leanTools describes the everyday tools briefly, and defers the others of rein's own.
func (s *Session) leanTools(tools []tool.Tool) []tool.Tool {
	brief := map[string][]string{ // The description, and then the parameters.
		"Bash":  {"Run a shell command.", "command"},
		"Read":  {"Read a file. The line numbers are not part of it.", "file_path", "offset", "limit"},
		"Edit":  {"In a file that you have Read, replace the exact text old_string.", "file_path", "old_string", "new_string"},
		"Write": {"Create a file, or replace one that you have Read.", "file_path", "content"},
		"Glob":  {"Find files by name, as in *.py.", "pattern"},
		"Grep":  {"Find the files whose text matches a regex.", "pattern", "path"},
	}
	kept := []string{tool.SearchName, "ExitPlanMode"}
	// Offered the tool without a listing, a small model makes skills up.
	if slices.ContainsFunc(s.skills.Complete().Skills, func(one *skill.Skill) bool { return one.Scope != skill.Bundled }) {
		kept = append(kept, skill.ToolName)
	}
	for i, t := range tools {
		if words, ok := brief[t.Name]; ok {
			tools[i] = t.Abridged(words[0], words[1:]...)
		} else if !slices.Contains(kept, t.Name) && !t.Unlisted {
			tools[i].Deferred = true
		}
	}
	return tools
}

// namedFiles returns mentions of the short files that a prompt names without an @, if the
// conversation is lean. A small model would guess at their content rather than read them.
func (s *Session) namedFiles(prompt string) (mentions string) {
	const maxFiles, maxBytes, maxPromptBytes = 3, 2 << 10, 4 << 10
	if !s.builtIn.lean {
		return ""
	}
	for word := range strings.FieldsSeq(prompt[:min(len(prompt), maxPromptBytes)]) {
		name := strings.TrimRight(strings.TrimLeft(word, "`'\"("), "`'\").,:;!?")
		if path := s.workspace.Abs(name); strings.LastIndex(name, ".") > 0 && strings.Count(mentions, " @") < maxFiles && s.workspace.Contains(path) && !s.workspace.Hides(path) {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxBytes {
				mentions += " @" + name
			}
		}
	}
	return mentions
}
