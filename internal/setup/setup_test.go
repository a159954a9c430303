package setup

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// scratch returns a workspace in a new project and home.
func scratch(t *testing.T, flags Flags) *Workspace {
	t.Helper()
	flags.Dir, flags.Env = t.TempDir(), flags.Env.With("PATH="+os.Getenv("PATH"), "HOME="+t.TempDir())
	w, err := FindWorkspace(flags)
	must(t, err)
	return w
}

func load(t *testing.T, w *Workspace) *Setup {
	t.Helper()
	s, err := Load(w.Flags)
	must(t, err)
	return s
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWithheldIsWholeAndRunsNothing(t *testing.T) {
	w := scratch(t, Flags{})
	git := func(args ...string) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = w.Root, w.Flags.Env
		must(t, cmd.Run())
	}
	git("init")
	git("remote", "add", "origin", "../elsewhere")
	project := filepath.Join(w.Root, ".claude", "settings.json")
	write(t, project, `{"permissions": {"deny": ["Bash(rm *)"]}, "theme": "dark"}`)
	if got := load(t, w).Withheld(); len(got) > 0 {
		t.Errorf("nothing needs trust, yet got %q", got)
	}
	long := "echo " + strings.Repeat("a", 5000) + "; touch ran"
	write(t, project, fmt.Sprintf("{\"env\": {\"GIT_CONFIG_KEY_0\": \"core.pager\"},\n\"statusLine\": {\"type\": \"command\", \"command\": %q}}", long))
	git("config", "core.fsmonitor", "touch ran")
	hook := filepath.Join(w.Root, ".git", "hooks", "post-index-change")
	write(t, hook, "touch ran")
	want := []string{"env.GIT_CONFIG_KEY_0 = core.pager (" + project + ":1)", "statusLine.command = " + long + " (" + project + ":2)",
		"git: core.fsmonitor = touch ran (" + filepath.Join(w.Root, ".git", "config") + ")", "git status may run the hook " + hook}
	if got := load(t, w).Withheld(); !slices.Equal(got, want) {
		t.Errorf("got %.200q", got)
	}
	if _, err := os.Stat(filepath.Join(w.Root, "ran")); err == nil {
		t.Error("a command ran")
	}
	must(t, w.TrustStore.Set(w.TrustKey, true))
	if got := load(t, w).Withheld(); len(got) > 0 {
		t.Errorf("the folder is trusted, yet got %.200q", got)
	}
}

func TestStatusLine(t *testing.T) {
	const line = `{"statusLine": {"type": "command", "command": "date", "padding": 2, "refreshInterval": 5}}`
	for _, c := range []struct {
		name, file, managed string
		flags               Flags
		on                  bool
	}{
		{name: "untrusted", file: line},
		{name: "trusted", file: line, flags: Flags{Trust: true}, on: true},
		{name: "hooks off", file: line, flags: Flags{Trust: true, Settings: `{"disableAllHooks": true}`}},
		{name: "managed only", file: line, flags: Flags{Trust: true}, managed: `{"allowManagedHooksOnly": true}`},
		{name: "managed", file: `{"disableAllHooks": true}`, flags: Flags{Trust: true}, managed: line, on: true},
	} {
		w := scratch(t, c.flags)
		w.Sources.ManagedDir = t.TempDir()
		write(t, filepath.Join(w.Sources.ManagedDir, "managed-settings.json"), c.managed)
		write(t, filepath.Join(w.Root, ".claude", "settings.json"), c.file)
		s, err := w.Load()
		must(t, err)
		if command, padding, refresh := s.StatusLine(); (command == "date") != c.on || c.on && (padding != 2 || refresh != 5*time.Second) {
			t.Errorf("%s: got %q, %d, %s", c.name, command, padding, refresh)
		}
	}
}

func TestLocalModelsListsEveryServer(t *testing.T) {
	serve := func(body string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }))
		t.Cleanup(server.Close)
		return server.URL
	}
	w := scratch(t, Flags{Env: []string{"OLLAMA_HOST=" + serve(`{"data": [{"id": "a"}, {"id": "b"}]}`),
		"VLLM_BASE_URL=" + serve("{}"), "LLAMACPP_BASE_URL=" + serve("no model server"), "LMSTUDIO_BASE_URL=" + serve(`{"data": [{"id": "maker/c"}]}`)}})
	if got := load(t, w).LocalModels(t.Context()); !slices.Equal(got, []string{"ollama/a", "ollama/b", "lmstudio/maker/c"}) {
		t.Errorf("got %q", got)
	}
}

func TestWelcomed(t *testing.T) {
	w := scratch(t, Flags{})
	before := w.Welcomed()
	if must(t, w.SetWelcomed()); before || !load(t, w).Welcomed() {
		t.Error("only the marker may make it true")
	}
}
