package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

// mcpPeer returns the script of one of the MCP project's own packages.
// docs/testing.md says how to run these tests.
func mcpPeer(t *testing.T, name string) string {
	t.Helper()
	modules := os.Getenv("REIN_TEST_PEERS")
	if modules == "" {
		t.Skip("REIN_TEST_PEERS is not set")
	}
	script := filepath.Join(modules, "@modelcontextprotocol", name, "dist", "index.js")
	if _, err := os.Stat(script); err != nil {
		t.Fatal(err)
	}
	return script
}

// node starts a script, which ends with the test.
func (w *world) node(args ...string) (cmd *exec.Cmd, output *bytes.Buffer) {
	w.t.Helper()
	cmd, output = exec.CommandContext(w.t.Context(), "node", args...), &bytes.Buffer{}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.outside, w.environ(""), output, output
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _ = cmd.Wait() })
	return cmd, output
}

// listening starts a script that serves on $PORT, and returns its address.
func (w *world) listening(args ...string) string {
	w.t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		w.t.Fatal(err)
	}
	address := free.Addr().String()
	free.Close()
	_, w.env["PORT"], _ = strings.Cut(address, ":")
	w.node(args...)
	if !eventually(w.t.Context(), func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}) {
		w.t.Fatalf("%s does not listen", args)
	}
	return "http://" + address
}

// answerForms has a hook accept each form of a server with some content.
func (w *world) answerForms(content string) {
	answer := w.write(w.outside+"/answer.json", `{"hookSpecificOutput": {"hookEventName": "Elicitation", "action": "accept", "content": `+content+`}}`)
	w.settings(fmt.Sprintf(`{"hooks": {"Elicitation": [{"hooks": [{"type": "command", "command": "cat %s"}]}]}}`, answer))
}

func TestPeersEverything(t *testing.T) {
	server := mcpPeer(t, "server-everything")
	t.Parallel()
	for transport, target := range map[string]func(*world) []string{
		"stdio": func(*world) []string { return []string{"node", server, "stdio"} },
		"sse":   func(w *world) []string { return []string{w.listening(server, "sse") + "/sse"} },
		"http":  func(w *world) []string { return []string{w.listening(server, "streamableHttp") + "/mcp"} },
	} {
		t.Run(transport, func(t *testing.T) {
			w := newWorld(t)
			w.mcp(append([]string{"add", "-t", transport, "all"}, target(w)...)...).ok()
			w.answerForms(`{"name": "Ada-of-the-hook"}`)
			call := func(name string, pairs ...any) scripted.Part { return scripted.Call("mcp__all__"+name, pairs...) }
			sum, image, roots, form := call("get-sum", "a", 40, "b", 2), call("get-tiny-image"), call("get-roots-list"), call("trigger-elicitation-request")
			structured, slow := call("get-structured-content", "location", "Chicago"), call("trigger-long-running-operation", "duration", 0.3, "steps", 3)
			list, resource := scripted.Call("ListMcpResourcesTool"), scripted.Call("ReadMcpResourceTool", "server", "all", "uri", "demo://resource/dynamic/text/7")
			r := w.run(steps(sum, image, structured, slow, roots, form, list, resource), "--allowedTools", "mcp__all", "ListMcpResourcesTool", "ReadMcpResourceTool").ok()
			r.succeeded(sum, "42")
			r.succeeded(structured, "temperature")
			r.succeeded(slow, "completed")
			r.succeeded(roots, "file://"+w.project)
			r.succeeded(form, "Ada-of-the-hook")
			r.succeeded(list, "demo://resource/static/document/")
			r.succeeded(resource, "Resource 7")
			has(t, r.model.Requests()[2], []string{"image/png", "iVBOR"})

			// Progress goes to screens only, so it is watched through the Go API. A busy machine skips some.
			if shown := w.progressOf(slow); !strings.Contains(shown, "33%") && !strings.Contains(shown, "67%") {
				t.Errorf("the progress was %q", shown)
			}
			r = w.exec(steps(), "-p", "/mcp__all__args-prompt Lisbon").ok()
			has(t, r.model.Requests()[0], []string{"weather in Lisbon"})
		})
	}
}

