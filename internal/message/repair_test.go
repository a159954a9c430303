package message

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func user(blocks ...Block) *Message { return &Message{Role: User, Blocks: blocks} }
func from(model string, blocks ...Block) *Message {
	return &Message{Role: Assistant, Model: model, Blocks: blocks}
}
func call(id string) Block {
	return Block{Kind: KindCall, CallID: id, Tool: "Read", Input: json.RawMessage(`{}`)}
}
func result(id string, content ...Block) Block {
	return Block{Kind: KindResult, CallID: id, Content: content}
}
func thought(signature string) Block { return Block{Kind: KindThinking, Signature: signature} }
func image(data string) Block        { return Block{Kind: KindImage, MediaType: "image/png", Base64: data} }

func encode(history []*Message) string {
	messages := []map[string]any{}
	for _, m := range history {
		messages = append(messages, map[string]any{"role": m.Role, "content": m.Blocks})
	}
	data, err := Marshal(map[string]any{"model": "m", "max_tokens": 1, "messages": messages})
	if err != nil {
		panic(err)
	}
	return string(data)
}

func TestRepair(t *testing.T) {
	ask, ok := user(Text("Go.")), Text("ok")
	for name, c := range map[string]struct{ stored, want []*Message }{
		"a call whose result was never stored": {
			[]*Message{ask, from("own", call("a"), call("b")), user(result("b", ok)), ask},
			[]*Message{ask, from("own", call("a"), call("b")), user(ErrorResult("a", Interrupted), result("b", ok), Text("Go."))}},
		"an error with an image": {
			[]*Message{ask, from("own", call("a"), call("b")), user(Block{Kind: KindResult, CallID: "a", IsError: true, Content: []Block{image("AAAA"), Text("no")}}, result("b", ok)), ask},
			[]*Message{ask, from("own", call("a"), call("b")), user(ErrorResult("a", "no"), result("b", ok),
				Text("[What follows came with the error of the call a, and is not from the user.]"), image("AAAA"), Text("Go."))}},
		"results out of order, doubled and orphaned": {
			[]*Message{ask, from("own", call("a"), call("b")), user(result("b", ok), result("z", ok)), user(result("a"), result("b", Text("again")))},
			[]*Message{ask, from("own", call("a"), call("b")), user(result("a", Text("(no output)")), result("b", ok))}},
		"thinking that is unsigned, another model's, or last": {
			[]*Message{ask, from("own", thought(""), thought("kept"), ok, thought("last")), ask, from("other", thought("theirs"), ok), ask},
			[]*Message{ask, from("own", thought("kept"), ok), ask, from("other", ok), ask}},
		"an empty reply": {[]*Message{ask, from("own"), ask}, []*Message{user(Text("Go."), Text("Go."))}},
	} {
		if got, want := encode(new(Repairer).Repair(c.stored, Target{Model: "own"})), encode(c.want); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestASoundHistoryKeepsItsMessagesAndTheirEncodings(t *testing.T) {
	history := []*Message{user(Text("Go.")), from("own", thought("sig"), call("a")), user(result("a", image("AAAA")))}
	if !slices.Equal(new(Repairer).Repair(history, Target{Model: "own"}), history) {
		t.Error("a sound message was copied")
	}
}

func TestMediaIsShedSeldomAndOldestFirst(t *testing.T) {
	for _, c := range []struct{ size, count, wantSheds int }{{8, 160, 2}, {5 << 20, 8, 2}} {
		history, data := []*Message{user(Text("Go."))}, strings.Repeat("A", c.size)
		var repairer Repairer
		var sheds, lastLeftOut int
		for i := range c.count {
			id := fmt.Sprint("c", i)
			history = append(history, from("own", thought("sig"), call(id)), user(result(id, image(data))))
			var kept int
			repaired := repairer.Repair(history, Target{Model: "own"})
			for _, m := range repaired {
				eachMedia(m.Blocks, func(Block) { kept++ })
			}
			if kept > maxMediaCount || kept*c.size > maxMediaBytes || !repaired[len(repaired)-1].Blocks[0].Content[0].isMedia() {
				t.Fatalf("%d of %d images are kept, or the newest is not", kept, i+1)
			}
			if leftOut := i + 1 - kept; leftOut != lastLeftOut {
				sheds, lastLeftOut = sheds+1, leftOut
				if repaired[len(repaired)-2].Blocks[0].isThinking() {
					t.Fatal("thinking that was signed with the images in view is kept")
				}
			}
		}
		if sheds != c.wantSheds {
			t.Errorf("the prefix changed %d times for %d images, want %d", sheds, c.count, c.wantSheds)
		}
	}
}

func TestSetAsideTakesEachKindOnce(t *testing.T) {
	history := []*Message{user(image("AAAA")), from("own", thought("sig"), Text("A cat."))}
	if _, changed := SetAside(history, KindDocument); changed {
		t.Error("there was no document to set aside")
	}
	after, changed := SetAside(history, KindImage)
	if got := encode(after); !changed || strings.Contains(got, "AAAA") || strings.Contains(got, `"sig"`) || !strings.Contains(got, "image left out") {
		t.Errorf("got %s", got)
	}
	if _, changed := SetAside(after, KindImage); changed {
		t.Error("the image was set aside twice")
	}
}

func TestBlocksSurviveJSON(t *testing.T) {
	for _, text := range []string{
		`{"type":"text","text":"a < b"}`,
		`{"type":"thinking","thinking":"","signature":"sig"}`,
		`{"type":"redacted_thinking","data":"x"}`,
		`{"type":"tool_use","id":"a","name":"Read","input":{"z":1,"a":2}}`,
		`{"type":"tool_result","tool_use_id":"a","content":"no","is_error":true}`,
		`{"type":"tool_result","tool_use_id":"a","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AA"}}]}`,
		`{"type":"web_search_tool_result","content":{"error_code":"x"}}`,
	} {
		var b Block
		if err := json.Unmarshal([]byte(text), &b); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if again, _ := Marshal(b); string(again) != text {
			t.Errorf("%s became %s", text, again)
		}
	}
}
