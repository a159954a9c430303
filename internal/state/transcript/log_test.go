package transcript

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/home"
)

// outline turns lines such as "A2<A1 assistant m1 call:c1" into records in
// Claude Code's form. Any other line is kept as it is.
func outline(text string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		fields := strings.Fields(line)
		id, parent, ok := strings.Cut(fields[0], "<")
		if !ok || strings.HasPrefix(id, "{") {
			out.WriteString(strings.TrimLeft(line, "\t"))
			continue
		}
		head := fmt.Sprintf(`{"parentUuid":%s,"isSidechain":false,`, map[bool]string{true: "null", false: `"` + parent + `"`}[parent == ""])
		kind, body := fields[1], strings.Join(fields[2:], " ")
		switch word, isResult := strings.CutPrefix(body, "result:"); {
		case kind == typeUser && isResult:
			body = `"message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"` + word + `","content":"r"}]}`
		case kind == typeUser:
			body = `"message":{"role":"user","content":"` + body + `"}`
		case kind == typeAssistant:
			block := `{"type":"text","text":"` + fields[3] + `"}`
			if call, ok := strings.CutPrefix(fields[3], "call:"); ok {
				block = `{"type":"tool_use","id":"` + call + `","name":"T","input":{}}`
			} else if fields[3] == "think" {
				block = `{"type":"thinking","thinking":"","signature":"s"}`
			}
			body = `"message":{"id":"` + fields[2] + `","model":"m","content":[` + block + `]}`
		}
		fmt.Fprintf(&out, `%s%s,"type":%q,"uuid":%q}`+"\n", head, body, kind, id)
	}
	return out.String()
}

func openText(t testing.TB, text string) *Log {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	log, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	return log
}

// spell writes a conversation as the model would get it.
func spell(c *Conversation) string {
	var messages []string
	for _, m := range new(message.Repairer).Repair(c.Messages, message.Target{Model: "m"}) {
		var blocks []string
		for _, b := range m.Blocks {
			switch b.Kind {
			case message.KindText:
				blocks = append(blocks, strings.Fields(b.Text)[0])
			case message.KindResult:
				blocks = append(blocks, map[bool]string{true: "lost:", false: "result:"}[b.IsError]+b.CallID)
			default:
				blocks = append(blocks, string(b.Kind)+":"+b.CallID)
			}
		}
		messages = append(messages, strings.Join(blocks, "+"))
	}
	return strings.Join(messages, " ")
}

