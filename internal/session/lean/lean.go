// Package lean fits a session to a small model.
package lean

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

// smallWindow is the size in tokens up to which a window is small.
const smallWindow = 32 << 10

// wantsHelp reports whether a model gets a kind of small-model help, given whether it usually would.
func wantsHelp(given *settings.Settings, usually bool) bool {
	choice := given.Text(settings.SmallModelHelp)
	return choice == "on" || choice != "off" && usually
}

// Repairs reports whether a model's calls are mended. The vendors' own
// models need none of that, and what they write as text is meant as text.
func Repairs(given *settings.Settings, model *provider.Model) bool {
	name := strings.ToLower(model.Name)
	return wantsHelp(given, !strings.Contains(name, "claude") && !strings.HasPrefix(name, "openai/") && !strings.HasPrefix(name, "gemini/") && model.KeySource != models.CustomKeySource)
}

// Suits reports whether a conversation with a model is to have the short prompt and few tools.
func Suits(given *settings.Settings, model *provider.Model) bool {
	return wantsHelp(given, 0 < model.Window && model.Window <= smallWindow)
}

// Tools describes the everyday tools briefly, and defers the others of rein's own.
func Tools(tools []tool.Tool, skills []*skill.Skill) []tool.Tool {
	brief := map[string][]string{ // The description, and then the parameters.
		"Bash":       {"Run a shell command.", "command"},
		"PowerShell": {"Run a PowerShell command.", "command"},
		"Read":       {"Read a file. The line numbers are not part of it.", "file_path", "offset", "limit"},
		"Edit":       {"In a file that you have Read, replace the exact text old_string.", "file_path", "old_string", "new_string"},
		"Write":      {"Create a file, or replace one that you have Read.", "file_path", "content"},
		"Glob":       {"Find files by name, as in *.py.", "pattern"},
		"Grep":       {"Find the files whose text matches a regex.", "pattern", "path"},
	}
	kept := []string{tool.SearchName, "ExitPlanMode"}
	// Offered the tool without a listing, a small model makes skills up.
	if slices.ContainsFunc(skills, func(one *skill.Skill) bool { return one.Scope != skill.Bundled }) {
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

// NamedFiles returns mentions of the short files that a prompt names without an @.
// A small model would guess at their content rather than read them.
func NamedFiles(workspace *tool.Workspace, prompt string) (mentions string) {
	const maxFiles, maxBytes, maxPromptBytes = 3, 2 << 10, 4 << 10
	for word := range strings.FieldsSeq(prompt[:min(len(prompt), maxPromptBytes)]) {
		name := strings.TrimRight(strings.TrimLeft(word, "`'\"("), "`'\").,:;!?")
		if path := workspace.Abs(name); strings.LastIndex(name, ".") > 0 && strings.Count(mentions, " @") < maxFiles && workspace.Contains(path) && !workspace.Hides(path) {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxBytes {
				mentions += " @" + name
			}
		}
	}
	return mentions
}
