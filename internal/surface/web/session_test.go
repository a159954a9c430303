package web

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

const allow = `{"behavior":"allow"}`

func writeFile(path, content string) reply {
	return reply{scripted.Call("Write", "file_path", path, "content", content)}
}

func TestTheFirstAnswerWinsAndAllHearOfIt(t *testing.T) {
	s := newSite(t, writeFile("a.txt", "one\n"), say("Written.")).start()
	first, bystander := s.viewNew(), s.dial(s.token)
	first.prompt("Write it")
	question := first.awaitMessage("control_request")
	_ = first.conn.CloseNow()
	is(t, bystander.await("session.questions", "1"), "session.state", "requires_action", "session.title", "Write it")

	second, messages := s.view(first.session)
	third, _ := s.view(first.session)
	says(t, messages, "Write it")
	is(t, messages, "@reverse.0.request_id", question.Get("request_id").Str, `#(type=="assistant")#|#`, 1)
	is(t, second.answer(question, `{"behavior":"maybe"}`), "code", "bad_request")
	is(t, second.answer(question, allow), "type", "ok")
	is(t, third.answer(question, `{"behavior":"deny"}`), "code", "answered")
	for _, v := range []*viewer{second, third} {
		is(t, v.awaitMessage("control_cancel_request"), "request_id", question.Get("request_id").Str, "answered_by", "laptop", "behavior", "allow")
		if result := v.await("message.message.content.0.type", "tool_result"); !strings.Contains(result.Get("message.diff").Str, "+one") {
			t.Errorf("the result has no diff: %s", result)
		}
		is(t, v.awaitMessage("result"), "result", "Written.")
	}
	is(t, bystander.await("session.state", "idle"), "session.questions", 0)
}

func TestAClientThatReconnectsMissesNothing(t *testing.T) {
	hold, awaitHold, open := gate(t)
	s := newSite(t, say("First."), reply{scripted.Say("Before."), hold, scripted.Say("After.")}, say("Third.")).start()
	away := s.viewNew()
	away.turn("One")
	away.prompt("Two")
	awaitHold()
	third := promptOf("Three")
	third["uuid"] = uuid.NewString()
	is(t, away.send(third), "uuid", third["uuid"])
	away.await("message.message.content.0.text", "Before.")
	_ = away.conn.CloseNow()

	newcomer, messages := s.view(away.session)
	says(t, messages, "One|First.|Two|Before.|queued:Three")
	open()
	newcomer.await("message.result", "Third.")

	back := s.dial(s.token)
	back.session, back.seq = away.session, away.seq
	back.write(object{"type": "watch", "session": away.session, "epoch": away.epoch, "seq": away.seq})
	back.await("message.message.content.0.text", "After.")
	back.await("message.result", "Third.")
	is(t, back.send(third), "uuid", third["uuid"])
	if back.turn("/cost"); back.epoch != "" || len(s.model.Requests()) != 3 {
		t.Errorf("it got the epoch %q, and the model %d requests", back.epoch, len(s.model.Requests()))
	}
}

func TestPastTheJournalAClientGetsTheTranscript(t *testing.T) {
	s := newSite(t, say("First."), say("Second."))
	s.tune = func(l *limits) { l.journals = 12 << 10 }
	v := s.start().viewNew()
	v.turn("One")
	v.turn("Two")
	for _, seq := range []int64{1, v.seq + 1000} {
		v.write(object{"type": "watch", "session": v.session, "epoch": v.epoch, "seq": seq})
		says(t, v.await("type", "reset").Get("messages"), "One|First.|Two|Second.")
	}
	last := s.do("GET /v1/sessions/" + v.session + "/history?limit=3")
	older := s.do("GET /v1/sessions/" + v.session + "/history?before=" + last.Get("messages.0.uuid").Str)
	says(t, last.Get("messages"), "First.|Two|Second.")
	says(t, older.Get("messages"), "One")
	is(t, last, "more", true)
	is(t, older, "more", false, "messages.0.isReplay", true)
}

