package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

const treeFolder = ".claude/worktrees/"

func (w *world) wantNoTrees() {
	w.t.Helper()
	if got := w.sh("git worktree list | wc -l; git branch --list 'worktree-*'; ls " + treeFolder + " 2>/dev/null || true"); strings.TrimSpace(got) != "1" {
		w.t.Errorf("a worktree is left:\n%s", got)
	}
}

func TestWorktreeFlagKeepsWorkApart(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "needle\n")
	w.commit()
	tree := w.path(treeFolder + "fix")
	where, edit, stray, wander := bash("pwd"), write("b.txt", "needle\n"), write(w.path("c.txt"), "x"), bash("cd "+w.project+" && git commit --allow-empty -m stray")
	original := read(w.path("a.txt"))
	r := w.run(steps(where, edit, stray, wander, original), "-w", "fix", "--dangerously-skip-permissions").ok()
	r.succeeded(where, tree)
	r.succeeded(original, "needle")
	r.failed(stray, filepath.Join(tree, "c.txt"))
	r.failed(wander, "outside the worktree")
	contains(t, r.stderr.String(), tree, "on the branch worktree-fix", `"b.txt"`)
	contains(t, r.model.Requests()[0].System.Text(), "Working folder: "+tree, "on branch worktree-fix")
	if got := w.sh("git status --porcelain; git log --format=%s"); got != "start\n" || w.read(tree+"/b.txt") == "" {
		t.Errorf("the checkout has changed, or the tree has not: %s", got)
	}

	glob, grep := scripted.Call("Glob", "pattern", "**/*.txt"), scripted.Call("Grep", "pattern", "needle")
	r = w.run(steps(glob, grep), "--no-session-persistence").ok()
	for _, search := range []scripted.Part{glob, grep} {
		if text, _ := r.result(search); strings.Contains(text, "worktrees") || !strings.Contains(text, "a.txt") {
			t.Errorf("a search of the checkout found: %s", text)
		}
	}

	where = bash("pwd")
	w.run(steps(where), "--continue").ok().succeeded(where, tree)
	w.exec(nil, "rewind")
	if r = w.exec(nil, "rewind"); r.code != 0 || w.exists(tree+"/b.txt") {
		t.Errorf("a rewind does not reach into the tree: %s%s", &r.stdout, &r.stderr)
	}
}

func TestAnEmptyWorktreeIsRemovedAndMadeAgain(t *testing.T) {
	w := newWorld(t)
	w.write("app/a.txt", "")
	w.commit()
	w.project = w.path("app")
	first, second := bash("pwd"), bash("pwd")
	was, _ := w.run(steps(first), "--worktree").ok().result(first)
	if !strings.Contains(was, treeFolder+"tree-") || !strings.HasSuffix(strings.TrimSpace(was), "/app") {
		t.Errorf("the session worked in %s", was)
	}
	w.wantNoTrees()
	r := w.run(steps(second), "--continue").ok()
	r.succeeded(second, was)
	contains(t, r.stderr.String()+r.stdout.String(), "is made again")
	w.wantNoTrees()
}

func TestWorktreeRefusals(t *testing.T) {
	w := newWorld(t)
	w.run(nil, "-w").fails("--worktree", "git init")
	w.sh("git init -q")
	w.run(nil, "-w").fails("no commit")
	w.sh("git commit -qm start --allow-empty")
	w.run(nil, "-w", "../up").fails("cannot name a worktree")
	w.env["BASH_MAX_TIMEOUT_MS"] = "soon" // It is found after the tree has been made.
	w.run(nil, "-w", "x").fails("BASH_MAX_TIMEOUT_MS")
	w.wantNoTrees()
}

func TestRulesHoldInAWorktree(t *testing.T) {
	w := newWorld(t)
	w.write(".gitignore", ".env\n")
	w.write(".worktreeinclude", ".env\n")
	w.write(".env", "SECRET-ONE")
	w.write("config/key", "SECRET-TWO")
	w.write("src/CLAUDE.md", "NESTED-RULE")
	w.write("src/a.go", "package a")
	w.write(".claude/settings.json", `{"permissions": {"deny": ["Read(./.env)", "Read(/config/key)", "Edit(src/gen/**)", "Edit(.claude/**)"], "allow": ["Edit(docs/**)"]}}`)
	w.commit()
	refused := []scripted.Part{read(".env"), read("config/key"), bash("cat config/key"), bash("grep -r SECRET ."), read(w.path("config/key")),
		write("src/gen/x.go", ""), write("other.md", ""), write(w.path("docs/a.md"), "")}
	allowed, grep := write("docs/a.md", ""), scripted.Call("Grep", "pattern", "SECRET", "output_mode", "content")
	r := w.run(steps(append(refused, allowed, grep, read("src/a.go"))...), "-w", "x", "--trust").ok()
	r.succeeded(allowed)
	for _, call := range refused {
		r.failed(call)
	}
	if strings.Contains(r.stdout.String(), "SECRET-") || w.read(treeFolder+"x/.env") != "SECRET-ONE" || !r.model.Requests()[len(r.script)-1].Has("NESTED-RULE") {
		t.Error("a secret was shown, .env was not copied, or a folder's instructions are missing")
	}
	// They hold for a session outside the tree too.
	inTree, all := read(treeFolder+"x/config/key"), bash("grep -r SECRET- .claude")
	r = w.run(steps(inTree, all), "--dangerously-skip-permissions").ok()
	r.failed(inTree, "Read(/config/key)")
	r.failed(all)
}