func TestConversation(t *testing.T) {
	const start = "U1< user one\nA1<U1 assistant m1 first\n"
	const boundary = `B< system "subtype":"compact_boundary","logicalParentUuid":"A2","compactMetadata":`
	const compacted = start + "U2<A1 user two\nA2<U2 assistant m2 second\n" + boundary
	for name, c := range map[string]struct{ records, want, damage string }{
		"parallel calls fork the chain": {records: `U< user go
			A0<U assistant m1 think
			A1<A0 assistant m1 text
			A2<A1 assistant m1 call:c1
			A3<A2 assistant m1 call:c2
			R2<A3 user result:c2
			R1<A2 user result:c1
			X<R1 attachment "attachment":{"type":"date"}
			A4<X assistant m2 done`, want: "go text+tool_use:c1+tool_use:c2 result:c1+result:c2 done"},
		"results between the blocks of one reply": {records: `U< user go
			A1<U assistant m1 call:c1
			R1<A1 user result:c1
			A2<R1 assistant m1 call:c2`, want: "go tool_use:c1+tool_use:c2 result:c1+lost:c2"},
		"an abandoned branch": {records: start + "U2<A1 user old\nA2<U2 assistant m2 gone\nU3<A1 user new", want: "one first new"},
		"a prompt typed during a turn": {records: start + `Q<A1 attachment "attachment":{"type":"queued_command","prompt":"also"}`,
			want: "one first also"},
		"an unknown link, a sidechain and an error of the API": {records: start + `X<A1 novel "a":1
			{"type":"assistant","uuid":"E","parentUuid":"X","message":{"model":"<synthetic>","content":"oops"}}
			{"type":"user","uuid":"S","parentUuid":null,"isSidechain":true,"message":{"content":"side"}}`, want: "one first"},
		"a compaction": {records: compacted + "{}\nS<B user summary\nU3<S user three", want: "summary+three"},
		"kept messages": {records: compacted + `{"preservedMessages":{"anchorUuid":"S","uuids":["A2"]}}
			S<B user summary
			U3<S user three`, want: "summary second three"},
		"a kept segment that the next record hangs from": {records: compacted + `{"preservedSegment":{"headUuid":"U2","anchorUuid":"S","tailUuid":"A2"}}
			S<B user summary
			U3<A2 user three`, want: "summary+two second three"},
		"a torn line": {records: start + `{"type":"user","uuid":"T","message":{"ro`, want: "one first", damage: "at line 3"},
		"a corrupt line in the middle": {records: start + "\x00\x01garbage\nA2<U2 assistant m2 second\nU3<A2 user three",
			want: "one first+second three", damage: "at line 3"},
		"a corrupt record that still looks whole": {records: start + `{"type":"user","uuid":"U2","parentUuid":"A1","message":{"content":"a" "b"}}
			U3<U2 user three`, want: "one first three", damage: "at line 3"},
		"a missing parent": {records: start + "U2<nowhere user two", want: "one first two", damage: "missing or circular"},
		"no parent at all": {records: start + `{"type":"user","uuid":"U2","message":{"content":"two"}}`, want: "one first two", damage: "missing"},
		"a cycle":          {records: "U1<U2 user one\nA1<U1 assistant m1 first\nU2<A1 user two", want: "one first two", damage: "missing or circular"},
		"its own parent":   {records: start + "U2<U2 user two", want: "one first two", damage: "missing or circular"},
		"spaces, CRLF, a BOM and NULs": {records: "\ufeff{\"type\": \"user\", \"uuid\": \"U\", \"message\": {\"content\": \"one\"}}\r\n" +
			"\x00\x00{\"type\": \"assistant\", \"uuid\": \"A\", \"parentUuid\": \"U\", \"message\": {\"content\": \"first\"}}\r\n", want: "one first"},
	} {
		t.Run(name, func(t *testing.T) {
			log := openText(t, outline(c.records))
			if got := spell(log.Conversation()); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			if damage := log.Damage(); !strings.Contains(damage, c.damage) || c.damage == "" && damage != "" {
				t.Errorf("the damage is %q, want %q", damage, c.damage)
			}
		})
	}
	if prompts := openText(t, outline(compacted+"{}\nC<B user <command-name>/compact\nU3<C user three")).Prompts(); len(prompts) != 3 || prompts[1].Text != "two" {
		t.Errorf("the prompts across a compaction are %+v", prompts)
	}
}