// Whenever a client joins, its reset and its events add up to the conversation.
func TestJoiningAtAnyMomentGivesTheWholeConversation(t *testing.T) {
	s, want := newSite(t), []string{}
	s.model.AnswerRest(func(*scripted.Request) reply { return reply{scripted.Say("A."), scripted.Say("B.")} })
	v := s.start().viewNew()
	var joined []*viewer
	var got [][]gjson.Result
	for range 20 {
		v.prompt("Q")
		late, messages := s.view(v.session)
		joined, got, want = append(joined, late), append(got, messages.Array()), append(want, "Q|A.|B.")
	}
	end := v.prompt("/cost")
	for i, late := range joined {
		late.await("message.user_message_uuids.0", end)
		for _, frame := range late.passed {
			got[i] = append(got[i], frame.Get("message"))
		}
		var said []string
		isShown := map[string]bool{end: true}
		for _, m := range got[i] {
			if id := m.Get("uuid").Str; m.Get("message.role").Exists() && !isShown[id] {
				said, isShown[id] = append(said, m.Raw), true
			}
		}
		says(t, gjson.Parse("["+strings.Join(said, ",")+"]"), strings.Join(want, "|"))
	}
}

func TestTurnsWaitForAPlace(t *testing.T) {
	hold, awaitHold, open := gate(t)
	s := newSite(t, reply{hold, scripted.Say("a1")}, say("b1"), say("a2"))
	s.setup.MaxRunning = 1
	a, b, c := s.start().viewNew(), s.viewNew(), s.viewNew()
	a.prompt("A1")
	awaitHold()
	a.prompt("A2")
	for _, v := range []*viewer{c, b} {
		v.prompt("Next")
		s.awaitSession(v.session, "state", "waiting")
	}
	is(t, b.request(`{"subtype":"get_status"}`), "subtype", "success")
	is(t, s.do("POST /v1/sessions/"+c.session+"/close"), "state", "idle", "queued", 0, "loaded", false)
	c.await("message.state", "discarded")
	is(t, c.send(`{"type":"control_request","request_id":"r","request":{"subtype":"get_status","if_loaded":true}}`), "code", "not_found")
	if n := len(s.model.Requests()); n != 1 {
		t.Fatalf("%d turns run", n)
	}
	open()
	is(t, b.awaitMessage("result"), "result", "b1")
	a.await("message.result", "a2")
	eventually(t, "every place is free", func() bool { return len(s.places) == 0 })
}

func TestATurnGivesUpItsPlaceWhileItsQuestionWaits(t *testing.T) {
	hold, awaitHold, open := gate(t)
	s := newSite(t, writeFile("a.txt", "a"), writeFile("b.txt", "b"), reply{hold, scripted.Say("c")}, say("a"))
	s.setup.MaxRunning = 1
	a, b, c := s.start().viewNew(), s.viewNew(), s.viewNew()
	questions := map[*viewer]gjson.Result{}
	for _, v := range []*viewer{a, b} {
		v.prompt("Write it")
		questions[v] = v.awaitMessage("control_request")
	}
	c.prompt("Go")
	awaitHold()
	for v, question := range questions {
		is(t, v.answer(question, allow), "type", "ok")
		v.await("message.message.content.0.type", "tool_result")
		s.awaitSession(v.session, "state", "waiting")
	}
	b.request(`{"subtype":"interrupt"}`)
	s.awaitSession(b.session, "state", "idle")
	if n := len(s.model.Requests()); n != 3 {
		t.Fatalf("%d requests were made, so a turn went on without a place", n)
	}
	open()
	is(t, a.awaitMessage("result"), "result", "a")
	eventually(t, "every place is free", func() bool { return len(s.places) == 0 })
}

func TestAStalledClientHoldsUpNoOne(t *testing.T) {
	for name, tune := range map[string]func(*limits){"outbox": func(l *limits) { l.outbox = 4 << 20 }, "stall": func(l *limits) { l.stall = 3 * time.Second }} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, say("Still here."))
			s.tune = tune
			v := s.start().viewNew()
			stalled, _ := s.view(v.session)
			// Each is echoed twice, and together they are more than the kernel buffers.
			for range 24 {
				v.turn("/cost" + strings.Repeat(" ", 512<<10))
				v.passed = nil
			}
			eventually(t, "the stalled client is dropped", func() bool { return len(s.allClients()) == 1 })
			is(t, v.turn("Hello"), "result", "Still here.")
			if stalled.awaitEnd(); stalled.seq >= v.seq {
				t.Errorf("the stalled client has got all %d events", stalled.seq)
			}
		})
	}
}

