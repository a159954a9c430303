package settings

// A Key is the dotted path of a setting.
type Key string

// The settings that rein acts on.
const (
	Allow               Key = "permissions.allow"
	Ask                 Key = "permissions.ask"
	Deny                Key = "permissions.deny"
	AdditionalDirs      Key = "permissions.additionalDirectories"
	DefaultMode         Key = "permissions.defaultMode"
	DisableBypass       Key = "permissions.disableBypassPermissionsMode"
	DisableAuto         Key = "permissions.disableAutoMode"
	BlockReads          Key = "permissions.blockReadsOutsideWorkingDirectories"
	BlockWrites         Key = "permissions.blockWritesOutsideWorkingDirectories"
	DenyInsteadOfAsk    Key = "permissions.denyInsteadOfPrompting"
	ManagedRulesOnly    Key = "allowManagedPermissionRulesOnly"
	Env                 Key = "env"
	PassKeys            Key = "passKeys"
	APIKeyHelper        Key = "apiKeyHelper"
	AWSCredentialExport Key = "awsCredentialExport"
	Providers           Key = "providers"
	PlanModel           Key = "planModel"
	Model               Key = "model"
	FallbackModel       Key = "fallbackModel"
	AvailableModels     Key = "availableModels"
	ModelOverrides      Key = "modelOverrides"
	EffortLevel         Key = "effortLevel"
	AlwaysThinking      Key = "alwaysThinkingEnabled"
	Coordinator         Key = "coordinatorMode"
	TeammateMode        Key = "teammateMode"
	Proactive           Key = "proactive.enabled"
	ProactiveTick       Key = "proactive.tickSeconds"
	UnattendedBudget    Key = "unattended.dailyBudgetUSD"
	UnattendedTurns     Key = "unattended.dailyTurns"
	UnattendedPatience  Key = "unattended.questionSeconds"
	Language            Key = "language"
	Attribution         Key = "attribution"
	GitStatus           Key = "includeGitInstructions"
	BashOutputMax       Key = "bashOutputMaxChars"
	PlansDirectory      Key = "plansDirectory"
	SmallModel          Key = "smallModel"
	LocalModel          Key = "localModel"
	SmallModelHelp      Key = "smallModelHelp"
	VerifyCommand       Key = "verify.command"
	VerifyAgent         Key = "verify.agent"
	VerifyRetries       Key = "verify.maxRetries"
	VerifySeconds       Key = "verify.timeoutSeconds"
	Agent               Key = "agent"
	AgentDepth          Key = "agents.maxDepth"
	SubagentModel       Key = "subagentModel"
	AutoCompact         Key = "autoCompactEnabled"
	AutoCompactWindow   Key = "autoCompactWindow"
	ShaperBudget        Key = "shapers.budget"
	ShaperSnip          Key = "shapers.snip"
	ShaperMicro         Key = "shapers.microcompact"
	ShaperCollapse      Key = "shapers.collapse"
	ManagedText         Key = "claudeMd"
	InstructionExcludes Key = "claudeMdExcludes"
	AutoMemory          Key = "autoMemoryEnabled"
	AutoMemoryDir       Key = "autoMemoryDirectory"
	Checkpoints         Key = "fileCheckpointingEnabled"
	CheckpointFileMB    Key = "checkpoints.maxFileMB"
	CheckpointStoreMB   Key = "checkpoints.maxStoreMB"
	CheckpointFiles     Key = "checkpoints.maxFiles"
	DisableAllHooks     Key = "disableAllHooks"
	ManagedHooksOnly    Key = "allowManagedHooksOnly"
	Hooks               Key = "hooks"
	HookURLs            Key = "allowedHttpHookUrls"
	HookEnvVars         Key = "httpHookAllowedEnvVars"
	OutputStyle         Key = "outputStyle"
	SkillOverrides      Key = "skillOverrides"
	NoSkillShell        Key = "disableSkillShellExecution"
	PluginsOnly         Key = "strictPluginOnlyCustomization"
	EnabledPlugins      Key = "enabledPlugins"
	PluginConfigs       Key = "pluginConfigs"
	ExtraMarketplaces   Key = "extraKnownMarketplaces"
	OnlyMarketplaces    Key = "strictKnownMarketplaces"
	BlockedMarketplaces Key = "blockedMarketplaces"
	AllProjectServers   Key = "enableAllProjectMcpServers"
	EnabledServers      Key = "enabledMcpjsonServers"
	DisabledServers     Key = "disabledMcpjsonServers"
	AllowedServers      Key = "allowedMcpServers"
	DeniedServers       Key = "deniedMcpServers"
	ManagedServersOnly  Key = "allowManagedMcpServersOnly"
	SearXNG             Key = "webSearch.searxngUrl"
	AutoModel           Key = "autoMode.model"
	AutoEnvironment     Key = "autoMode.environment"
	AutoAllow           Key = "autoMode.allow"
	AutoSoftDeny        Key = "autoMode.soft_deny"
	SandboxEnabled      Key = "sandbox.enabled"
	SandboxRequired     Key = "sandbox.failIfUnavailable"
	SandboxAutoAllow    Key = "sandbox.autoAllowBashIfSandboxed"
	SandboxEscapes      Key = "sandbox.allowUnsandboxedCommands"
	SandboxExcluded     Key = "sandbox.excludedCommands"
	SandboxWeakNested   Key = "sandbox.enableWeakerNestedSandbox"
	SandboxAllowWrite   Key = "sandbox.filesystem.allowWrite"
	SandboxDenyWrite    Key = "sandbox.filesystem.denyWrite"
	SandboxDenyRead     Key = "sandbox.filesystem.denyRead"
	SandboxAllowRead    Key = "sandbox.filesystem.allowRead"
	SandboxNoFiles      Key = "sandbox.filesystem.disabled"
	SandboxDomains      Key = "sandbox.network.allowedDomains"
	SandboxNoDomains    Key = "sandbox.network.deniedDomains"
	SandboxStrict       Key = "sandbox.network.strictAllowlist"
	SandboxManagedNet   Key = "sandbox.network.allowManagedDomainsOnly"
	SandboxSockets      Key = "sandbox.network.allowUnixSockets"
	SandboxAllSockets   Key = "sandbox.network.allowAllUnixSockets"
	SandboxBinding      Key = "sandbox.network.allowLocalBinding"
	SandboxSecretFile   Key = "sandbox.credentials.files"
	SandboxSecretVars   Key = "sandbox.credentials.envVars"
	WorktreeBase        Key = "worktree.baseRef"
	WorktreeLinks       Key = "worktree.symlinkDirectories"
	WorktreeSparse      Key = "worktree.sparsePaths"
	RemoteCommand       Key = "remote.command"
	RemoteProgram       Key = "remote.program"
	RemoteTimeout       Key = "remote.timeoutSeconds"
	StatusLine          Key = "statusLine.command"
	StatusLinePadding   Key = "statusLine.padding"
	StatusLineRefresh   Key = "statusLine.refreshInterval"
	RespectGitignore    Key = "respectGitignore"
	Theme               Key = "theme"
	Notifications       Key = "preferredNotifChannel"
	PlainTerminal       Key = "plainTerminal"
	ReducedMotion       Key = "prefersReducedMotion"
)

