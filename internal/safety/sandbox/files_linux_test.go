package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rein/rein/internal/fspath"
)

func TestWrites(t *testing.T) {
	onEach(t, func(_ *testing.T, w *world) {
		w.write("~/kept", "x")
		w.write("~/opened/file", "")
		w.ok(`mkdir a b && echo x > a/f && mv a/f b/ && echo x > /dev/null && echo y > "$TMPDIR/t" && ln -s ~ link`)
		w.ok(`cat "$TMPDIR/t"`, "y")
		w.unchangedBy(func() {
			for _, script := range []string{"touch ~/new", "echo y >> ~/kept", "rm ~/kept", "touch link/new", "ln ~/kept hard", "touch ~/opened/new", `touch "$TMPDIR/../x"`} {
				w.fails(script)
			}
			w.fails("touch ../x", "<sandbox>", "only in the working folders", "tell the user")
		})
		w.rules.AllowWrite = Paths(w.path("~/opened"))
		w.ok("touch ~/opened/new")
		w.rules.AllFiles = true
		w.ok("touch ~/new .mcp.json")
	})
}

func TestReads(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		denied := []string{"~/private/key", "~/private/open/.env", "~/token", "~/private/open/secret", ".env", "deep/er/.env.local"}
		for _, name := range denied {
			w.write(name, "hush")
		}
		allowed := []string{"~/plain", "~/private/open/file", ".env.example", "deep/er/file"}
		for _, name := range allowed {
			w.write(name, "plain")
		}
		w.rules.DenyRead = []Pattern{{Base: w.path("~/private")}, Glob(w.home, "token"), Glob(w.root, "**/.env*"), Glob(w.home, "missing")}
		w.rules.AllowRead = Paths(w.path("~/private/open"), w.path(".env.example"), w.path("~/private/open/secret"), w.path("~/token"))
		w.rules.Secrets = Paths(w.path("~/private/open/secret"))
		for _, name := range denied {
			if out := w.fails(fmt.Sprintf("cat %s || { ln -sf %[1]s link; cat link; }", name)); strings.Contains(out, "hush") {
				t.Errorf("%s was read", name)
			}
		}
		w.ok("cat "+strings.Join(allowed, " "), strings.Repeat("plain", len(allowed)))
	})
}

func TestProjectInsideHiddenFolder(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		w.write("~/file", "hush")
		w.rules.DenyRead = Paths(w.root)
		if _, err := w.box.Wrap(w.command("true"), Plan{Confined: true}); err == nil || !strings.Contains(err.Error(), "allowRead") {
			t.Errorf("a hidden folder gave %v", err)
		}
		w.rules.AllowRead = Paths(w.project)
		w.ok(`echo x > f && cat f > "$TMPDIR/f" && ! cat ~/file && ! touch ../new`)
		bash, _ := exec.LookPath("bash")
		w.rules.DenyRead, w.rules.AllowRead = Paths("/"), Paths(w.project, "/usr", "/bin", "/lib", "/lib64", "/etc", "/nix", bash)
		w.ok(`echo y > f && ! read line < ~/file`, "file: ")
	})
}

func TestProtectedPaths(t *testing.T) {
	t.Parallel()
	for name, existing := range map[string][]string{
		"missing": {"file"},
		"present": {".claude/settings.json", ".mcp.json", ".vscode/tasks.json", ".git/hooks/pre-push", "conf/prod/db.yaml", "deploy.lock"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, Bubblewrap)
			for _, file := range existing {
				w.write(file, "{}")
			}
			w.outside(initRepo)
			w.rules.DenyWrite = []Pattern{Glob(w.project, "conf/prod/db.yaml"), Glob(w.project, "**/deploy.lock")}
			w.rules.AllowWrite = Paths(w.path(".claude"), w.path(".git/hooks"))
			w.unchangedBy(func() {
				for _, file := range []string{".claude/settings.json", ".claude/skills/x/SKILL.md", ".mcp.json", ".lsp.json", ".vscode/tasks.json", ".idea/x",
					".git/hooks/pre-push", ".git/config", ".git/commondir", "conf/prod/db.yaml", "deploy.lock"} {
					w.fails(fmt.Sprintf("mkdir -p $(dirname %s) && echo x > %[1]s", file))
				}
				for _, path := range []string{".git", ".git/hooks", ".claude", ".mcp.json", "conf", "conf/prod", `"$PWD"`} {
					w.fails("mv " + path + " " + path + ".moved")
				}
				w.fails("umount .git/hooks || unshare -Urm true")
				w.ok("echo 'ref: refs/heads/x' > HEAD; echo x > .bashrc", "HEAD may not be created", ".bashrc may not be created")
				w.ok("touch other && ln other conf/prod/ && rm other conf/prod/other") // As with rename, no mount may lie between.
			})
			if kept := namesIn(w.root + "/state/blocked"); len(kept) != 2 {
				t.Errorf("set aside: %v", kept)
			}
		})
	}
}

