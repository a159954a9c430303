package apitest

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

// hookOn returns a hook whose answer is the JSON that run returns.
func hookOn(event string, run func(ctx context.Context, in gjson.Result) string) rein.Hook {
	return rein.Hook{Event: event, Run: func(ctx context.Context, input json.RawMessage) (json.RawMessage, error) {
		return json.RawMessage(run(ctx, gjson.ParseBytes(input))), nil
	}}
}

func specific(event, members string) string {
	return fmt.Sprintf(`{"hookSpecificOutput": {"hookEventName": %q, %s}}`, event, members)
}

// rulesOn returns a PermissionRequest hook with a decision for each command.
func rulesOn(decisions map[string]string) rein.Hook {
	return hookOn("PermissionRequest", func(ctx context.Context, in gjson.Result) string {
		decision, ok := decisions[in.Get("tool_input.command").Str]
		if !ok {
			<-ctx.Done()
			return ""
		}
		return specific("PermissionRequest", `"decision": `+decision)
	})
}

func TestHooksHearOfEveryBeginningAndEnd(t *testing.T) {
	var mu sync.Mutex
	var heard []string
	var options rein.Options
	for _, event := range []string{"Setup", "SessionStart", "SessionEnd", "PreCompact", "PostCompact"} {
		options.Hooks = append(options.Hooks, hookOn(event, func(_ context.Context, in gjson.Result) string {
			mu.Lock()
			defer mu.Unlock()
			heard = append(heard, event+":"+in.Get("source").Str+in.Get("reason").Str+in.Get("trigger").Str)
			return specific(event, `"additionalContext": "FROM-`+heard[len(heard)-1]+`"`)
		}))
	}
	options.Setup = "init"
	session, model, options := open(t, options, say("One."), say("<summary>Short.</summary>"), say("Two."))
	for _, prompt := range []string{"Go", "/compact", "On"} {
		if ended, _ := send(t.Context(), session, prompt, rein.Answer{}); ended.Err != nil {
			t.Fatal(ended.Err)
		}
	}
	if asked := model.Requests(); !asked[0].Has("FROM-Setup:init") || !asked[1].Has("FROM-PreCompact:manual") || !asked[2].Has("FROM-SessionStart:compact") {
		t.Error("a hook's context has not reached the model")
	}
	first := session.ID()
	for _, next := range []rein.Options{{}, {Resume: first}, {Resume: first, Fork: true}} {
		old := session
		options.Resume, options.Fork, options.Replaces = next.Resume, next.Fork, old
		session, _, _ = open(t, options)
		old.Close()
		play(session.Settle(t.Context()))
	}
	session.Close()
	want := "Setup:init SessionStart:startup PreCompact:manual PostCompact:manual SessionStart:compact SessionEnd:clear SessionStart:clear " +
		"SessionEnd:resume SessionStart:resume SessionEnd:resume SessionStart:fork SessionEnd:other"
	if got := strings.Join(heard, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestHooksAtTheStartHoldUpTheFirstTurnAndNotOpen(t *testing.T) {
	release := make(chan struct{})
	session, model, _ := open(t, rein.Options{Hooks: []rein.Hook{hookOn("SessionStart", func(context.Context, gjson.Result) string {
		<-release
		return specific("SessionStart", `"additionalContext": "SLOW", "sessionTitle": "titled"`)
	})}}, say("Done."))
	play(session.Send(t.Context(), "Go"), on(func(rein.HookStarted) { close(release) }))
	if !model.Requests()[0].Has("SLOW") || session.Status().Name != "titled" {
		t.Errorf("the turn did not wait; the name is %q", session.Status().Name)
	}
}

func TestHooksRaceTheUser(t *testing.T) {
	session, _, options := open(t, rein.Options{AskUser: true, Hooks: []rein.Hook{rulesOn(map[string]string{
		"touch hook": `{"behavior": "allow"}`, "touch stop": `{"behavior": "deny", "message": "enough", "interrupt": true}`})}},
		bash("touch hook"), bash("touch user"), bash("touch stop"))
	all := play(session.Send(t.Context(), "Go"), on(func(q rein.Question) {
		if q.Summary == "touch user" {
			q.Answer(rein.Answer{Allow: true})
		}
	}))
	made := contentOf(options.Dir, "hook") + contentOf(options.Dir, "user") + contentOf(options.Dir, "stop")
	if made != "(none)" || len(eventsOf[rein.Question](all)) != 3 || all.end().Stop != "hook_stopped" {
		t.Errorf("%q; %+v", made, all.end())
	}
}

func TestHooksThatAnswerAQuestionLiftNoRule(t *testing.T) {
	rewrite := func(input string) string { return `{"behavior": "allow", "updatedInput": ` + input + `}` }
	session, _, _ := open(t, rein.Options{Settings: `{"permissions": {"deny": ["Bash(mkdir *)"], "ask": ["Bash(cp *)"]}}`,
		Hooks: []rein.Hook{rulesOn(map[string]string{
			"touch 1": rewrite(`{"command": "touch one"}`), "touch 2": rewrite(`{"command": "mkdir two"}`), "touch 3": rewrite(`{"command": "cp one 3"}`),
			"touch 4": rewrite(`{"cmd": "x"}`), "cp one 5": `{"behavior": "allow"}`,
			"touch 6": `{"behavior": "allow", "updatedPermissions": [
				{"type": "addRules", "destination": "session", "behavior": "allow", "rules": [{"toolName": "Bash", "ruleContent": "touch *"}]},
				{"type": "addRules", "destination": "userSettings", "behavior": "deny", "rules": [{"toolName": "Bash", "ruleContent": "touch 8"}]},
				{"type": "setMode", "destination": "session", "mode": "bypassPermissions"}]}`})}},
		bash("touch 1"), bash("touch 2"), bash("touch 3"), bash("touch 4"), bash("cp one 5"), bash("touch 6"), bash("touch 7"), bash("touch 8"), say("Done."))
	var ran []string
	all := play(session.Send(t.Context(), "Go"), on(func(d rein.CallDecided) {
		if d.Allowed {
			ran = append(ran, d.Summary)
		}
	}))
	if !slices.Equal(ran, []string{"touch one", "touch 6", "touch 7"}) || all.end().Err != nil || session.Status().Mode != "default" {
		t.Errorf("ran %q; %v", ran, all.end().Err)
	}
}

func TestHooksCanApproveAPlan(t *testing.T) {
	session, _, _ := open(t, rein.Options{AskUser: true, PermissionMode: "plan", Hooks: []rein.Hook{hookOn("PermissionRequest", func(_ context.Context, in gjson.Result) string {
		return specific("PermissionRequest", `"decision": {"behavior": "allow", "updatedInput": `+in.Get("tool_input").Raw+
			`, "updatedPermissions": [{"type": "setMode", "destination": "session", "mode": "acceptEdits"}]}`)
	})}}, scripted.Reply{scripted.Call("ExitPlanMode")}, say("Done."))
	if play(session.Send(t.Context(), "Go")); session.Status().Mode != "acceptEdits" {
		t.Error(session.Status().Mode)
	}
}

func TestHooksSeeSteeredMessages(t *testing.T) {
	session, model, _ := open(t, rein.Options{
		Steer: func() []rein.Input { return []rein.Input{{Text: "my PASSWORD"}, {Text: "HARMLESS"}} },
		Hooks: []rein.Hook{hookOn("UserPromptSubmit", func(_ context.Context, in gjson.Result) string {
			if strings.Contains(in.Get("prompt").Str, "PASSWORD") {
				return `{"decision": "block", "reason": "a secret"}`
			}
			return specific("UserPromptSubmit", `"additionalContext": "ABOUT-`+in.Get("prompt").Str+`"`)
		})}}, bash("true"), say("Done."))
	all := play(session.Send(t.Context(), "Go"))
	if last := model.Requests()[1]; last.Has("PASSWORD") || !last.Has("ABOUT-HARMLESS") || !strings.Contains(fmt.Sprint(eventsOf[rein.Notice](all)), "a secret") {
		t.Errorf("notices: %v", eventsOf[rein.Notice](all))
	}
	for _, m := range eventsOf[rein.UserMessage](all) {
		if strings.Contains(m.Blocks[0].Text, "ABOUT-") && !m.Injected {
			t.Error("a hook's text passes for the user's")
		}
	}
}

func TestACommandsResultFollowsTheHooksAtTheStart(t *testing.T) {
	session, _, _ := open(t, rein.Options{Hooks: []rein.Hook{hookOn("SessionStart", func(context.Context, gjson.Result) string { return "" })}})
	if all := play(session.Send(t.Context(), "/hooks")); len(eventsOf[rein.HookEnded](all)) != 1 {
		t.Errorf("the hook's end is left for after the result: %+v", all)
	}
}

func TestHooksCanReloadSkillsAfterACompaction(t *testing.T) {
	const hooks = `{"hooks": {"SessionStart": [{"matcher": "compact", "hooks": [{"type": "command", "command": "sh start.sh"}]}]}}`
	c := withFiles(t, rein.Options{Settings: hooks}, map[string]string{
		"start.sh": "mkdir -p .claude/commands; echo FRESH > .claude/commands/new.md; echo '" + specific("SessionStart", `"reloadSkills": true`) + "'",
	}, say("One."), say("<summary>Short.</summary>"), say("Two."))
	for _, prompt := range []string{"Go", "/compact", "On"} {
		c.answers(prompt)
	}
	if !c.lastRequestHas("new: FRESH") {
		t.Error("the model has not been told of the new command")
	}
}

func TestAnAddedFolderIsToldToHooksAndBringsItsSkills(t *testing.T) {
	var heard string
	c := withFiles(t, rein.Options{AskUser: true, Hooks: []rein.Hook{hookOn("DirectoryAdded", func(_ context.Context, in gjson.Result) string {
		heard = in.Get("source").Str + " " + filepath.Base(in.Get("directory").Str)
		return ""
	})}}, map[string]string{"~/other/.claude/skills/far/SKILL.md": "FAR-AWAY"}, say("Done."))
	c.answers("/add-dir ~/other")
	if c.answers("Go"); heard != "slash_command other" || !c.lastRequestHas("far: FAR-AWAY") {
		t.Errorf("the hook heard %q, or the skill is not listed", heard)
	}
}

func TestHooksRemoveOnlyTheFoldersOfTheSession(t *testing.T) {
	given, added := t.TempDir(), t.TempDir()
	update := func(kind, dir string) string {
		return fmt.Sprintf(`{"type": %q, "destination": "session", "directories": [%q]}`, kind, dir)
	}
	allow := func(updates ...string) string {
		return `{"behavior": "allow", "updatedPermissions": [` + strings.Join(updates, ", ") + `]}`
	}
	c := withFiles(t, rein.Options{AddDirs: []string{given}, Hooks: []rein.Hook{rulesOn(map[string]string{
		"touch 1": allow(update("addDirectories", added)), "touch 2": allow(update("removeDirectories", added), update("removeDirectories", given))})}},
		nil, bash("touch 1"), say("Added."), bash("touch 2"), say("Removed."))
	if c.answers("Add"); len(c.folders()) != 3 {
		t.Fatal(c.folders())
	}
	notices := fmt.Sprint(eventsOf[rein.Notice](play(c.Send(t.Context(), "Remove"))))
	if len(c.folders()) != 2 || !strings.Contains(notices, "cannot take back") {
		t.Errorf("%q; %s", c.folders(), notices)
	}
}
