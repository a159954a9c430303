package cli

import (
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rein/rein/internal/debuglog"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/role"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/devices"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/state/team"
	"github.com/rein/rein/internal/state/transcript"
)

// addCompletions tells a shell what each flag and argument of a command, and of
// those below it, can be. It goes by the placeholders of the help.
func addCompletions(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		complete := completionFor("--"+flag.Name, placeholder)
		if choice, ok := flag.Value.(*choiceValue); ok {
			complete = oneOf(choice.choices...)
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // A flag that commands share has it already.
	})
	placeholders := strings.FieldsFunc(cmd.Use, func(r rune) bool { return !unicode.IsUpper(r) })
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		at := len(args)
		if strings.HasSuffix(cmd.Use, "...") {
			at = min(at, len(placeholders)-1)
		}
		if at >= len(placeholders) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completionFor(strings.TrimPrefix(cmd.CommandPath(), "rein "), placeholders[at])(cmd, args, typed)
	}
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
}

// completionFor returns the completion of a placeholder in a flag or a command.
func completionFor(place, placeholder string) cobra.CompletionFunc {
	switch place + " " + placeholder {
	case "--agent NAME":
		return fromSetup(agentNames)
	case "--by TABLE":
		return oneOf("day", "project", "model")
	case "--debug KINDS":
		return commaSeparated(oneOf(debuglog.Categories()...))
	case "--effort LEVEL":
		return oneOf(provider.Efforts()...)
	case "--format FORMAT":
		return oneOf("md", "html")
	case "--team NAME":
		return fromWorkspace(teamNames)
	case "config KEY", "config set KEY", "config unset KEY":
		return completeSettingKey
	case "config set VALUE":
		return completeSettingValue
	case "mcp get NAME", "mcp remove NAME", "mcp login NAME", "mcp logout NAME", "mcp approve NAME":
		return fromSetup(serverNames)
	case "plugin install PLUGIN":
		return fromSetup(offeredPluginIDs)
	case "plugin marketplace update NAME", "plugin marketplace remove NAME":
		return fromSetup(marketplaceNames)
	case "serve revoke ID":
		return fromWorkspace(deviceIDs)
	case "team create TEAM":
		return cobra.NoFileCompletions
	}
	switch placeholder {
	case "FILE", "FILES", "PATH", "SOURCE", "TASKS":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case "DIR", "DIRS":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case "MODEL":
		return fromSetup(modelNames)
	case "MODELS":
		return commaSeparated(fromSetup(modelNames))
	case "PLUGIN":
		return fromSetup(pluginIDs)
	case "PROVIDER":
		return fromSetup((*setup.Setup).ProviderNames)
	case "SCOPES":
		return commaSeparated(oneOf("user", "project", "local"))
	case "SESSION":
		return fromWorkspace(sessionIDs)
	case "TEAM":
		return fromWorkspace(teamNames)
	}
	return cobra.NoFileCompletions
}

func oneOf(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveKeepOrder)
}

// commaSeparated completes the last value of a list.
func commaSeparated(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (lists []cobra.Completion, _ cobra.ShellCompDirective) {
		start := strings.LastIndexByte(typed, ',') + 1
		values, directive := complete(cmd, args, typed[start:])
		for _, value := range values {
			lists = append(lists, typed[:start]+value)
		}
		return lists, directive
	}
}

// fromWorkspace offers what list finds on disk. A fault offers nothing: the
// command will name it. Neither is a value offered that a shell could take for
// more than a word, since a cloned repository may have chosen it.
func fromWorkspace(list func(*setup.Workspace) []cobra.Completion) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var found []cobra.Completion
		if workspace, err := setup.FindWorkspace(setup.Flags{Env: os.Environ()}); err == nil {
			found = slices.DeleteFunc(list(workspace), func(c cobra.Completion) bool {
				value, _, _ := strings.Cut(c, "\t")
				return !isPlainWord(value)
			})
		}
		return oneOf(found...)(cmd, args, typed)
	}
}

// fromSetup is [fromWorkspace] for what depends on the settings.
func fromSetup(list func(*setup.Setup) []cobra.Completion) cobra.CompletionFunc {
	return fromWorkspace(func(workspace *setup.Workspace) []cobra.Completion {
		if loaded, err := workspace.Load(); err == nil {
			return list(loaded)
		}
		return nil
	})
}

// isPlainWord allows colons too, as in plugin:name.
func isPlainWord(text string) bool {
	return text != "" && extension.IsPlainWord(strings.ReplaceAll(text, ":", ""))
}

func described(value, description string) cobra.Completion {
	const cells = 60
	return cobra.CompletionWithDesc(value, plain.Line(description, cells))
}

func completeSettingKey(*cobra.Command, []string, string) (keys []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, setting := range settings.Descriptions() {
		keys = append(keys, described(string(setting.Key), setting.Doc))
	}
	return keys, cobra.ShellCompDirectiveNoFileComp
}

func completeSettingValue(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	for _, setting := range settings.Descriptions() {
		if setting.Key == settings.Key(args[0]) {
			return oneOf(setting.Choices...)(cmd, args, typed)
		}
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

func sessionIDs(w *setup.Workspace) (ids []cobra.Completion) {
	for _, s := range transcript.List(w.Home, w.Root) {
		if ids = append(ids, described(s.ID, s.Name+" "+s.FirstPrompt)); isPlainWord(s.Name) {
			ids = append(ids, described(s.Name, s.FirstPrompt))
		}
	}
	return ids
}

func teamNames(w *setup.Workspace) []cobra.Completion {
	names, _ := team.Names(w.Home.Teams())
	return names
}

func deviceIDs(w *setup.Workspace) (ids []cobra.Completion) {
	paired, _ := devices.Store{Home: w.Home}.List()
	for _, device := range paired {
		ids = append(ids, described(device.ID, device.Name))
	}
	return ids
}

func modelNames(s *setup.Setup) []cobra.Completion {
	if models, err := s.Models(); err == nil {
		return append(models.Names(), "local")
	}
	return nil
}

func agentNames(s *setup.Setup) (names []cobra.Completion) {
	plugins, _ := s.Plugins()
	for _, agent := range role.Load(s.AgentSources(plugins), nil).Definitions {
		names = append(names, described(agent.Name, agent.Description))
	}
	return names
}

func serverNames(s *setup.Setup) (names []cobra.Completion) {
	servers, _ := s.InspectMCP()
	for _, server := range servers {
		names = append(names, described(server.Name, server.Origin.Scope))
	}
	return names
}

func pluginIDs(s *setup.Setup) (ids []cobra.Completion) {
	for _, found := range s.PluginSet().All {
		ids = append(ids, found.ID)
	}
	return ids
}

func marketplaceNames(s *setup.Setup) []cobra.Completion {
	all, _ := s.PluginConfig().Marketplaces()
	return slices.Sorted(maps.Keys(all))
}

func offeredPluginIDs(s *setup.Setup) (ids []cobra.Completion) {
	for _, offered := range offeredPlugins(s.PluginConfig(), func(string) {}) {
		ids = append(ids, described(offered.ID, offered.Description))
	}
	return ids
}