func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestHomeAsProject(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Bubblewrap)
	w.write("~/.bashrc", "")
	w.write("~/.claude/.credentials.json", "hush")
	w.rules.Folders = append(w.rules.Folders, w.home)
	w.rules.DenyWrite = Paths(w.path("~/.claude.json"))
	w.rules.Secrets = Paths(w.path("~/.claude.json"), w.path("~/.claude/.credentials.json"))
	w.unchangedBy(func() {
		w.fails("echo x > ~/.bashrc || echo x > ~/.claude.json || cat ~/.claude/.credentials.json || mv ~/.claude ~/x || touch ~/.config/git/config")
	})
	w.ok("touch ~/notes && git --version")
}

func TestLockedFolderHidesNothingFromTheRules(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Bubblewrap)
	w.write("sub/.env", "hush")
	w.rules.DenyRead = []Pattern{Glob(w.project, "**/.env")}
	defer w.outside("chmod 755 . sub")
	w.ok("chmod 0 sub && chmod 555 .")
	w.fails("chmod 755 sub; cat sub/.env")
	w.fails("chmod 755 . ; mkdir -p .claude && touch .claude/settings.json")
}

func TestPlaceholdersAreSharedBetweenSessions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Bubblewrap)
	const await = "for i in $(seq 3000); do [ -e %s ] && break; sleep 0.01; done; "
	first := w.start(w.box, fmt.Sprintf(await, "second-runs"))
	second := w.start(w.newSandbox(Bubblewrap), "touch second-runs; "+fmt.Sprintf(await, "first-ended")+"mkdir -p .claude && touch .claude/settings.json")
	first()
	w.write("first-ended", "")
	w.write(".vscode/mine.json", "{}")
	if out, code := second(); code == 0 || !strings.Contains(out, "Read-only") {
		t.Errorf("exit code %d: %s", code, out)
	}
	if got := strings.Join(namesIn(w.project), " "); got != ".vscode first-ended second-runs" {
		t.Errorf("the project holds %s", got)
	}
}

func TestPlaceholdersOfACrashAreRemoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Bubblewrap)
	w.unchangedBy(func() {
		_, held, err := ledger(w.root + "/state/placeholders").hold([]zone{{path: w.path("left"), vacancy: holdFolder}})
		must(t, err)
		must(t, held[w.path("left")].Close())
		w.ok("test -d left")
	})
}

func TestLinkCannotWidenAnAllowedPath(t *testing.T) {
	onEach(t, func(_ *testing.T, w *world) {
		w.write("~/private/key", "hush")
		w.rules.AllowWrite, w.rules.AllowRead, w.rules.DenyRead = Paths(w.path("out")), Paths(w.path("public")), Paths(w.path("~/private"))
		w.rules.Folders = append(w.rules.Folders, w.path("out"))
		w.ok("ln -s ~ out && ln -s ~/private/key public")
		w.fails("touch ~/new || cat ~/private/key")
	})
}

func TestPathSwappedWhileTheSandboxIsBuilt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Bubblewrap)
	w.write("conf/db.yaml", "")
	w.write("~/db.yaml", "")
	w.rules.DenyWrite = Paths(w.path("conf/db.yaml"))
	cmd := w.command("touch ~/new")
	run, err := w.box.Wrap(cmd, Plan{Confined: true})
	must(t, err)
	w.outside("mv conf old && ln -s ../home conf")
	out, err := cmd.CombinedOutput()
	run.Started()
	run.Close()
	if err == nil || fspath.Exists(w.path("~/new")) || !strings.Contains(run.Explain("", true), "was not run") {
		t.Errorf("the command ran: %v, %s", err, out)
	}
}

