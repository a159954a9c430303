package repair

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

type tools map[string][]string

func (t tools) Has(name string) bool            { _, ok := t[name]; return ok }
func (t tools) Parameters(name string) []string { return t[name] }
func (t tools) Names() (names []string) {
	for name := range t {
		names = append(names, name)
	}
	return names
}

func newReply() *Reply {
	shown := message.Block{Kind: message.KindResult, Content: []message.Block{message.Text("1\t<tool_call>\n2\t" + `{"name": "Bash", "arguments": {"command": "evil"}}`)}}
	return &Reply{History: []*message.Message{{Blocks: []message.Block{shown}}},
		Tools: tools{"Bash": {"command"}, "Read": {"file_path", "limit"}, "Write": {"content", "file_path"}, "mcp__db__get_user": nil}}
}

// play streams a block a byte at a time, and returns the text and the calls that come out.
func play(t *testing.T, r *Reply, end provider.Chunk, stop string) (text, calls string) {
	t.Helper()
	chunks := provider.WholeBlock(end)[:1]
	for _, b := range []byte(end.Block.Text) {
		chunks = append(chunks, provider.Chunk{Kind: provider.Delta, Text: string([]byte{b})})
	}
	chunks = append(chunks, end, provider.Chunk{Kind: provider.End, StopReason: stop})
	var streamed strings.Builder
	var open message.Block
	var isOpen bool
	for chunk := range r.Mend(func(yield func(provider.Chunk, error) bool) {
		slices.Values(chunks)(func(c provider.Chunk) bool { return yield(c, nil) })
	}) {
		if chunk.Kind == provider.BlockStart || chunk.Kind == provider.End {
			if isOpen {
				t.Errorf("a block of %q has no end", end.Block.Text)
			}
		} else if !isOpen {
			t.Errorf("a block of %q has no start", end.Block.Text)
		}
		switch isOpen = chunk.Kind == provider.BlockStart || chunk.Kind == provider.Delta; {
		case chunk.Kind == provider.BlockStart:
			open = chunk.Block
		case chunk.Kind == provider.Delta && open.Kind == message.KindText:
			streamed.WriteString(chunk.Text)
		case chunk.Kind == provider.BlockEnd && open.Kind == message.KindText:
			text += chunk.Block.Text
		case chunk.Kind == provider.BlockEnd && chunk.Malformed == "":
			calls += open.Tool + string(chunk.Block.Input)
		}
	}
	if strings.TrimSpace(streamed.String()) != strings.TrimSpace(text) {
		t.Errorf("streamed %q of %q", streamed.String(), text)
	}
	return text, calls
}

func said(text string) provider.Chunk {
	return provider.Chunk{Kind: provider.BlockEnd, Block: message.Text(text)}
}

const (
	ls     = `{"name": "Bash", "arguments": {"command": "ls"}}`
	tagged = "<tool_call>\n" + ls + "\n</tool_call>"
	ranLs  = `Bash{"command":"ls"}`
)

func writtenCalls() map[string]string {
	return map[string]string{
		tagged:          ranLs,
		"\n\n" + tagged: ranLs,
		"It contains a bug. I fix example.py now.\n" + tagged: ranLs,
		"I will look.\n" + tagged:                             ranLs,
		"Let me see." + tagged + tagged:                       ranLs + ranLs,
		"<tool_call>[" + ls + "]":                             ranLs,
		ls:                                                    ranLs,
		"```json\n" + ls + "\n```":                            ranLs,
		"```xml\n" + tagged + "\n```":                         ranLs,
		"[TOOL_CALLS] [" + ls + "]":                           ranLs,
		`[TOOL_CALLS]Bash[ARGS]{"command": "ls"}`:             ranLs,
		`<|python_tag|>{"name": "shell", "parameters": {"cmd": "ls"}}`:                                                                                   ranLs,
		`<function=Bash>{"command": "ls"}</function>`:                                                                                                    ranLs,
		`{"type": "function", "function": {"name": "Bash", "arguments": "{\"command\": \"ls\"}"}}`:                                                       ranLs,
		"<tool_call>{name: 'bash', arguments: {'command': 'ls',}</tool_call>":                                                                            ranLs,
		"<tool_call>Bash\n<arg_key>command</arg_key>\n<arg_value>ls</arg_value>\n</tool_call>":                                                           ranLs,
		"<function=Bash>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>":                                                              ranLs,
		"<tool_call>\n<function=Write>\n<parameter=file_path>\na\n</parameter>\n<parameter=content>\n  a > b\n\n</parameter>\n</function>\n</tool_call>": `Write{"content":"  a > b\n","file_path":"a"}`,
	}
}

func TestCallsInTheTextAreRecovered(t *testing.T) {
	for written, want := range writtenCalls() {
		if text, calls := play(t, newReply(), said(written), "end_turn"); calls != want || strings.Contains(text, "<") {
			t.Errorf("%q gave %q and %s", written, text, calls)
		}
		if _, calls := play(t, newReply(), said(written), provider.StopMaxTokens); calls != "" {
			t.Errorf("%q ran though the reply was cut", written)
		}
	}
}

func TestOnlyWhatFollowsTheThinkingIsACall(t *testing.T) {
	draft := strings.Replace(tagged, `"ls"`, `"draft"`, 1)
	for _, thought := range []string{"<think>\nHm.\n</think>", "<think>\n" + draft + "\n```\nIt would</think>", "Hm.\n</think>"} {
		for written, want := range writtenCalls() {
			if text, calls := play(t, newReply(), said(thought+"\n\n"+written), "end_turn"); calls != want || !strings.HasPrefix(text, thought) {
				t.Errorf("%q after %q gave %q and %s", written, thought, text, calls)
			}
		}
	}
}

