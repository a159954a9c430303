package acp

import (
	"cmp"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/archive"
)

// A feed turns a session's events into updates of the conversation. It is not
// safe for concurrent use.
type feed struct {
	send    func(sdk.SessionUpdate)
	folders folders
	// hasNotices is true if the client shows notices apart from the conversation.
	hasNotices bool

	// dir is the folder against which the paths of calls are resolved.
	dir   string
	calls map[sdk.ToolCallId]*call
	// agents holds the call under which each subagent's steps are shown.
	agents map[string]*call

	// streaming is true while a block is open, and streamed counts the bytes of it
	// that have been sent. Warnings are held meanwhile, since they would cut it in two.
	streaming bool
	streamed  int
	held      []string
	// last is the kind of the last chunk, or empty if anything else has followed it.
	last message.Kind
	// replyShown is true once text of the open reply has been sent.
	replyShown bool
}

func newFeed(send func(sdk.SessionUpdate), folders folders, client sdk.ClientCapabilities) *feed {
	return &feed{send: send, folders: folders, hasNotices: client.Session != nil && client.Session.Notices != nil,
		dir: folders[0].real, calls: map[sdk.ToolCallId]*call{}, agents: map[string]*call{}}
}

func (f *feed) show(e rein.Event) {
	switch e := e.(type) {
	case rein.TurnStarted:
		f.dir = e.Dir
	case rein.ReplyStarted:
		f.replyShown = false
	case rein.BlockStarted:
		f.closeBlock()
		f.streaming = true
	case rein.Delta:
		f.stream(e.Kind, e.Text)
	case rein.BlockEnded:
		f.stream(e.Block.Kind, e.Block.Text[min(f.streamed, len(e.Block.Text)):]) // A reply that was not streamed has no deltas.
		f.closeBlock()
		f.showCall("", e)
	case rein.CallDecided, rein.CallOutput, rein.CallEnded:
		f.showCall("", e)
	case rein.AgentStarted, rein.AgentEvent, rein.AgentEnded:
		f.showAgent(e)
	case rein.ReplyEnded:
		f.closeBlock()
	case rein.ReplyWithdrawn:
		f.abandon(isOwn)
		if f.closeBlock(); f.replyShown {
			f.warn("The reply above is withdrawn: " + strings.TrimSuffix(e.Reason, ".") + ".")
		}
	case rein.TurnEnded:
		f.endTurn(e)
	default:
		f.remark(e)
	}
}

// remark shows the events that take one sentence.
func (f *feed) remark(e rein.Event) {
	switch e := e.(type) {
	case rein.Notice:
		if strings.HasSuffix(e.Text, "`rein trust`.") {
			e.Text += " Here, /trust does that too."
		}
		f.warn(e.Text)
	case rein.SetAside:
		f.warn(fmt.Sprintf("The provider refused the request (%s), so it is sent again without any %s so far.", e.Reason, e.Kind))
	case rein.Retrying:
		f.note(fmt.Sprintf("Retry %d of %d: %v", e.Attempt, e.MaxAttempts, e.Err))
	case rein.Shaped:
		f.note(fmt.Sprintf("Context: %s %s, freeing %d tokens.", e.Shaper, e.What, e.Freed))
	case rein.Compacting:
		f.note("Compacting the conversation.")
	case rein.Compacted:
		f.note(fmt.Sprintf("Context: compacted from %d to %d tokens. /summary shows the summary.", e.Before, e.After))
	case rein.JobEnded:
		f.note(e.Summary)
	}
}

func (f *feed) endTurn(e rein.TurnEnded) {
	f.closeBlock()
	f.abandon(isOwn)
	if e.Local && strings.Contains(e.Text, "\n") {
		f.say(fenced(e.Text)) // It is laid out in columns.
	} else if e.Local {
		f.say(inert(e.Text))
	}
	if e.Receipt != nil && f.hasNotices {
		f.send(sdk.SessionUpdate{Notice: &sdk.SessionUpdateNotice{Severity: sdk.NoticeSeverityInfo, Title: "Receipt",
			Description: new(plain.Text(strings.Join(archive.ReceiptLines(e.Receipt), "\n")))}})
	}
}

// stream sends the next piece of the model's text or thinking.
func (f *feed) stream(kind message.Kind, text string) {
	if text == "" || kind != message.KindText && kind != message.KindThinking {
		return
	}
	f.chunk(kind, plain.Text(text), f.streamed == 0)
	f.streamed += len(text)
	f.replyShown = f.replyShown || kind == message.KindText
}

// chunk starts a paragraph if the text opens a block, since clients join the chunks of one kind.
func (f *feed) chunk(kind message.Kind, text string, opens bool) {
	if opens && f.last == kind {
		text = "\n\n" + text
	}
	if f.last = kind; kind == message.KindThinking {
		f.send(sdk.UpdateAgentThoughtText(text))
	} else {
		f.send(sdk.UpdateAgentMessageText(text))
	}
}

func (f *feed) closeBlock() {
	held := f.held
	f.streaming, f.streamed, f.held = false, 0, nil
	for _, text := range held {
		f.say(text)
	}
}

// say adds a paragraph of rein's own, in Markdown.
func (f *feed) say(text string) {
	if f.streaming {
		f.held = append(f.held, text)
	} else if text != "" {
		f.chunk(message.KindText, text, true)
	}
}

// warn tells the user something that they must not miss.
func (f *feed) warn(text string) {
	if f.hasNotices {
		f.notice(sdk.NoticeSeverityWarning, text)
	} else {
		f.say("> " + strings.ReplaceAll(inert("rein: "+text), "\n", "\n> "))
	}
}

// note tells the user what rein is doing. Without notices it goes among the
// thoughts, which clients fold, and leave out of the answer.
func (f *feed) note(text string) {
	if f.hasNotices {
		f.notice(sdk.NoticeSeverityInfo, text)
	} else {
		f.chunk(message.KindThinking, inert("rein: "+text), true)
	}
}

func (f *feed) notice(severity sdk.NoticeSeverity, text string) {
	f.send(sdk.SessionUpdate{Notice: &sdk.SessionUpdateNotice{Severity: severity, Title: cmp.Or(plain.Text(text), "rein")}})
}

// stopped stays in the conversation, where it explains the missing answer.
func (f *feed) stopped(why error) { f.say(inert("Stopped: " + why.Error())) }