func TestEnterAndExitWorktree(t *testing.T) {
	w := newWorld(t)
	w.commit()
	w.sh("git worktree add -q ../outside/theirs")
	enter := func(pairs ...any) scripted.Part { return scripted.Call("EnterWorktree", pairs...) }
	exit := func(pairs ...any) scripted.Part { return scripted.Call("ExitWorktree", pairs...) }
	tree := w.path(treeFolder + "job")
	none, foreign, in, twice := exit("action", "keep"), enter("path", w.outside+"/theirs"), enter("name", "job"), enter("name", "other")
	busy, discard, keep, where := exit("action", "remove"), exit("action", "remove", "discard_changes", true), exit("action", "keep"), bash("pwd")
	r := w.run(steps(none, foreign, in, twice, write("a", "work"), busy, discard, keep, where), "--permission-mode", "acceptEdits").ok()
	r.failed(none, "no worktree")
	r.failed(foreign, "no rule allows EnterWorktree")
	r.succeeded(in, tree, "worktree-job")
	r.failed(twice, "ExitWorktree first")
	r.failed(busy, `"a"`, "discard_changes")
	r.failed(discard, "no rule allows ExitWorktree")
	r.succeeded(keep, "is kept")
	if text, _ := r.result(where); strings.TrimSpace(text) != w.project || w.exists("a") {
		t.Errorf("the session is in %s", text)
	}

	in, discard, where = enter("path", tree), exit("action", "remove", "discard_changes", true), bash("pwd")
	r = w.run(steps(where, in, discard), "--continue", "--allowedTools", "ExitWorktree").ok()
	if text, _ := r.result(where); strings.TrimSpace(text) != w.project {
		t.Errorf("the session was resumed in %s", text)
	}
	r.succeeded(discard, "refs/rein/discarded/job-")
	if got := w.sh("git worktree remove ../outside/theirs; git show $(git for-each-ref --format='%(refname)' refs/rein):a"); got != "work" {
		t.Errorf("saved: %q", got)
	}
	w.wantNoTrees()
}

func TestWorktreeHooks(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "")
	hooks := func(create string) {
		w.settings(fmt.Sprintf(`{"permissions": {"deny": ["Read(/a.txt)", "Read(%s)"]}, "hooks": {"WorktreeCreate": [{"hooks": [{"type": "command", "command": %q}]}],
			"WorktreeRemove": [{"hooks": [{"type": "command", "command": "cat > ~/removed; rm -r ../outside/copy"}]}]}}`, "/"+w.path("a.txt"), create))
	}
	hooks("cat > ~/created; echo copying; cp -r . ../outside/copy; echo " + w.outside + "/copy")
	where, secret := bash("pwd"), read("a.txt")
	r := w.run(steps(where, secret), "-w", "job").ok()
	r.succeeded(where, w.outside+"/copy")
	r.failed(secret, "deny rule")
	contains(t, w.read("~/created"), `"name":"job"`, `"hook_event_name":"WorktreeCreate"`)
	contains(t, w.read("~/removed"), `"worktree_path":"`+w.outside+`/copy"`)

	r = w.run(steps(write("b.txt", "")), "-w", "job", "--permission-mode", "acceptEdits").ok()
	if contains(t, r.stderr.String(), "is kept"); !w.exists(w.outside + "/copy/b.txt") {
		t.Error("the work is lost")
	}
	hooks("echo no room >&2; exit 1")
	w.run(nil, "-w").fails("WorktreeCreate hook failed", "no room")
	hooks("true")
	w.run(nil, "-w").fails("must be the path")
}

func TestTheEmptyTreeOfAKilledSessionIsSwept(t *testing.T) {
	w := newWorld(t)
	w.commit()
	asked := make(chan struct{})
	killed := w.launch(script{{scripted.Do(func(ctx context.Context) { close(asked); <-ctx.Done() })}}, "-w", "x")
	<-asked
	if w.run(steps()).ok(); !w.exists(treeFolder + "x") {
		t.Error("a tree that is in use was swept")
	}
	_ = killed.cmd.Process.Signal(os.Kill)
	killed.wait()
	w.run(steps()).ok()
	w.wantNoTrees()
}

func isolated(kind string, more ...any) scripted.Part {
	return scripted.Call("Agent", append([]any{"description", "Work apart", "prompt", "Do the part.", "isolation", kind}, more...)...)
}

