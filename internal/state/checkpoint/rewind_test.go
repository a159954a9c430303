//go:build unix

package checkpoint

import (
	"errors"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestRewindAndRedoAreExact(t *testing.T) {
	tests := []struct {
		name, setup, command string
		named                []string
	}{
		{name: "change, delete and create", setup: "echo 1 >a; echo 2 >b", command: "echo 3 >a; rm b; touch c"},
		{name: "modes", setup: "echo 1 >a; mkdir d; echo 2 >d/b; chmod 2750 d", command: "chmod 755 a; chmod 1700 d; chmod 400 d/b"},
		{name: "empty folders", setup: "mkdir -p a/b/c", command: "rm -r a; mkdir -p x/y"},
		{name: "links", setup: "ln -s a l; ln -s nowhere m", command: "rm l m; ln -s b l; ln -s / n"},
		{name: "file to folder", setup: "echo 1 >a", command: "rm a; mkdir -p a/b; echo 2 >a/b/c"},
		{name: "folder to link", setup: "mkdir a b; echo 1 >a/f; echo 2 >b/f", command: "rm -r a; ln -s b a"},
		{name: "folders swapped", setup: "mkdir a b; echo 1 >a/f; echo 2 >b/f", command: "mv a t; mv b a; mv t b"},
		{name: "size and time kept", setup: "echo 1 >a; touch -t 202001010000 a", command: "echo 2 >a; touch -t 202001010000 a"},
		{name: "odd names", setup: "echo 1 >'a\nb'; echo 2 >'-\"\\ é'", command: "rm ./*; echo 3 >' \t'"},
		{name: "hard links", setup: "echo 1 >a; ln a b; echo 2 >c; echo 3 >d", command: "echo 4 >>a; ln -f c d"},
		{name: "read-only folder", setup: "mkdir d; echo 1 >d/a; chmod 555 d", command: "echo 2 >d/a; mkdir e; touch e/f; chmod 500 e"},
		{name: "FIFO left alone", setup: "mkfifo p; echo 1 >a", command: "echo 2 >a"},
		{name: "the folder itself", setup: "echo 1 >a", command: "cd ..; rm -r work"},
		{name: "named outside", setup: "mkdir ../out; echo 1 >../out/a; echo 2 >../b", command: "rm -r ../out; mv ../b .", named: []string{"../out", "../b", "b"}},
		{name: "named with new folders", command: "mkdir -p ../x/y; echo 1 >../x/y/z", named: []string{"../x/y/z"}},
		{name: "named and bulky", setup: many("node_modules/a/node_modules"), command: "rm -r node_modules", named: []string{"node_modules"}},
	}
	if runtime.GOOS == "linux" {
		tests = append(tests, tests[0])
		last := &tests[len(tests)-1]
		last.name, last.setup, last.command = "not UTF-8", "echo 1 >'\xff'; ln -s '\xfe' l", "rm ./*; touch '\xfd'"
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.sh(test.setup)
			time.Sleep(fineTick) // So that the stamps are trusted.
			before := w.tree()
			w.Mark("p")
			if outcome := w.agent(test.command, test.named...); len(outcome.Changes) == 0 || len(outcome.Notices) > 0 {
				t.Fatalf("the outcome is %+v", outcome)
			}
			after := w.tree()
			w.restart()
			if plan := w.rewind("p"); len(plan.NotCovered) > 0 {
				t.Fatal(w.show(plan))
			}
			w.wantTree(before)
			w.wantPlan(w.preview("p"))
			w.redo(false)
			w.wantTree(after)
		})
	}
}

func TestEditsAnywhere(t *testing.T) {
	w := newWorld(t)
	w.sh("mkdir ../out; echo 1 >../out/real; ln -s ../out linked; ln -s linked/real l1; ln -s l1 l2; ln -s ../out/new dangling; echo 1 >h1; ln h1 h2;" + many("node_modules"))
	before := w.tree()
	w.Mark("p")
	for _, name := range []string{"l2", "dangling", "h1", "linked/a/b/c", "node_modules/1", "../elsewhere/x"} {
		if outcome := w.edit(name, "edited"); len(outcome.Changes) == 0 || len(outcome.Notices) > 0 {
			t.Fatalf("the outcome for %s is %+v", name, outcome)
		}
	}
	w.rewind("p")
	w.wantTree(before)
}

func TestUsersWorkIsAConflict(t *testing.T) {
	w := newWorld(t)
	w.sh("for f in since between plain gone cancelled; do echo old >$f; done")
	w.Mark("p")
	w.agent("for f in since between plain cancelled; do echo agent >>$f; done; rm gone; mkdir d; touch d/new")
	w.sh("echo user >>since; echo user >>between; echo user >gone; echo user >d/mine; echo user >mine")
	w.agent("echo again >>between; echo old >cancelled")
	w.sh("echo user >>cancelled")
	conflicts := []string{
		"conflict between: " + changedBetween, "conflict gone: " + changedSince, "conflict since: " + changedSince, "gap d: " + folderInUse,
	}
	w.wantPlan(w.rewind("p"), append([]string{"changed between", "deleted d/new", "changed plain"}, conflicts...)...)
	w.wantOutput("cat since between plain gone d/mine mine cancelled", "old agent user old agent user old user user user old user")

	unforced := w.tree()
	w.apply(w.preview("p"), true)
	w.wantOutput("cat since between gone d/mine mine cancelled", "old old old user user old user")
	w.redo(false)
	w.wantTree(unforced)
	// The redo brought the user's work back, so it is in conflict once more.
	if plan := w.preview("p"); len(plan.Changes) > 0 || len(plan.Conflicts) != 3 {
		t.Fatal(w.show(plan))
	}
}