func TestLimitsAndBadInput(t *testing.T) {
	hold, awaitHold, _ := gate(t)
	s := newSite(t, reply{hold})
	s.setup.MaxLoaded, s.tune = 1, func(l *limits) { l.frame, l.clients = 1<<20, 2 }
	v := s.start().viewNew()
	for _, frame := range []string{"", "\xff", "[]", "null", `{"type":7}`, `{"type":"x"}`, `{"type":"watch","seq":-1}`, `{"type":"send","session":"` + v.session + `"}`, `{"id":"` + strings.Repeat("x", 201) + `"}`} {
		check(t, v.conn.Write(t.Context(), websocket.MessageBinary, []byte(frame)))
		is(t, v.await("type", "error"), "code", "bad_request")
	}
	for _, message := range []string{`7`, `{}`, `{"type":"user"}`, `{"type":"user","uuid":"x","message":{"content":"a"}}`, `{"type":"user","shouldQuery":false,"message":{"content":"a"}}`,
		`{"type":"control_request","request":{"subtype":"interrupt"}}`, `{"type":"control_response","response":{}}`} {
		is(t, v.send(message), "code", "bad_request")
	}
	is(t, s.try("POST /v1/sessions", `{"name":"`+strings.Repeat("x", maxBodyBytes)+`"}`).Result, "code", "too_large")
	is(t, s.try("POST /v1/sessions", `{"name":1}`).Result, "code", "bad_request")
	is(t, s.try("GET /v1/sessions?limit=0", "").Result, "code", "bad_request")

	v.prompt("Work")
	awaitHold()
	is(t, s.try("POST /v1/sessions", "").Result, "code", "busy")
	for range maxPrompts - 1 {
		v.prompt("More")
	}
	is(t, v.send(promptOf("Too many")), "code", "busy")

	greedy := s.dial(s.token)
	is(t, s.ask("GET /v1/socket", "", "Authorization", "Bearer "+s.token, "Upgrade", "websocket").Result, "code", "busy")
	greedy.write(object{"type": "send", "session": v.session, "message": promptOf(strings.Repeat("x", 1<<20))})
	if status := greedy.awaitEnd(); status != websocket.StatusMessageTooBig {
		t.Errorf("an oversized frame closed the socket with %d", status)
	}
	is(t, v.request(`{"subtype":"interrupt","cancel_queued":true}`), "response.cancelled.#", maxPrompts-1)
}

func TestAnIdleSessionIsUnloadedAndComesBackAsItWas(t *testing.T) {
	s := newSite(t, say("First."), say("Second."))
	s.setup.Idle, s.setup.MaxLoaded, s.setup.Options.MaxBudgetUSD = time.Millisecond, 1, 5
	v := s.start().viewNew()
	v.write(object{"type": "presence", "focused": true})
	v.request(`{"subtype":"set_permission_mode","mode":"acceptEdits"}`)
	v.request(`{"subtype":"rename_session","title":"Mine"}`)
	spent := v.turn("One").Get("total_cost_usd").Num
	v.request(`{"subtype":"set_model","model":"claude-haiku-4-5"}`)
	s.awaitSession(v.session, "state", "idle")
	other := s.newID() // It takes the room.
	is(t, s.do("GET /v1/sessions/"+v.session), "loaded", false, "title", "Mine", "cost_usd", spent)
	s.awaitSession(other, "loaded", false)
	is(t, s.do("GET /v1/sessions"), "sessions.#.id", `["`+v.session+`"]`)

	is(t, v.request(`{"subtype":"get_status"}`), "response.mode", "acceptEdits", "response.budget_usd", 5-spent)
	is(t, v.turn("Two"), "result", "Second.")
	if r := s.model.Requests()[1]; !r.Has("First.") || r.Model != "claude-haiku-4-5" || spent == 0 {
		t.Errorf("after $%v, the model %s got %s", spent, r.Model, r.Raw)
	}
	v.write(object{"type": "presence", "focused": false})
	s.awaitSession(v.session, "loaded", false)
}

func TestChoicesOutlastARestartUnlessTheyApproveCalls(t *testing.T) {
	s := newSite(t, say("Done."))
	s.setup.Options.PermissionMode = "acceptEdits"
	v := s.start().viewNew()
	restart := func() gjson.Result {
		_ = v.conn.CloseNow()
		s.stop()
		v, _ = s.start().view(v.session)
		return v.request(`{"subtype":"get_status"}`)
	}
	v.request(`{"subtype":"set_permission_mode","mode":"plan"}`)
	v.turn("One")
	v.request(`{"subtype":"set_model","model":"claude-haiku-4-5"}`)
	is(t, restart(), "response.mode", "plan", "response.model", "claude-haiku-4-5")
	path := s.recordPath(choicesFolder, v.session)
	if stored, _ := os.ReadFile(path); string(stored) != `{"version":1,"mode":"plan","model":"claude-haiku-4-5"}` {
		t.Errorf("the format has changed: %s", stored)
	}

	v.request(`{"subtype":"set_permission_mode","mode":"acceptEdits"}`)
	v.request(`{"subtype":"set_model","model":"claude-sonnet-4-5"}`)
	s.setup.Options.PermissionMode = ""
	is(t, restart(), "response.mode", "default", "response.model", "claude-sonnet-4-5")
	check(t, os.WriteFile(path, []byte(`{"version":1,"mode":"acceptEdits"}`), 0o600))
	is(t, restart(), "response.mode", "default")
}

