//go:build unix

package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/scripted"
)

func checkout(t *testing.T) string {
	t.Helper()
	top, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	return top
}

func TestAnInstalledReinNeedsNoCheckout(t *testing.T) {
	w := newWorld(t)
	w.env["CHECKOUT"], w.env["BUILT"], w.env["REIN"] = checkout(t), binary, filepath.Join(w.outside, "rein")
	if exec.Command("bwrap", "--dev-bind", "/", "/", "true").Run() != nil {
		t.Skip("it needs bwrap, to hide the checkout")
	}
	w.program = w.write(w.outside+"/installed", "#!/bin/sh\n"+`exec bwrap --die-with-parent --dev-bind / / --tmpfs "$CHECKOUT" "$REIN" "$@"`)
	w.sh(`cp "$BUILT" "$REIN" && chmod +x ../outside/installed`)

	contains(t, w.exec(nil, "demo").ok().stdout.String(), "all 4 tests pass")

	look, search := bash(`ls -A "$CHECKOUT" | wc -l; echo made >file`), scripted.Call("Manual", "page", "install")
	r := w.prepare(steps(look, scripted.Call("Agent", "description", "Ask", "prompt", "HOW", "subagent_type", "rein-guide")), "-p", "/review", "--dangerously-skip-permissions")
	guide := r.model.Branch("HOW", reply{search}, reply{scripted.Say("So.")})
	if text, _ := r.start().wait().ok().result(look); strings.TrimSpace(text) != "0" || w.read("file") != "made\n" {
		t.Errorf("the command saw %q files of the checkout, and wrote %q", text, w.read("file"))
	}
	if !r.model.Requests()[0].Has("Look for defects") {
		t.Error("the bundled skill did not reach the model")
	}
	contains(t, guide.Requests()[1].Result(search).Content.Text(), "go install")

	term := w.terminal(steps(), "Hello")
	term.waitFor("Run commands in a sandbox?")
	term.press("2")
	term.waitFor("Done.")

	server := w.served(nil)
	for _, path := range []string{"/", "/marked/marked.js"} {
		if file, err := server.call(t.Context(), http.MethodGet, path, ""); err != nil {
			t.Errorf("%s: %v %.100s", path, err, file.Raw)
		}
	}
}

// go install MODULE@VERSION builds from a zip of the repository, which leaves out some
// files and refuses others. To compile that would take a minute, so its files are compared.
func TestAnInstalledModuleHasEveryFile(t *testing.T) {
	const module = "github.com/rein/rein"
	w := newWorld(t)
	w.env["CHECKOUT"] = checkout(t)
	w.sh(`git init -q && git --work-tree="$CHECKOUT" add -A && git commit -qm all && git tag v0.9.9 &&
		git config --global "url.file://$PWD.insteadOf" https://` + module)
	w.env["GOPROXY"], w.env["GONOSUMDB"], w.env["GOFLAGS"], w.env["GOMODCACHE"] = "direct", module, "-modcacherw", w.outside
	w.env["GIT_ALLOW_PROTOCOL"], w.env["GOTOOLCHAIN"] = "file", "local"
	unpacked := gjson.Get(w.sh("go mod download -json "+module+"@v0.9.9"), "Dir").Str

	files := func(dir string) string {
		list := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{if .Main}}{{$.GoFiles}} {{$.EmbedFiles}}{{end}}{{with .Replace}}REPLACED{{end}}{{end}}", "./cmd/rein")
		list.Dir, list.Env = dir, append(os.Environ(), "GOWORK=off")
		out, err := list.CombinedOutput()
		if err != nil || strings.Contains(string(out), "REPLACED") { // go install takes no module with a replacement.
			t.Fatalf("%v\n%s", err, out)
		}
		return string(out)
	}
	contains(t, files(unpacked), strings.Split(files(".."), "\n")...)
}

func TestTheWorkflowsAreValid(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("actionlint"); err != nil {
		t.Skip("actionlint is not installed")
	}
	if out, err := exec.Command("actionlint", "../.github/workflows/ci.yml", "../.github/workflows/release.yml").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
