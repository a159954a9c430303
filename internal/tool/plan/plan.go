// Package plan holds the tools with which the model enters and leaves plan
// mode. The gate changes the mode; the tools tell the model what that means.
package plan

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/textfile"
	"github.com/rein/rein/internal/tool"
)

const maxPlanBytes = 100 << 10

// Instructions tell the model how to work in plan mode.
func Instructions(file string, hasUser bool) string {
	finish := "Then call ExitPlanMode, which shows the plan to the user for approval."
	if !hasUser {
		finish = "Nobody is here to approve it, so then give the plan as your answer."
	}
	return "Plan mode is on: change nothing, and run only commands that read. Study the code, then write a plan to " + file +
		", the one file that you may write. Say what will change and why, in which files, and how it will be verified. " + finish
}

// Read returns the text of a plan file, or "" if there is none.
func Read(file string) string {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := textfile.Head(file, maxPlanBytes) // Part of a plan is better than none.
	data, _ = textfile.Decode(data)
	return strings.TrimSpace(textfile.Salvage(string(data)))
}

// Tools returns EnterPlanMode and ExitPlanMode. Without a user to approve a
// plan, the model is not told about them.
func Tools(file string, hasUser bool) []tool.Tool {
	prepare := func(kind effect.Kind, run func() tool.Result) func(struct{}) (tool.Call, error) {
		return func(struct{}) (tool.Call, error) {
			return tool.Call{Effect: effect.Effect{Kind: kind}, Run: func(context.Context, string) tool.Result { return run() }}, nil
		}
	}
	return []tool.Tool{{
		Name: "EnterPlanMode", Unlisted: !hasUser,
		Description: "Switch to read-only planning, when a change is large or could reasonably go several ways and the user should agree first.",
		Schema:      `{"type": "object", "properties": {}}`,
		Prepare: tool.Typed(prepare(effect.EnterPlan, func() tool.Result {
			return tool.Text("Entered plan mode. The plan file is "+file, map[string]string{"filePath": file})
		})),
	}, {
		Name: "ExitPlanMode", Unlisted: !hasUser,
		Description: "Ask the user to approve the plan in the plan file, and leave plan mode if they do.",
		Schema:      `{"type": "object", "properties": {"allowedPrompts": {"type": "array", "items": {"type": "object"}, "description": "Unused"}}}`,
		Prepare: tool.Typed(prepare(effect.ExitPlan, func() tool.Result {
			text := Read(file)
			return tool.Text(strings.TrimSpace(fmt.Sprintf("The user approved the plan. Carry it out.\n\n%s", text)),
				map[string]any{"plan": text, "isAgent": false, "filePath": file})
		})),
	}}
}
