package web

import (
	"strings"
	"testing"
	"time"

	"github.com/rein/rein/internal/scripted"
)

func TestAScheduledSessionStaysLoadedAndOutlivesARestart(t *testing.T) {
	hold, awaitHold, _ := gate(t)
	s := newSite(t, say("Plain."), say("First."), reply{hold})
	s.model.AnswerRest(func(*scripted.Request) reply { return say("Again.") })
	s.setup.Idle = time.Millisecond
	plain := s.start().viewNew()
	plain.turn("Hello")
	proactive, looping := s.viewNew(), s.viewNew()
	proactive.turn("/proactive on")
	s.awaitSession(plain.session, "loaded", false)
	is(t, s.do("GET /v1/sessions/"+proactive.session), "loaded", true)
	looping.request(`{"subtype":"set_permission_mode","mode":"plan"}`)
	looping.turn("/loop 1s poll")
	awaitHold()
	s.stop()

	s.start()
	eventually(t, "a run that no client has asked for", func() bool { return len(s.model.Requests()) > 3 })
	s.awaitSession(looping.session, "state", "idle")
	s.awaitSession(proactive.session, "loaded", true)
	is(t, s.do("GET /v1/sessions/"+plain.session), "loaded", false)
	looping, _ = s.view(looping.session)
	is(t, looping.request(`{"subtype":"get_status"}`), "response.mode", "plan", "response.schedules.0.prompt", "poll")
	proactive, _ = s.view(proactive.session)
	is(t, proactive.request(`{"subtype":"get_status"}`), "response.proactive", true)
	proactive.turn("/proactive off")
	s.awaitSession(proactive.session, "loaded", false)
	s.do("POST /v1/sessions/" + looping.session + "/close")
	s.stop()

	if again := (&Server{config: s.setup, sessions: map[string]*session{}}).findScheduled(); len(again) > 0 {
		t.Errorf("%d sessions would be loaded again", len(again))
	}
}

func TestThePagesFocusReachesTheModel(t *testing.T) {
	s := newSite(t)
	s.model.AnswerRest(func(*scripted.Request) reply { return say("Seen.") })
	v := s.start().viewNew()
	v.turn("/loop 1s poll")
	// Each run adds its own words to those of the earlier ones.
	awaitMore := func(words string) {
		count := func() int {
			requests := s.model.Requests()
			return strings.Count(string(requests[len(requests)-1].Raw), words)
		}
		before := count()
		eventually(t, words, func() bool { return count() > before })
	}
	v.write(object{"type": "presence", "focused": true})
	v.write(object{"type": "presence", "focused": false})
	awaitMore("The user is away")
	v.write(object{"type": "presence", "focused": true})
	awaitMore("The user is present")
	v.write(object{"type": "unwatch", "session": v.session})
	awaitMore("The user is away")
}