func TestWorkIsHeldAcrossARestart(t *testing.T) {
	for choice, want := range map[string]string{"proceed": "One|Resumed.|Two|Resumed.", "prompt": "One|Two|Resumed.|Three|Resumed.", "drop": "One"} {
		t.Run(choice, func(t *testing.T) {
			hold, awaitHold, _ := gate(t)
			s := newSite(t, say("Done."), reply{hold})
			s.model.AnswerRest(func(*scripted.Request) reply { return say("Resumed.") })
			finished, v := s.start().viewNew(), s.viewNew()
			finished.turn("Quick")
			v.request(`{"subtype":"set_permission_mode","mode":"plan"}`)
			v.prompt("One")
			awaitHold()
			held := v.prompt("Two")
			go s.stop()
			if status := v.awaitEnd(); status != websocket.StatusGoingAway || finished.awaitEnd() != status {
				t.Errorf("the socket closed with %d", status)
			}
			s.stop()

			is(t, s.start().do("GET /v1/sessions"), `sessions.#(title=="One").state`, "interrupted", `sessions.#(title=="Quick").state`, "idle")
			v, messages := s.view(v.session)
			says(t, messages, "One|queued:Two")
			is(t, v.request(`{"subtype":"get_status"}`), "response.mode", "plan")
			is(t, s.do("POST /v1/sessions/"+v.session+"/close"), "state", "interrupted", "queued", 1)
			switch choice {
			case "proceed":
				v.request(`{"subtype":"proceed"}`)
				v.await("message.user_message_uuids.0", held)
			case "prompt":
				v.turn("Three")
			default:
				is(t, v.request(`{"subtype":"interrupt","cancel_queued":true}`), "response.cancelled.0", held)
			}
			s.stop()
			is(t, s.start().do("GET /v1/sessions/"+v.session), "state", "idle", "queued", 0)
			_, messages = s.view(v.session)
			says(t, messages, want)
		})
	}
}

func TestStoredWorkOfVersion1IsRead(t *testing.T) {
	const id = "0b1e5c3a-7d42-4e0f-9a61-2f8c4d9b7e15"
	s := newSite(t, say("Done."))
	fixture, err := os.ReadFile("testdata/work-v1.json")
	check(t, err)
	check(t, os.MkdirAll(s.setup.Home.Serve(workFolder), 0o700))
	for name, content := range map[string]string{id: strings.Replace(string(fixture), `"/src/shop"`, string(encode(s.folder)), 1),
		uuid.NewString(): string(fixture), uuid.NewString(): `{"version":2}`, uuid.NewString(): `{"prompts":[null]}`} {
		check(t, os.WriteFile(s.setup.Home.Serve(workFolder, name+".json"), []byte(content), 0o600))
	}
	is(t, s.start().do("GET /v1/sessions"), "sessions.#", 1, "sessions.0.title", "Fix the cart", "sessions.0.mode", "plan")
	v, _ := s.view(id)
	v.request(`{"subtype":"proceed"}`)
	is(t, v.awaitMessage("result"), "result", "Done.", "session_id", id)
}

func TestASessionInATerminalIsReadOnly(t *testing.T) {
	s := newSite(t, say("First."), say("Second."), say("Elsewhere."), say("Third.")).start()
	open := func(dir string) *rein.Session {
		session, err := rein.Open(t.Context(), rein.Options{Dir: dir, Env: s.setup.Options.Env})
		check(t, err)
		t.Cleanup(func() { session.Close() })
		return session
	}
	tell := func(session *rein.Session, text string) {
		for e := range session.Send(t.Context(), text) {
			if ended, ok := e.(rein.TurnEnded); ok {
				check(t, ended.Err)
			}
		}
	}
	terminal, foreign := open(s.folder), open(t.TempDir())
	tell(terminal, "One")
	v, messages := s.view(terminal.ID())
	says(t, messages, "One|First.")
	is(t, v.send(promptOf("Mine")), "code", "in_use")
	tell(terminal, "Two")
	v.await("messages.3.message.content.0.text", "Second.")
	tell(foreign, "Not served")
	is(t, s.try("GET /v1/sessions/"+foreign.ID()+"/history", "").Result, "code", "not_found")
	is(t, s.do("GET /v1/sessions"), "sessions.#.state", `["elsewhere"]`)
	is(t, s.do("GET /v1/sessions?q=SECOND."), "sessions.0.hits.0.excerpt", "Second.")
	is(t, s.do("GET /v1/sessions?q=Elsewhere."), "sessions", "[]")
	check(t, terminal.Close())
	is(t, v.turn("Three"), "result", "Third.")
}

