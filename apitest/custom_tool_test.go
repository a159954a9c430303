package apitest

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

// resultTexts returns the results of a turn's calls in the order in which they ended, failures after a "!".
func resultTexts(events turn) (texts []string) {
	for _, ended := range eventsOf[rein.CallEnded](events) {
		texts = append(texts, map[bool]string{true: "!"}[ended.Result.IsError]+rein.TextOf(ended.Result.Content))
	}
	return texts
}

func rawCall(tool, input string) scripted.Reply { return scripted.Reply{scripted.RawCall(tool, input)} }

func TestATypedToolGetsOnlyInputThatFits(t *testing.T) {
	type order struct {
		ID   int64    `json:"id" jsonschema:"its number"`
		Tags []string `json:"tags,omitempty"`
		Rush *bool    `json:"rush,omitempty"`
	}
	echo := rein.NewTool("echo", "Echoes.", func(_ context.Context, in order) (order, error) { return in, nil })
	echo.ReadOnly = true
	cases := []struct{ input, want string }{
		{`{"id": 9007199254740993, "tags": ["<a>"]}`, `{"id":9007199254740993,"tags":["<a>"]}`},
		{`{"id": "7", "tags": "[\"b\"]", "rush": null}`, `{"id":7,"tags":["b"]}`},
		{`{"id": 2.0}`, `{"id":2}`},
		{`{}`, `"id" is missing`},
		{`{"id": 1, "ID": 2}`, `unknown parameter "ID"`},
		{`{"id": 1.5}`, `InputValidationError`},
		{`{"id": 1e30}`, `InputValidationError`},
	}
	var script []scripted.Reply
	for _, c := range cases {
		script = append(script, rawCall("echo", c.input))
	}
	session, _, _ := open(t, rein.Options{CustomTools: []rein.Tool{echo}}, append(script, say("Done"))...)
	for i, got := range resultTexts(play(session.Send(t.Context(), "Go"))) {
		if want := cases[i].want; !strings.Contains(got, want) || (got[0] == '!') == (want[0] == '{') {
			t.Errorf("%s gave %s, want %s", cases[i].input, got, want)
		}
	}

	var told []rein.ToolSpec
	answer(t, rein.Options{Tools: []string{}, CustomTools: []rein.Tool{echo}, CustomModel: &rein.CustomModel{Name: "m",
		Reply: func(_ context.Context, request rein.ModelRequest) (rein.ModelReply, error) {
			told = request.Tools
			return rein.ModelReply{Blocks: []rein.Block{rein.TextBlock("Hi")}}, nil
		}}})
	const schema = `{"type":"object","properties":{"id":{"type":"integer","description":"its number"},` +
		`"tags":{"type":"array","items":{"type":"string"}},"rush":{"type":"boolean"}},"required":["id"],"additionalProperties":false}`
	if len(told) != 1 || told[0].Description != "Echoes." || string(told[0].Schema) != schema {
		t.Errorf("the model was told %s", told)
	}
}

func TestWhateverAToolReturnsTheTurnGoesOn(t *testing.T) {
	outputs := []func() (any, error){
		func() (any, error) { return "bad \xff byte", nil },
		func() (any, error) { return "", nil },
		func() (any, error) { return []rein.Block{rein.TextBlock("a"), rein.TextBlock("b")}, nil },
		func() (any, error) { return nil, errors.New("no such order") },
		func() (any, error) { panic("boom") },
		func() (any, error) { return make(chan int), nil },
		func() (any, error) { return []rein.Block{{Kind: rein.KindCall}}, nil },
	}
	want := []string{"bad \uFFFD byte", "(no output)", "a\nb", "!no such order", "!panic: boom", "!the tool ran, but its result", "!the tool ran, but each block"}
	odd := rein.NewTool("odd", "", func(_ context.Context, in map[string]int) (any, error) { return outputs[in["n"]]() })
	var script []scripted.Reply
	for n := range outputs {
		script = append(script, scripted.Reply{scripted.Call("odd", "n", n)})
	}
	session, _, _ := open(t, rein.Options{CustomTools: []rein.Tool{odd}, AllowedTools: []string{"odd"}}, append(script, say("Done"))...)
	events := play(session.Send(t.Context(), "Go"))
	if got := resultTexts(events); !slices.EqualFunc(got, want, strings.HasPrefix) || events.end().Err != nil {
		t.Errorf("%q, %v", got, events.end().Err)
	}
}

