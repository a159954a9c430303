//go:build unix

package checkpoint

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein/internal/environ"
)

// A world is a scratch folder that holds a project, a home and a store.
type world struct {
	*Store
	t         testing.TB
	top, work string
}

func newWorld(t testing.TB, tune ...func(*Config)) *world {
	t.Helper()
	top := resolveLinks(t.TempDir())
	w := worldAt(t, top, tune...)
	must(t, os.Mkdir(w.work, 0o755))
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+rwx", top).Run() })
	return w
}

func worldAt(t testing.TB, top string, tune ...func(*Config)) *world {
	w := &world{t: t, top: top, work: filepath.Join(top, "work")}
	config := Config{
		Dir: filepath.Join(top, "home", "checkpoints"), SessionID: "session",
		Folders: func() []string { return []string{w.work} },
		Env: environ.Env{
			"HOME=" + filepath.Join(top, "home"), "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
			"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com",
		},
	}
	for _, f := range tune {
		f(&config)
	}
	w.Store = New(config)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) restart() {
	w.t.Helper()
	must(w.t, w.Close())
	w.Store = New(w.config)
}

func (w *world) at(name string) string { return filepath.Join(w.work, name) }

// sh runs a script as the user.
func (w *world) sh(script string) string {
	w.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = w.work, w.config.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (w *world) needGit() {
	if _, err := exec.LookPath("git"); err != nil {
		w.t.Skip("git is not installed")
	}
}

// agent runs a script as the agent.
func (w *world) agent(script string, named ...string) Outcome {
	w.t.Helper()
	var paths []string
	for _, name := range named {
		paths = append(paths, w.at(name))
	}
	return w.In(nil).AroundCommand(w.t.Context(), "call", paths, func() { w.sh(script) })
}

// edit writes a file as the editing tools do.
func (w *world) edit(name, text string) Outcome {
	w.t.Helper()
	return w.AroundFile(w.t.Context(), "call", w.at(name), func() {
		must(w.t, os.MkdirAll(filepath.Dir(w.at(name)), 0o755))
		must(w.t, os.WriteFile(w.at(name), []byte(text), 0o644))
	})
}

func (w *world) preview(prompt string, later ...string) *Plan {
	w.t.Helper()
	plan, err := w.Plan(w.t.Context(), prompt, later...)
	must(w.t, err)
	return plan
}

// apply checks that Apply does just what the plan says.
func (w *world) apply(plan *Plan, force bool) *Plan {
	w.t.Helper()
	result, err := w.Apply(w.t.Context(), plan, force)
	must(w.t, err)
	done, left := len(plan.Changes), len(plan.Conflicts)
	if force {
		done, left = len(plan.forced), 0
	}
	if len(result.Changes) != done || len(result.Left) != left {
		w.t.Fatalf("the plan was\n%s\nbut the result is %+v", w.show(plan), result)
	}
	return plan
}

func (w *world) rewind(prompt string) *Plan {
	w.t.Helper()
	return w.apply(w.preview(prompt), false)
}

func (w *world) redo(force bool) *Plan {
	w.t.Helper()
	plan, err := w.PlanRedo(w.t.Context())
	must(w.t, err)
	return w.apply(plan, force)
}

// show lists a plan, one path to a line.
func (w *world) show(plan *Plan) string {
	var lines []string
	for _, c := range plan.Changes {
		lines = append(lines, fmt.Sprintf("%s %s", c.Action, c.Path))
	}
	for _, c := range plan.Conflicts {
		lines = append(lines, fmt.Sprintf("conflict %s: %s", c.Path, c.Reason))
	}
	for _, g := range plan.NotCovered {
		lines = append(lines, "gap "+g.String())
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), w.work+"/", "")
}

func (w *world) wantPlan(plan *Plan, lines ...string) {
	w.t.Helper()
	if got, want := w.show(plan), strings.Join(lines, "\n"); got != want {
		w.t.Fatalf("the plan is\n%s\nwant\n%s", got, want)
	}
}

// tree describes every path in the scratch folder but the home, without the
// help of the code under test.
func (w *world) tree() map[string]string {
	w.t.Helper()
	tree := map[string]string{}
	must(w.t, filepath.WalkDir(w.top, func(path string, d fs.DirEntry, err error) error {
		if path == filepath.Join(w.top, "home") {
			return fs.SkipDir
		}
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		var content []byte
		if d.Type().IsRegular() {
			content, err = os.ReadFile(path)
		}
		target, _ := os.Readlink(path)
		name, _ := filepath.Rel(w.work, path)
		tree[name] = fmt.Sprintf("%v %s%s", info.Mode(), content, target)
		return err
	}))
	return tree
}

func treeDiff(got, want map[string]string) (diff string) {
	all := maps.Clone(got)
	maps.Copy(all, want)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if got[name] != want[name] {
			diff += fmt.Sprintf("\n%q is %.60q, want %.60q", name, got[name], want[name])
		}
	}
	return diff
}

func (w *world) wantTree(want map[string]string) {
	w.t.Helper()
	if diff := treeDiff(w.tree(), want); diff != "" {
		w.t.Fatal(diff)
	}
}

func (w *world) wantOutput(script, want string) {
	w.t.Helper()
	if got := strings.Join(strings.Fields(w.sh(script)), " "); got != want {
		w.t.Fatalf("%s gives %q, want %q", script, got, want)
	}
}

func wantNotice(t testing.TB, outcome Outcome, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(outcome.Notices, "\n"), part) {
			t.Fatalf("no notice holds %q: %q", part, outcome.Notices)
		}
	}
}

// many is a script that fills a folder beyond what is covered if it is ignored.
func many(folder string) string {
	return fmt.Sprintf(`mkdir -p %s; i=0; while [ $i -le %d ]; do echo $i > %[1]s/$i; i=$((i+1)); done; `, folder, maxIgnoredEntries)
}
