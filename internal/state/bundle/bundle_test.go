package bundle

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/git"
)

// An errand is a repository at home, and its copy away from there.
type errand struct {
	*Trip
	t          *testing.T
	base, file string
	env        environ.Env
	away       *Checkout
}

func newErrand(t *testing.T, script string) *errand {
	t.Helper()
	t.Parallel()
	e := &errand{t: t, base: t.TempDir()}
	e.file = filepath.Join(e.base, "bundle")
	e.env = environ.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + e.base, "GIT_CONFIG_NOSYSTEM=1"}
	e.sh("", "git init -q -b main home && cd home && git config user.name Ann && git config user.email ann@example.com && echo a > a && git add a && git commit -qm start\n"+script)
	return e.depart()
}

func (e *errand) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *errand) sh(dir, script string) string {
	e.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = filepath.Join(e.base, dir), e.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		e.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func (e *errand) depart() *errand {
	e.t.Helper()
	ctx := e.t.Context()
	run, err := git.NewRunner(ctx, filepath.Join(e.base, "home"), "", e.env, false)
	e.must(err)
	e.Trip, err = Depart(ctx, run, "x", e.file, func(name string) bool { return strings.HasPrefix(name, "secret") })
	e.must(err)
	e.sh("", "rm -rf away")
	e.away, err = Unpack(ctx, filepath.Join(e.base, "away"), e.file, e.Ticket(ctx), e.env)
	e.must(err)
	return e
}

// work runs a script away from home, and brings the result back.
func (e *errand) work(script string) error {
	e.t.Helper()
	e.sh("away", script)
	tip, err := e.away.Tip(e.t.Context())
	if e.must(err); tip == e.Got {
		return nil
	}
	e.must(e.away.Pack(e.t.Context(), e.file, tip))
	if err = e.Receive(e.t.Context(), e.file, tip); err == nil {
		e.away.AtHome = tip
	}
	return err
}

func (e *errand) arrive(script, want string) {
	e.t.Helper()
	_, err := e.Arrive(e.t.Context())
	e.must(err)
	if got := e.sh("home", script); got != want {
		e.t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestNoHiddenContentGoesOut(t *testing.T) {
	const commit = "echo PRIVATE > secret && git add secret && git commit -qm add\n"
	for script, hasHistory := range map[string]bool{
		"echo PRIVATE > secret": true,
		"git checkout -qb side\n" + commit + "git checkout -q main": true,
		"echo PRIVATE > secret && git add secret":                   false,
		commit: false,
		commit + "git rm -q secret && git commit -qm remove": false,
		commit + "echo PRIVATE too > secret":                 false,
		"git checkout -qb side\n" + commit + "git rm -q secret && git commit -qm gone && git checkout -q main && git merge -q --no-ff side": false,
	} {
		t.Run(script, func(t *testing.T) {
			e := newErrand(t, script)
			if all := e.sh("away", "git cat-file --batch-all-objects --batch; git log --format=%s"); strings.Contains(all, "PRIVATE") || strings.HasSuffix(all, "start") != hasHistory {
				t.Errorf("the copy holds: %s", all)
			}
		})
	}
}

func TestWorkIsGraftedOntoTheHistory(t *testing.T) {
	e := newErrand(t, "mkdir secrets && echo PRIVATE > secrets/k && git add -A && git commit -qm key")
	e.must(e.work("git checkout -qb side && touch s && git add s && git commit -qm side && git checkout -q - && touch m && git add m && git commit -qm mine"))
	e.must(e.work("git merge -q side -m merged && mkdir secrets && echo FORGED > secrets/k"))
	e.arrive("git log --first-parent --format='%s by %an;' remote-x~; git diff --name-only main remote-x; git log -1 --format=%s remote-x~^2; git fsck --no-dangling",
		"merged by Ann; mine by Ann; key by Ann; start by Ann; m s side")
}

func TestAShallowCloneGoesWithoutItsHistory(t *testing.T) {
	e := newErrand(t, "git commit -qm second --allow-empty && git rev-parse HEAD > .git/shallow")
	e.must(e.work("touch b && git add b && git commit -q --amend -m amended"))
	e.arrive("git log --format=%s remote-x", "amended second")
}

func TestWorkThatIsTakenBackLeavesNoBranch(t *testing.T) {
	e := newErrand(t, "echo b > a")
	e.must(e.work("touch b"))
	first := e.Got
	if e.must(e.work("sleep 1")); e.Got != first {
		t.Error("the same files have made another commit")
	}
	e.must(e.work("rm b"))
	e.arrive("git for-each-ref --format='%(refname)'; git status --porcelain", "refs/heads/main M a")
}

func TestABranchThatTheUserHasTakenUpIsLeftAlone(t *testing.T) {
	e := newErrand(t, "")
	e.must(e.work("touch one"))
	e.arrive("git ls-tree --name-only remote-x", "a one")
	e.must(e.depart().work("touch two"))
	e.sh("home", "git checkout -q remote-x")
	e.arrive("git status --porcelain; ls; git ls-tree --name-only $(git branch --list 'remote-x-*')", "a one a one two")
}

func TestABadBundleIsRefused(t *testing.T) {
	e := newErrand(t, "")
	// A tree that holds a .git of its own would plant a hook in whoever checks it out.
	e.sh("away", `tree=$(printf '100755 blob %s\t.git\n' $(git rev-parse HEAD:a) | git mktree) && git update-ref refs/x $(git commit-tree $tree -p HEAD -m bad) && git bundle create -q ../bad HEAD..refs/x
		git commit -qm good --allow-empty && git bundle create -q ../good HEAD~..HEAD && head -c $(($(wc -c < ../good) - 25)) ../good > ../short && echo junk > ../junk`)
	bad, good := e.sh("away", "git rev-parse refs/x"), e.sh("away", "git rev-parse HEAD")
	for _, sent := range [][2]string{{"bad", bad}, {"short", good}, {"junk", good}, {"good", bad}, {"good", "--all"}} {
		if e.Receive(t.Context(), filepath.Join(e.base, sent[0]), sent[1]) == nil {
			t.Errorf("%v was accepted", sent)
		}
	}
	e.arrive("git for-each-ref --format='%(refname)'", "refs/heads/main")
}
