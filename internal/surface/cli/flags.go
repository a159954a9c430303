package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/surface/headless"
)

// setupFlags decide the rules and folders of a session. The commands that
// explain a setup take them too.
type setupFlags struct {
	setup.Flags
	settingSources  string
	skipPermissions bool
}

func (f *setupFlags) define(cmd *cobra.Command) {
	f.definePermissions(cmd)
	f.defineSources(cmd)
}

func (f *setupFlags) definePermissions(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "ax-screen-reader" {
			return "plain"
		}
		return pflag.NormalizedName(strings.Replace(name, "allowed-tools", "allowedTools", 1))
	})
	in := section(cmd, "Permissions")
	in.list(&f.AllowedTools, "allowedTools", "Allow `RULES`, such as Edit 'Bash(go test *)'")
	in.list(&f.DisallowedTools, "disallowedTools", "Deny `RULES`; a deny beats every allow and mode")
	in.choice(&f.PermissionMode, "permission-mode", "`MODE`: default, acceptEdits, plan, auto, dontAsk or bypassPermissions", permission.Modes(), "manual")
	in.flag(&f.skipPermissions, "dangerously-skip-permissions", "", "The mode bypassPermissions: run all that is not denied")
	in.flag(&f.Restricted, "restricted", "", "No Bash, WebFetch, bypass or outside files, and only settings that restrict")
	in.list(&f.AddDirs, "add-dir", "Work in these `DIRS` too")
	in.flag(&f.Sandbox, "sandbox", "", "Confine shell commands, which then need no approval")
}

// defineSources defines the flags that decide which settings count.
func (f *setupFlags) defineSources(cmd *cobra.Command) {
	in := section(cmd, "Settings")
	in.flag(&f.Trust, "trust", "", "Trust this folder's own settings for this run")
	in.text(&f.Settings, "settings", "More settings, as a `FILE` or as JSON")
	in.text(&f.ManagedSettings, "managed-settings", "Settings that count as an administrator's, as `JSON`")
	in.text(&f.settingSources, "setting-sources", "Read only these `SCOPES`: user,project,local")
	cmd.Flags().StringArrayVar(&f.PluginDirs, in.add("plugin-dir"), nil, "Load the plugin in `DIR` too; may be repeated")
}

// resolve returns the flags as given on a parsed command line.
func (f *setupFlags) resolve(cmd *cobra.Command) setup.Flags {
	resolved := f.Flags
	resolved.Env = os.Environ()
	if cmd.Flags().Changed("setting-sources") {
		resolved.SettingSources = []string{f.settingSources}
	}
	if f.skipPermissions && resolved.PermissionMode != string(permission.Plan) {
		resolved.PermissionMode = string(permission.Bypass)
	}
	return resolved
}

// runFlags are those of a session.
type runFlags struct {
	setupFlags
	hooks   hookFlags
	host    hostFlags
	debug   debugFlags
	options rein.Options
	output  headless.Output

	print, version, plain              bool
	fallbackModels                     string
	autoCompact, rewindFiles           string
	thinking, thinkingDisplay, schema  string
	worktree                           string
	thinkingTokens                     int
	systemPrompt                       string
	systemPromptFile, appendPromptFile string
}

