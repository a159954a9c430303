// Package effect describes what a tool call would do. Tools describe, and the
// gate decides; a tool never asks for permission itself.
package effect

// Kind classifies a call.
type Kind int

const (
	// Unknown is a call that may change anything. It is the zero value, so a
	// tool that says nothing is treated with the most care.
	Unknown Kind = iota
	// Session touches only the session's own state, such as its task list.
	Session
	// Read reads the file, or searches the folder, at Path.
	Read
	// Write creates or changes the file at Path.
	Write
	// Shell runs Command in the folder at Path.
	Shell
	// EnterPlan switches to plan mode.
	EnterPlan
	// ExitPlan leaves it.
	ExitPlan
	// Query changes nothing, on the word of the program that embeds rein.
	Query
)

// An Effect is what one call would do.
type Effect struct {
	Kind Kind
	// Path is absolute and clean. Its links are not resolved.
	Path    string
	Command string
	// PowerShell is true if Command is in that language, and not in bash's.
	PowerShell bool `json:",omitempty"`
	// Sandboxed is true if the command will run inside a sandbox that gives all
	// that the settings ask of it.
	Sandboxed bool
	// MayWrite is true of an Unknown call whose changes to files are to be recorded.
	MayWrite bool
	// FullName is set for a call to an MCP server: the name that its tool would
	// have if names had neither to fit nor to differ. Rules match it too, but
	// allow rules not if SharesName says that it may also stand for another tool.
	FullName   string
	SharesName bool
	// Restriction is "deny" or "ask" if the entry of the tool's MCP server says so. It counts as such a rule.
	Restriction string `json:",omitempty"`
	// Skill, if set, names the skill that the call uses, however its input spells it.
	Skill *SkillNames
}

// SkillNames are all by which a rule may mean a skill.
type SkillNames struct {
	// Own lead to it. Lost are those that it declares, but another skill has
	// taken: a deny or an ask holds through them, and an allow does not.
	Own, Lost []string
}

// ShellTool returns the name of the tool whose language a command is in.
func ShellTool(isPowerShell bool) string {
	if isPowerShell {
		return "PowerShell"
	}
	return "Bash"
}

// IsShellTool reports whether a tool is one of those that run a command.
func IsShellTool(name string) bool { return name == "Bash" || name == "PowerShell" }

// InBash returns the command if it is bash's, and else "". Only bash's can be excluded from the sandbox.
func (e Effect) InBash() string {
	if e.PowerShell {
		return ""
	}
	return e.Command
}
