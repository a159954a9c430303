package team

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rein/rein/internal/state/tasks"
)

type failer interface {
	Helper()
	Cleanup(func())
	Fatalf(string, ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func refused(t *testing.T, err error, fragment string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), fragment) {
		t.Errorf("got %v, want an error with %q", err, fragment)
	}
}

func errOf[T any](_ T, err error) error { return err }

// join takes a seat through a view of its own, as another process would.
func join(t failer, team *Team, name string) *Seat {
	t.Helper()
	view, err := Open(team.home, team.Name)
	must(t, err)
	seat, err := view.Join(Member{Name: name, Status: Idle})
	must(t, err)
	t.Cleanup(func() { die(seat) }) // Until then, this keeps its lock from the garbage collector.
	return seat
}

// die drops a seat's lock without a word.
func die(seat *Seat) { _ = seat.lock.Unlock() }

func set(id, status string) func(*tasks.List) error {
	return func(list *tasks.List) error { list.Get(id).Status = status; return nil }
}

func give(id, owner string) func(*tasks.List) error {
	return func(list *tasks.List) error { list.Get(id).Owner = owner; return nil }
}

// crew returns a lead and two teammates, with tasks of which the second waits for the first.
func crew(t testing.TB, count int) (lead, ann, bob *Seat) {
	team, err := Create(t.TempDir(), Info{Name: "crew"})
	must(t, err)
	lead, ann, bob = join(t, team, Lead), join(t, team, "ann"), join(t, team, "bob")
	must(t, lead.Change(func(list *tasks.List) error {
		for range count {
			list.Add("work")
		}
		return list.Order("1", "2")
	}))
	return lead, ann, bob
}

func latest(t failer, seat *Seat) *State {
	t.Helper()
	must(t, seat.Refresh())
	state, _ := seat.State()
	return state
}

func claims(t *testing.T, seat *Seat, want string) {
	t.Helper()
	task, err := seat.Claim("")
	if must(t, err); task == nil && want != "" || task != nil && task.ID != want {
		t.Fatalf("%s claimed %+v, want #%s", seat.Who, task, want)
	}
}

func TestClaims(t *testing.T) {
	lead, ann, bob := crew(t, 3)
	refused(t, errOf(ann.Claim("2")), "#2 waits for #1")
	refused(t, ann.Change(set("2", tasks.InProgress)), "#2 waits for #1")
	refused(t, ann.Change(set("2", tasks.Completed)), "#2 waits for #1")
	refused(t, errOf(ann.Claim("9")), "does not exist")
	refused(t, ann.Change(func(l *tasks.List) error { return l.Order("2", "1") }), "wait for each other")

	claims(t, ann, "1")
	for _, edit := range []func(*tasks.List) error{set("1", tasks.Completed), set("1", tasks.Pending), give("1", "bob"),
		func(l *tasks.List) error { l.Remove("1"); return nil }} {
		refused(t, bob.Change(edit), "#1 belongs to ann")
	}
	refused(t, errOf(bob.Claim("1")), "#1 belongs to ann")
	refused(t, lead.Change(func(l *tasks.List) error { return l.Order("3", "1") }), "ann has begun task #1")

	must(t, bob.Change(set("3", tasks.InProgress)))
	if held := latest(t, lead).Held("bob"); !slices.Equal(held, []string{"3"}) {
		t.Errorf("to set a task in progress did not claim it: %v", held)
	}
	must(t, bob.Change(set("3", tasks.Pending)))
	claims(t, bob, "") // It has declined #3.
	must(t, lead.Change(give("3", "BOB")))
	claims(t, ann, "")
	claims(t, bob, "3")

	must(t, ann.Change(set("1", tasks.Completed)))
	refused(t, errOf(bob.Claim("1")), "is completed")
	if task, _ := bob.ClaimOffered(); task != nil {
		t.Errorf("bob holds a task, and was offered #%s", task.ID)
	}
	must(t, lead.Change(give("3", "ann")))
	if mail := latest(t, bob).MailFor("bob"); len(mail) != 1 || !strings.Contains(mail[0].Text, "taken task #3") {
		t.Errorf("bob was told %v", mail)
	}
	claims(t, ann, "3") // What it was given comes first.
}