// kind is the shape of a value, and with it the rule by which scopes merge.
type kind int

const (
	// The highest scope wins.
	boolean kind = iota
	text
	count
	amount
	// The lists of all scopes are joined.
	list
	// The highest scope's list is taken whole. A lone string is a list of one.
	wholeList
	// The objects of all scopes are joined, name by name.
	table
	// A list of objects of which one field, the spec's field, is read.
	records
	// An object, each of whose members is kept as JSON. Those of every scope are kept.
	members
	// Any value, kept as JSON. That of every scope is kept.
	verbatim
)

// reach says which files may set a key.
type reach int

const (
	// trusted: any, but a project's only once the folder is trusted.
	trusted reach = iota
	// anyFile: the key cannot widen what runs.
	anyFile
	// anyIfTrue and anyIfFalse: that value restricts, and the other needs trust.
	anyIfTrue
	anyIfFalse
	// lock: any, and no scope can lift what another has set.
	lock
	// notProject: never a project's files.
	notProject
	// managedOnly: only the administrator's.
	managedOnly
)

type spec struct {
	key   Key
	kind  kind
	reach reach
	doc   string
	// choices are the values that a text may take.
	choices []string
	field   string
	// cosmetic is true of a key that only changes what is shown. A value that
	// rein does not understand is passed over, and a count may be zero.
	cosmetic bool
}

