package e2e

import (
	"strings"
	"testing"
)

func TestAStoredKeyIsUsedUntilItIsRemoved(t *testing.T) {
	w := newWorld(t)
	login := func(key string, args ...string) *run {
		r := w.prepare(nil, append([]string{"auth", "login"}, args...)...)
		r.cmd.Stdin = strings.NewReader(key)
		return r.start().wait()
	}
	contains(t, login("first\n").ok().stderr.String(), "not used while ANTHROPIC_API_KEY is set")
	delete(w.env, "ANTHROPIC_API_KEY")
	login("second\n", "anthropic").ok()
	login("").fails("the key is empty")
	login("k", "openai-chat", "--base-url", "nowhere").fails("base URL")
	if r := login("", "sk-in-the-wrong-place").fails("not a provider", "gemini"); strings.Contains(r.stderr.String(), "sk-") {
		t.Error("the key was repeated")
	}
	contains(t, w.exec(nil, "auth", "status").ok().stdout.String(), `"loggedIn": true`, `"authMethod": "api_key"`, w.path("~/.claude/rein/keys.json"))
	if got := w.run(steps()).ok().model.Requests()[0].Header.Get("X-Api-Key"); got != "second" {
		t.Errorf("the key was %q", got)
	}

	contains(t, w.exec(nil, "auth", "logout").ok().stdout.String(), "anthropic is removed")
	if r := w.exec(nil, "auth", "status"); r.code != 1 || !strings.Contains(r.stdout.String(), `"authMethod": "none"`) {
		t.Errorf("got %d and %s", r.code, &r.stdout)
	}
	contains(t, w.exec(nil, "permissions").ok().stdout.String(), "There are no rules")
}