func TestTheDeadLoseTheirClaims(t *testing.T) {
	lead, ann, bob := crew(t, 3)
	claims(t, ann, "1")
	must(t, lead.Change(give("3", "ann")))
	must(t, errOf(bob.Send("ann", "for whoever is ann")))
	refused(t, errOf(bob.Join(Member{Name: "Ann", Status: Idle})), "ann is in it already")
	refused(t, Delete(lead.home, "crew"), "still in it")

	die(ann)
	again := join(t, lead.Team, "ann") // The same name and pid, but another life.
	state := latest(t, again)
	if mail := state.MailFor(Lead); len(mail) != 1 || mail[0].Text != "ann has died. Free again, and perhaps partly done: #1, #3." {
		t.Errorf("the lead was told %v", mail)
	}
	if len(state.MailFor("ann")) != 1 {
		t.Error("the unread mail is lost")
	}
	claims(t, bob, "1")
	must(t, bob.Leave(""))
	must(t, bob.Leave(""))
	refused(t, errOf(bob.Claim("")), "bob has left")
	claims(t, again, "1")
}

func TestMail(t *testing.T) {
	lead, ann, bob := crew(t, 2)
	if to, err := ann.Send(Everyone, "hello"); err != nil || !slices.Equal(to, []string{Lead, "bob"}) {
		t.Errorf("sent to %v: %v", to, err)
	}
	refused(t, errOf(ann.Send("cat", "x")), "its members are team-lead, ann, bob")
	refused(t, errOf(ann.Send("ann", "x")), "is the sender")
	refused(t, errOf(ann.Send("bob", " ")), "empty")
	refused(t, errOf(ann.Send("bob", strings.Repeat("x", maxMessageBytes+1))), "at most 16 KB")
	for range maxUnread - 1 {
		must(t, errOf(lead.Send("bob", "more")))
	}
	refused(t, errOf(ann.Send(Everyone, "too many")), "100 messages wait for bob")
	state := latest(t, bob)
	if len(state.MailFor(Lead)) != 1 {
		t.Error("a message to all that failed has reached some")
	}
	must(t, bob.MarkRead(state.MailFor("bob")[maxUnread-2].ID))
	if state = latest(t, ann); len(state.MailFor("bob")) != 1 || len(state.MailFor(Lead)) != 1 {
		t.Errorf("left unread: %v", state.Mail)
	}
	ann.sent = maxSent
	refused(t, errOf(ann.Send("bob", "x")), "which is the limit")
}

func TestQuiet(t *testing.T) {
	lead, ann, bob := crew(t, 2)
	quiet := func(want bool, when string) {
		t.Helper()
		if latest(t, lead).IsQuiet() != want {
			t.Errorf("quiet is not %v when %s", want, when)
		}
	}
	quiet(false, "a task can be claimed")
	claims(t, ann, "1")
	quiet(false, "ann works")
	must(t, ann.SetStatus(Idle, ""))
	quiet(true, "ann is idle with her task, and the other is blocked")
	must(t, errOf(ann.Send("bob", "hi")))
	quiet(false, "bob has mail")
	must(t, bob.SetStatus(Paused, ""))
	quiet(true, "bob waits for his user")
}

func TestNamesAndLimits(t *testing.T) {
	lead, _, _ := crew(t, 1000)
	for _, name := range []string{"", ".", "..", "../x", "a/b", "a b", "-a", "é", "a\n", "*", strings.Repeat("a", 41)} {
		refused(t, errOf(Create(lead.home, Info{Name: name})), "cannot be a name")
		refused(t, errOf(lead.Join(Member{Name: name, Status: Idle})), "cannot be a name")
		refused(t, Delete(lead.home, name), "cannot be a name")
	}
	for _, name := range []string{"User", "outside", "Team-Lead"} {
		refused(t, errOf(lead.Join(Member{Name: name, Status: Idle})), "reserved")
	}
	refused(t, lead.Change(give("1", "no one")), "cannot be a name")
	refused(t, lead.Change(func(l *tasks.List) error { l.Add("more"); return nil }), "at most 1000 tasks")
	refused(t, lead.Change(func(l *tasks.List) error { l.Get("1").Subject = strings.Repeat("x", 65<<10); return nil }), "at most 64 KB")

	for i := range maxMembers {
		seat, err := lead.Join(Member{Name: fmt.Sprint("past", i), Status: Idle})
		must(t, err)
		must(t, seat.Leave(""))
	}
	for i := range maxLiving - 2 {
		must(t, errOf(lead.Join(Member{Name: fmt.Sprint("m", i), Status: Idle})))
	}
	refused(t, errOf(lead.Join(Member{Name: "extra", Status: Idle})), "32 teammates")
	if count := len(latest(t, lead).Members); count != maxMembers {
		t.Errorf("%d members are remembered", count)
	}
}

