package apitest

import (
	"strings"
	"testing"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

func TestAFailingCheckSendsTheModelBack(t *testing.T) {
	options := rein.Options{Verify: "test -e sub/fixed || { echo STILL-BROKEN; exit 1; }; touch checked; cd /", AllowedTools: []string{"Bash"}}
	c := withFiles(t, options, map[string]string{"sub/a": ""}, bash("cd sub"), say("Done."), bash("touch fixed"), say("Now done."))
	ended := play(c.Send(t.Context(), "Go")).end()
	if commands := ended.Receipt.Commands; ended.Text != "Now done." || ended.Err != nil || *commands[len(commands)-1].ExitCode != 0 || c.Status().Dir != c.path("sub") {
		t.Fatalf("%+v, in %s", ended, c.Status().Dir)
	}
	c.sent(1, "Exit code 1\\nSTILL-BROKEN")
	if _, err := c.Rewind(t.Context(), rein.RewindRequest{}); err != nil || contentOf(c.path("checked")) != "(none)" {
		t.Errorf("%v; what the check wrote is left", err)
	}
}

func TestACheckThatKeepsFailingEndsTheTurn(t *testing.T) {
	for command, want := range map[string]string{"grep -q x a": "Exit code 1", "sleep 60": "did not end within 1s"} {
		settings := `{"verify": {"command": "` + command + `", "maxRetries": 1, "timeoutSeconds": 1}}`
		c := withFiles(t, rein.Options{Settings: settings}, map[string]string{"a": ""}, say("Done."), say("Really."))
		if ended := play(c.Send(t.Context(), "Go")).end(); ended.Stop != rein.StopCheckFailed || !strings.Contains(ended.Err.Error(), want) {
			t.Errorf("%s: %+v", command, ended)
		}
	}
}

func TestWhenNothingIsChecked(t *testing.T) {
	untrusted := map[string]string{".claude/settings.json": `{"verify": {"command": "false"}}`}
	withFiles(t, rein.Options{}, untrusted, say("1")).answers("Go", "1")
	withFiles(t, rein.Options{Verify: "false", PermissionMode: "plan"}, nil, say("1")).answers("Plan it", "1")
	withFiles(t, rein.Options{Verify: "false", AskUser: true}, nil, say("1")).answers("A question", "1")
}

func TestAFailedCheckIsQuotedFromItsEnd(t *testing.T) {
	options := rein.Options{Verify: "printf '%09000d%s' 0 THE-; echo END; false", Settings: `{"verify": {"maxRetries": 1}}`}
	withFiles(t, options, nil, say("1"), say("2")).fails("Go", "THE-END")
}

func TestTheVerificationAgentHasTheLastWord(t *testing.T) {
	c := withFiles(t, rein.Options{VerifyAgent: true}, nil, say("CLAIM"), say("Mended."), say("3"))
	verifier := c.model.Branch("The user has asked", say("I must end with VERDICT: PASS or FAIL.\nEVIDENCE\n**VERDICT: FAIL**"), say("All is well. Final verdict: passed"), say("Hm."))
	c.answers("THE-REQUEST", "Mended.")
	if first := verifier.Requests()[0]; !first.Has("THE-REQUEST") || !first.Has("CLAIM") || !c.lastRequestHas("EVIDENCE") {
		t.Errorf("the agent was asked %s", first.Raw)
	}
	c.fails("Again", "gave no verdict")
}

func TestACallWrittenAsTextPassesTheUsualGate(t *testing.T) {
	written := func(command string) scripted.Reply {
		return say(`On it. <tool_call>{"name": "shell", "arguments": {"cmd": "` + command + `",}}</tool_call>`)
	}
	options := rein.Options{Model: "anthropic/small", AllowedTools: []string{"Bash(touch *)"}}
	c := withFiles(t, options, nil, written("touch a"), written("mkdir b"), say("<tool_call>{"), say("Done."))
	events := play(c.Send(t.Context(), "Go"))
	decided := eventsOf[rein.CallDecided](events)
	if len(decided) != 2 || !decided[0].Allowed || decided[1].Allowed || events.end().Text != "Done." || !c.lastRequestHas("nothing was run") {
		t.Errorf("decided %+v, and ended with %+v", decided, events.end())
	}
	// A resume shows the model the call as it should have been made.
	next := newConsole(t, resumed(t, c.Session, c.options), say("1"))
	next.answers("Go on", "1")
	next.sent(0, `\"shell\"`)

	for _, options := range []rein.Options{{}, {Model: "anthropic/small", Settings: `{"smallModelHelp": "off"}`}} {
		withFiles(t, options, nil, written("touch a")).answers("Go", "<tool_call>")
	}
}
