package permission

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/rein/rein/internal/safety/effect"
)

// ParseCall reads a call that is written like a rule, such as Bash(git push -f)
// or Edit(src/a.go), for a person who wants to know what would become of it.
// Abs resolves a path, and "" to the folder in which a command would run.
func ParseCall(text string, abs func(string) string) (Call, error) {
	name, rest, hasSubject := strings.Cut(strings.TrimSpace(text), "(")
	subject, closed := strings.CutSuffix(rest, ")")
	call := Call{Tool: canonicalTool(rightCase(name)), Summary: subject}
	if name == "" || hasSubject && !closed || strings.ContainsFunc(name, func(c rune) bool { return !isNameRune(c) || c == '*' }) {
		return call, fmt.Errorf("%.200q is not a call: write it like 'Bash(git push -f)' or 'Edit(src/main.go)'", text)
	}
	input := map[string]string{}
	switch call.Tool {
	case "Bash", powerShellTool:
		input["command"], call.Effect = subject, effect.Effect{Kind: effect.Shell, Path: abs(""), Command: subject, PowerShell: call.Tool == powerShellTool}
	case "Read", "Grep", "Glob", "LSP":
		call.Effect = effect.Effect{Kind: effect.Read, Path: abs(subject)}
	case "Edit", "Write", "NotebookEdit":
		call.Effect = effect.Effect{Kind: effect.Write, Path: abs(subject)}
	case "WebFetch":
		if input["url"] = subject; !strings.Contains(subject, "://") {
			input["url"] = "https://" + strings.TrimPrefix(subject, "domain:")
		}
	case "Agent":
		input["subagent_type"], call.Effect.Kind = subject, effect.Session
	case "Skill":
		input["skill"], input["args"], _ = strings.Cut(subject, " ")
	case "TodoWrite", "TaskCreate", "TaskGet", "TaskUpdate", "TaskList", "TaskStop", "ToolSearch", "Recall":
		call.Effect.Kind = effect.Session
	case "EnterPlanMode":
		call.Effect.Kind = effect.EnterPlan
	case "ExitPlanMode":
		call.Effect.Kind = effect.ExitPlan
	default:
		if parameter, value, ok := strings.Cut(subject, ":"); ok {
			input[parameter] = value
		}
	}
	if strings.TrimSpace(subject) == "" && (call.Effect.Kind == effect.Shell || call.Effect.Kind == effect.Write) {
		return call, errors.New("name the command or the file, as in 'Bash(git push -f)' or 'Edit(src/main.go)'")
	}
	var err error
	call.Input, err = json.Marshal(input)
	return call, err
}

// An Explanation is a decision with all that led to it.
type Explanation struct {
	Decision
	// Layers holds each layer's answer in order, even those that an earlier one
	// overrules. A layer with nothing to say has no Behavior.
	Layers []Decision
	// Commands are those that a shell command may run, and Files what it does to files.
	Commands, Files []string
	// Then says who would get a question.
	Then string
}

// Explain is [Policy.Decide] for a person.
func (p *Policy) Explain(call Call) Explanation {
	e := Explanation{Decision: p.Decide(call)}
	f := p.gather(call)
	for _, l := range layers() {
		d := *cmp.Or(l.judge(p, f), &Decision{})
		d.Layer = l.name
		e.Layers = append(e.Layers, d)
	}
	seen := map[string]bool{"": true}
	add := func(list *[]string, text string) {
		if !seen[text] {
			seen[text], *list = true, append(*list, text)
		}
	}
	for _, t := range f.touches {
		add(&e.Files, strings.TrimPrefix(t.String(), "it "))
	}
	for i := range f.byPart {
		add(&e.Commands, f.script.Parts[i].Text)
	}
	if e.Behavior != Ask {
		return e
	}
	e.Remedy = p.fullRemedy(call, e.Decision)
	if e.Then = "the user is asked; with -p nobody can answer, so it is refused"; p.refusesQuestions() != "" {
		e.Then = "it is refused without a question, since " + p.refusesQuestions()
	}
	if p.Mode == Auto && !e.NeedsUser {
		e.Then = "the classifier judges it; if that does not decide, " + e.Then
	} else if p.refusesQuestions() != "" {
		e.Behavior = Deny
	}
	return e
}