// progressOf returns all that a session shows of a call while it runs.
func (w *world) progressOf(call scripted.Part) (shown string) {
	w.t.Helper()
	session, err := rein.Open(w.t.Context(), rein.Options{Dir: w.project, Env: w.prepare(steps(call)).cmd.Env, AllowedTools: []string{"mcp__all"}})
	if err != nil {
		w.t.Fatal(err)
	}
	defer session.Close()
	for e := range session.Send(w.t.Context(), "Go.") {
		if output, ok := e.(rein.CallOutput); ok {
			shown += output.Tail + "\n"
		}
	}
	return shown
}

// conformanceMisses are the scenarios that rein fails, with what it says. docs/mcp.md explains each.
func conformanceMisses() map[string]string {
	return map[string]string{
		"auth/cross-app-access-complete-flow": "cannot sign in",
	}
}

func TestPeersConformance(t *testing.T) {
	suite := mcpPeer(t, "conformance")
	t.Parallel()
	list := exec.Command("node", suite, "list", "--client")
	list.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	listing, err := list.Output()
	if err != nil || !bytes.Contains(listing, []byte("- initialize")) {
		t.Fatalf("the scenarios cannot be listed, which takes Node 22: %v", err)
	}
	for line := range strings.Lines(string(listing)) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "-" {
			t.Run(words[1], func(t *testing.T) { runScenario(newWorld(t), suite, words[1]) })
		}
	}
}

// runScenario gives the suite a client that only hands the server's address to
// this test, and then exits as it is told.
func runScenario(w *world, suite, scenario string) {
	given, done := w.outside+"/given", w.outside+"/done"
	w.sh("mkfifo " + done)
	verdict, err := os.OpenFile(done, os.O_RDWR, 0)
	if err != nil {
		w.t.Fatal(err)
	}
	defer verdict.Close()
	w.write(w.outside+"/client", `printf '%s\n%s' "$1" "$MCP_CONFORMANCE_CONTEXT" >part && mv part given; read code <done; exit "$code"`)
	cmd, report := w.node(suite, "client", "--scenario", scenario, "--command", "sh client", "--timeout", "90000")
	if !eventually(w.t.Context(), func() bool { return w.exists(given) }) {
		w.t.Fatal("the scenario did not start")
	}
	address, context, _ := strings.Cut(w.read(given), "\n")
	said, code := w.useServer(scenario, address, context)
	fmt.Fprintln(verdict, code)
	err = cmd.Wait()
	if why, misses := conformanceMisses()[scenario]; misses != (err != nil) || !strings.Contains(said, why) {
		w.t.Errorf("a miss is expected: %v; the suite ends with: %v\nrein said: %s\n%s", misses, err, said, report)
	}
}

// useServer does what a user would: it adds the server, calls its tool, and signs in whenever rein says so.
func (w *world) useServer(scenario, address, context string) (said string, code int) {
	var client struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
		Key    string `json:"private_key_pem"`
	}
	_ = json.Unmarshal([]byte(context), &client) // Most scenarios have none.
	oauth := object{"clientId": client.ID, "privateKey": client.Key, "clientMetadataUrl": "https://conformance-test.local/client-metadata.json"}
	if strings.Contains(scenario, "client-credentials") {
		oauth["grantType"] = "client_credentials"
	}
	entry, _ := json.Marshal(object{"type": "http", "url": address, "oauth": oauth})
	w.env["MCP_CLIENT_SECRET"], w.env["BROWSER"] = client.Secret, "node -e fetch(process.argv[1])"
	w.mcp("add-json", "peer", string(entry), fmt.Sprint("--client-secret=", client.Secret != "")).ok()
	w.answerForms("{}")

	call, known := map[string]scripted.Part{
		"tools_call":                          scripted.Call("mcp__peer__add_numbers", "a", 1, "b", 2),
		"elicitation-sep1034-client-defaults": scripted.Call("mcp__peer__test_client_elicitation_defaults"),
		"sse-retry":                           scripted.Call("mcp__peer__test_reconnection"),
		"initialize":                          scripted.Call("Glob", "pattern", "*"),
	}[scenario]
	if !known {
		call = scripted.Call("mcp__peer__test-tool")
	}
	const patience = 2
	for logins := 0; ; logins++ {
		r := w.run(steps(call), "--allowedTools", "mcp__peer").ok()
		result, failed := r.result(call)
		if said = result + r.stderr.String(); !failed && r.stderr.Len() == 0 {
			return said, 0
		} else if logins == patience || !strings.Contains(said, "rein mcp login peer") {
			return said, 1
		}
		if login := w.mcp("login", "peer"); login.code != 0 {
			return login.stderr.String(), 1
		}
	}
}