func TestANameIsFreeOnceItsTeamIsFinished(t *testing.T) {
	lead, ann, bob := crew(t, 2)
	must(t, errors.Join(lead.Leave(""), ann.Leave(""), bob.Leave("")))
	if _, err := Create(lead.home, Info{Name: "crew"}); !errors.Is(err, ErrExists) {
		t.Fatalf("open tasks were replaced: %v", err)
	}
	must(t, lead.Visit().Change(func(l *tasks.List) error {
		return errors.Join(set("1", tasks.Completed)(l), set("2", tasks.Completed)(l))
	}))
	must(t, errOf(Create(lead.home, Info{Name: "crew"})))
	if state := latest(t, lead); len(state.Tasks) != 0 {
		t.Errorf("an old view still has %d tasks", len(state.Tasks))
	}
	must(t, Delete(lead.home, "crew"))
	if names, _ := Names(lead.home); !errors.Is(lead.Refresh(), ErrMissing) || names != nil {
		t.Errorf("it is still there: %v", names)
	}
}

func fixture(t testing.TB) []byte {
	data, err := os.ReadFile("testdata/v1.jsonl")
	must(t, err)
	return data
}

func openText(t testing.TB, home string, text []byte) (*Team, error) {
	must(t, os.MkdirAll(filepath.Join(home, "old"), 0o700))
	must(t, os.WriteFile(filepath.Join(home, "old", "team.jsonl"), text, 0o600))
	return Open(home, "old")
}

func TestVersionOneOpens(t *testing.T) {
	plain := fixture(t)
	for name, text := range map[string][]byte{
		"as written": plain, "no last newline": bytes.TrimSpace(plain),
		"BOM and CRLF": append([]byte("\uFEFF"), bytes.ReplaceAll(plain, []byte("\n"), []byte("\r\n\r\n"))...),
	} {
		team, err := openText(t, t.TempDir(), text)
		must(t, err)
		state, _ := team.State()
		var got []string
		for _, task := range state.Tasks {
			got = append(got, task.ID+" "+task.Status+" "+task.Owner)
		}
		for _, m := range state.Mail {
			got = append(got, fmt.Sprint(m.ID, " ", m.To))
		}
		// ann held #2, and is dead.
		want := []string{"1 completed ann", "2 pending ", "2 ann", "3 team-lead"}
		if !slices.Equal(got, want) || state.Damage != nil || state.Description != "Port the parser" || state.lastTask != 3 {
			t.Errorf("%s: %q, %+v", name, got, state)
		}
	}
}

// A writer can be killed after any byte.
func TestEveryCutLeavesWholeChanges(t *testing.T) {
	whole, home := fixture(t), t.TempDir()
	for end := bytes.IndexByte(whole, '\n') + 1; end < len(whole); end += 7 {
		team, err := openText(t, home, whole[:end])
		must(t, err)
		must(t, team.Visit().Change(func(l *tasks.List) error { l.Add("after"); return nil }))
		fresh, err := Open(home, "old")
		must(t, err)
		state, _ := fresh.State()
		if checkSides(t, state); state.Tasks[len(state.Tasks)-1].Subject != "after" {
			t.Fatalf("cut at %d: the next change is lost", end)
		}
	}
}

func TestDamageIsToldOfAndKept(t *testing.T) {
	home := t.TempDir()
	damaged := bytes.Replace(fixture(t), []byte(`{"read"`), []byte(`{oops"read"`), 1)
	team, err := openText(t, home, damaged)
	must(t, err)
	if state, _ := team.State(); len(state.Damage) != 1 || !strings.Contains(state.Damage[0], "team.jsonl: line 7 is damaged") || len(state.Tasks) != 2 {
		t.Errorf("%+v", state)
	}
	seat := join(t, team, "cat")
	for i := range 2 * slack {
		must(t, seat.SetStatus([]string{Working, Idle}[i%2], ""))
	}
	copies, _ := filepath.Glob(team.journal.path + ".damaged-*")
	if len(copies) != 1 {
		t.Fatalf("copies: %v", copies)
	}
	if kept, _ := os.ReadFile(copies[0]); !bytes.HasPrefix(kept, damaged) {
		t.Error("the copy differs")
	}
	must(t, seat.Leave(""))

	for text, want := range map[string]string{"": "line 1 is damaged", "{nonsense\n": "line 1 is damaged", `{"version":2,"name":[]}` + "\n": "needs a newer rein"} {
		refused(t, errOf(openText(t, home, []byte(text))), want)
		refused(t, errOf(Create(home, Info{Name: "old"})), want)
		if kept, _ := os.ReadFile(team.journal.path); string(kept) != text {
			t.Errorf("%q became %q", text, kept)
		}
	}
	must(t, Delete(home, "old"))
}

