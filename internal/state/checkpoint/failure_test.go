//go:build unix

package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// inChild runs the calling test again in a process of its own, where it returns
// that process's world. In the parent it returns nil once the child has ended.
func inChild(t *testing.T, parent func() *world) *world {
	if top := os.Getenv("CHECKPOINT_TEST_TOP"); top != "" {
		return worldAt(t, top)
	}
	w := parent()
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = w.config.Env.With("CHECKPOINT_TEST_TOP=" + w.top)
	if out, err := child.CombinedOutput(); err != nil && child.ProcessState.Exited() {
		t.Fatalf("%v\n%s", err, out)
	}
	return nil
}

func TestKilledDuringACommand(t *testing.T) {
	var w *world
	if child := inChild(t, func() *world { w = newWorld(t); w.sh("echo precious >a"); return w }); child != nil {
		child.Mark("p")
		child.agent("rm a; touch b; kill -9 $PPID")
	}
	must(t, w.other("other").Remove(t.Context(), "nobody")) // Collection must spare the state before.
	w.Mark("q")
	w.edit("c", "later")
	w.wantPlan(w.preview("q"), "deleted c")
	w.wantPlan(w.preview("p"), "deleted c", "conflict a: "+maybeTheUsers, "conflict b: "+maybeTheUsers)
	w.apply(w.preview("p"), true)
	w.wantOutput("ls; cat a; ls ../home/checkpoints/running | wc -l", "a precious 1")
}

func TestCallInAnotherProcessIsNotTakenForKilled(t *testing.T) {
	w := newWorld(t)
	w.Mark("p")
	w.In(nil).AroundCommand(t.Context(), "call", nil, func() {
		w.sh("touch a")
		w.wantPlan(worldAt(t, w.top).preview("p"))
	})
	w.wantPlan(worldAt(t, w.top).preview("p"), "deleted a")
}

func TestKilledDuringApply(t *testing.T) {
	for made := range 4 {
		w := newWorld(t)
		w.sh("echo old >a; echo old >swapped; echo old >z")
		before := w.tree()
		w.Mark("p")
		w.agent("echo new >a; rm swapped; mkdir swapped; echo new >z")
		after := w.tree()
		plan := w.preview("p")
		steps, err := w.prepare(t.Context(), plan.moves)
		must(t, err)
		must(t, w.recordIntent(steps, tagFor(plan, false)))
		steps[1].inFolder(w.remove)
		w.carryOut(steps[:made])
		w.sh("touch " + tempName(w.owner))
		w.restart()
		w.redo(false)
		w.wantTree(after)
		w.rewind("p")
		w.wantTree(before)
	}
}

func TestDamageCostsOnlyItsRecord(t *testing.T) {
	const line = "is damaged, and what it recorded is lost"
	tests := []struct {
		name        string
		damage      func(w *world)
		want, notes string
	}{
		{"a corrupt line", func(w *world) { w.spoil("sessions/*", `/b","before"`, `/B","before"`) }, "old-a new old-c", line},
		{"a torn line", func(w *world) { w.sh(`printf '0123abcd {"v":1,"ow' >>../home/checkpoints/sessions/session.log`) }, "old-a old-b old-c", line},
		{"corrupt content", func(w *world) { w.spoil("packs/*", "old-b", "old-X") }, "old-a new old-c", "b: " + lost.String()},
		{"no packs", func(w *world) { must(t, os.RemoveAll(w.path("packs"))) }, "new new new", "c: " + lost.String()},
		{"a shifted index", func(w *world) { w.sh(`cd ../home/checkpoints; (echo junk; cat index; echo junk) >i; mv i index`) }, "old-a old-b old-c", ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld(t)
			w.sh("for f in a b c; do echo old-$f >$f; done")
			w.Mark("p")
			for _, name := range []string{"a", "b", "c"} {
				w.agent("echo new >" + name)
			}
			w.restart()
			test.damage(w)
			if shown := w.show(w.rewind("p")); !strings.Contains(shown, test.notes) {
				t.Errorf("the plan lacks %q:\n%s", test.notes, shown)
			}
			w.wantOutput("cat a b c", test.want)
			w.sh("echo old-b >b")
			before := w.tree()
			w.Mark("q")
			w.agent("rm a b c")
			w.restart()
			w.rewind("q")
			w.wantTree(before)
		})
	}
}

func TestNewerFormatIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.edit("a", "content")
	w.restart()
	line := fmt.Appendf(nil, "%08x {\"v\":2}\n", crc32.ChecksumIEEE([]byte(`{"v":2}`)))
	must(t, os.WriteFile(w.journalPath("session"), line, 0o600))
	if _, err := w.Plan(t.Context(), "p"); !errors.Is(err, errNewerFormat) {
		t.Errorf("Plan gives %v", err)
	}
	if err := w.Remove(t.Context(), "nobody"); !errors.Is(err, errNewerFormat) || !bytes.Contains(w.packs(), []byte("content")) {
		t.Errorf("collection went ahead: %v", err)
	}
}

func TestStoreThatCannotBeMade(t *testing.T) {
	w := newWorld(t)
	w.sh("touch ../home; echo old >a")
	w.Mark("p")
	wantNotice(t, w.agent("echo new >a"), "could not be saved", "can be written")
	if _, err := w.Plan(t.Context(), "p"); err == nil {
		t.Fatal("there is a plan without a store")
	}
	w.sh("rm ../home")
	w.agent("touch b")
	w.restart()
	if plan := w.rewind("p"); len(plan.NotCovered) != 1 {
		t.Fatal(w.show(plan))
	}
	w.wantOutput("ls; cat a", "a new")
}

func TestReadOnlyStore(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root writes everywhere")
	}
	w := newWorld(t)
	w.Mark("p")
	w.edit("a", "1")
	w.restart()
	w.sh("chmod -R a-w ../home")
	if _, err := w.Apply(t.Context(), w.preview("p"), false); err == nil {
		t.Error("Apply went ahead without a record")
	}
	wantNotice(t, w.edit("b", "2"), "could not be saved")
	w.wantOutput("cat a b; chmod -R u+w ../home", "12")
	w.wantPlan(w.rewind("p"), "deleted a", "conflict b: "+notComparable)
}

// A limit on the size of files makes writes fail part-way, as a full disk does.
func TestFullDisk(t *testing.T) {
	w := inChild(t, func() *world {
		w := newWorld(t)
		w.sh("echo old >a; echo old >b; head -c 9000 /dev/urandom >large")
		return w
	})
	if w == nil {
		return
	}
	var normal syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &normal))
	w.Mark("p")
	w.edit("a", "new")
	plan := w.preview("p")
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 900, Max: normal.Max}))
	outcome := w.agent("rm large; echo new >b")
	_, err := w.Apply(t.Context(), plan, false)
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &normal))
	wantNotice(t, outcome, "could not be saved", "large: "+writeFailed.String())
	if err == nil {
		t.Error("Apply went ahead without a record")
	}
	w.restart()
	if shown := w.show(w.rewind("p")); !strings.Contains(shown, "gap large: "+writeFailed.String()) {
		t.Error(shown)
	}
	w.wantOutput("cat *", "old old")
}
