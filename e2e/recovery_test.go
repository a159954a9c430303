package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/rein/rein/internal/scripted"
)

// failsBriefly is an error that asks for a retry at once.
func failsBriefly(status int, text string) reply {
	return reply{scripted.Fail(status, text, "retry-after-ms", "1")}
}

func TestRecoveryRetriesAndShowsIt(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		r := w.run(script{failsBriefly(529, "Overloaded"), failsBriefly(500, "Oops"), {scripted.Fail(429, "Slow down", "retry-after", "0.2")}, {scripted.Say("Through.")}}).ok()
		var got []string
		for _, m := range r.messages("api_retry") {
			got = append(got, fmt.Sprintf("%v %v %v", m["attempt"], m["error"], m["retry_delay_ms"]))
		}
		if want := []string{"1 overloaded 1", "2 server_error 1", "3 rate_limit 200"}; !slices.Equal(got, want) {
			t.Errorf("the retries were %q", got)
		}
	})
}

func TestRecoveryGivesUp(t *testing.T) {
	inEachProtocol(t, func(_ *testing.T, w *world) {
		w.env["CLAUDE_CODE_MAX_RETRIES"] = "2"
		for _, c := range []struct {
			failure  reply
			requests int
			says     string
		}{
			{failsBriefly(529, "Overloaded"), 3, "Overloaded"},
			{failsBriefly(400, "Your credit balance is too low"), 1, "credit balance"},
			{failsBriefly(401, "Bad key"), 1, "key"},
			{failsBriefly(404, "No such model"), 1, "check the model's name"},
			{reply{scripted.Fail(429, "Later", "retry-after", "3600")}, 1, "1h0m0s"},
		} {
			madeRequests(w.run(slices.Repeat(script{c.failure}, 5)).fails(c.says), c.requests)
		}
	})
}

func TestRecoveryNamesAServerThatIsNotThere(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		listener.Close()
		address := listener.Addr().String()
		w.env["ANTHROPIC_BASE_URL"], w.env["OPENAI_BASE_URL"], w.env["CLAUDE_CODE_MAX_RETRIES"] = "http://"+address, "http://"+address, "0"
		w.run(nil).fails("cannot reach the model", address)
	})
}

func TestRecoveryWithdrawsBrokenRepliesAndThenStopsStreaming(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		broken, call := reply{scripted.Say("Half a thou"), scripted.Drop()}, read(w.write("a", "alpha"))
		r := w.run(script{broken, broken, broken, {call}, {scripted.Say("Whole.")}}).ok()
		r.succeeded(call, "alpha")
		for i, request := range r.model.Requests() {
			if request.Stream != (i != 3) || request.Has("Half a thou") {
				t.Errorf("request %d: streams: %v, holds the broken reply: %v", i+1, request.Stream, request.Has("Half a thou"))
			}
		}
		if got := len(r.messages("reply_withdrawn")); got != 3 {
			t.Errorf("%d replies were withdrawn", got)
		}
	})
}

func TestRecoveryFromAnErrorInsideTheStream(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		r := w.exec(script{{scripted.Say("Half"), scripted.Fail(529, "Overloaded")}, {scripted.Say("Whole.")}}, "-p", "Go.").ok()
		if r.stdout.String() != "Whole.\n" {
			t.Errorf("printed %q", &r.stdout)
		}
	})
}

func TestRecoveryKeepsACallThatRanBeforeTheBreak(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		call := bash("echo once | tee -a log")
		r := w.run(script{{scripted.Think("Hm."), call, holdUntil(w, "log"), scripted.Drop()}, {scripted.Say("Done.")}}, "--allowedTools", "Bash").ok()
		r.succeeded(call, "once")
		if w.read("log") != "once\n" || len(r.messages("reply_withdrawn")) > 0 {
			t.Errorf("the log is %q, or the reply was withdrawn", w.read("log"))
		}
	})
}

