package worktree

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/git"
)

type project struct {
	*Source
	t       *testing.T
	trusted bool
}

// newProject returns a repository with one commit, after a script has run in it.
func newProject(t *testing.T, script string) *project {
	t.Helper()
	t.Parallel()
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	top := filepath.Join(base, "project")
	p := &project{t: t, Source: &Source{Top: top, Trees: filepath.Join(top, Folder), StateDir: filepath.Join(base, "state"), Env: environ.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + base,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com"}}}
	p.Trusted = func() bool { return p.trusted }
	p.sh(base, "git init -q -b main project && cd project && mkdir src docs && echo a > src/a && echo d > docs/d && printf '.env\\n*.log\\ndeps/\\n' > .gitignore && "+
		"git add -A && git commit -qm start\n"+script)
	repo, _ := git.Find(top)
	p.Repo = &repo
	return p
}

func (p *project) sh(dir, script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, p.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (p *project) open(name string) *Tree {
	p.t.Helper()
	tree, err := p.Open(p.t.Context(), name)
	if err != nil {
		p.t.Fatal(err)
	}
	return tree
}

func (p *project) wantNoTrace() {
	p.t.Helper()
	if got := p.sh(p.Top, "git worktree list --porcelain | grep -c ^worktree; git branch --list 'worktree-*'; ls -d .claude/* 2>/dev/null || true"); got != "1" {
		p.t.Errorf("something is left:\n%s", got)
	}
}

func wantKept(t *testing.T, fate Fate, why string) {
	t.Helper()
	if fate.Removed || !fspath.Exists(fate.Path) || !strings.Contains(fate.String(), why) {
		t.Errorf("want it kept for %q: %s", why, fate)
	}
}

func TestEveryKindOfWorkKeepsATree(t *testing.T) {
	const library = "git init -q ../../../../lib && git -C ../../../../lib commit -q --allow-empty -m lib && "
	for script, why := range map[string]string{
		"echo b > src/a":                 `1 uncommitted file ("src/a")`,
		"rm src/a":                       "uncommitted",
		"chmod +x src/a":                 "uncommitted",
		"touch new":                      `"new"`,
		"touch new && git add new":       `"new"`,
		"touch run.log":                  `1 ignored file ("run.log")`,
		"mkdir deps && touch deps/x":     `"deps/x"`,
		"git commit -qm c --allow-empty": "1 commit found nowhere else",
		"git checkout -qb other && git commit -qm c --allow-empty":        "on the branch other, since it holds 1 commit",
		"git commit -qm c --allow-empty && git checkout -q --detach main": "1 commit",
		"git checkout -q --detach && git commit -qm c --allow-empty":      "1 commit",
		"echo b > src/a && git stash -q":                                  "a stash",
		"echo b > src/a && git stash push -qm 'mine: too'":                "a stash",
		"git update-index --assume-unchanged src/a && echo b > src/a":     `"src/a"`,
		"git update-index --skip-worktree src/a && echo b > src/a":        `"src/a"`,
		"git init -q inner":                                      `1 submodule ("inner")`,
		"git bisect start":                                       "an unfinished bisection",
		"git update-ref refs/worktree/x HEAD":                    "refs of its own",
		"GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD": "an unfinished rebase",
		"git worktree lock .":                                    "could not be removed",
		"rm .git && touch new":                                   `"new"`,
		library + "git -c protocol.file.allow=always submodule -q add $HOME/lib lib && git commit -qm lib && git tag saved":                      "submodule",
		"mkdir lib && git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib && git commit -qm lib && git tag saved && touch lib/x": "submodule",
	} {
		t.Run(script, func(t *testing.T) {
			p := newProject(t, "")
			tree := p.open("w")
			p.sh(tree.Path, script)
			wantKept(t, tree.Leave(t.Context()), why)
			if got := p.sh(p.Top, "git status --porcelain; git branch --list --format='%(refname:short)' 'worktree-*'"); got != "worktree-w" {
				t.Errorf("the checkout is dirty, or the branch is gone: %q", got)
			}
		})
	}
}

func TestATreeThatHoldsNothingLeavesNoTrace(t *testing.T) {
	for _, script := range []string{
		"mkdir -p empty/folders",
		"git commit -qm c --allow-empty && git -C $HOME/project merge -q worktree-fix+login",
		"cd $HOME/project && git commit -q --amend -m other",
		"cd $HOME/project && echo b > src/a && git stash -q",
	} {
		t.Run(script, func(t *testing.T) {
			p := newProject(t, "")
			tree := p.open("fix/login")
			p.sh(tree.Path, script)
			cancelled, cancel := context.WithCancel(t.Context())
			cancel()
			if fate := tree.Leave(cancelled); !fate.Removed {
				t.Fatal(fate)
			}
			p.wantNoTrace()
		})
	}
}

func TestOnlyItsOwnUnusedTreesAreRemoved(t *testing.T) {
	p := newProject(t, "git worktree add -q .claude/worktrees/mine && git branch worktree-old")
	wantKept(t, p.open("mine").Leave(t.Context()), "rein did not make it")

	first, second := p.open("w"), p.open("w")
	wantKept(t, first.Leave(t.Context()), "another session")
	release := Occupy(second.repo)
	wantKept(t, second.Remove(t.Context(), true), "another session")
	if release(); len(p.Sweep(t.Context())) > 0 || !fspath.Exists(second.Path) {
		t.Error("a sweep has taken a tree that is in use")
	}
	if fate := second.Leave(t.Context()); !fate.Removed {
		t.Error(fate)
	}
	if fate := p.open("old").Leave(t.Context()); !fate.Removed || p.sh(p.Top, "git branch --list worktree-old") == "" {
		t.Errorf("the tree should go, and the user's branch stay: %s", fate)
	}
}

func TestTwoTreesDoNotCountOnEachOther(t *testing.T) {
	p := newProject(t, "")
	a, b := p.open("a"), p.open("b")
	p.sh(a.Path, "git commit -qm precious --allow-empty && git -C ../b merge -q worktree-a")
	var both sync.WaitGroup
	both.Go(func() { a.Leave(t.Context()) })
	both.Go(func() { b.Leave(t.Context()) })
	if both.Wait(); !strings.Contains(p.sh(p.Top, "git log --branches --format=%s"), "precious") {
		t.Error("the commit is on no branch")
	}
}

func TestManyAtOnce(t *testing.T) {
	p := newProject(t, "")
	var all sync.WaitGroup
	for i := range 16 {
		all.Go(func() {
			tree, err := p.Open(t.Context(), fmt.Sprint("w", i%12))
			if err != nil || !fspath.Exists(filepath.Join(tree.Path, "src", "a")) {
				t.Errorf("tree %d is not whole: %v", i, err)
				return
			}
			tree.Leave(t.Context())
		})
	}
	all.Wait()
	p.Sweep(t.Context()) // Two that leave one tree together may each find the other in it.
	p.wantNoTrace()
}

func TestSweep(t *testing.T) {
	p := newProject(t, "")
	empty, busy, kept := p.open("empty"), p.open("busy"), p.open("kept")
	half := &Tree{Name: "half", Path: filepath.Join(p.Trees, "half"), source: p.Source}
	if err := half.register(t.Context()); err != nil {
		t.Fatal(err)
	}
	p.sh(busy.Path, "touch new")
	kept.Keep()
	for _, killed := range []*Tree{empty, busy, half} {
		killed.release()
	}
	if fates := p.Sweep(t.Context()); len(fates) != 1 || fates[0].Path != busy.Path || len(p.Sweep(t.Context())) > 0 {
		t.Errorf("want only the busy tree reported, once: %v", fates)
	}
	if got := p.sh(p.Trees, "echo *"); got != "busy kept" {
		t.Errorf("left: %s", got)
	}
}

func TestFurnishing(t *testing.T) {
	p := newProject(t, `printf '.env\nnotes\n' > .worktreeinclude; echo key > .env; chmod 600 .env; mkdir deps cache; echo x > src/.env; touch notes a.log deps/x cache/x; ln -s ../.env docs/.env`)
	p.Links = []string{"deps/", "cache", "src", "absent"}
	tree := p.open("w")
	if got := p.sh(tree.Path, "ls -l .env | cut -c1-10; cat src/.env docs/.env; ls; git status --porcelain"); strings.Join(strings.Fields(got), " ") != "-rw------- x key cache deps docs src ?? cache" {
		t.Errorf("the tree holds:\n%s", got)
	}
	if fate := tree.Leave(t.Context()); !fate.Removed || p.sh(p.Top, "cat .env deps/x cache/x") != "key" {
		t.Errorf("the copies should go, and the originals stay: %s", fate)
	}
	tree = p.open("w")
	p.sh(tree.Path, "echo other > .env")
	wantKept(t, tree.Leave(t.Context()), `1 ignored file (".env")`)

	p.Links = []string{"../outside"}
	if _, err := p.Open(t.Context(), "bad"); err == nil || p.sh(p.Top, "ls .claude/worktrees; git branch --list '*bad'") != "w" {
		t.Errorf("want an error, and nothing left: %v", err)
	}
}

func TestTheIncludeListMayEndItsLinesAnyHow(t *testing.T) {
	p := newProject(t, "touch .env a.log")
	for _, list := range []string{`# keys\r.env\ra.log\r`, `\357\273\277.env\r\na.log`, `\377\376.\0e\0n\0v\0\n\0*\0g\0`} {
		p.sh(p.Top, "printf '"+list+"' > .worktreeinclude")
		tree := p.open("w")
		if !fspath.Exists(filepath.Join(tree.Path, ".env")) || !fspath.Exists(filepath.Join(tree.Path, "a.log")) || !tree.Leave(t.Context()).Removed {
			t.Errorf("%s is not followed", list)
		}
	}
	p.sh(p.Top, `printf '.\0e\0' > .worktreeinclude`)
	if _, err := p.Open(t.Context(), "w"); err == nil || !strings.Contains(err.Error(), "UTF-8") {
		t.Errorf("UTF-16 gave %v", err)
	}
}

func TestFormat1(t *testing.T) {
	want := record{Format: 1, Branch: "worktree-w", Base: "4b825dc642cb6eb9a060e54bf8d69288fbee4904", From: "/src/app", Placed: []string{".env"}, Ready: true, Kept: true}
	if got := readRecord("testdata"); !reflect.DeepEqual(got, &want) {
		t.Errorf("got %+v", got)
	}
}

func TestNoLinkLeadsACopyOutOfTheTree(t *testing.T) {
	p := newProject(t, "mkdir ../outside && ln -s $HOME/outside conf && git add conf && git commit -qm link && git rm -q conf && mkdir conf && touch conf/.env && echo .env > .worktreeinclude")
	if p.open("w"); p.sh(p.Top, "ls -A ../outside") != "" {
		t.Error("a file was written outside")
	}
}

func TestBaseAndSparsePaths(t *testing.T) {
	p := newProject(t, "git update-ref refs/remotes/origin/main HEAD && git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main && git commit -qm local --allow-empty")
	p.Sparse = []string{"src"}
	for _, want := range []string{"local\nsrc", "start\nsrc"} {
		tree := p.open("w")
		if got := p.sh(tree.Path, "git log -1 --format=%s; ls"); got != want {
			t.Errorf("fresh %v: got %q", p.Fresh, got)
		}
		tree.Leave(t.Context())
		p.Fresh = true
	}
	if p.wantNoTrace(); !fspath.Exists(filepath.Join(p.Top, "docs", "d")) {
		t.Error("the checkout has become sparse")
	}
}

func TestOnlyATrustedRepositoryRunsCommands(t *testing.T) {
	p := newProject(t, `echo '* filter=a=b
docs/* filter=late' > .gitattributes && git add -A && git commit -qm attributes
		for hook in post-checkout reference-transaction post-index-change; do printf '#!/bin/sh\necho '$hook' >> $HOME/ran\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done
		git config filter.a=b.smudge 'echo smudge >> $HOME/ran; cat' && git config filter.a=b.clean 'echo clean >> $HOME/ran; cat' && git config filter.a=b.required true
		git config core.fsmonitor 'echo monitor >> $HOME/ran'
		git config -f .git/late filter.late.smudge 'echo late >> $HOME/ran; cat' && git config -f .git/late filter.late.clean 'echo late >> $HOME/ran; cat'
		git config 'includeIf.onbranch:worktree-*.path' late`)
	for _, script := range []string{"touch src/a docs/d", "echo b > src/a"} {
		tree := p.open("w")
		p.sh(tree.Path, script)
		if fate := tree.Remove(t.Context(), true); !fate.Removed {
			t.Error(fate)
		}
	}
	if got := p.sh(p.Top, "cat ../ran 2>/dev/null || true"); got != "" {
		t.Fatalf("these ran: %s", got)
	}
	p.trusted = true
	p.open("w")
	if got := p.sh(p.Top, "sort -u ../ran"); !strings.Contains(got, "post-checkout") || !strings.Contains(got, "smudge") || !strings.Contains(got, "late") {
		t.Errorf("only these ran: %s", got)
	}
}

func TestWhatIsDiscardedIsSaved(t *testing.T) {
	p := newProject(t, "")
	tree := p.open("w")
	p.sh(tree.Path, "git commit -qm mine --allow-empty && echo b > src/a && echo n > new && rm docs/d && git init -q inner")
	wantKept(t, tree.Remove(t.Context(), true), "another repository")
	p.sh(tree.Path, "rm -rf inner")
	fate := tree.Remove(t.Context(), true)
	if got := p.sh(p.Top, "git show --format= --name-status "+fate.Saved+"; git log -1 --format=%s "+fate.Saved+"^"); strings.Join(strings.Fields(got), " ") != "D docs/d A new M src/a mine" {
		t.Errorf("%s holds %q", fate, got)
	}
	p.wantNoTrace()
}

func TestAFolderDeletedByHandIsMadeAgainOnItsBranch(t *testing.T) {
	p := newProject(t, "")
	tree := p.open("w")
	p.sh(tree.Path, "git commit -qm mine --allow-empty")
	tree.Leave(t.Context())
	p.sh(p.Top, "rm -rf .claude")
	if got := p.sh(p.open("w").Path, "git log -1 --format=%s"); got != "mine" {
		t.Errorf("the tree is at %q", got)
	}
}

func TestRefusals(t *testing.T) {
	p := newProject(t, "mkdir -p .claude/worktrees/plain && git init -q ../new")
	for name, want := range map[string]string{"": "cannot name", "../x": "cannot name", "-b": "cannot name", "a b": "cannot name", "a//b": "cannot name", ".git": "cannot name",
		"a.lock": "cannot name", "a+b": "cannot name", strings.Repeat("a", 65): "up to 64", "plain": "not the top of a linked worktree"} {
		if _, err := p.Open(t.Context(), name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", name, err)
		}
	}
	if _, err := p.Join(t.Context(), p.Top); err == nil {
		t.Error("the main checkout was joined")
	}
	elsewhere := *p.Source
	elsewhere.Trees = filepath.Dir(p.Top)
	if _, err := elsewhere.Open(t.Context(), "w"); err == nil || !strings.Contains(err.Error(), "--trust") {
		t.Errorf("through a link: %v", err)
	}
	repo, _ := git.Find(filepath.Join(p.Top, "..", "new"))
	p.Repo, p.Top, p.Trees = &repo, repo.Root, filepath.Join(repo.Root, Folder)
	if _, err := p.Open(t.Context(), "w"); err == nil || !strings.Contains(err.Error(), "no commit") {
		t.Errorf("without a commit: %v", err)
	}
	p.Repo = nil
	if _, err := p.Open(t.Context(), "w"); err == nil || !strings.Contains(err.Error(), "git init") {
		t.Errorf("without a repository: %v", err)
	}
}

func TestAHooksTreeGoesOnlyAsItWasMade(t *testing.T) {
	p := newProject(t, "mkdir ../old && touch -t 202001010000 ../old")
	p.Create = func(_ context.Context, name string) (string, error) {
		return p.sh(p.Top, "mkdir -p ../"+name+" && cd ../"+name+" && pwd"), nil
	}
	wantKept(t, p.open("a").Leave(t.Context()), "no WorktreeRemove hook")
	p.Removing = func(_ context.Context, path string) { os.RemoveAll(path) }
	if fate := p.open("a").Leave(t.Context()); !fate.Removed {
		t.Error(fate)
	}
	tree := p.open("a")
	p.sh(tree.Path, "touch work")
	wantKept(t, tree.Leave(t.Context()), "changed since")
	wantKept(t, p.open("a").Leave(t.Context()), "changed since")
	wantKept(t, p.open("old").Leave(t.Context()), "changed since")
	if _, err := p.Open(t.Context(), "project"); err == nil {
		t.Error("the checkout itself passed for a tree")
	}
}

// The record is a stored format: what this version wrote must always be read.
func TestRecordFixture(t *testing.T) {
	p := newProject(t, "git worktree add -q -b worktree-w .claude/worktrees/w && echo key | tee .env > .claude/worktrees/w/.env")
	fixture := fmt.Sprintf(`{"format":1,"branch":"worktree-w","base":%q,"from":%q,"placed":[".env"],"ready":true}`, p.sh(p.Top, "git rev-parse HEAD"), p.Top)
	for _, text := range []string{strings.Replace(fixture, `"format":1`, `"format":2`, 1), fixture} {
		if !fspath.Exists(filepath.Join(p.Trees, "w")) {
			t.Fatal("a later format was taken for this one")
		}
		if err := os.WriteFile(filepath.Join(p.Repo.Dir, "worktrees", "w", recordFile), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		p.Sweep(t.Context())
	}
	p.wantNoTrace()
}

func FuzzCheckName(f *testing.F) {
	for _, seed := range []string{"a", "fix/login-2", "a/../b", "a.lock/b", "v1.2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if CheckName(name) != nil {
			return
		}
		if err := exec.Command("git", "check-ref-format", "refs/heads/"+branchPrefix+flat(name)).Run(); err != nil || filepath.Base(flat(name)) != flat(name) || !filepath.IsLocal(name) {
			t.Errorf("%q was accepted: %v", name, err)
		}
	})
}