// agentTree returns the path of the only agent's tree.
func (w *world) agentTree() string {
	w.t.Helper()
	trees, _ := filepath.Glob(w.path(treeFolder + "agent-*"))
	if len(trees) != 1 {
		w.t.Fatalf("want one agent's tree, have %v", trees)
	}
	return trees[0]
}

func TestAnAgentWorksInAWorktree(t *testing.T) {
	w := newWorld(t)
	w.write("config/key", "SECRET")
	w.write("src/a", "")
	w.commit()
	agent := isolated("worktree", "cwd", "src")
	secret, stray, edit, command := read("../config/key"), write(w.path("src/b"), ""), write("c", "x"), bash("sh -c 'date > d'")
	s := append(script{{agent}}, steps(secret, stray, edit, command)...)
	r := w.run(append(s, steps()...), "--permission-mode", "acceptEdits", "--allowedTools", "Edit", "Bash", "--disallowedTools", "Read(config/key)").ok()
	tree := w.agentTree()
	r.failed(secret, "deny rule")
	r.failed(stray, "outside the worktree")
	r.succeeded(agent, tree, "on the branch worktree-"+filepath.Base(tree), `("src/c", "src/d")`)
	contains(t, r.stdout.String(), `"worktreePath":"`+tree+`"`)
	if got := w.sh("git status --porcelain"); got != "" {
		t.Errorf("the checkout has changed: %s", got)
	}
	if r := w.exec(nil, "rewind"); w.exists(tree+"/src/c") || w.exists(tree+"/src/d") || !w.exists(tree+"/src/a") {
		t.Errorf("a rewind does not take back the agent's work: %s%s", &r.stdout, &r.stderr)
	}
}

func TestAnAgentsTreeStartsFromItsCallersTree(t *testing.T) {
	w := newWorld(t)
	w.commit()
	log, where := bash("git log -1 --format=%s; pwd"), bash("pwd")
	plain := scripted.Call("Agent", "prompt", "Look.")
	s := script{{bash("git commit -qm apart --allow-empty")}, {isolated("worktree")}, {log}, {scripted.Say("Seen.")}, {plain}, {where}, {scripted.Say("Seen.")}, {scripted.Say("Done.")}}
	r := w.run(s, "-w", "x", "--allowedTools", "Bash").ok()
	r.succeeded(log, "apart", treeFolder+"agent-")
	r.succeeded(where, treeFolder+"x")
	if got := w.sh("ls " + treeFolder); got != "x\n" {
		t.Errorf("left: %s", got)
	}
}

func TestSendMessageMakesAnAgentsTreeAgain(t *testing.T) {
	w := newWorld(t)
	w.commit()
	w.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1" // It keeps the requests in one order.
	agent, first, again := isolated("worktree", "name", "ann"), bash("pwd"), scripted.Call("SendMessage", "to", "ann", "message", "Now write.")
	s := script{{agent}, {first}, {scripted.Say("Seen.")}, {again}, {bash("touch made")}, {scripted.Say("Made.")}, {scripted.Say("Done.")}}
	r := w.run(s, "--allowedTools", "Bash").ok()
	r.succeeded(agent, "was removed")
	r.succeeded(first, w.agentTree())
	if r.succeeded(again, w.agentTree()); !w.exists(w.agentTree() + "/made") {
		t.Error("the work is not in the tree")
	}
}

func TestInterruptLeavesOnlyTreesWithWork(t *testing.T) {
	w := newWorld(t)
	w.commit()
	const agents = 5
	var calls reply
	s := script{nil, {bash("touch work; touch ~/ready-0; sleep 100")}}
	for i := range agents {
		if calls = append(calls, isolated("worktree")); i > 0 {
			s = append(s, reply{bash(fmt.Sprintf("touch ~/ready-%d; sleep 100", i))})
		}
	}
	s[0] = calls
	r := w.launch(s, "--dangerously-skip-permissions")
	if !eventually(t.Context(), func() bool { ready, _ := filepath.Glob(w.path("~/ready-*")); return len(ready) == agents }) {
		t.Fatalf("the agents did not start: %s", &r.stderr)
	}
	_ = r.cmd.Process.Signal(os.Interrupt)
	r.wait()
	if contains(t, r.stderr.String()+r.stdout.String(), w.agentTree()+" is kept"); !w.exists(w.agentTree()+"/work") || strings.Count(w.sh("git branch"), "worktree-") != 1 {
		t.Error("the work is lost, or an empty branch is left")
	}
}

func TestClearStaysInTheWorktree(t *testing.T) {
	w := newWorld(t)
	w.commit()
	before, after := bash("pwd"), bash("pwd")
	h := w.host(append(steps(before), steps(after)...), "-w")
	for _, prompt := range []string{"One", "/clear", "Two"} {
		h.prompt(prompt)
		h.expect("result")
	}
	tree, _ := h.end().ok().result(before)
	h.succeeded(after, treeFolder, tree)
	h.same(h.stderr.String(), "")
	w.wantNoTrees()
}