func TestFormat1(t *testing.T) {
	log, err := Open("testdata/format1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	c := log.Conversation()
	for _, m := range c.Messages {
		m.Model = strings.Replace(m.Model, "claude-sonnet-4-5", "m", 1)
	}
	const want = "Fix thinking:+Looking.+tool_use:toolu_1+tool_use:toolu_2 result:toolu_1+result:toolu_2 Done. <system-reminder>"
	if got := spell(c); got != want || log.Damage() != "" || c.Model != "claude-sonnet-4-5" || c.Prefix == nil || c.Prefix.System[0] != "Be brief." {
		t.Errorf("got %s\n%+v\n%s", got, c, log.Damage())
	}
	if rewind, ok := log.LastRewind(); !ok || !rewind.Conversation {
		t.Errorf("the last rewind is %+v", rewind)
	}
}

// The fixture has shaped results, a window, a change of model, a summary that
// was edited, and a later compaction that was undone.
func TestFormat1Shaped(t *testing.T) {
	log, err := Open("testdata/format1-shaped.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	c := log.Conversation()
	summary := c.Messages[0]
	if summary.Origin != message.Summary || !strings.HasSuffix(message.TextOf(summary.Blocks), "Mine.") || !strings.HasPrefix(summary.Said[0], "First.") {
		t.Errorf("the summary is %+v", summary)
	}
	if got := spell(c); !strings.Contains(got, "Second.") || log.Damage() != "" || c.Model != "claude-haiku-4-5" || len(c.Windows) == 0 {
		t.Errorf("got %s\n%+v\n%s", got, c, log.Damage())
	}
}

// The fixture is a session that runs as an agent, with a subagent's transcript and meta file.
func TestFormat1Agents(t *testing.T) {
	const session = "testdata/format1-agents.jsonl"
	conversation := func(path string) *Conversation {
		log, err := Open(path)
		if err != nil || log.Damage() != "" {
			t.Fatalf("%s cannot be read whole: %v", path, err)
		}
		defer log.Close()
		return log.Conversation()
	}
	if prefix := conversation(session).Prefix; prefix.Agent != "boss" {
		t.Errorf("the prefix is %+v", prefix)
	}
	meta, err := FindAgent(session, "sam")
	want := Meta{Type: "scout", Description: "Look", CallID: meta.CallID, Depth: 1, Shape: "foreground", Model: "claude-sonnet-4-5", Finished: true,
		Format: 1, Name: "sam", Mode: "plan", Effort: "low", Dir: "/src/app", ID: "a830e039f0cfe732e"}
	if meta != want || meta.CallID == "" {
		t.Fatalf("got %+v, %v", meta, err)
	}
	if c := conversation(Sidechain(session, meta.ID)); !strings.HasSuffix(spell(c), "Found.") || c.Prefix.System[0] != "Scout." {
		t.Errorf("got %s\n%+v", spell(c), c)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.jsonl")
	_ = os.WriteFile(path, []byte(`{"type":"rein-session","format":2}`), 0o600)
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

// record writes a session of some steps, each with a result of a size.
func record(t testing.TB, session Session, steps, size int, each func(w *Writer, step int)) {
	t.Helper()
	session.Place, session.Prefix = func() (string, string) { return "/p", "main" }, &Prefix{System: []string{strings.Repeat("system ", 400)}}
	w := NewWriter(session)
	output := strings.Repeat("\tif err != nil { return fmt.Errorf(\"x: %w\", err) }\n", size/55)
	events := []event.Event{event.UserMessage{UUID: "u", Blocks: []message.Block{message.Text("Go")}}}
	for i := range steps {
		id := fmt.Sprint("call", i)
		events = append(events, event.ReplyStarted{ID: fmt.Sprint("msg", i), Model: "m"},
			event.BlockEnded{UUID: fmt.Sprint("a", i), Block: message.Block{Kind: message.KindCall, CallID: id, Tool: "Bash"}},
			event.CallDecided{CallID: id, Allowed: true}, event.ReplyEnded{StopReason: "tool_use"},
			event.CallEnded{UUID: fmt.Sprint("r", i), Details: map[string]string{"stdout": output},
				Result: message.Block{Kind: message.KindResult, CallID: id, Content: []message.Block{message.Text(output)}}})
		for _, e := range events {
			if err := w.Record(e); err != nil {
				t.Fatal(err)
			}
		}
		if events = nil; each != nil {
			each(w, i)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestWhatCouldNotBeWrittenIsWrittenLater(t *testing.T) {
	obstacle := filepath.Join(t.TempDir(), "projects")
	_ = os.WriteFile(obstacle, nil, 0o600)
	path := filepath.Join(obstacle, "s.jsonl")
	w := NewWriter(Session{ID: "s", Path: path, Place: func() (string, string) { return "/p", "main" }})
	if w.Record(event.UserMessage{UUID: "1", Blocks: []message.Block{message.Text("one")}}) == nil {
		t.Fatal("the failure was not reported")
	}
	_ = os.Remove(obstacle)
	if err := w.Record(event.UserMessage{UUID: "2", Blocks: []message.Block{message.Text("two")}}); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	if got := spell(openText(t, string(text)).Conversation()); got != "one+two" {
		t.Errorf("got %s", got)
	}
}

func TestFinding(t *testing.T) {
	dir := home.Dir(t.TempDir())
	for i, s := range []Session{{ID: "aaaa-1", Name: "Old"}, {ID: "aaaa-2", Name: "big"}, {ID: "bbbb-1"}} {
		s.Path = dir.Transcript("/p", s.ID)
		record(t, s, 1+10*i, 8<<10, nil)
		_ = os.Chtimes(s.Path, time.Time{}, time.Unix(int64(1000+i), 0))
	}
	_ = os.WriteFile(dir.Transcript("/p", "empty"), nil, 0o600)
	for key, want := range map[string]string{"old": "aaaa-1", "big": "aaaa-2", "bbbb": "bbbb-1", "aaaa-2": "aaaa-2", "aaaa": "", "../x": "", "b": ""} {
		if found, err := Find(dir, "/elsewhere", key); found.ID != want || (err == nil) != (want != "") {
			t.Errorf("%s: found %q, %v", key, found.ID, err)
		}
	}
	if latest, _ := Latest(dir, "/p"); latest.ID != "bbbb-1" || latest.FirstPrompt != "Go" || len(List(dir, "")) != 3 {
		t.Errorf("the latest is %+v", latest)
	}
	if other, ok := Latest(dir, "-p"); ok {
		t.Errorf("a folder with the same spelling got %+v", other)
	}
}

// FuzzOutline checks the quick scan against encoding/json.
func FuzzOutline(f *testing.F) {
	f.Add(`{"a":["}\\",{"uuid":"no"}], "type" : "user","b":-1.5e3,"uuid":"u\"","isSidechain":true}`)
	f.Fuzz(func(t *testing.T, line string) {
		got, ok := outlineOf([]byte(line))
		var want map[string]json.RawMessage
		if json.Unmarshal([]byte(line), &want) != nil || want == nil || strings.Contains(line, `\u`) || strings.TrimSpace(line) != line {
			return
		}
		if !ok || len(got.uuid) > 0 && `"`+string(got.uuid)+`"` != string(want["uuid"]) || string(got.message) != string(want["message"]) {
			t.Errorf("got %+v, %v", got, ok)
		}
	})
}

func FuzzLog(f *testing.F) {
	fixture, _ := os.ReadFile("testdata/format1.jsonl")
	f.Add(string(fixture))
	f.Add(outline(`U< user a
		A<U assistant m call:c
		B< system "subtype":"compact_boundary","logicalParentUuid":"A","compactMetadata":{"preservedSegment":{"headUuid":"U","anchorUuid":"S","tailUuid":"A"}}
		S<B user s
		R<A user result:c`))
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, `"format"`) && !strings.Contains(text, `"format":1,`) {
			return
		}
		path := filepath.Join(t.TempDir(), "s.jsonl")
		_ = os.WriteFile(path, []byte(text), 0o600)
		log, err := Open(path)
		if err != nil {
			return
		}
		defer log.Close()
		log.Prompts()
		log.LastRewind()
		for _, m := range new(message.Repairer).Repair(log.Conversation().Messages, message.Target{Model: "m"}) {
			if _, err := message.Marshal(m.Blocks); err != nil {
				t.Errorf("a message cannot be sent: %v", err)
			}
		}
	})
}

// BenchmarkResume opens a transcript of 100 MB and rebuilds its conversation.
func BenchmarkResume(b *testing.B) {
	for _, c := range []struct {
		name                  string
		steps, size, boundary int
	}{{"compacted", 5000, 9 << 10, 300}, {"never compacted", 5000, 9 << 10, 0}, {"small records", 55000, 200, 3000}} {
		path := filepath.Join(b.TempDir(), "s.jsonl")
		record(b, Session{ID: "s", Path: path}, c.steps, c.size, func(w *Writer, step int) {
			if c.boundary > 0 && step%c.boundary == 0 {
				w.moveTo("")
				_ = w.write([]any{rewindRecord{link: w.link(typeSystem, fmt.Sprint("b", step)), Subtype: kindBoundary}})
			}
		})
		info, _ := os.Stat(path)
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				log, err := Open(path)
				if err != nil || len(log.Conversation().Messages) < 100 {
					b.Fatal(err)
				}
				log.Close()
			}
			b.ReportMetric(float64(info.Size())/1e6, "file-MB")
		})
	}
}
