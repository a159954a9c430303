package schedule

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var created = time.Date(2026, 5, 4, 10, 0, 0, 0, time.UTC)

func project(t testing.TB, content string) Project {
	t.Helper()
	p := Project{Root: t.TempDir(), LockDir: t.TempDir()}
	if err := errors.Join(os.Mkdir(filepath.Dir(p.Path()), 0o755), os.WriteFile(p.Path(), []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
	return p
}

func text(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func TestVersion1IsRead(t *testing.T) {
	own, err := LoadOwn("testdata/own-1.json")
	if err != nil || len(own.Entries) != 3 || !*own.Proactive {
		t.Fatalf("%+v, %v", own, err)
	}
	for i, want := range []time.Duration{3 * time.Hour, 5 * time.Minute, time.Minute} {
		if e := own.Entries[i]; e.Due().Sub(created) != want {
			t.Errorf("%+v is due at %s", e, e.Due())
		}
	}
	if e := own.Entries[0]; !e.ByUser || e.When() != "every 1h30m" || !own.Entries[1].IsPaced() {
		t.Errorf("%+v", own)
	}
	noon := time.Date(2026, 5, 4, 12, 0, 0, 0, time.Local)
	meter := Meter{Path: "testdata/usage-1.json"}
	today, _ := meter.Add(Usage{}, noon)
	if tomorrow, err := meter.Add(Usage{}, noon.Add(12*time.Hour)); today != (Usage{1.5, 7}) || tomorrow != (Usage{}) || err != nil {
		t.Errorf("%+v, then %+v, %v", today, tomorrow, err)
	}
	if _, err := LoadOwn(project(t, `{"version": 2}`).Path()); err == nil || !strings.Contains(err.Error(), "later rein") {
		t.Error(err)
	}
}

func TestOneOfManyClaimsARunAndForeignFieldsStay(t *testing.T) {
	p, now := project(t, text("testdata/scheduled_tasks.json")), created.Add(time.Hour)
	var claims atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if _, err := p.Claim("4b7fb702", now); err == nil {
				claims.Add(1)
			} else if !errors.Is(err, ErrGone) {
				t.Error(err)
			}
		})
	}
	if all.Wait(); claims.Load() != 1 {
		t.Errorf("%d claims", claims.Load())
	}
	for _, want := range []string{`"createdByPid": 7947`, `"note": "kept"`, "Résumé the logs of <api> & report", fmt.Sprintf(`"lastFiredAt": %d`, now.UnixMilli())} {
		if !strings.Contains(text(p.Path()), want) {
			t.Errorf("%s is missing from %s", want, text(p.Path()))
		}
	}
}

func TestAFaultCostsOnlyItsOwnTaskAndNothingIsOverwritten(t *testing.T) {
	good := Entry{ID: "new", Cron: "0 9 * * *", Prompt: "p", Created: time.Now(), Durable: true}
	p := project(t, `{"tasks": [{"id": "a", "cron": "61 * * * *", "prompt": "bad"}, 7, {"id": "b", "cron": "0 9 * * *", "prompt": "by hand"}]}`)
	if err := p.Add(good); err != nil {
		t.Fatal(err)
	}
	if entries, err := p.Load(time.Now()); len(entries) != 2 || err == nil || !strings.Contains(err.Error(), "task 1: the minute") || !strings.Contains(text(p.Path()), `"bad"`) {
		t.Errorf("%+v, %v", entries, err)
	}
	inSeconds := project(t, `{"tasks": [{"id": "a", "cron": "0 9 * * *", "prompt": "p", "createdAt": 1777888800}]}`)
	if _, err := inSeconds.Load(created); err == nil || !strings.Contains(err.Error(), "milliseconds") {
		t.Error(err)
	}
	const conflict = "<<<<<<< ours\n{}"
	if p = project(t, conflict); p.Add(good) == nil || text(p.Path()) != conflict {
		t.Errorf("the file became %s", text(p.Path()))
	}
	linked := Project{Root: t.TempDir(), LockDir: p.LockDir}
	elsewhere := project(t, "{}")
	if os.Symlink(filepath.Dir(elsewhere.Path()), filepath.Dir(linked.Path())) == nil && (linked.Add(good) == nil || text(elsewhere.Path()) != "{}") {
		t.Error("a link led out of the project")
	}
}

func TestJitterIsSmallAndSpread(t *testing.T) {
	delays := map[time.Duration]bool{}
	for i := range 100 {
		e := Entry{ID: fmt.Sprint(i), Cron: "*/10 * * * *", Created: created}
		delay := e.Due().Sub(created.Add(10 * time.Minute))
		if delays[delay] = true; delay < 0 || delay > time.Minute {
			t.Errorf("%s is %s late", e.ID, delay)
		}
	}
	if len(delays) < 20 {
		t.Errorf("only %d different delays", len(delays))
	}
}

func TestWhenAnEntryIsOver(t *testing.T) {
	const day = 24 * time.Hour
	hourly := Entry{Seconds: 3600, Created: created, LastRun: created.Add(day)}
	ranLast := Entry{Seconds: 3600, Created: created, LastRun: created.Add(Life - time.Minute)}
	distant := Entry{ID: "a", Cron: "0 12 1 6 *", Created: created}
	once := Entry{Once: true, Wake: created.Add(30 * day), Created: created}
	for i, c := range []struct {
		Entry
		age  time.Duration
		over bool
	}{{hourly, 6 * day, false}, {hourly, 8 * day, true}, {ranLast, Life - time.Second, true}, {distant, 28 * day, false}, {distant, 31 * day, true}, {once, 36 * day, false}, {once, 38 * day, true}} {
		if c.IsOver(created.Add(c.age)) != c.over {
			t.Errorf("case %d is not %v", i, c.over)
		}
	}
}

func FuzzTask(f *testing.F) {
	f.Add(`{"id": "a", "cron": "0 9 * * *", "prompt": "p", "createdAt": 1777888800000, "lastFiredAt": 1777889900000, "recurring": true}`)
	f.Fuzz(func(t *testing.T, raw string) {
		if it := readItem([]byte(raw), created); it.fault == nil && (!it.entry.Due().After(it.entry.Created) && it.entry.LastRun.IsZero() || it.entry.When() == "") {
			t.Errorf("%+v is due at %s", it.entry, it.entry.Due())
		}
	})
}
