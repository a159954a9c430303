//go:build unix

package checkpoint

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestIgnoredFiles(t *testing.T) {
	w := newWorld(t)
	w.needGit()
	const big = "head -c 1100000 /dev/zero"
	w.sh(`git init -q; printf '.env\n.idea\nbuild\n*.bin\n' >.gitignore; echo key >.env; mkdir .idea data; echo 1 >.idea/a;` +
		many("build") + big + " >a.bin;" + big + " >data/b.bin")
	w.Mark("p")
	wantNotice(t, w.agent("true"), "build: an ignored folder", "a.bin")
	if again := w.agent("true"); len(again.Notices) > 0 {
		t.Errorf("the notices came twice: %q", again.Notices)
	}
	wantNotice(t, w.agent("rm -r .env .idea a.bin data build/1 build/2", "build/2", "data"), "a.bin: ignored and larger")
	w.wantPlan(w.rewind("p"),
		"created .env", "created .idea", "created .idea/a", "created build/2", "created data", "created data/b.bin",
		"gap a.bin: "+ignoredFile.String(), "gap build: "+ignoredFolder.String())
}

func TestChangedIgnoreRules(t *testing.T) {
	w := newWorld(t)
	w.needGit()
	w.sh("git init -q; printf 'build\n*.bin\n' >.gitignore; head -c 1100000 /dev/zero >a.bin;" + many("build") + many("src"))
	before := w.tree()
	w.Mark("p")
	w.agent("echo src >.gitignore; rm src/1")
	w.agent("true")
	w.rewind("p")
	w.wantTree(before)
}

func TestGitIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.needGit()
	w.sh(`git init -q; echo 1 >a; git add a; git commit -qm 1; echo 2 >a; git stash -q; echo 3 >a; git add a
		git init -q nested; cd nested; echo 1 >b; git add b; git commit -qm 1`)
	before := w.tree()
	w.Mark("p")
	w.agent("echo 4 >a; echo 2 >nested/b")
	w.wantPlan(w.rewind("p"), "changed a", "changed nested/b")
	w.wantTree(before)

	w.Mark("q")
	if outcome := w.agent("git status; git pack-refs --all"); len(outcome.Notices) > 0 {
		t.Errorf("HEAD did not move, yet: %q", outcome.Notices)
	}
	wantNotice(t, w.agent("git commit -qm 2"), "work: git's HEAD moved")
	wantNotice(t, w.agent("cd nested; git checkout -qb other"), "nested: git's HEAD moved")
	wantNotice(t, w.agent("git init -q new"), "new/.git: version control")
	wantNotice(t, w.edit(".git/description", "x"), "version control")
	after := w.tree()
	if plan := w.apply(w.preview("q"), true); len(plan.NotCovered) != 5 {
		t.Error(w.show(plan))
	}
	w.wantTree(after)
}

func TestWhatHasNoCopyIsNeverRemoved(t *testing.T) {
	w := newWorld(t, func(c *Config) { c.MaxFileBytes = 10 })
	w.sh("echo a large file >big; echo another one >big2; echo small >small")
	w.Mark("p")
	wantNotice(t, w.agent("mv big moved; mv big2 small; mkfifo pipe"), "larger than the cap")
	why := ": " + tooLarge.String()
	w.wantPlan(w.apply(w.preview("p"), true), "deleted pipe", "gap big"+why, "gap big2"+why, "gap moved"+why, "gap small"+why)
	w.wantOutput("cat moved small", "a large file another one")
}

func TestFilesMovedInAreConflicts(t *testing.T) {
	w := newWorld(t)
	w.sh("echo mine >../outside; echo 1 >inside; echo 2 >../linked;" + many("node_modules"))
	time.Sleep(2 * fineTick)
	w.Mark("p")
	w.agent("mv ../outside node_modules/1 .; mv inside renamed; ln ../linked .")
	w.wantPlan(w.rewind("p"), "created inside", "deleted linked", "deleted renamed",
		"conflict 1: "+movedIn, "conflict outside: "+movedIn, "gap node_modules: "+ignoredFolder.String())
}

func TestCapsOnAScan(t *testing.T) {
	w := newWorld(t, func(c *Config) { c.MaxFiles, c.MaxStoreBytes = 100, 100_000 })
	w.sh("echo 1 >a; head -c 60000 /dev/urandom >data;" + many("d"))
	w.Mark("p")
	wantNotice(t, w.agent("echo 2 >a; rm d/1; touch b"), "d: "+tooMany.String(), "data: "+overShare.String())
	w.wantPlan(w.rewind("p"), "changed a", "deleted b", "gap d: "+tooMany.String())
}

