//go:build unix

package checkpoint

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// other returns another session on the same store, with a folder of its own.
func (w *world) other(name string) *world {
	work := filepath.Join(w.top, name)
	must(w.t, os.MkdirAll(work, 0o755))
	other := worldAt(w.t, w.top, func(c *Config) {
		c.Shared = w.config.Shared
		c.SessionID, c.MaxStoreBytes, c.Folders = name, w.config.MaxStoreBytes, func() []string { return []string{work} }
	})
	other.work = work
	return other
}

func (w *world) packs() (all []byte) {
	paths, _ := filepath.Glob(w.path("packs", "*"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(w.t, err)
		all = append(all, data...)
	}
	return all
}

// spoil replaces text in the store's files that match a pattern.
func (w *world) spoil(pattern, old, replacement string) {
	paths, _ := filepath.Glob(w.path(pattern))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(w.t, err)
		must(w.t, os.WriteFile(path, bytes.ReplaceAll(data, []byte(old), []byte(replacement)), 0o600))
	}
}

func TestContentIsStoredOnceAndCollected(t *testing.T) {
	apartAndShared(t, contentIsStoredOnceAndCollected)
}

func contentIsStoredOnceAndCollected(t *testing.T, w *world) {
	other := w.other("other")
	w.sh("echo shared-text | tee a b ../other/a; echo private-text >c")
	w.Mark("p")
	w.agent("rm a c")
	other.Mark("p")
	other.agent("true")
	if n := bytes.Count(w.packs(), []byte("shared-text")); n != 1 {
		t.Errorf("the content is stored %d times", n)
	}
	fork, err := w.Fork(t.Context(), "fork")
	must(t, err)
	must(t, w.Close())
	w.Store = fork
	must(t, other.Remove(t.Context(), "session"))
	w.rewind("p")
	w.wantOutput("cat a c", "shared-text private-text")

	other.In(nil).AroundCommand(t.Context(), "call", nil, func() {
		other.sh("rm a")
		must(t, w.Remove(t.Context(), "fork"))
	})
	if bytes.Contains(w.packs(), []byte("private-text")) {
		t.Error("content outlived its sessions")
	}
	other.rewind("p")
	other.wantOutput("cat a", "shared-text")
	// The first scan's content has gone from under this store, which must notice.
	w.agent("true")
	must(t, other.Remove(t.Context(), "fork"))
	w.Mark("q")
	w.agent("rm c")
	w.rewind("q")
	w.wantOutput("cat c", "private-text")
}

func TestOldSessionsMakeRoom(t *testing.T) {
	const limit = 200_000
	w := newWorld(t, func(c *Config) { c.MaxStoreBytes = limit })
	churn := func(w *world, times int) (last Outcome) {
		for range times {
			last = w.agent("head -c 20000 /dev/urandom >a")
		}
		return last
	}
	old := w.other("old")
	old.Mark("p")
	churn(old, 7)
	old.restart()
	must(t, os.Chtimes(w.journalPath("old"), time.Time{}, time.Now().Add(-2*recentUse)))
	w.Mark("p")
	if outcome := churn(w, 6); len(outcome.Notices) > 0 {
		t.Errorf("no room was made: %q", outcome.Notices)
	}
	if shown := old.show(old.preview("p")); !strings.HasPrefix(shown, "gap this session's older checkpoints were dropped") {
		t.Error(shown)
	}
	wantNotice(t, churn(w, 5), storeFull.String())
	if size := len(w.packs()); size > limit {
		t.Errorf("the store holds %d bytes", size)
	}
}

func TestSessionsAndCollectionAtOnce(t *testing.T) { apartAndShared(t, sessionsAndCollectionAtOnce) }

func sessionsAndCollectionAtOnce(t *testing.T, w *world) {
	sessions := []*world{w.other("one"), w.other("two")}
	var running sync.WaitGroup
	for _, s := range sessions {
		running.Go(func() {
			for i := range 10 {
				s.Mark(fmt.Sprint(i))
				s.In(nil).AroundCommand(t.Context(), "call", nil, func() { _ = os.WriteFile(s.at("a"), fmt.Append(nil, i), 0o644) })
			}
		})
	}
	for range 5 {
		must(t, w.Remove(t.Context(), "nobody"))
	}
	running.Wait()
	for _, s := range sessions {
		for i := 9; i > 0; i-- {
			s.rewind(fmt.Sprint(i))
			s.wantOutput("cat a", fmt.Sprint(i-1))
		}
	}
}

