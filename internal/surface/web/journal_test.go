package web

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"
)

func TestAReplayIsWholeOrSaysThatItIsNot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		j, limit := newJournal(), rapid.IntRange(0, 2000).Draw(t, "limit")
		for _, size := range rapid.SliceOf(rapid.IntRange(0, 500)).Draw(t, "sizes") {
			if j.add("id", []byte(`"`+strings.Repeat("\xff", size)+`"`), "user", limit); size == 0 {
				j.forget()
			} else if j.bytes > limit && len(j.entries) > 1 {
				t.Fatalf("it keeps %d bytes", j.bytes)
			}
		}
		from := rapid.Uint64Range(0, j.seq+2).Draw(t, "from")
		missed, isWhole := j.after(from)
		if isWhole != (from+uint64(len(missed)) == j.seq) {
			t.Fatalf("%d events after %d of %d: whole is %v", len(missed), from, j.seq, isWhole)
		}
		for i, e := range missed {
			if seq := gjson.GetBytes(e.frame, "seq").Uint(); isWhole && seq != from+uint64(i)+1 {
				t.Fatalf("event %d after %d has the number %d", i, from, seq)
			}
		}
	})
}

func TestSmallEventsCountForTheMemoryThatTheyTake(t *testing.T) {
	const limit = 64 << 10
	j, used := newJournal(), 0
	for range 5000 {
		j.add("id", []byte("{}"), "user", limit)
	}
	for _, e := range j.entries {
		used += cap(e.frame) + int(reflect.TypeFor[entry]().Size())
	}
	if used > limit {
		t.Errorf("it keeps %d bytes", used)
	}
}

func TestANewcomerGetsOnlyTheOpenBlockAsAStream(t *testing.T) {
	kinds := []string{"result", "system/init", "user", "stream/message_start", "stream/content_block_start", "stream/content_block_delta", "assistant",
		"stream/content_block_stop", "control_request", "stream/content_block_start", "stream/content_block_delta", "stream/content_block_delta"}
	for limit, want := range map[int]string{1 << 20: "[1 2 3 6 9 10 11]", 0: "[3 9 11]"} {
		j := newJournal()
		for i, kind := range kinds {
			j.add("id", fmt.Append(nil, i), kind, limit)
		}
		if got := fmt.Sprintf("%s", messagesOf(j.latestTurn())); got != want {
			t.Errorf("within %d bytes it gets %s, not %s", limit, got, want)
		}
	}
}

// The conversation reads a request as the server has, however it is spelled.
func FuzzARequestIsWhatItSeems(f *testing.F) {
	f.Add(`{"subtype":"mcp_set_servers","subtype":"interrupt"}`)
	f.Add(`{"subt\u0079pe":"get_status","SUBTYPE":"initialize","hooks":{}}`)
	f.Add(`{"subtype":"initialize"}`)
	f.Fuzz(func(t *testing.T, raw string) {
		var body fields
		if json.Unmarshal([]byte(raw), &body) != nil || checkRequest(body) != nil {
			return
		}
		passed := gjson.GetBytes(requestLine("id", body), "request")
		if subtype := passed.Get("subtype").Str; subtype != body.text("subtype") || subtype == "initialize" && len(passed.Map()) > 1 {
			t.Errorf("%s is passed on as %s", raw, passed)
		}
	})
}