func (f *runFlags) define(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	f.output.Format = headless.Text

	in := section(cmd, "Input and output")
	in.flag(&f.print, "print", "p", "Run the prompt, print the answer and exit")
	in.flag(&f.plain, "plain", "", "Converse in plain lines, for a screen reader or a dumb terminal")
	in.choice(&f.output.Format, "output-format", "`FORMAT`: text, json (one result) or stream-json (every message)",
		[]string{headless.Text, headless.JSON, headless.StreamJSON})
	f.host.define(cmd)
	in.flag(&f.output.Partial, "include-partial-messages", "", "Add the model's deltas to stream-json")
	in.flag(&f.output.Hooks, "include-hook-events", "", "Add the start and end of each hook to stream-json")
	in.flag(&f.output.AgentText, "forward-subagent-text", "", "Add subagents' words to their calls in stream-json")
	in.flag(&f.output.Verbose, "verbose", "", "Show progress even off a terminal; with json, print every message")
	in.text(&f.schema, "json-schema", "Make the answer JSON that fits this `SCHEMA`")
	f.debug.define(in)

	in = section(cmd, "Model")
	in.text(&f.options.Model, "model", "`MODEL`: opus, sonnet, haiku, a Claude id, provider/id, or local")
	in.text(&f.fallbackModels, "fallback-model", "Use these `MODELS`, comma-separated, if the model keeps failing")
	in.text(&f.options.Effort, "effort", "`LEVEL`: low, medium, high, xhigh or max")
	in.choice(&f.thinking, "thinking", "`TYPE`: adaptive or disabled", []string{"adaptive", "disabled"}, "enabled")
	flags.IntVar(&f.thinkingTokens, in.add("max-thinking-tokens"), 0, "Think for at most `N` tokens, on models that take a budget")
	in.choice(&f.thinkingDisplay, "thinking-display", "`FORM`: show thinking as summarized, or omitted", []string{"summarized", "omitted"}, "highlights")
	flags.IntVar(&f.options.TaskBudget, in.add("task-budget"), 0, "Tell the model to finish within `N` tokens")
	in.list(&f.options.Betas, "betas", "Send these `NAMES` in the anthropic-beta header")
	in.text(&f.options.Verify, "verify", "Send the model back to work while `CMD` fails")
	in.flag(&f.options.VerifyAgent, "verify-agent", "", "Have another agent try to refute \"done\"")
	in.flag(&f.options.Proactive, "proactive", "", "Keep working without a prompt when nothing is pending")
	flags.IntVar(&f.options.MaxTurns, in.add("max-turns"), 0, "Stop after `N` replies of the model")
	flags.Float64Var(&f.options.MaxBudgetUSD, in.add("max-budget-usd"), 0, "Stop once the run has cost `USD`")

	f.definePermissions(cmd)
	in = section(cmd, "Permissions")
	in.flag(&f.options.AllowBypass, "allow-dangerously-skip-permissions", "", "Let the session change to bypassPermissions later")
	f.defineSources(cmd)

	in = section(cmd, "Context")
	in.list(&f.options.Tools, "tools", "Offer only these `TOOLS`; \"\" for none")
	in.flag(&f.Bare, "bare", "", "Only Bash, Read and Edit, and load nothing but the settings")
	in.flag(&f.SafeMode, "safe-mode", "", "Leave out instructions, skills, plugins, hooks and servers, to find a fault")
	in.text(&f.autoCompact, "autocompact", "Keep the context within `N` tokens, such as 200k; auto is the model's window")
	in.flag(&f.options.NoCommands, "disable-slash-commands", "", "Load no skill or command: / is plain text")
	f.defineMCP(in)
	in.text(&f.options.Agents, "agents", "Define more agents, as `JSON` or in a file")
	in.text(&f.options.Agent, "agent", "Run as the agent with this `NAME`")
	in.text(&f.systemPrompt, "system-prompt", "Replace the system prompt with `TEXT`")
	in.text(&f.systemPromptFile, "system-prompt-file", "Replace it with a `FILE`")
	in.text(&f.options.AppendSystemPrompt, "append-system-prompt", "Add `TEXT` to it")
	in.text(&f.appendPromptFile, "append-system-prompt-file", "Add a `FILE` to it")
	in.flag(&f.options.SharedPrompt, "exclude-dynamic-system-prompt-sections", "", "Move the folder, date and git state to the first message")

	defineTeamFlags(cmd, &f.options)

	in = section(cmd, "Session")
	in.flag(&f.options.Continue, "continue", "c", "Resume the latest session of this folder")
	flags.StringVarP(&f.options.Resume, in.add("resume"), "r", "", "Resume the `SESSION` with this id or name, or pick one")
	in.text(&f.options.ResumeAt, "resume-session-at", "Resume only up to the message with this `UUID`")
	in.text(&f.options.ResumeDrops, "resume-drops-turn", "Fail if that drops more than the turn of this prompt's `UUID`")
	in.flag(&f.options.Fork, "fork-session", "", "Resume under a new id, and leave the original unchanged")
	flags.StringVarP(&f.options.Name, in.add("name"), "n", "", "Give the session a `NAME` to resume it by")
	flags.StringVarP(&f.worktree, in.add("worktree"), "w", "", "Work in a git worktree of this `NAME`, or of a new one")
	in.text(&f.rewindFiles, "rewind-files", "Restore the files to before the prompt with this `UUID`, and exit")
	in.text(&f.options.SessionID, "session-id", "Use this `UUID` as the id")
	in.flag(&f.options.NoTranscript, "no-session-persistence", "", "Write no transcript and no checkpoints")
	f.hooks.define(cmd)
	in.flag(&f.version, "version", "v", "Print the version")
	in.flag(new(bool), "help", "h", "Print this help")

	defineUnbuilt(flags)
}
