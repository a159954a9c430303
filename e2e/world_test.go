// Package e2e drives the built binary, in a scratch home and project with a
// cleared environment, against a scripted model on loopback.
package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rein/rein/internal/scripted"
)

// binary is the rein under test: the one at REIN_TEST_BINARY, or else a new build.
var binary = os.Getenv("REIN_TEST_BINARY")

func TestMain(m *testing.M) {
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) { // As under nohup. rein would inherit that, but not a handler.
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
	if binary != "" {
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "rein-e2e-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	binary = filepath.Join(dir, "rein")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "../cmd/rein")
	build.Stderr = os.Stderr
	code := 1
	if build.Run() == nil {
		code = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(code)
}

// watchSources lists the source folders, which makes go test's cache depend on
// them: it cannot see that the binary does.
var watchSources = sync.OnceFunc(func() {
	_ = filepath.WalkDir("..", func(_ string, entry os.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return filepath.SkipDir
		}
		return nil
	})
})

type (
	reply  = scripted.Reply
	script = []scripted.Reply
	object = map[string]any
)

func bash(command string, more ...any) scripted.Part {
	return scripted.Call("Bash", append([]any{"command", command}, more...)...)
}
func read(path string) scripted.Part { return scripted.Call("Read", "file_path", path) }
func write(path, content string) scripted.Part {
	return scripted.Call("Write", "file_path", path, "content", content)
}

// steps is a script that makes each call in a reply of its own, and then answers.
func steps(calls ...scripted.Part) script {
	var s script
	for _, call := range calls {
		s = append(s, reply{call})
	}
	return append(s, reply{scripted.Say("Done.")})
}

// A world is a scratch machine: a home, a project, and a folder outside both.
type world struct {
	t                      *testing.T
	home, project, outside string
	// env is added to a minimal environment. An empty value unsets.
	env map[string]string
	// program, if it is set, runs in place of rein.
	program string
	// side answers the requests that offer no tools, if it is set.
	side func(*scripted.Request) scripted.Reply
}

// newWorld also makes the test parallel.
func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	watchSources()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t: t, home: filepath.Join(root, "home"), project: filepath.Join(root, "project"), outside: filepath.Join(root, "outside")}
	for _, dir := range []string{w.home, w.project, w.outside, filepath.Join(root, "tmp")} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	w.env = map[string]string{"PATH": os.Getenv("PATH"), "HOME": w.home, "TMPDIR": filepath.Join(root, "tmp"), "LANG": "C.UTF-8", "IS_SANDBOX": "1",
		"ANTHROPIC_API_KEY": "test-key", "ANTHROPIC_MODEL": "claude-sonnet-4-5", "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com", "GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com"}
	return w
}

// path resolves a name: ~/x is in the home, and anything else relative is in the project.
func (w *world) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.home, rest)
	} else if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.project, name)
}

func (w *world) write(name, content string) string {
	w.t.Helper()
	path := w.path(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		w.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		w.t.Fatal(err)
	}
	return path
}

// read returns a file's content, or "" if there is none.
func (w *world) read(name string) string {
	data, _ := os.ReadFile(w.path(name))
	return string(data)
}

func (w *world) exists(name string) bool {
	_, err := os.Lstat(w.path(name))
	return err == nil
}

// settings writes the user's settings.
func (w *world) settings(json string) { w.write("~/.claude/settings.json", json) }

