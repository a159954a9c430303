package e2e

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

// fakeLlama downloads, loads, and then passes requests with its key on to the scripted model.
const fakeLlama = `#!/usr/bin/env python3
import http.server, os, sys, urllib.request
open("started", "a").write(" ".join(sys.argv[1:]) + "\n")
open("pid", "w").write(str(os.getpid()))
if "a/broken" in sys.argv:
    sys.exit("failed to load \x1b[31mthe model")
for percent in (1, 2, 42, 100):
    if sys.stdout.isatty():
        print("\r\x1b[2KDownloading m.gguf ==== %d%%" % percent, end="", flush=True)
class Handler(http.server.BaseHTTPRequestHandler):
    loading = True
    def answer(self, status, body, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body)
    def do_GET(self):
        self.answer(503 if Handler.loading else 200, b'{"default_generation_settings": {"n_ctx": 8192}}')
        Handler.loading = False
    def do_POST(self):
        assert self.headers["Authorization"] == "Bearer " + os.environ["LLAMA_API_KEY"]
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(200, urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + self.path, body).read(), "text/event-stream")
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[sys.argv.index("--port") + 1])), Handler).serve_forever()
`

func worldWithLlama(t *testing.T) *world {
	w := newWorld(t)
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	w.write("~/llama-server.py", fakeLlama)
	w.sh("mkdir ~/bin && install ~/llama-server.py ~/bin/llama-server")
	w.env["PATH"] = w.path("~/bin") + ":" + os.Getenv("PATH")
	return w
}

func (w *world) llamaEnds() bool {
	pid, _ := strconv.Atoi(w.read("pid"))
	return pid > 0 && eventually(w.t.Context(), func() bool {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
		return len(state) == 0 || state[0] == 'Z'
	})
}

func TestALocalModelIsStartedAndStopped(t *testing.T) {
	w := worldWithLlama(t)
	r := w.run(steps(bash("env")), "--model", "local", "--allowedTools", "Bash").ok()
	contains(t, r.stderr.String(), "Downloading the model: 42%")
	contains(t, w.read("started"), "--host 127.0.0.1", "-hf unsloth/Qwen3")
	if last := r.model.Requests()[1]; last.Has("LLAMA_API_KEY") || strings.Contains(r.stderr.String(), " 2%") || !w.llamaEnds() {
		t.Errorf("stderr has %q", r.stderr.String())
	}

	delete(w.env, "ANTHROPIC_MODEL")
	w.settings(`{"localModel": "~/m.gguf"}`)
	w.write("~/m.gguf", "")
	w.run(steps(), "--continue").ok()
	contains(t, w.read("started"), "--model "+w.path("~/m.gguf"))
}

func TestALocalModelDoesNotOutliveARein(t *testing.T) {
	w, asked := worldWithLlama(t), make(chan struct{})
	r := w.launch(script{{scripted.Do(func(ctx context.Context) { close(asked); <-ctx.Done() })}}, "--model", "local/a/b:Q8_0")
	<-asked
	_ = r.cmd.Process.Signal(syscall.SIGKILL)
	if r.wait(); !w.llamaEnds() {
		t.Error("the server is left running")
	}
}

func TestALocalModelThatDiesIsStartedAgain(t *testing.T) {
	w := worldWithLlama(t)
	r := w.run(steps(bash("kill -9 $(cat pid)")), "--model", "local/a/b", "--allowedTools", "Bash").ok()
	contains(t, r.stderr.String(), "rein starts it again")
	if strings.Count(w.read("started"), "\n") != 2 || !w.llamaEnds() {
		t.Errorf("it was started with %q", w.read("started"))
	}
}

func TestALocalModelThatCannotStartSaysWhy(t *testing.T) {
	w := worldWithLlama(t)
	w.run(nil, "--model", "local/a/broken").fails("exit code 1", "failed to load the model")
	w.run(nil, "--model", "local/missing.gguf").fails("cannot be read")
	w.run(nil, "--model", "local/--help").fails("is no local model")

	delete(w.env, "ANTHROPIC_MODEL")
	w.write(".claude/settings.json", `{"model": "local"}`)
	if w.run(steps()).ok(); strings.Count(w.read("started"), "\n") != 1 {
		t.Error("an untrusted folder has started a download")
	}
	w.env["PATH"] = w.outside
	w.run(nil, "--model", "local").fails("install llama.cpp")
}
