package skill

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/tool"
)

// ToolName is the name of the tool with which the model uses a skill.
const ToolName = "Skill"

type toolInput struct {
	Skill string `json:"skill"`
	Args  string `json:"args"`
}

// A Launcher uses skills for the model.
type Launcher struct {
	// Launch puts a skill in force, and returns what the model gets for it.
	Launch func(ctx context.Context, skill *Opened, arguments string) ([]message.Block, error)
	// Forks reports whether Fork is to make a skill the task of an agent instead.
	Forks func(*Opened) bool
	Fork  func(ctx context.Context, skill *Opened, arguments, callID string) (tool.Result, error)
}

// Tool returns the Skill tool. It names no skill, so that the prefix outlives
// any change to them. A skill's text follows the result, by [Library.Drain].
func (l *Library) Tool(launch Launcher) tool.Tool {
	return tool.Tool{
		Name:        ToolName,
		Description: "Load a listed skill's instructions. When one fits the task, or the user names it, call this first and follow them.",
		Schema:      `{"type": "object", "required": ["skill"], "properties": {"skill": {"type": "string"}, "args": {"type": "string"}}}`,
		Prepare:     tool.Typed(func(in toolInput) (tool.Call, error) { return l.prepare(in, launch) }),
	}
}

func (l *Library) prepare(in toolInput, launch Launcher) (tool.Call, error) {
	name, arguments := strings.TrimPrefix(strings.TrimSpace(in.Skill), "/"), strings.TrimSpace(in.Args)
	s := l.Catalog().Find(name)
	if s == nil {
		s = l.Reload().Find(name)
	}
	if s == nil {
		return tool.Call{}, fmt.Errorf("there is no skill named %.80q.%s", name, l.search(name))
	}
	opened, err := s.Open()
	if err != nil {
		return tool.Call{}, err
	}
	if !s.ForModel || opened.fields.Bool("disable-model-invocation", false) {
		return tool.Call{}, fmt.Errorf("only the user can start the skill %s, by typing /%[1]s. Do not do its work another way", s.Name)
	}
	call := tool.Call{Summary: plain.Line(s.Name+" "+arguments, 200), Effect: effect.Effect{Kind: effect.Session, Skill: s.Names()}}
	if powers := opened.Powers(); powers != nil {
		call.Effect.Kind, call.Summary = effect.Unknown, call.Summary+", which "+plain.Line(strings.Join(powers, "; "), 2000)
	}
	if call.Delegates = launch.Forks(opened); call.Delegates {
		call.Run = func(ctx context.Context, callID string) tool.Result {
			result, err := launch.Fork(ctx, opened, arguments, callID)
			if err != nil {
				return tool.Failf("The skill %s was not started: %v.", s.Name, err)
			}
			return result
		}
		return call, nil
	}
	call.Run = func(ctx context.Context, _ string) tool.Result {
		blocks, err := launch.Launch(ctx, opened, arguments)
		if err != nil {
			return tool.Failf("The skill %s was not loaded: %v.", s.Name, err)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.due = append(l.due, blocks...)
		return tool.Text("Launching skill: "+s.Name, map[string]any{"success": true, "commandName": s.Name})
	}
	return call, nil
}

// search lists the skills that share the most words with a name that is unknown.
// It is also how the model finds those that the listing has no room for.
func (l *Library) search(name string) string {
	const maxWords, maxFound = 10, 10
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(" -_:/", r) })
	l.mu.Lock()
	defer l.mu.Unlock()
	var found []*Skill
	scores := map[*Skill]int{}
	for _, s := range l.offered() {
		for _, word := range words[:min(len(words), maxWords)] {
			if strings.Contains(strings.ToLower(s.Name), word) {
				scores[s] += 2
			} else if !s.NameOnly && strings.Contains(strings.ToLower(s.Description), word) {
				scores[s]++
			}
		}
		if scores[s] > 0 {
			found = append(found, s)
		}
	}
	if found == nil {
		return " Choose one from the listing, or go on without"
	}
	slices.SortStableFunc(found, func(a, b *Skill) int { return scores[b] - scores[a] })
	lines := []string{" These come closest:"}
	for _, e := range fit(found[:min(len(found), maxFound)], 3000) {
		lines = append(lines, e.String())
	}
	return strings.Join(lines, "\n")
}