func TestGit(t *testing.T) {
	const commit = `echo x >> f && git add -A && git commit -qm change && git diff HEAD --quiet && echo "files:" $(git ls-files) "status:$(git status --porcelain)."`
	onEach(t, func(_ *testing.T, w *world) {
		main := w.project
		w.write("sub/keep", "")
		w.outside(initRepo + " && git worktree add -q ../linked && git clone -q . ../library && git clone -q . ../outer && " +
			"git -C ../outer -c protocol.file.allow=always submodule -q add \"$PWD/../library\" module")
		w.ok(commit, "files: f sub/keep status:.")
		w.ok("touch new && git stash -qu && git stash pop -q && git clean -fd && git checkout -qb other && git gc -q")
		for _, w.project = range []string{w.root + "/linked", main + "/sub", w.root + "/outer/module"} {
			w.rules.Folders = []string{w.project}
			w.ok(commit, "status:.")
			if w.box.last.Backend == Bubblewrap {
				w.fails(`echo >> "$(git rev-parse --git-path config)" || touch "$(git rev-parse --git-path hooks)/x" || echo >> "$(git rev-parse --git-dir)/commondir"`)
			}
			w.fails("touch '" + main + "/other'")
		}
	})
}

func TestGitWithDeniedFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Bubblewrap)
	w.write("secrets/key", "hush")
	w.outside(initRepo)
	w.write(".env", "hush")
	w.rules.DenyRead = Paths(w.path("secrets"), w.path(".env"))
	w.fails("git add -A", "Add the other files by name")
	w.ok("touch f && git add f && git commit -qam f")
	if got := w.outside("git ls-files"); got != "f\nsecrets/key\n" {
		t.Errorf("git now tracks %q", got)
	}
}

func TestGitFileCannotClaimAnotherRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Bubblewrap)
	w.outside("git init -q ~/other && echo gitdir: ~/other/.git > .git")
	w.fails("touch ~/other/.git/x || echo > .git")
}

func TestNewRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Bubblewrap)
	if out := w.ok("git init -q -b main && git config user.name me && touch f && git add -A && git commit -qm start && git ls-files"); out != "f\n" {
		t.Errorf("got %q", out)
	}
	w.outside("rm -rf .git")
	w.ok("git init -q && git config alias.name '!x' && mkdir -p .git/hooks && touch .git/hooks/pre-push", "config may not be created", "pre-push may not be created")
	w.outside("test ! -e .git/config && test ! -e .git/hooks/pre-push")
}

func TestGaps(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Bubblewrap)
	var warnings []string
	w.box.cfg.Warn = func(r Report) { warnings = append(warnings, r.String()) }
	plan, _ := w.box.Plan("true", w.project, false)
	w.outside("mkdir shared && ln -s shared .claude")
	if _, err := w.box.Wrap(w.command("true"), plan); !plan.Whole || err == nil {
		t.Errorf("a command planned as %+v met a gap, and got %v", plan, err)
	}
	if plan, _ = w.box.Plan("true", w.project, false); plan != (Plan{Confined: true}) {
		t.Errorf("with a gap the plan is %+v", plan)
	}
	w.fails("touch .claude/settings.json")
	if len(warnings) != 1 || !strings.Contains(warnings[0], ".claude is a symbolic link") {
		t.Errorf("warnings: %q", warnings)
	}
	w.rules.Required = true
	if _, err := w.box.Plan("true", w.project, false); err == nil {
		t.Error("a required sandbox with a gap planned a command")
	}
	w.outside("rm .claude")
	if plan, _ = w.box.Plan("true", w.project, false); !plan.Whole {
		t.Error("the gap outlasted its cause")
	}
	w.outside(fmt.Sprintf("touch {0..%d}.key", maxMatches))
	w.rules.DenyRead = []Pattern{Glob(w.project, "*.key")}
	if report := w.box.Check(w.rules); !strings.Contains(report.String(), "*.key is enforced only in part") {
		t.Error(report)
	}
}