// least returns the smallest value of a count.
func (s spec) least() int {
	if s.cosmetic {
		return 0
	}
	return 1
}

// specs is the one description of the settings. Reading, trust, the published
// schema and the reference in the manual all follow from it.
func specs() []spec {
	modes := []string{"default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"}
	channels := []string{"auto", "terminal_bell", "iterm2", "iterm2_with_bell", "kitty", "ghostty", "notifications_disabled"}
	return []spec{
		{key: Allow, kind: list, doc: "Rules for calls that run without a question."},
		{key: Ask, kind: list, reach: anyFile, doc: "Rules for calls that always need the user's approval."},
		{key: Deny, kind: list, reach: anyFile, doc: "Rules for calls that never run."},
		{key: AdditionalDirs, kind: list, doc: "More working folders."},
		{key: DefaultMode, kind: text, choices: modes, doc: "The mode in which a session starts. A project's files cannot choose auto, nor its shared file bypassPermissions; plan needs no trust."},
		{key: DisableBypass, kind: text, reach: lock, choices: []string{"disable"}, doc: "Forbids the mode bypassPermissions."},
		{key: DisableAuto, kind: text, reach: lock, choices: []string{"disable"}, doc: "Forbids the mode auto."},
		{key: BlockReads, reach: lock, doc: "Refuses reads outside the working folders, in every mode."},
		{key: BlockWrites, reach: lock, doc: "Refuses writes outside the working folders, in every mode."},
		{key: DenyInsteadOfAsk, reach: anyIfTrue, doc: "Refuses whatever would need a question."},
		{key: ManagedRulesOnly, reach: managedOnly, doc: "Ignores the allow rules of every other scope and of the command line."},
		{key: Env, kind: table, doc: "Environment variables for rein and for the commands that it runs."},
		{key: PassKeys, kind: list, reach: notProject, doc: "Names of model keys in the environment that commands may see."},
		{key: APIKeyHelper, kind: text, doc: "A shell command that prints the key for Anthropic's API."},
		{key: AWSCredentialExport, kind: text, doc: "A shell command that prints AWS credentials for Bedrock, as JSON."},
		{key: Providers, kind: members, doc: "More providers of models, by name. The highest scope's definition of a name is taken whole."},
		{key: Model, kind: text, reach: anyFile, doc: "The model. An untrusted project cannot name a provider."},
		{key: PlanModel, kind: text, doc: "The model that works in plan mode (the session's own)."},
		{key: FallbackModel, kind: wholeList, doc: "Models that take over, in order, when the model keeps failing."},
		{key: AvailableModels, kind: list, reach: notProject, doc: "The only models that may be used. A managed list replaces the others."},
		{key: ModelOverrides, kind: table, doc: "Ids to send in place of model ids, for a gateway."},
		{key: EffortLevel, kind: text, reach: anyFile, choices: []string{"low", "medium", "high", "xhigh", "max"}, doc: "How hard the model works."},
		{key: AlwaysThinking, reach: anyFile, doc: "False turns thinking off where the model allows it."},
		{key: Coordinator, doc: "The session only delegates: it has no tool that edits or runs a command, while its agents do."},
		{key: TeammateMode, kind: text, choices: []string{"in-process", "process", "auto", "tmux", "iterm2"}, doc: "With process, each teammate that a lead starts is a process of its own. Any other value keeps it in the lead's."},
		{key: Proactive, reach: notProject, doc: "The model works on by itself whenever nothing is pending."},
		{key: ProactiveTick, kind: count, reach: notProject, doc: "The quiet time before the model is asked whether to act or to sleep (60)."},
		{key: UnattendedBudget, kind: amount, reach: notProject, doc: "What scheduled prompts and ticks may cost in a day, in all sessions together (5)."},
		{key: UnattendedTurns, kind: count, reach: notProject, doc: "How many replies they may get in a day from models without a price (500)."},
		{key: UnattendedPatience, kind: count, reach: notProject, doc: "How long their questions wait while you are away, before they are refused (180)."},
		{key: Language, kind: text, reach: anyFile, doc: "The language of the model's replies."},
		{key: Attribution, kind: verbatim, reach: anyFile, doc: "The texts commit and pr, of up to 500 characters, with which the model is told to end commit messages and pull requests (none)."},
		{key: GitStatus, reach: anyFile, cosmetic: true, doc: "False keeps the uncommitted changes and the latest commits out of the system prompt, as CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1 does."},
		{key: BashOutputMax, kind: count, reach: anyFile, doc: "Characters of a command's output that the model sees (30000)."},
		{key: PlansDirectory, kind: text, doc: "The folder of plan files (plans in rein's home)."},
		{key: SmallModel, kind: text, doc: "The model for small jobs: choosing memory files, reading web pages, prompt hooks (haiku on Anthropic, else the session's own)."},
		{key: LocalModel, kind: text, reach: notProject, doc: "What --model local runs: a .gguf file, or OWNER/REPO[:QUANT] at Hugging Face (chosen by the machine's memory)."},
		{key: SmallModelHelp, kind: text, choices: []string{"auto", "on", "off"}, doc: "Whether calls are repaired, and the prompt and tools are lean (auto: by the model and its window)."},
		{key: VerifyCommand, kind: text, doc: "A shell command that must succeed before the work counts as done."},
		{key: VerifyAgent, doc: "Has the Verification agent check the work before it counts as done."},
		{key: VerifyRetries, kind: count, doc: "How often in a turn a failed check sends the model back to work (3)."},
		{key: VerifySeconds, kind: count, doc: "How long that command may take (600)."},
		{key: Agent, kind: text, doc: "The agent that sessions run as."},
		{key: AgentDepth, kind: count, doc: "How many levels of subagents there may be, up to 5 (1: an agent cannot start agents)."},
		{key: SubagentModel, kind: text, doc: "The model of subagents that name none (the session's own)."},
		{key: AutoCompact, reach: anyFile, doc: "False turns off summaries, except by /compact."},
		{key: AutoCompactWindow, kind: count, doc: "A window in tokens to keep to, if the model's is larger."},
		{key: ShaperBudget, reach: anyFile, doc: "False turns off previews of long results."},
		{key: ShaperSnip, reach: anyFile, doc: "False keeps superseded steps."},
		{key: ShaperMicro, reach: anyFile, doc: "False keeps old results."},
		{key: ShaperCollapse, reach: anyFile, doc: "False turns off digests of finished steps."},
		{key: ManagedText, kind: text, reach: managedOnly, doc: "Instructions for every session."},
		{key: InstructionExcludes, kind: list, doc: "Globs on absolute paths, for instruction files that are not loaded."},
		{key: AutoMemory, reach: anyIfFalse, doc: "False turns off auto memory."},
		{key: AutoMemoryDir, kind: text, reach: notProject, doc: "The folder of auto memory."},
		{key: Checkpoints, reach: anyIfTrue, doc: "False turns off the checkpoints that rewind and receipts need."},
		{key: CheckpointFileMB, kind: count, doc: "The largest file that a checkpoint stores, in MiB."},
		{key: CheckpointStoreMB, kind: count, reach: notProject, doc: "The size of all sessions' checkpoints together, in MiB."},
		{key: CheckpointFiles, kind: count, doc: "The most files that are watched in one working folder."},
		{key: DisableAllHooks, doc: "Runs no hook. Only a managed value covers managed hooks."},
		{key: ManagedHooksOnly, reach: managedOnly, doc: "Ignores the hooks of every other scope."},
		{key: Hooks, kind: members, doc: "Commands and other handlers to run at events. Those of all scopes run."},
		{key: HookURLs, kind: verbatim, doc: "A list of the only URLs, with * patterns, that http hooks may call."},
		{key: HookEnvVars, kind: verbatim, doc: "A list of the only variables that the headers of http hooks may expand."},
		{key: OutputStyle, kind: text, reach: anyFile, doc: "The name of the output style."},
		{key: SkillOverrides, kind: table, doc: "For a skill's name: on, name-only, user-invocable-only or off."},
		{key: NoSkillShell, reach: lock, doc: "Runs no inline shell of skills and commands."},
		{key: PluginsOnly, kind: verbatim, reach: managedOnly, doc: "True, or a list of skills, agents, hooks and mcp: takes those only from plugins and managed settings."},
		{key: EnabledPlugins, kind: members, reach: anyIfFalse, doc: "For plugin@marketplace: whether it is loaded."},
		{key: PluginConfigs, kind: members, reach: notProject, doc: "For plugin@marketplace: its options."},
		{key: ExtraMarketplaces, kind: members, doc: "More marketplaces, by name."},
		{key: OnlyMarketplaces, kind: verbatim, reach: managedOnly, doc: "A list of the only sources of marketplaces."},
		{key: BlockedMarketplaces, kind: verbatim, reach: managedOnly, doc: "A list of sources that may not be marketplaces."},
		{key: AllProjectServers, reach: anyIfFalse, doc: "Approves each server of .mcp.json when it is first seen."},
		{key: EnabledServers, kind: list, doc: "Servers of .mcp.json that are approved when they are first seen."},
		{key: DisabledServers, kind: list, reach: anyFile, doc: "Servers of .mcp.json that never start."},
		{key: AllowedServers, kind: verbatim, doc: "A list of the only MCP servers, each a serverName, serverCommand or serverUrl."},
		{key: DeniedServers, kind: verbatim, reach: anyFile, doc: "A list of MCP servers that never start, in the same form."},
		{key: ManagedServersOnly, reach: managedOnly, doc: "Ignores the allowedMcpServers of every other scope."},
		{key: SearXNG, kind: text, doc: "The SearXNG server that WebSearch asks."},
		{key: AutoModel, kind: text, reach: notProject, doc: "The classifier's model (the session's own)."},
		{key: AutoEnvironment, kind: list, reach: notProject, doc: "Sentences that tell the classifier what is yours. \"$defaults\" keeps the built-in ones."},
		{key: AutoAllow, kind: list, reach: notProject, doc: "Sentences on what the classifier should allow. \"$defaults\" keeps the built-in ones."},
		{key: AutoSoftDeny, kind: list, reach: notProject, doc: "Sentences on what it should block unless you asked for it. \"$defaults\" keeps the built-in ones."},
		{key: SandboxEnabled, reach: anyIfTrue, doc: "Runs shell commands in the sandbox."},
		{key: SandboxRequired, reach: anyIfTrue, doc: "Refuses to start if the sandbox cannot give all that is asked of it."},
		{key: SandboxAutoAllow, reach: anyIfFalse, doc: "Sandboxed commands need no approval (true)."},
		{key: SandboxEscapes, reach: anyIfFalse, doc: "The model may ask to run a command outside the sandbox (true)."},
		{key: SandboxExcluded, kind: list, doc: "Bash patterns for commands that run outside the sandbox, under the usual permissions."},
		{key: SandboxWeakNested, doc: "Mounts no fresh /proc, for containers that forbid it."},
		{key: SandboxAllowWrite, kind: list, doc: "More paths that commands may write."},
		{key: SandboxDenyWrite, kind: list, reach: anyFile, doc: "Paths that commands may not write."},
		{key: SandboxDenyRead, kind: list, reach: anyFile, doc: "Paths that commands may not read."},
		{key: SandboxAllowRead, kind: list, doc: "Paths inside denied ones that commands may read after all."},
		{key: SandboxNoFiles, reach: notProject, doc: "Confines only the network."},
		{key: SandboxDomains, kind: list, doc: "Hosts that commands may reach, such as *.example.com."},
		{key: SandboxNoDomains, kind: list, reach: anyFile, doc: "Hosts that commands may never reach."},
		{key: SandboxStrict, reach: anyIfTrue, doc: "Refuses other hosts without a question."},
		{key: SandboxManagedNet, reach: managedOnly, doc: "Ignores the allowed hosts of every other scope, and asks about none."},
		{key: SandboxSockets, kind: list, doc: "Unix sockets that commands may connect to (macOS)."},
		{key: SandboxAllSockets, doc: "Lets commands connect to any Unix socket."},
		{key: SandboxBinding, doc: "Lets commands listen on, and connect to, loopback (macOS)."},
		{key: SandboxSecretFile, kind: records, field: "path", reach: anyFile, doc: "Files, as {\"path\": …}, that commands may not read."},
		{key: SandboxSecretVars, kind: records, field: "name", reach: anyFile, doc: "Variables, as {\"name\": …}, that commands do not get."},
		{key: WorktreeBase, kind: text, reach: anyFile, choices: []string{"fresh", "head"}, doc: "Where a worktree starts: at origin's default branch, or at HEAD (fresh for a session, head for an agent)."},
		{key: WorktreeLinks, kind: list, doc: "Folders, such as node_modules, that a worktree shares with the checkout by a link."},
		{key: WorktreeSparse, kind: list, reach: anyFile, doc: "The only folders that a worktree checks out."},
		{key: RemoteCommand, kind: text, doc: "A shell command that runs the words after it on a worker, such as ssh HOST."},
		{key: RemoteProgram, kind: text, doc: "The path of rein on the worker (rein)."},
		{key: RemoteTimeout, kind: count, doc: "How long the connection to a worker may be silent (30)."},
		{key: StatusLine, kind: text, cosmetic: true, doc: "A shell command whose output is the terminal's footer. It is off wherever hooks are."},
		{key: StatusLinePadding, kind: count, reach: anyFile, cosmetic: true, doc: "Spaces before that output."},
		{key: StatusLineRefresh, kind: count, reach: anyFile, cosmetic: true, doc: "Seconds after which that command runs again, even if nothing has happened."},
		{key: RespectGitignore, reach: anyFile, cosmetic: true, doc: "False has @ offer the files that git ignores too."},
		{key: Theme, kind: text, reach: anyFile, cosmetic: true, doc: "The terminal's background: a name that starts with dark or light. Any other, such as auto, asks the terminal."},
		{key: Notifications, kind: text, reach: anyFile, cosmetic: true, choices: channels, doc: "How the terminal tells you that rein needs you."},
		{key: PlainTerminal, reach: anyFile, cosmetic: true, doc: "Reads and prints whole lines and redraws nothing, for screen readers."},
		{key: ReducedMotion, reach: anyFile, cosmetic: true, doc: "Turns off animation."},
	}
}

// An unbuilt key is one of Claude Code's that rein does not act on, and whose
// absence a user would notice. Any other unknown key is passed over in silence.
type unbuilt int

const (
	notListed unbuilt = iota
	tunes
	// restricts: to ignore it would let through what the user meant to stop.
	restricts
)

func unbuiltKey(path string) unbuilt {
	switch path {
	case "sandbox.network.httpProxyPort", "sandbox.network.socksProxyPort":
		return restricts
	case "awsAuthRefresh", "sandbox.ignoreViolations":
		return tunes
	}
	return notListed
}