// Pitfall: a stream goes quiet but for pings.
func TestRecoveryFromAStall(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		w.env["CLAUDE_STREAM_IDLE_TIMEOUT_MS"], w.env["CLAUDE_CODE_MAX_RETRIES"] = "200", "1"
		stalled := reply{scripted.Say("Half"), scripted.Pause(time.Hour)}
		r := w.run(script{stalled, stalled}).fails("sent nothing for 200ms", "raise CLAUDE_STREAM_IDLE_TIMEOUT_MS")
		if got := len(r.messages("api_retry")); got != 1 {
			t.Errorf("%d retries were shown", got)
		}
	})
}

func TestRecoveryFromTheOutputLimit(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		cut := func(text string) reply { return reply{scripted.Say(text), scripted.Stop("max_tokens")} }
		r := w.run(script{cut("Withdrawn"), cut("Part one, "), {scripted.Say("part two.")}}).ok()
		endsWith(r, "result", "Part one, part two.")
		if sent := r.model.Requests(); sent[0].MaxTokens != 32000 || sent[1].MaxTokens != 64000 || sent[2].Has("Withdrawn") || !sent[2].Has("cut off") {
			t.Errorf("the limits were %d and %d, and then: %s", sent[0].MaxTokens, sent[1].MaxTokens, sent[2].Raw)
		}

		r = w.run(slices.Repeat(script{cut("More")}, 9)).fails("unfinished")
		madeRequests(r, 5)

		half := scripted.RawCall("Write", `{"file_path": "a", "content": "hal`)
		r = w.run(script{{half, scripted.Stop("max_tokens")}, {scripted.Say("Done.")}}, "--allowedTools", "Write").ok()
		r.failed(half, "nothing ran")
		contains(t, string(r.model.Requests()[1].Raw), "again from its start")
	})
}

// Pitfall: history holds thinking that was signed for another model. The scripted model refuses that.
func TestRecoveryByTheFallbackModel(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		overloaded, call := failsBriefly(529, "Overloaded"), read(w.write("a", "alpha"))
		r := w.run(script{{scripted.Think("Private."), call}, overloaded, overloaded, overloaded, {scripted.Say("Done.")}}, "--fallback-model", "claude-haiku-4-5").ok()
		if last := r.model.Requests()[4]; last.Model != "claude-haiku-4-5" || last.Has("Private.") || last.Result(call) == nil {
			t.Errorf("the last request was %s", last.Raw)
		}
		contains(t, fmt.Sprint(r.messages("notice")), "takes over")
	})
}

// Pitfall: a signature error is retried once, without thinking.
func TestRecoveryFromABadSignature(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		thinks, refusal := reply{scripted.Think("Private."), read(w.write("a", "x"))}, failsBriefly(400, "Invalid `signature` in `thinking` block")
		r := w.run(script{thinks, refusal, {scripted.Say("Done.")}}).ok()
		if r.model.Requests()[2].Has("Private.") {
			t.Error("the thinking was sent again")
		}
		madeRequests(w.run(script{thinks, refusal, refusal, refusal}).fails("signature"), 3)
	})
}

func writePNG(w *world, name string) string {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		w.t.Fatal(err)
	}
	return w.write(name, data.String())
}

// Pitfall: the provider refuses an image.
func TestRecoveryFromARefusedImage(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		r := w.run(script{{scripted.Think("Look."), read(writePNG(w, "a.png"))}, failsBriefly(400, "image exceeds the limit"), {read(writePNG(w, "b.png"))}, {scripted.Say("Done.")}}).ok()
		const pngInBase64 = "iVBOR"
		if sent := r.model.Requests(); !sent[1].Has(pngInBase64) || sent[2].Has(pngInBase64) || !sent[2].Has("image left out") || !sent[3].Has(pngInBase64) {
			t.Error("want the image, then a note in its place, then the next image")
		}
		contains(t, fmt.Sprint(r.messages("notice")), "image exceeds the limit")
	})
}
