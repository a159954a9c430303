package hook

import "time"

// traits say how an event treats its hooks.
type traits uint

const (
	known traits = 1 << iota
	// targeted: it has something that a matcher is held against.
	targeted
	// ofCall: it is about one tool call, so "if" applies.
	ofCall
	// guard: people rely on its hooks to keep something from happening.
	guard
	// exitBlocks and jsonBlocks: exit code 2 objects, and so does "decision": "block".
	exitBlocks
	jsonBlocks
	// exitWarns: exit code 2 only shows the user a message.
	exitWarns
	// neverFailsClosed: a block sends the model back to work, which cannot mend a hook.
	neverFailsClosed
	// takesContext and takesText: additionalContext is used, and so is output that is not JSON.
	takesContext
	takesText
	// judged: a model may be the hook.
	judged
	// early: its only types are command and mcp_tool.
	early
	// setsEnv: its commands get CLAUDE_ENV_FILE, and may name paths to watch.
	setsEnv
	// mustPass: its hooks do the work itself, and their last line of output is the answer.
	mustPass
	// dormant: nothing in rein fires it.
	dormant

	blocks = exitBlocks | jsonBlocks
)

func (t traits) has(oneOf traits) bool { return t&oneOf != 0 }

// traitsOf returns zero for a name that is no event's.
func traitsOf(event string) traits {
	const call = known | targeted | ofCall | judged
	switch event {
	case "PreToolUse":
		return call | guard | blocks | takesContext
	case "PermissionRequest":
		return call | guard
	case "PermissionDenied":
		return call
	case "PostToolUse", "PostToolUseFailure":
		return call | blocks | takesContext
	case "PostToolBatch":
		return known | judged | blocks | takesContext
	case "UserPromptSubmit":
		return known | judged | guard | blocks | takesContext | takesText
	case "UserPromptExpansion":
		return known | targeted | judged | blocks | takesContext | takesText
	case "Stop":
		return known | judged | blocks | neverFailsClosed | takesContext
	case "SessionStart":
		return known | targeted | early | exitWarns | takesContext | takesText | setsEnv
	case "Setup":
		return known | targeted | early | exitWarns | takesContext | setsEnv
	case "SessionEnd", "PostCompact":
		return known | targeted | exitWarns
	case "PreCompact":
		return known | targeted | blocks | takesContext | takesText
	case "ConfigChange":
		return known | targeted | blocks
	case "CwdChanged":
		return known | exitWarns | setsEnv
	case "FileChanged":
		return known | targeted | exitWarns | setsEnv
	case "Elicitation", "ElicitationResult":
		return known | targeted | exitBlocks
	case "StopFailure", "Notification", "InstructionsLoaded", "DirectoryAdded":
		return known | targeted
	case "SubagentStart":
		return known | targeted | exitWarns | takesContext
	case "SubagentStop":
		return known | targeted | judged | blocks | neverFailsClosed | takesContext
	case "TaskCreated":
		return known | judged | blocks
	case "TaskCompleted":
		return known | judged | exitBlocks | neverFailsClosed
	case "TeammateIdle":
		return known | judged | blocks | neverFailsClosed
	case "WorktreeCreate":
		return known | exitBlocks | mustPass
	case "WorktreeRemove":
		return known | exitWarns
	case "MessageDisplay", "PreModelSwitch", "PostModelSwitch":
		return dormant | known
	}
	return 0
}

const (
	defaultTimeout = 10 * time.Minute
	// briefTimeout is for a model's judgement, and for whatever holds up a prompt.
	briefTimeout = 30 * time.Second
	agentTimeout = time.Minute
	maxTimeout   = 24 * time.Hour
	// partingTime is what hooks get once the user has asked to stop. SessionEnd
	// hooks may ask for up to maxPartingTime.
	partingTime    = 1500 * time.Millisecond
	maxPartingTime = time.Minute
)
