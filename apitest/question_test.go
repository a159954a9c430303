package apitest

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

func TestAQuestionShowsTheDiffThatTheCallThenMakes(t *testing.T) {
	edit := func(before, after string) scripted.Part {
		return scripted.Call("Edit", "file_path", "a", "old_string", before, "new_string", after)
	}
	const notebook = `{"nbformat": 4, "cells": [{"id": "c", "cell_type": "code", "source": ["x = 1\n", "y = 2"]}]}`
	cases := []struct {
		name  string
		call  scripted.Part
		diff  string
		fails bool
	}{
		{"matched loosely", edit("two  ", "2"), "@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n", false},
		{"after the edit before it", edit("three", "3"), "@@ -1,3 +1,3 @@\n one\n 2\n-three\n+3\n", false},
		{"no match", edit("absent", "new"), "@@ -1,1 +1,1 @@\n-absent\n+new\n", true},
		{"replaced", scripted.Call("Write", "file_path", "a", "content", "one\n"), "@@ -1,3 +1,1 @@\n one\n-2\n-3\n", false},
		{"created", scripted.Call("Write", "file_path", "b", "content", "x\ny\n"), "@@ -0,0 +1,2 @@\n+x\n+y\n", false},
		{"a cell", scripted.Call("NotebookEdit", "notebook_path", "n.ipynb", "cell_id", "c", "new_source", "x = 1\ny = 3"), "@@ -1,2 +1,2 @@\n x = 1\n-y = 2\n+y = 3\n", false},
	}
	var calls scripted.Reply
	for _, c := range cases {
		calls = append(calls, c.call)
	}
	session, _, options := open(t, rein.Options{AskUser: true}, calls, say("Done."))
	put(t, options.Dir, "a", "one\r\ntwo\r\nthree\r\n")
	put(t, options.Dir, "n.ipynb", notebook)
	events := play(session.Send(t.Context(), "Change @a and @n.ipynb"), on(func(q rein.Question) { q.Answer(rein.Answer{Allow: true}) }))
	asked, ended := eventsOf[rein.Question](events), eventsOf[rein.CallEnded](events)
	for i, c := range cases {
		made := c.diff
		if c.fails {
			made = ""
		}
		if asked[i].Diff != c.diff || ended[i].Diff != made || ended[i].Result.IsError != c.fails {
			t.Errorf("%s: asked about %q, then %+v", c.name, asked[i].Diff, ended[i])
		}
	}
}

func TestAnInterruptedQuestionIsClosedByItsCallsEnd(t *testing.T) {
	session, _, options := open(t, rein.Options{AskUser: true}, scripted.Reply{scripted.Call("Write", "file_path", "new/a", "content", "x")})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	events := play(session.Send(ctx, "Go"), on(func(rein.Question) { cancel() }))
	ended := eventsOf[rein.CallEnded](events)
	if len(ended) != 1 || ended[0].Result.CallID != eventsOf[rein.Question](events)[0].CallID || eventsOf[rein.CallDecided](events) != nil ||
		contentOf(options.Dir, "new", "a") != "(none)" {
		t.Errorf("got %+v", events)
	}
}

func askUser(questions ...string) scripted.Part {
	var list []any
	for _, question := range questions {
		list = append(list, map[string]any{"question": question, "header": "Pick", "multiSelect": true,
			"options": []any{map[string]string{"label": "A", "description": "The first", "preview": "a()"}, map[string]string{"label": "B"}}})
	}
	return scripted.Call("AskUserQuestion", "questions", list)
}

func TestOnlyTheUserAnswersTheModelsQuestions(t *testing.T) {
	want := rein.Choice{Question: "Which?", Header: "Pick", Multiple: true, Options: []rein.Option{{Label: "A", Description: "The first", Preview: "a()"}, {Label: "B"}}}
	for _, mode := range []string{"default", "acceptEdits", "plan", "auto", "bypassPermissions"} {
		_, _, options := open(t, rein.Options{AskUser: true, AllowedTools: []string{"AskUserQuestion"}})
		options.PermissionMode, options.Env = mode, append(options.Env, "IS_SANDBOX=1")
		answered, declined, ambiguous := askUser("Which?", "When?"), askUser("Sure?"), askUser("Same?", "Same?")
		session, model, _ := open(t, options, scripted.Reply{answered, declined, ambiguous}, say("Thanks."))
		asked := eventsOf[rein.Question](play(session.Send(t.Context(), "Go"), on(func(q rein.Question) {
			q.Answer(rein.Answer{Allow: q.CallID == answered.ID, Keep: rein.ForSession, Chosen: map[string]string{"Which?": "A, B", "Unasked?": "C"}})
		})))
		if len(asked) != 2 || len(asked[0].Choices) != 2 || !reflect.DeepEqual(asked[0].Choices[0], want) || asked[0].Rules != nil {
			t.Fatalf("%s: asked %+v", mode, asked)
		}
		sent := model.Requests()[1]
		if got := sent.Result(answered); got.IsError || !strings.HasSuffix(got.Content.Text(), "\"Which?\"=\"A, B\"\n\"When?\" was left unanswered") ||
			!strings.Contains(sent.Result(declined).Content.Text(), "the user declined") || !sent.Result(ambiguous).IsError {
			t.Errorf("%s: sent %s", mode, sent.Raw)
		}
		if tokens := len(model.Requests()[0].Raw) / 4; tokens > 4000 {
			t.Errorf("%s: the first request has %d tokens", mode, tokens)
		}
	}
}

func TestTheModelCanAskOnlyWhereItMay(t *testing.T) {
	for _, options := range []rein.Options{{}, {AskUser: true, DisallowedTools: []string{"AskUserQuestion"}}, {AskUser: true, PermissionMode: "dontAsk"}} {
		call := askUser("Which?")
		session, model, _ := open(t, options, scripted.Reply{call}, say("Alone, then."))
		events := play(session.Send(t.Context(), "Go"))
		offered := slices.Contains(model.Requests()[0].ToolNames(), "AskUserQuestion")
		if offered != (options.PermissionMode == "dontAsk") || eventsOf[rein.Question](events) != nil || !model.Requests()[1].Result(call).IsError {
			t.Errorf("%+v: sent %s", options, model.Requests()[1].Raw)
		}
	}
}