func TestRewindWithItsPreview(t *testing.T) {
	hold, awaitHold, open := gate(t)
	s := newSite(t, say("Hello."), writeFile("a.txt", "one\n"), reply{hold, scripted.Say("Written.")})
	s.setup.Options.PermissionMode = "acceptEdits"
	v, path := s.start().viewNew(), filepath.Join(s.folder, "a.txt")
	v.turn("One")
	id := v.prompt("Two")
	awaitHold()
	is(t, v.request(`{"subtype":"rewind","user_message_id":"`+id+`"}`), "subtype", "error")
	open()
	v.awaitMessage("result")
	epoch, seq := v.epoch, v.seq
	is(t, s.do("GET /v1/sessions/"+v.session+"/prompts"), "prompts.#.text", `["One","Two"]`, "prompts.1.uuid", id)
	preview := v.request(`{"subtype":"rewind","dry_run":true,"user_message_id":"` + id + `"}`)
	if _, err := os.Stat(path); err != nil || !strings.Contains(preview.Get("response.files.0.diff").Str, "-one") {
		t.Fatalf("the preview is %s, and the file: %v", preview, err)
	}
	is(t, v.request(`{"subtype":"rewind","user_message_id":"`+id+`"}`), "response.files.0.change", "deleted")
	says(t, v.await("type", "reset").Get("messages"), "One|Hello.")
	if _, err := os.Stat(path); err == nil {
		t.Error("the file is still there")
	}
	v.write(object{"type": "watch", "session": v.session, "epoch": epoch, "seq": seq})
	says(t, v.await("type", "reset").Get("messages"), "One|Hello.")
	v.request(`{"subtype":"rewind","redo":true}`)
	messages := v.await("type", "reset").Get("messages")
	says(t, messages, "One|Hello.|Two|Written.")
	is(t, messages, "4.diff", "+one\n")
}

func TestSubagentsAndWhereTheMoneyWent(t *testing.T) {
	s := newSite(t, say("Hello."), reply{scripted.Call("Agent", "description", "Look around", "prompt", "Scout it", "subagent_type", "Explore")}, say("Done."))
	hold, awaitHold, open := gate(t)
	s.model.Branch("Scout it", reply{hold, scripted.Say("Found.")})
	v := s.start().viewNew()
	v.turn("One")
	v.prompt("Two")
	awaitHold()
	agent := v.await("message.subtype", "task_started").Get("message.task_id").Str
	is(t, v.request(`{"subtype":"get_status"}`), "response.agents.0.task_id", agent)
	open()
	total := v.awaitMessage("result").Get("total_cost_usd").Num
	cost := s.do("GET /v1/sessions/" + v.session + "/cost")
	is(t, cost, "by_turn.#.label", `["One","Two"]`, "by_turn.#.replies", "[1,3]", "by_agent.#.replies", "[3,1]", "by_agent.1.key", agent, "by_agent.1.label", "Explore: Look around")
	for _, rows := range []string{"by_model", "by_turn", "by_agent"} {
		left := total
		for _, usd := range cost.Get(rows + ".#.cost_usd").Array() {
			left -= usd.Num
		}
		if total == 0 || left*left > 1e-18 {
			t.Errorf("%s leaves $%v of $%v", rows, left, total)
		}
	}
	says(t, s.do("GET /v1/sessions/"+v.session+"/history?agent="+agent).Get("messages"), "Scout it|Found.")
	is(t, s.do("GET /v1/sessions/"+v.session+"/history"), "messages.4.tool_use_result.agentId", agent)
	is(t, s.try("GET /v1/sessions/"+v.session+"/history?agent=../x", "").Result, "code", "not_found")
}

func TestASessionThatCannotOpenSaysWhy(t *testing.T) {
	s := newSite(t)
	s.setup.Options.Settings, s.setup.MaxLoaded = "{", 1
	s.start()
	for range 2 {
		if got := s.try("POST /v1/sessions", ""); !strings.Contains(got.Get("error").Str, "cannot be opened") {
			t.Errorf("%d %s", got.status, got.body)
		}
	}
	is(t, s.do("GET /v1/sessions"), "sessions", "[]")
}
