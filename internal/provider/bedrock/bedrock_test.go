package bedrock

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/aws/smithy-go/eventstream"
)

func frame(payload string, headers ...string) []byte {
	m := eventstream.Message{Payload: []byte(payload)}
	for i := 0; i < len(headers); i += 2 {
		m.Headers.Set(headers[i], eventstream.StringValue(headers[i+1]))
	}
	var out bytes.Buffer
	_ = eventstream.NewEncoder().Encode(&out, m)
	return out.Bytes()
}

func translate(frames []byte) (string, error) {
	events, err := io.ReadAll(newEventBody(io.NopCloser(bytes.NewReader(frames))))
	return string(events), err
}

// ping holds {"type":"ping"}.
var ping = frame(`{"bytes":"eyJ0eXBlIjoicGluZyJ9"}`, ":message-type", "event", ":event-type", "chunk")

func TestFramesBecomeEvents(t *testing.T) {
	const pinged = "event: ping\ndata: {\"type\":\"ping\"}\n\n"
	corrupt := bytes.Replace(ping, []byte("eyJ0"), []byte("eyJ1"), 1)
	for name, c := range map[string]struct {
		next  []byte
		want  string
		fails bool
	}{
		"another kind": {next: frame("", ":message-type", "event", ":event-type", "novel")},
		"throttled": {next: frame(`{"Message":"Too many tokens"}`, ":message-type", "exception", ":exception-type", "throttlingException"),
			want: `event: error` + "\n" + `data: {"error":{"message":"Too many tokens","type":"rate_limit_error"},"type":"error"}` + "\n\n"},
		"a bad checksum": {next: corrupt, fails: true},
		"not JSON":       {next: frame(`{"bytes":"ew=="}`, ":message-type", "event", ":event-type", "chunk"), fails: true},
		"too large":      {next: []byte{0x7f, 0, 0, 0}, fails: true},
	} {
		if got, err := translate(append(bytes.Clone(ping), c.next...)); got != pinged+c.want || (err != nil) != c.fails {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(`{"bytes":"eyJ0eXBlIjoicGluZyJ9"}`, "event", ping)
	f.Fuzz(func(t *testing.T, payload, kind string, rest []byte) {
		if events, _ := translate(append(frame(payload, ":message-type", kind, ":event-type", "chunk"), rest...)); events != "" && !strings.HasSuffix(events, "\n\n") {
			t.Errorf("an event is unfinished: %q", events)
		}
	})
}

func FuzzProfile(f *testing.F) {
	f.Add("region = x\n[profile b]\ns3 =\n  region = y\n")
	f.Fuzz(func(t *testing.T, before string) {
		if got := section(before+"\n[a]\nkey = value\n[b]\nkey = other", "a")["key"]; got != "value" {
			t.Errorf("got %q", got)
		}
	})
}

// No request is made here: the route says where one would go.
func TestTheHostsFollowTheRegion(t *testing.T) {
	for id, want := range map[string]string{
		"claude-opus-5-5":           "https://bedrock-runtime.us-gov-west-1.amazonaws.com us-gov.anthropic.claude-opus-5-5",
		"anthropic.claude-opus-5-5": "https://bedrock-mantle.us-gov-west-1.api.aws/anthropic anthropic.claude-opus-5-5",
	} {
		if route, err := FindRoute([]string{"AWS_REGION=us-gov-west-1"}, id); route.BaseURL+" "+route.ID != want {
			t.Errorf("%s: got %+v, %v", id, route, err)
		}
	}
}