// environ returns the environment, with every server that rein knows of set to url.
func (w *world) environ(url string) []string {
	all := map[string]string{"ANTHROPIC_BASE_URL": url, "OPENAI_BASE_URL": url + "/v1",
		"OLLAMA_HOST": url, "LLAMACPP_BASE_URL": url + "/v1", "LMSTUDIO_BASE_URL": url + "/v1", "VLLM_BASE_URL": url + "/v1",
		"GEMINI_BASE_URL": url + "/v1", "OPENROUTER_BASE_URL": url + "/v1", "DEEPSEEK_BASE_URL": url + "/v1",
		"ANTHROPIC_BEDROCK_BASE_URL": url, "ANTHROPIC_BEDROCK_MANTLE_BASE_URL": url, "ANTHROPIC_VERTEX_BASE_URL": url,
		"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}
	maps.Copy(all, w.env)
	var env []string
	for name, value := range all {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (w *world) sh(command string) string {
	w.t.Helper()
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Env = w.project, w.environ("")
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

func (w *world) commit() {
	w.sh("git init -q -b main && git add -A && git commit -q --allow-empty -m start")
}

// A run is one process of rein and its model.
type run struct {
	t              *testing.T
	cmd            *exec.Cmd
	model          *scripted.Model
	script         script
	stdout, stderr bytes.Buffer
	code           int
}

// prepare returns a run that has not started, so that a test can change its command.
func (w *world) prepare(s script, args ...string) *run {
	w.t.Helper()
	model, err := scripted.Start(s...)
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(model.Close)
	model.AnswerSide(w.side)
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*time.Minute)
	w.t.Cleanup(cancel)
	r := &run{t: w.t, model: model, script: s, cmd: exec.CommandContext(ctx, cmp.Or(w.program, binary), args...)}
	r.cmd.Dir, r.cmd.Env, r.cmd.Stdout, r.cmd.Stderr = w.project, w.environ(model.URL), &r.stdout, &r.stderr
	return r
}

// exec runs rein with exactly these arguments.
func (w *world) exec(s script, args ...string) *run {
	w.t.Helper()
	return w.prepare(s, args...).start().wait()
}

// launch starts a task with stream-json output.
func (w *world) launch(s script, flags ...string) *run {
	w.t.Helper()
	return w.prepare(s, append([]string{"-p", "Do the task.", "--output-format", "stream-json"}, flags...)...).start()
}

// run runs a task with stream-json output.
func (w *world) run(s script, flags ...string) *run {
	w.t.Helper()
	return w.launch(s, flags...).wait()
}

func (r *run) start() *run {
	r.t.Helper()
	if err := r.cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	return r
}

// wait fails the test if the model refused a request, or rein crashed.
func (r *run) wait() *run {
	r.t.Helper()
	_ = r.cmd.Wait()
	r.code = r.cmd.ProcessState.ExitCode()
	if faults := r.model.Faults(); len(faults) > 0 {
		r.t.Fatalf("the API would refuse a request: %s", faults[0])
	}
	if strings.Contains(r.stderr.String(), "goroutine ") {
		r.t.Fatalf("rein crashed:\n%s", &r.stderr)
	}
	return r
}

// ok requires success, with the whole script played.
func (r *run) ok() *run {
	r.t.Helper()
	if made := len(r.model.Requests()); r.code != 0 || made != len(r.script) {
		r.t.Fatalf("exit %d after %d of %d requests\nstderr: %s\nstdout: %.2000s", r.code, made, len(r.script), &r.stderr, &r.stdout)
	}
	return r
}

// fails requires exit 1, and each fragment in what rein printed.
func (r *run) fails(fragments ...string) *run {
	r.t.Helper()
	if r.code != 1 {
		r.t.Fatalf("exit %d, want 1\nstderr: %s\nstdout: %.2000s", r.code, &r.stderr, &r.stdout)
	}
	contains(r.t, r.stdout.String()+r.stderr.String(), fragments...)
	return r
}

// messages returns the lines of stream-json whose type or subtype is one of kinds, or all.
func (r *run) messages(kinds ...string) []object {
	r.t.Helper()
	return jsonLines(r.t, r.stdout.String(), kinds...)
}

// final returns the last result.
func (r *run) final() object {
	r.t.Helper()
	results := r.messages("result")
	if len(results) == 0 {
		r.t.Fatalf("there is no result\nstderr: %s", &r.stderr)
	}
	return results[len(results)-1]
}

// result returns what the model was told about a call.
func (r *run) result(call scripted.Part) (text string, isError bool) {
	r.t.Helper()
	for _, request := range r.model.Requests() {
		if result := request.Result(call); result != nil {
			return result.Content.Text(), result.IsError
		}
	}
	r.t.Fatalf("the model got no result for %+v", call)
	return "", false
}

// succeeded and failed check a call's result for fragments.
func (r *run) succeeded(call scripted.Part, fragments ...string) {
	r.t.Helper()
	r.check(call, false, fragments)
}
func (r *run) failed(call scripted.Part, fragments ...string) {
	r.t.Helper()
	r.check(call, true, fragments)
}

func (r *run) check(call scripted.Part, wantError bool, fragments []string) {
	r.t.Helper()
	text, isError := r.result(call)
	if isError != wantError {
		r.t.Errorf("is_error is %v for %+v: %.2000s", isError, call, text)
	}
	contains(r.t, text, fragments...)
}

// transcript returns the path of the only transcript.
func (w *world) transcript() string {
	w.t.Helper()
	paths, _ := filepath.Glob(w.path("~/.claude/projects/*/*.jsonl"))
	if len(paths) != 1 {
		w.t.Fatalf("want one transcript, have %v", paths)
	}
	return paths[0]
}

func jsonLines(t *testing.T, text string, kinds ...string) []object {
	t.Helper()
	var objects []object
	for line := range strings.Lines(text) {
		var o object
		if err := json.Unmarshal([]byte(line), &o); err != nil {
			t.Fatalf("%v in the line %.500q", err, line)
		}
		if len(kinds) == 0 || slices.ContainsFunc(kinds, func(kind string) bool { return o["type"] == kind || o["subtype"] == kind }) {
			objects = append(objects, o)
		}
	}
	return objects
}

func contains(t *testing.T, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Errorf("%q is missing from:\n%.3000s", fragment, text)
		}
	}
}

// eventually waits for a condition, and reports whether it came true.
func eventually(ctx context.Context, condition func() bool) bool {
	for end := time.Now().Add(30 * time.Second); ctx.Err() == nil && time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

// sandboxWorld skips the test unless bubblewrap and the programs work here.
func sandboxWorld(t *testing.T, programs ...string) *world {
	t.Helper()
	needSandbox(t, programs...)
	return newWorld(t)
}

func needSandbox(t *testing.T, programs ...string) {
	t.Helper()
	if out, err := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "true").CombinedOutput(); err != nil {
		t.Skipf("bubblewrap does not work here: %v %s", err, out)
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
}

func delegation(marker string, more ...any) scripted.Part {
	return scripted.Call("Agent", append([]any{"description", "Look at " + strings.ToLower(marker), "prompt", marker}, more...)...)
}

func isRunning(pid string) bool {
	n, _ := strconv.Atoi(strings.TrimSpace(pid))
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(n)).Output()
	return len(state) > 0 && !strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
}

// delegating is the script of a session that hands all its work to one agent.
func delegating(agent scripted.Part, calls ...scripted.Part) script {
	return append(append(script{{agent}}, steps(calls...)...), steps()...)
}

func (w *world) awaitPID(file string) (pid int) {
	w.t.Helper()
	if !eventually(w.t.Context(), func() bool { pid, _ = strconv.Atoi(strings.TrimSpace(w.read(file))); return pid > 0 }) {
		w.t.Fatalf("%s was not written", file)
	}
	return pid
}

func awaitEnd(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		isGone := func() bool { return !isRunning(strconv.Itoa(pid)) }
		if !eventually(t.Context(), isGone) {
			t.Errorf("process %d is still there", pid)
		}
	}
}
