package streamjson

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

// Whatever a host sends, and whenever, each request gets one response, each prompt one
// end and each turn one result, and the model a valid history. The conversations share a process.
func TestAnyHostGetsOneAnswerToEverything(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			c, model := newConversation(t, random)
			counts, done := map[string]int{}, make(chan error)
			go func() { done <- c.Run(t.Context(), tally(c, counts)) }()
			ids := babble(t, c, random)
			c.EndInput()
			if err := <-done; err != nil && !errors.Is(err, ErrLastTurnFailed) {
				t.Fatal(err)
			}
			for _, id := range ids {
				if counts[id] != 1 {
					t.Errorf("%s was concluded %d times", id, counts[id])
				}
			}
			if counts["init"] == 0 || counts["init"] != counts["result"] || len(model.Faults()) > 0 {
				t.Errorf("%d turns had %d results, and the faults %q", counts["init"], counts["result"], model.Faults())
			}
		})
	}
}

func newConversation(t *testing.T, random *rand.Rand) (*Conversation, *scripted.Model) {
	var script []scripted.Reply
	for range 200 {
		script = append(script, []scripted.Reply{{scripted.Say("Done.")}, {scripted.Call("Bash", "command", "touch a")}}[random.IntN(2)])
	}
	model, err := scripted.Start(script...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(model.Close)
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "ANTHROPIC_API_KEY=key", "ANTHROPIC_BASE_URL=" + model.URL}
	return New(Config{Options: rein.Options{Dir: t.TempDir(), Env: env, AskUser: true}, Replay: true, States: StatesForAll, Warn: func(string) {}}), model
}

// tally counts what is concluded, and agrees to all that is asked.
func tally(c *Conversation, counts map[string]int) func([]byte) error {
	return func(line []byte) error {
		m := gjson.ParseBytes(line)
		switch kind := m.Get("type").Str; kind {
		case "control_request":
			return c.Receive(fmt.Appendf(nil, `{"type":"control_response","response":{"subtype":"success","request_id":%s,"response":{%s}}}`,
				m.Get("request_id").Raw, map[string]string{"can_use_tool": `"behavior":"allow"`}[m.Get("request.subtype").Str]))
		case "control_response":
			counts[m.Get("response.request_id").Str]++
		case "command_lifecycle":
			if state := m.Get("state").Str; state != "queued" && state != "started" {
				counts[m.Get("command_uuid").Str]++
			}
		case "system":
			counts[m.Get("subtype").Str]++
		default:
			counts[kind]++
		}
		return nil
	}
}

// babble sends prompts and requests, and returns their ids.
func babble(t *testing.T, c *Conversation, random *rand.Rand) (ids []string) {
	prompt := func(text, more string) string {
		return `{"type":"user","uuid":"ID","message":{"content":"` + text + `"}` + more + `}`
	}
	request := func(subtype, more string) string {
		return `{"type":"control_request","request_id":"ID","request":{"subtype":"` + subtype + `"` + more + `}}`
	}
	choices := []string{prompt("Go", ""), prompt("On", ""), prompt("Now", `,"priority":"now"`), prompt("Later", `,"priority":"later"`),
		prompt("Quiet", `,"shouldQuery":false`), prompt("/clear", ""), prompt("/cost", ""), prompt("", ""),
		request("interrupt", ""), request("interrupt", `,"cancel_queued":true`), request("set_model", `,"model":"haiku"`), request("get_context_usage", ""),
		request("rewind_files", `,"user_message_id":"EARLIER"`), request("mcp_set_servers", `,"servers":{}`), request("initialize", "")}
	lines := []string{request("initialize", `,"hooks":{"PreToolUse":[{"hookCallbackIds":["a"]}],"SessionEnd":[{"hookCallbackIds":["b"]}]}`)}
	for range 40 {
		lines = append(lines, choices[random.IntN(len(choices))])
	}
	for _, line := range append(lines, choices[0]) {
		ids = append(ids, uuid.NewString())
		line = strings.NewReplacer("ID", ids[len(ids)-1], "EARLIER", ids[random.IntN(len(ids))]).Replace(line)
		if err := c.Receive([]byte(line)); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(random.IntN(15)) * time.Millisecond)
	}
	return ids
}

func TestAHostCannotSendWithoutEnd(t *testing.T) {
	c := New(Config{})
	for range maxWaiting {
		if err := c.Receive([]byte(promptExample)); err != nil {
			t.Fatal(err)
		}
	}
	if err := c.Receive([]byte(promptExample)); !errors.Is(err, errTooMuch) {
		t.Errorf("got %v", err)
	}
}