func TestUnreadableFiles(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root reads everything")
	}
	w := newWorld(t)
	w.sh("echo 1 >secret; mkdir closed open; echo 1 | tee closed/a open/a; chmod 0 secret closed")
	w.Mark("p")
	wantNotice(t, w.agent("rm -f secret; chmod 755 closed; chmod 0 open"), "secret: not readable")
	why := ": " + unreadable.String()
	w.wantPlan(w.rewind("p"), "changed closed", "changed open", "gap closed"+why, "gap open"+why, "gap secret"+why)
	w.wantOutput("chmod 755 closed; cat closed/a open/a", "1 1")
}

func TestHomeInsideTheWorkingFolder(t *testing.T) {
	w := newWorld(t, func(c *Config) {
		c.Skip = []string{c.Folders()[0] + "/.claude"}
		c.Dir = c.Skip[0] + "/rein/checkpoints"
	})
	w.Mark("p")
	w.agent("touch a .claude/transcript")
	w.edit(".claude/memory", "x")
	w.wantPlan(w.rewind("p"), "deleted .claude/memory", "deleted a")
}

func TestStampsWithinOneTickAreNotTrusted(t *testing.T) {
	w := newWorld(t)
	w.sh("echo 1 >a")
	w.agent("true")
	w.sh("echo 2 >a")
	// Make the last scan look as it would on a file system with a slow clock.
	d, err := openDir(w.work)
	must(t, err)
	defer d.close()
	e := &w.roots[w.work].entry.node.entries[0]
	e.stamp, err = d.lstat("a")
	must(t, err)
	e.settled = e.settledAt(time.Unix(0, e.changed).Add(10 * time.Millisecond))
	w.Mark("p")
	w.agent("echo 3 >a")
	w.rewind("p")
	w.wantOutput("cat a", "2")
}

func TestBackgroundJob(t *testing.T) {
	w := newWorld(t)
	w.Mark("p")
	var done func() Outcome
	w.In(nil).AroundCommand(t.Context(), "start", nil, func() { done = w.In(nil).Background(t.Context(), "start") })
	w.sh("echo 1 >between")
	w.edit("edited", "1")
	w.agent("echo 1 >command")
	w.wantPlan(w.rewind("p"), "deleted command", "deleted edited", "conflict between: "+maybeTheUsers)
	w.sh("echo 1 >last")
	if outcome := done(); len(outcome.Changes) != 2 || !outcome.Changes[0].Uncertain {
		t.Errorf("the job's outcome is %+v", outcome)
	}
	w.sh("echo 1 >users")
	w.apply(w.preview("p"), true)
	w.wantOutput("ls", "users")
}

func TestOverlappingCalls(t *testing.T) {
	w := newWorld(t)
	w.sh("echo 0 >shared")
	before := w.tree()
	w.Mark("p")
	w.Warm(t.Context())
	outer := w.In(nil).AroundCommand(t.Context(), "outer", nil, func() {
		w.sh("echo 1 >shared")
		w.edit("shared", "2")
		w.sh("echo 3 >shared")
		if _, err := w.Apply(t.Context(), w.preview("p"), false); err == nil {
			t.Error("Apply ran during a command")
		}
	})
	if len(outer.Changes) != 1 {
		t.Errorf("the outcome is %+v", outer)
	}
	var running sync.WaitGroup
	for worker := range 4 {
		running.Go(func() {
			for i := range 10 {
				path := w.at(fmt.Sprintf("d%d/f%d", worker%3, worker))
				write := func() {
					_ = os.Mkdir(path[:strings.LastIndex(path, "/")], 0o755)
					_ = os.WriteFile(path, fmt.Append(nil, i), 0o644)
				}
				if (i+worker)%2 == 0 {
					w.AroundFile(t.Context(), "edit", path, write)
				} else {
					w.In(nil).AroundCommand(t.Context(), "command", nil, write)
				}
			}
		})
	}
	running.Wait()
	w.wantPlan(&Plan{Conflicts: w.rewind("p").Conflicts})
	w.wantTree(before)
}

func TestInterruptedCallIsRecorded(t *testing.T) {
	w := newWorld(t)
	w.sh("echo 1 >a")
	w.Mark("p")
	ctx, cancel := context.WithCancel(t.Context())
	w.In(nil).AroundCommand(ctx, "call", nil, func() { w.sh("rm a"); cancel() })
	ran := false
	if outcome := w.In(nil).AroundCommand(ctx, "call", nil, func() { ran = true }); !ran || len(outcome.Notices) > 0 {
		t.Errorf("after the interrupt, ran is %v and the outcome %+v", ran, outcome)
	}
	w.rewind("p")
	w.wantOutput("cat a", "1")
}