func TestStatCacheSparesReading(t *testing.T) {
	w := newWorld(t)
	w.sh("mkdir d; echo 1 >d/a")
	time.Sleep(fineTick)
	w.Warm(t.Context())
	w.awaitWarming(t.Context())
	w.restart()
	// Reading the file would find the stored copy spoilt, and store it again.
	w.spoil("packs/*", "1\na\x00", "X\na\x00")
	before := len(w.packs())
	w.agent("true")
	if after := len(w.packs()); after != before || before == 0 {
		t.Errorf("the store went from %d to %d bytes", before, after)
	}
}

// The fixture holds a prompt that was rewound and redone, and a second during
// which rein was killed. Its paths begin with /fixture.
func TestFormatVersion1(t *testing.T) {
	w := newWorld(t)
	must(t, os.CopyFS(w.config.Dir, os.DirFS("testdata/v1")))
	data, err := os.ReadFile(w.journalPath("session"))
	must(t, err)
	var moved []byte
	for line := range strings.Lines(string(data)) {
		sum, body, _ := strings.Cut(strings.TrimSpace(line), " ")
		if sum != fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(body))) {
			t.Fatalf("the checksum does not fit %s", line)
		}
		body = strings.ReplaceAll(body, `"/fixture`, `"`+w.top)
		moved = fmt.Appendf(moved, "%08x %s\n", crc32.ChecksumIEEE([]byte(body)), body)
	}
	must(t, os.WriteFile(w.journalPath("session"), moved, 0o600))
	w.sh("echo new >changed; ln -s changed link; chmod 644 changed; chmod 755 .")
	w.wantPlan(w.apply(w.preview("first"), true),
		"changed changed", "created folder", "created folder/deleted", "deleted link", "conflict killed: "+maybeTheUsers)
	w.wantOutput("test -x folder/deleted; cat changed folder/deleted killed", "old script spared")
}

func FuzzStoredData(f *testing.F) {
	for _, name := range []string{"sessions/session.log", "index"} {
		data, err := os.ReadFile(filepath.Join("testdata/v1", name))
		must(f, err)
		f.Add(data)
	}
	f.Add((&entry{name: "a", stamp: stamp{kind: file}}).appendTo(nil))
	f.Add([]byte(`{"v":1,"changes":[{"path":"/a\\xff","after":{"kind":"link"}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		records, _ := parseJournal(fmt.Appendf(nil, "%08x %s", crc32.ChecksumIEEE(data), data))
		for _, r := range records {
			line := r.appendLine(nil)
			if again, err := parseJournal(line); err != nil || len(again) != 1 || !bytes.Equal(again[0].appendLine(nil), line) {
				t.Fatalf("%s does not read back: %v", line, err)
			}
		}
		want, found := location{1, 2, 3}, false
		parseIndex(appendIndexEntry(bytes.Clone(data), hash{1}, want), func(_ hash, at location) { found = at == want })
		if !found {
			t.Fatal("an index entry after damage was lost")
		}
		entries, _ := decodeEntries(data)
		for _, e := range entries {
			if again, ok := decodeEntries(e.appendTo(nil)); !ok || again[0] != e {
				t.Fatalf("%+v does not read back", e)
			}
		}
	})
}

// apartAndShared runs a test with stores that are like processes, and with those of one process.
func apartAndShared(t *testing.T, test func(*testing.T, *world)) {
	t.Run("apart", func(t *testing.T) { test(t, newWorld(t)) })
	t.Run("shared", func(t *testing.T) { test(t, newWorld(t, func(c *Config) { c.Shared = true })) })
}

func TestASharedIndexOutlivesTheStoreThatOpenedIt(t *testing.T) {
	w := newWorld(t, func(c *Config) { c.Shared = true })
	w.sh("echo before >a")
	first := w.other("first")
	first.agent("true")
	w.Mark("p")
	w.In(nil).AroundCommand(t.Context(), "call", nil, func() {
		must(t, first.Close())
		w.sh("echo after >a")
	})
	if first.blobs != w.blobs {
		t.Error("the index is in memory twice")
	}
	w.config.Shared = false // As a later process.
	w.restart()
	w.rewind("p")
	w.wantOutput("cat a", "before")
}
