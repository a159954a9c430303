package role

import (
	_ "embed" // for the prompts

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/tool/manual"
)

var (
	//go:embed prompts/general.md
	generalPrompt string
	//go:embed prompts/explore.md
	explorePrompt string
	//go:embed prompts/plan.md
	planPrompt string
	//go:embed prompts/verification.md
	verificationPrompt string
	//go:embed prompts/guide.md
	guidePrompt string
	//go:embed prompts/statusline.md
	statusLinePrompt string
)

// builtIn returns rein's own agents. Every first request holds their
// descriptions, so each word of those is paid for.
func builtIn() (roles []*Role) {
	changing := []string{"Edit", "Write", "NotebookEdit", "Agent", "EnterWorktree", "ExitWorktree"}
	for _, d := range []subagent.Definition{
		{Name: subagent.General, Description: "any task", Prompt: generalPrompt},
		{Name: "Explore", Description: "finds code, read-only", Prompt: explorePrompt, DisallowedTools: changing, ReadOnly: true, NoInstructions: true, Color: "cyan"},
		{Name: "Plan", Description: "designs a change, read-only", Prompt: planPrompt, DisallowedTools: changing, ReadOnly: true, NoInstructions: true, Color: "blue"},
		{Name: "Verification", Description: "tries to refute \"done\"", Prompt: verificationPrompt, DisallowedTools: changing, Color: "yellow"},
		{Name: "rein-guide", Description: "answers about rein", Prompt: guidePrompt, Tools: []string{manual.ToolName, "Read", "Glob", "Grep"}, ReadOnly: true, NoInstructions: true, Color: "green"},
		{Name: "statusline-setup", Description: "sets the status line", Prompt: statusLinePrompt, Tools: []string{"Read", "Edit", "Write"}, NoInstructions: true, Color: "purple"},
	} {
		d.Scope = skill.Bundled
		roles = append(roles, &Role{Definition: d})
	}
	return roles
}
