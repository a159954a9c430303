package e2e

import (
	"reflect"
	"slices"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

const countSchema = `{"type":"object","properties":{"word":{"type":"string"},"n":{"type":"integer"}},"required":["n"]}`

func output(input string) scripted.Part { return scripted.RawCall("StructuredOutput", input) }

func TestAStructuredAnswerEndsTheTurn(t *testing.T) {
	w := newWorld(t)
	wrong := output(`{"n": "many"}`)
	r := w.run(script{{wrong}, {scripted.Say("Here."), output(`{"word": "<a>", "n": 3}`)}}, "--json-schema", countSchema, "--tools=", "--permission-mode", "plan").ok()
	r.failed(wrong, "/properties/n")
	if final := r.final(); !reflect.DeepEqual(final["structured_output"], object{"word": "<a>", "n": 3.0}) || final["result"] != `{"word":"<a>","n":3}` || final["stop_reason"] != "tool_use" {
		t.Errorf("the result is %v", final)
	}
	if tools := r.model.Requests()[0].Tools; len(tools) != 1 || string(tools[0].Schema) != countSchema {
		t.Errorf("the tools are %+v", tools)
	}
	if r = w.exec(script{{output(`{"value": [1, 2]}`)}}, "-p", "Next", "-c", "--json-schema", `{"type": "array"}`).ok(); r.stdout.String() != "[1,2]\n" {
		t.Errorf("printed %q", &r.stdout)
	}
}

func TestAModelThatKeepsToWordsIsAskedOnce(t *testing.T) {
	w := newWorld(t)
	words := reply{scripted.Say("Three.")}
	if final := w.run(script{words, {output(`{"n": 3}`)}}, "--json-schema", countSchema).ok().final(); final["result"] != `{"n":3}` {
		t.Errorf("the result is %v", final)
	}
	for _, r := range []*run{
		w.run(script{words, words}, "--json-schema", countSchema),
		w.run(script{words}, "--json-schema", countSchema, "--max-turns", "1"),
		w.run(script{words}, "--json-schema", countSchema, "--disallowedTools", "StructuredOutput"),
	} {
		if _, has := r.ok().final()["structured_output"]; has || r.final()["result"] != "Three." {
			t.Errorf("%s: the result is %v", r.cmd.Args, r.final())
		}
	}
}

func TestFiveAnswersThatDoNotFitEndTheTurn(t *testing.T) {
	var tries script
	for range 5 {
		tries = append(tries, reply{output(`{}`)})
	}
	r := newWorld(t).run(tries, "--json-schema", countSchema).fails("fits the schema in 5 tries")
	if final := r.final(); final["subtype"] != "error_max_structured_output_retries" || final["terminal_reason"] != "structured_output_retry_exhausted" {
		t.Errorf("the result is %v", final)
	}
}

func TestAStopHookMayAskForAnotherAnswer(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "mkdir once || exit 0; echo COUNT AGAIN >&2; exit 2"}]}]}}`)
	r := w.run(script{{output(`{"n": 1}`)}, {output(`{"n": 2}`)}}, "--json-schema", countSchema).ok()
	if !r.model.Requests()[1].Has("COUNT AGAIN") || r.final()["result"] != `{"n":2}` {
		t.Errorf("the result is %v", r.final())
	}
}

func TestASubagentAnswersInWords(t *testing.T) {
	delegate := scripted.Call("Agent", "description", "Count", "prompt", "Count them.")
	r := newWorld(t).run(script{{delegate}, {scripted.Say("Three.")}, {output(`{"n": 3}`)}}, "--json-schema", countSchema).ok()
	if r.succeeded(delegate, "Three."); slices.Contains(r.model.Requests()[1].ToolNames(), "StructuredOutput") {
		t.Error("the subagent has the tool")
	}
}