func checkSides(t failer, state *State) {
	for _, task := range state.Tasks {
		for _, id := range task.BlockedBy {
			if first := state.task(id); first == nil || !slices.Contains(first.Blocks, task.ID) {
				t.Fatalf("#%s waits for #%s, which does not know", task.ID, id)
			}
		}
	}
}

// Whatever members do, a claim has one living holder, and all views agree with the file.
func TestViewsAgree(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		must(t, seed.Set("1"))
	}
	rapid.Check(t, func(r *rapid.T) {
		lead, ann, bob := crew(t, 4)
		seats := []*Seat{lead, ann, bob}
		for range rapid.IntRange(1, 25).Draw(r, "steps") {
			i := rapid.IntRange(0, 2).Draw(r, "who")
			id, other := fmt.Sprint(rapid.IntRange(1, 5).Draw(r, "id")), fmt.Sprint(rapid.IntRange(1, 5).Draw(r, "other"))
			before, seat := latest(r, lead), seats[i]
			edit := func(edit func(*tasks.List) error) {
				if before.task(id) != nil {
					_ = seat.Change(edit)
				}
			}
			switch rapid.IntRange(0, 6).Draw(r, "what") {
			case 0:
				must(r, errOf(seat.Claim("")))
			case 1:
				edit(set(id, rapid.SampledFrom([]string{tasks.Pending, tasks.InProgress, tasks.Completed}).Draw(r, "status")))
			case 2:
				edit(give(id, rapid.SampledFrom([]string{"", "ann", "bob", "later"}).Draw(r, "owner")))
			case 3:
				edit(func(l *tasks.List) error { return l.Order(id, other) })
			case 4:
				edit(func(l *tasks.List) error { l.Remove(id); l.Add("new"); return nil })
			case 5:
				must(r, errOf(seat.Send(Everyone, "hi")))
			case 6:
				if i > 0 {
					die(seat)
					seats[i] = join(r, lead.Team, seat.Who)
				}
			}
			after := latest(r, lead)
			checkSides(r, after)
			for _, task := range after.Tasks {
				old := before.task(task.ID)
				isNewClaim := task.Status == tasks.InProgress && (old.Status != task.Status || old.Owner != task.Owner)
				if isNewClaim && (task.Owner != seat.Who || after.Waiting(task) != nil || i > 0 && old.Owner != "" && old.Owner != seat.Who) {
					r.Fatalf("%s made %+v of %+v", seat.Who, task, old)
				}
			}
		}
		want := latest(r, lead)
		must(r, lead.locked(lead.journal.compact))
		for _, seat := range seats {
			if got := latest(r, seat); fmt.Sprint(got.Members, got.Mail, got.lastTask) != fmt.Sprint(want.Members, want.Mail, want.lastTask) || !reflect.DeepEqual(got.Tasks, want.Tasks) {
				r.Fatalf("%s sees %+v, not %+v", seat.Who, got, want)
			}
		}
	})
}

func FuzzJournal(f *testing.F) {
	f.Add(fixture(f))
	f.Add(append(fixture(f), `{"tasks":[null]}`+"\n"+`{"members":[{"name":"../x","status":"idle"}]}`...))
	home := f.TempDir()
	f.Fuzz(func(t *testing.T, text []byte) {
		team, err := openText(t, home, text)
		if err != nil {
			return
		}
		state, _ := team.State()
		for _, task := range state.Tasks {
			if state.task(task.ID) != task {
				t.Fatalf("#%s cannot be found", task.ID)
			}
		}
		if seat, err := team.Join(Member{Name: "new", Status: Idle}); err == nil {
			must(t, errOf(seat.Claim("")))
			must(t, seat.Leave(""))
		}
	})
}

func BenchmarkClaim(b *testing.B) {
	for _, count := range []int{10, 1000} {
		b.Run(fmt.Sprint(count, "tasks"), func(b *testing.B) {
			lead, ann, _ := crew(b, count)
			for b.Loop() {
				if task, err := ann.Claim(""); err != nil {
					b.Fatal(err)
				} else if task == nil {
					b.StopTimer()
					must(b, ann.Leave(""))
					ann = join(b, lead.Team, "ann")
					b.StartTimer()
				}
			}
		})
	}
}
