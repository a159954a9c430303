package feed

import (
	"errors"
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/surface/tui/style"
)

// play shows events a second apart, and returns all the rows that were finished.
func play(f *Feed, events ...rein.Event) string {
	var rows []string
	for i, e := range events {
		f.Show(e, time.Unix(int64(i+1), 0))
		rows = append(rows, f.Take()...)
	}
	return strings.Join(rows, "\n")
}

func text(pieces ...string) []rein.Event {
	events := []rein.Event{rein.BlockStarted{Block: message.Text("")}}
	for _, piece := range pieces {
		events = append(events, rein.Delta{Kind: message.KindText, Text: piece})
	}
	return append(events, rein.BlockEnded{Block: message.Text(strings.Join(pieces, ""))})
}

func bash(id, command string) []rein.Event {
	return []rein.Event{rein.BlockEnded{Block: rein.Block{Kind: message.KindCall, CallID: id, Tool: "Bash"}},
		rein.CallDecided{CallID: id, Tool: "Bash", Summary: command, Allowed: true, Reason: "a rule allows it"}}
}

func result(id, output string) rein.Event {
	return rein.CallEnded{Result: rein.Block{Kind: message.KindResult, CallID: id, Content: []rein.Block{message.Text(output)}}}
}

func TestACallThatEndsDuringTextFollowsIt(t *testing.T) {
	f, said := &Feed{Look: Look{Width: 40}}, text("one\n\ntwo\n\n", "three")
	got := play(f, append(bash("a", "ls"), said[0], said[1], result("a", "x.go"), said[2], said[3])...)
	if want := "\none\n\ntwo\n\nthree\n\n✓ Bash ls  3s\n    x.go"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAWithdrawnReplyIsDisownedOnlyIfItWasPrinted(t *testing.T) {
	withdrawn := rein.ReplyWithdrawn{Reason: "the stream broke"}
	if got := play(&Feed{Look: Look{Width: 60}}, append(text("half a sen")[:2], withdrawn)...); got != "" {
		t.Errorf("printed %q", got)
	}
	got := play(&Feed{Look: Look{Width: 60}}, append(text("whole\n\nhalf\n")[:2], withdrawn)...)
	if want := "\nwhole\n\n▲ The reply above is withdrawn: the stream broke."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheFullViewUnfoldsAResultAndSaysWhyItRan(t *testing.T) {
	f := &Feed{Look: Look{Width: 60}}
	folded := play(f, append(bash("a", "seq"), result("a", "first\n"+strings.Repeat("more\n", 20)+"last"))...)
	full := strings.Join(f.Full(0, 60), "\n")
	if strings.Contains(folded, "first") || !strings.Contains(folded, "17 more lines") || !strings.Contains(folded, "last") {
		t.Errorf("folded:\n%s", folded)
	}
	if !strings.Contains(full, "first") || !strings.Contains(full, "a rule allows it") {
		t.Errorf("full:\n%s", full)
	}
}

func TestABackgroundedCommandShowsItsJobAndNoAdviceForTheModel(t *testing.T) {
	ended := rein.CallEnded{Result: rein.Block{CallID: "b", Content: []rein.Block{message.Text("up\nYou will be notified.")}},
		Details: map[string]string{"backgroundTaskId": "b1", "stdout": "up"}}
	if got, want := play(&Feed{Look: Look{Width: 60}}, append(bash("b", "serve"), ended)...), "\n→ Bash serve  background job b1\n    up"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheTagsAroundALongResultAreNotShown(t *testing.T) {
	if got := resultText("Exit code 1\n<persisted-output>\nlong\n</persisted-output>"); got != "Exit code 1\nlong" {
		t.Errorf("got %q", got)
	}
}

func TestEveryRowFitsAndIsOnlyText(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"word", " ", "  ", "\n", "\r", "\t", "日本語", "\x1b[2J", "\x1b]52;c;x\a", "\u009b"})).Draw(t, "text"), "")
		f := &Feed{Look: Look{Width: rapid.IntRange(24, 60).Draw(t, "width"), Words: rapid.Bool().Draw(t, "words")}}
		f.Add(Prompt(s, s))
		rows := []string{play(f, rein.TurnStarted{}, rein.Notice{Text: s}, rein.BlockStarted{Block: rein.Block{Kind: message.KindThinking}}, rein.Delta{Text: s})}
		rows = append(rows, f.Live("*", time.Now(), 9)...)
		rows = append(rows, play(f, append(append(bash("a", s), text(s)...), rein.CallOutput{CallID: "a", Tail: s})...))
		rows = append(rows, f.Live("*", time.Now(), 9)...)
		f.Working = []rein.AgentStatus{{ID: "near", Name: s, Description: s, Step: s}, {ID: "far", Name: s, Description: s, Step: s}}
		rows = append(rows, play(f, rein.AgentStarted{ID: "near", CallID: "a", Name: s, Description: s, Prompt: s}, rein.AgentStarted{ID: "far", Name: s, Description: s, Background: true},
			rein.AgentEvent{ID: "far", Event: bash("b", s)[1]}, rein.AgentEvent{ID: "far", Event: result("b", s)}))
		rows = slices.Concat(rows, f.Live("*", time.Now(), 9), f.Agents("*", time.Now(), 1), f.Agents("*", time.Now(), 9))
		rows = append(rows, play(f, rein.AgentEnded{ID: "far", Text: s, Err: errors.New(s)}), play(f, append(bash("c", s), result("c", s))...))
		rows = append(rows, f.Look.Tasks([]rein.Task{{Subject: s}}, 3)...)
		rows = append(rows, play(f, result("a", s), rein.TurnEnded{Stop: event.APIError, Err: errors.New(s), Local: true, Text: s,
			Receipt: &rein.Receipt{Files: []event.FileChange{{Path: s, Change: s}}, Commands: []event.CommandRun{{Command: s}}, NotCovered: []string{s}}}))
		for i := range f.Len() {
			rows = append(rows, f.Full(i, f.Look.Width)...)
		}
		for row := range strings.SplitSeq(strings.Join(rows, "\n"), "\n") {
			if style.Safe(row) != row || style.Width(row) > f.Look.Width {
				t.Fatalf("the row %q", row)
			}
		}
	})
}