func TestUsersEditBeforeTheAgentsIsKept(t *testing.T) {
	w := newWorld(t)
	w.Mark("p")
	w.agent("echo 1 >other")
	w.sh("echo user >a")
	w.agent("rm a")
	w.rewind("p")
	w.wantOutput("ls; cat a", "a user")
}

func TestUsersVersionComesBackAfterTheAgentOverwroteIt(t *testing.T) {
	w := newWorld(t)
	w.sh("echo old >overwritten; echo old >reverted")
	w.Mark("p")
	w.agent("echo agent | tee overwritten reverted deleted")
	w.sh("echo user | tee overwritten reverted deleted")
	w.agent("echo again >overwritten; echo old >reverted; rm deleted")
	w.rewind("p")
	w.wantOutput("cat overwritten reverted deleted", "user user user")
	w.rewind("p")
	w.wantOutput("cat overwritten reverted deleted", "user user user")
	w.apply(w.preview("p"), true)
	w.wantOutput("cat *", "old old")
	w.wantPlan(w.preview("p"))
}

func TestMovingThroughHistory(t *testing.T) {
	w := newWorld(t)
	for _, prompt := range []string{"1", "2", "3"} {
		w.Mark(prompt)
		w.agent("echo " + prompt + " >>a; touch f" + prompt)
	}
	const look = "ls; cat a"
	w.rewind("3")
	w.rewind("3")
	w.wantOutput(look, "a f1 f2 1 2")
	w.rewind("2")
	w.wantOutput(look, "a f1 1")
	w.redo(false)
	w.redo(false)
	w.wantOutput(look, "a f1 f2 f3 1 2 3")
	if _, err := w.PlanRedo(t.Context()); !errors.Is(err, errNoRedo) {
		t.Fatalf("a third redo gives %v", err)
	}

	w.rewind("2")
	w.Mark("4")
	w.agent("echo 4 >>a")
	w.wantPlan(w.redo(false), "created f2", "created f3", "conflict a: "+changedSince)
	w.redo(true)
	w.wantOutput("cat a", "1 2 3")
	w.redo(false) // What the forced redo overwrote comes back too.
	w.wantOutput("cat a", "1 4")
	w.rewind("4")
	w.wantOutput(look, "a f1 1")
	w.rewind("1")
	w.wantOutput("ls", "")
}

func TestPromptsWithoutChanges(t *testing.T) {
	w := newWorld(t)
	w.Mark("first")
	w.wantPlan(w.rewind("first"))
	w.restart()
	if _, err := os.Stat(w.config.Dir); err == nil {
		t.Fatal("a session that changed nothing made the store")
	}
	w.Mark("second")
	w.Mark("third")
	w.edit("a", "1")
	w.Mark("fourth")
	w.restart()
	w.wantPlan(w.preview("first", "second", "third", "fourth"), "deleted a")
	w.wantPlan(w.preview("second"), "deleted a")
	w.wantPlan(w.preview("fourth"))
}

func TestApplyChecksAgain(t *testing.T) {
	w := newWorld(t)
	w.sh("mkdir d ../out; echo old >d/f; echo old >d/g; echo old >a; echo old >b; echo agent >../out/f")
	w.Mark("p")
	w.agent("echo agent >d/f; rm d/g b; echo agent >a; touch c")
	plan := w.preview("p")
	w.sh("rm -r d; ln -s ../out d; echo user >a; echo user >b; echo user >c")
	before := w.tree()
	result, err := w.Apply(t.Context(), plan, true)
	if err != nil || len(result.Changes) > 0 || len(result.Left) != 5 {
		t.Fatalf("Apply gives %+v, %v", result, err)
	}
	w.wantTree(before)
	w.apply(w.preview("p"), true)
	w.wantOutput("ls ../out; cat ../out/f", "f agent")
}

func TestFolderRemovedByTheUser(t *testing.T) {
	w := newWorld(t)
	w.sh("mkdir -p d/e; echo old >d/e/f")
	w.Mark("p")
	w.agent("rm d/e/f")
	w.sh("rm -r d")
	w.rewind("p")
	w.wantOutput("ls", "")
	w.apply(w.preview("p"), true)
	w.wantOutput("cat d/e/f", "old")
}

func TestReceiptAndDiff(t *testing.T) {
	w := newWorld(t)
	w.sh(`printf '1\n2\n3\n' >a; printf 'x\ny' >b; printf '\0' >bin`)
	w.Mark("p")
	w.edit("a", "1\ntwo\n3\n")
	w.agent(`echo 4 >>a; chmod 600 a; rm b; mkdir d; printf '\0\0' >bin; touch temp`)
	w.agent("rm temp")
	w.Mark("q")
	w.edit("later", "x")
	got, err := w.Changes(t.Context(), "p")
	want := []Change{
		{Path: w.at("a"), Action: Changed, Added: 2, Removed: 1},
		{Path: w.at("b"), Action: Deleted, Removed: 2},
		{Path: w.at("bin"), Action: Changed},
		{Path: w.at("d"), Action: Created, Folder: true},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("Changes gives %+v, %v", got, err)
	}
	plan := w.preview("p")
	if c := plan.Changes[0]; c.Added != 1 || c.Removed != 2 {
		t.Errorf("the plan for a is %+v", c)
	}
	for name, part := range map[string]string{"a": " 1\n-two\n+2\n 3\n-4\n", "b": "absent -> file", "bin": "binary"} {
		if diff, err := plan.Diff(t.Context(), w.at(name)); err != nil || !strings.Contains(diff, part) {
			t.Errorf("the diff of %s is %q, %v", name, diff, err)
		}
	}
}