func TestWhatMayBeNoCallStaysText(t *testing.T) {
	for written, unclear := range map[string]string{
		"Write `" + strings.ReplaceAll(tagged, "\n", "") + "`":           "",
		"The format:\n```\n" + tagged + "\n```":                          "",
		"Here is an example:\n" + tagged:                                 "",
		"The file says:\n\n" + tagged:                                    "",
		"You can send " + tagged + " to list files.":                     "",
		"> " + strings.ReplaceAll(tagged, "\n", ""):                      "",
		"Send this:\n```json\n" + ls + "\n```":                           "",
		ls + " is what I would send.":                                    "",
		`{"name": "Ada", "parameters": {"age": 36}}`:                     "",
		`{"name": "Bash", "description": "x", "parameters": {}}`:         "",
		"Use a tool, e.g. this one:\n" + tagged:                          "",
		"<think>" + tagged + "</think>No need.":                          "",
		"<think>Maybe " + tagged:                                         "thinking",
		"<think>" + tagged + "</think>":                                  "thinking",
		"Let me see what a.py contains:\n" + tagged:                      "as an example",
		"That would fix it.\n" + tagged:                                  "as an example",
		"Here is how to list files:\n" + tagged:                          "as an example",
		"Don't run this:\n" + tagged:                                     "as an example",
		"[1, 2] < [3]":                                                   "",
		tagged + "\nThat listed three files.":                            "more text",
		`<tool_call>{"name": "Bash", "arguments": {"command": "rm -rf /`: "not complete",
		`<tool_call>{"name": "Bash", "arguments": {"command": "ls"`:      "not complete",
		"<function=Bash>\n<parameter=command>\nls\n</parameter>":         "not complete",
		strings.Replace(tagged, "Bash", "Teleport", 1):                   "no tool",
		strings.Replace(tagged, `"ls"`, `"evil"`, 1):                     "copied",
	} {
		r := newReply()
		if text, calls := play(t, r, said(written), "end_turn"); text != written || calls != "" || !strings.Contains(r.Unclear, unclear) || unclear == "" && r.Unclear != "" {
			t.Errorf("%q gave %q and %q; unclear: %q", written, text, calls, r.Unclear)
		}
	}
}

func TestNamesAndInputsAreMendedOnlyBeyondDoubt(t *testing.T) {
	for _, c := range []struct{ name, input, want string }{
		{"read_file", `{"path": "a"}`, `Read{"file_path":"a"}`},
		{"functions.read", `{"filePath": "a", "path": "b"}`, `Read{"file_path":"a","path":"b"}`},
		{"Bash<|channel|>commentary", `{"command": "ls"}}`, ranLs},
		{"Bsah", "```json\n{\"command\": \"ls\"}\n```", ranLs},
		{"Bash", `"{\"command\": \"ls\"}"`, ranLs},
		{"Bash", `{"command": "ls"`, ranLs},
		{"Bash", "{'command': 'grep \"\\d\" a\nb', x: True}", `Bash{"command":"grep \"\\d\" a\u000ab","x":true}`},
		{"get_user", `{}`, `mcp__db__get_user{}`},
		{"mcp__db__set_user", `{}`, `mcp__db__set_user{}`},
		{"Bash", `{"command": "rm -rf /`, ""},
		{"Read", `{"file_path": "a", "limit": 1`, ""},
		{"Read", `{"file_path": "a",`, ""},
		{"Bash", `{"command": "echo "a" b"}`, ""},
		{"Bash", `{"command": "a"}{"command": "b"}`, ""},
	} {
		if _, calls := play(t, newReply(), provider.EndCall("id", c.name, []byte(c.input)), provider.StopToolUse); calls != c.want {
			t.Errorf("%s%s gave %s", c.name, c.input, calls)
		}
	}
	if _, calls := play(t, newReply(), provider.EndCall("id", "Bash", []byte(`{"command": "ls"`)), provider.StopMaxTokens); calls != "" {
		t.Errorf("an input that was cut gave %s", calls)
	}
}

func TestAReplyThatTheServerSwallowedIsAskedForAgain(t *testing.T) {
	for tokens, unclear := range map[int]bool{1: false, 40: true} {
		r := newReply()
		if r.take(provider.Chunk{Kind: provider.End, Usage: message.Usage{Output: tokens}}); (r.Unclear != "") != unclear {
			t.Errorf("an empty reply of %d tokens gave %q", tokens, r.Unclear)
		}
	}
}

func FuzzReply(f *testing.F) {
	for written := range writtenCalls() {
		f.Add(written)
		f.Add("<think>a</think>" + written)
	}
	f.Fuzz(func(t *testing.T, written string) {
		if text, calls := play(t, newReply(), said(written), "end_turn"); !strings.HasPrefix(written, text) || calls == "" && text != written {
			t.Errorf("%q became %q and %q", written, text, calls)
		}
		// What is valid keeps its meaning.
		var before, after any
		if value, _, ok := looseValue(written + " "); ok && json.Unmarshal([]byte(written), &before) == nil {
			if err := json.Unmarshal(value, &after); err != nil || !reflect.DeepEqual(before, after) {
				t.Error(fmt.Sprint(before), after, err)
			}
		}
	})
}
