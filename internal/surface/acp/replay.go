package acp

import (
	"context"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/archive"
	"github.com/rein/rein/internal/state/transcript"
)

// replay sends the whole of the stored conversation.
func (s *session) replay(ctx context.Context) {
	core := s.core.Load()
	status := core.Status()
	stored, err := archive.Open(transcript.Summary{ID: core.ID(), Path: status.Transcript, Dir: status.Root})
	if err != nil {
		return // It has had no prompt. Damage is among the session's notices.
	}
	defer stored.Close()
	for item := range stored.Items(ctx) {
		s.feed.showStored(item)
	}
}

func (f *feed) showStored(item archive.Item) {
	switch item.Kind {
	case archive.KindPrompt:
		if f.last = ""; item.Text != "" {
			f.send(sdk.UpdateUserMessageText(plain.Text(item.Text)))
		}
		for _, m := range item.Media {
			if strings.HasPrefix(m.Type, "image/") {
				f.send(sdk.UpdateUserMessage(sdk.ImageBlock(m.Base64, m.Type)))
			}
		}
	case archive.KindReply:
		f.say(plain.Text(item.Text))
	case archive.KindThinking:
		f.chunk(message.KindThinking, plain.Text(item.Text), true)
	case archive.KindCall:
		c := f.newCall(sdk.ToolCallId(item.Call.ID), item.Call.Tool, item.Call.Input)
		f.resolve(c, item.Call.Subject, nil)
		f.open(c, sdk.ToolCallStatusPending)
		diff := item.Call.Diff
		if strings.HasPrefix(diff, "+") { // That of a new file has no header.
			diff = newFileHeader + "+1 @@\n" + diff
		}
		f.finish(c, item.Call.Outcome != archive.Succeeded, diff, []rein.Block{message.Text(item.Call.Result)})
	case archive.KindCompaction:
		f.say("> The conversation was compacted here.")
	case archive.KindNote:
		f.say(fenced(excerpt(item.Text)))
	}
}