func TestACustomToolPassesTheGate(t *testing.T) {
	objector := rein.NewHook("PreToolUse", "act", func(context.Context, rein.HookInput) (rein.HookOutput, error) {
		return rein.HookOutput{Block: "no"}, nil
	})
	for name, c := range map[string]struct {
		options        rein.Options
		readOnly, runs bool
	}{
		"unapproved":            {},
		"acceptEdits":           {options: rein.Options{PermissionMode: "acceptEdits"}},
		"allowed":               {options: rein.Options{AllowedTools: []string{"act"}}, runs: true},
		"bare":                  {options: rein.Options{AllowedTools: []string{"act"}, Bare: true}, runs: true},
		"read-only":             {options: rein.Options{PermissionMode: "plan"}, readOnly: true, runs: true},
		"denied":                {options: rein.Options{DisallowedTools: []string{"act"}, AllowedTools: []string{"act"}}, readOnly: true},
		"denied by a parameter": {options: rein.Options{DisallowedTools: []string{"act(on:prod)"}}, readOnly: true},
		"an ask rule":           {options: rein.Options{Settings: `{"permissions": {"ask": ["act"]}}`}, readOnly: true},
		"a hook":                {options: rein.Options{Hooks: []rein.Hook{objector}}, readOnly: true},
	} {
		act := rein.NewTool("act", "", func(context.Context, struct {
			On string `json:"on"`
		}) (string, error) {
			return "ran", nil
		})
		act.ReadOnly = c.readOnly
		c.options.CustomTools, c.options.CustomModel = []rein.Tool{act}, callOnce("act", `{"on": "prod"}`)
		if got := answer(t, c.options); got == "" || (got == "ran") != c.runs {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestWhatACustomToolWritesCanBeUndone(t *testing.T) {
	var options rein.Options
	write := rein.NewTool("generate", "", func(context.Context, struct{}) (string, error) {
		return "ok", os.WriteFile(filepath.Join(options.Dir, "a.txt"), []byte("generated\n"), 0o644)
	})
	session, _, options := open(t, rein.Options{CustomTools: []rein.Tool{write}, AllowedTools: []string{"generate"}}, rawCall("generate", "{}"), say("Done"))
	put(t, options.Dir, "a.txt", "mine\n")
	if receipt := play(session.Send(t.Context(), "Go")).end().Receipt; receipt == nil || receipt.Files[0].Path != "a.txt" {
		t.Fatalf("the receipt is %+v", receipt)
	}
	if _, err := session.Rewind(t.Context(), rein.RewindRequest{}); err != nil || contentOf(options.Dir, "a.txt") != "mine\n" {
		t.Errorf("%v, %q", err, contentOf(options.Dir, "a.txt"))
	}
}

func TestReadOnlyToolsRunTogether(t *testing.T) {
	var both sync.WaitGroup
	both.Add(2)
	meet := rein.NewTool("meet", "", func(context.Context, json.RawMessage) (string, error) { both.Done(); both.Wait(); return "met", nil })
	meet.ReadOnly, meet.Schema = true, json.RawMessage(`{"type": "object", "properties": {"who": {"enum": ["a", "b"]}}}`)
	session, _, _ := open(t, rein.Options{CustomTools: []rein.Tool{meet}},
		scripted.Reply{scripted.Call("meet", "who", "a"), scripted.Call("meet", "who", "b")}, rawCall("meet", `{"who": "c"}`), say("Done"))
	if got := resultTexts(play(session.Send(t.Context(), "Go"))); !slices.EqualFunc(got, []string{"met", "met", "!"}, strings.HasPrefix) {
		t.Errorf("%q", got)
	}
}

func TestOpenNamesAPartThatCannotBeUsed(t *testing.T) {
	type cycle struct{ Next *cycle }
	named := func(name string) rein.Tool { return toolOf[struct{}](name) }
	broken := named("a")
	broken.Schema = json.RawMessage(`{"type": "object", "$ref": "#/none"}`)
	reply := callOnce("", "").Reply
	for _, c := range []struct {
		want    string
		options rein.Options
	}{
		{"lower-case", rein.Options{CustomTools: []rein.Tool{named("Bash")}}},
		{"lower-case", rein.Options{CustomTools: []rein.Tool{named("a b")}}},
		{"lower-case", rein.Options{CustomTools: []rein.Tool{named("")}}},
		{"at most 64", rein.Options{CustomTools: []rein.Tool{named(strings.Repeat("a", 65))}}},
		{"another tool's", rein.Options{CustomTools: []rein.Tool{named("bash")}}},
		{"another tool's", rein.Options{CustomTools: []rein.Tool{named("mcp__a__b")}}},
		{"same name", rein.Options{CustomTools: []rein.Tool{named("a"), named("a")}}},
		{"NewTool", rein.Options{CustomTools: []rein.Tool{{Name: "a"}}}},
		{"NewTool", rein.Options{CustomTools: []rein.Tool{rein.NewTool[struct{}, int]("a", "", nil)}}},
		{"a struct or a map", rein.Options{CustomTools: []rein.Tool{toolOf[string]("a")}}},
		{"cycle", rein.Options{CustomTools: []rein.Tool{toolOf[cycle]("a")}}},
		{"no usable schema", rein.Options{CustomTools: []rein.Tool{broken}}},
		{"a function", rein.Options{Hooks: []rein.Hook{rein.NewHook("Stop", "", nil)}}},
		{"needs a Reply", rein.Options{CustomModel: &rein.CustomModel{Name: "m"}}},
		{"negative", rein.Options{CustomModel: &rein.CustomModel{Name: "m", Reply: reply, Price: &rein.Price{Output: -1}}}},
		{"needs its provider", rein.Options{FallbackModels: []string{"sonnet"}}},
		{"CustomModel.Price", rein.Options{MaxBudgetUSD: 1}},
	} {
		if c.options.Dir, c.options.Env = t.TempDir(), []string{"HOME=" + t.TempDir()}; c.options.CustomModel == nil {
			c.options.CustomModel = callOnce("", "")
		}
		if _, err := rein.Open(t.Context(), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func toolOf[In any](name string) rein.Tool {
	return rein.NewTool(name, "", func(context.Context, In) (string, error) { return "", nil })
}
