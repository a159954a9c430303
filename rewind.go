package rein

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/rewind"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/tool/job"
)

// A Prompt is something that the user said, and a point to rewind to. It has a UUID, a
// Time and a Text. That of a [Session.Shell] is "!command", and that of an image alone "[image]".
type Prompt = transcript.Prompt

// A RewindRequest says what to take back. The zero value undoes the last
// prompt, in the files and in the conversation.
//
//	Prompt string // the first to undo: its UUID, the start of that, or its number from 1
//	Redo   bool   // take back the last rewind instead, if nothing has been said since
//	KeepFiles, KeepConversation bool // leave that half as it is
//	Force   bool // overwrite the conflicts too
//	Preview bool // change nothing, and only report
//	Diff    bool // add a diff of each file
type RewindRequest = rewind.Request

// A RewindReport says what a rewind did, or would do.
//
//	Prompt       Prompt // the first that is undone; zero in a redo
//	Conversation bool   // the conversation moves too
//	Files        []RewindFile
//	Conflicts    []RewindFile // left alone, since they may hold the user's work
//	NotCovered   []string     // what no rewind can take back
type RewindReport = rewind.Report

// A RewindFile is one path in a [RewindReport].
//
//	Path   string
//	Change string // "created", "changed" or "deleted", by the rewind
//	Added, Removed int // lines
//	Reason string // why it is a conflict
//	Diff   string
type RewindFile = rewind.File

// Prompts lists the prompts of the conversation, oldest first. Like
// [Session.Rewind], it waits for a running turn, so it must not be called while
// ranging over one.
func (s *Session) Prompts() (prompts []Prompt, err error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	err = s.readLog(func(log *transcript.Log) error {
		prompts = log.Prompts()
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // Nothing has been said yet.
	}
	return prompts, err
}

// Rewind takes back what the agent did since a prompt, or previews that. A file
// that the user has changed since is reported as a conflict and left alone.
// With an error, the report still holds what was done.
func (s *Session) Rewind(ctx context.Context, request RewindRequest) (RewindReport, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	return s.rewind(ctx, request)
}

// rewind is called with the turn held.
func (s *Session) rewind(ctx context.Context, request RewindRequest) (report RewindReport, err error) {
	err = s.readLog(func(log *transcript.Log) error {
		store := s.changes.Store
		if store == nil { // They are off now, but earlier turns may have some.
			store = s.checkpoints(s.record.ID)
			defer store.Close()
		}
		if jobs, _, _ := s.jobs.Status(); len(jobs) > 0 && !request.Preview && !request.KeepFiles {
			defer s.tellOfStopped(s.jobs.StopAll()) // They would write over what is restored.
			for _, e := range s.jobs.Drain() {
				s.changes.Observe(e)
			}
		}
		report, err = rewind.Run(ctx, rewind.Session{Log: log, Writer: s.record.Writer, Store: store}, request)
		if request.Preview {
			return err
		}
		return errors.Join(err, s.reread())
	})
	return report, err
}

// tellOfStopped keeps the model from waiting for those jobs that it still remembers having started.
func (s *Session) tellOfStopped(jobs []job.Job) {
	for _, m := range s.agent.History() {
		for _, b := range m.Blocks {
			if i := slices.IndexFunc(jobs, func(j job.Job) bool { return j.CallID == b.CallID }); b.Kind == message.KindCall && i >= 0 {
				s.remind(message.Reminder("A rewind has stopped the background job " + jobs[i].ID + "."))
			}
		}
	}
}

// reread takes the conversation from the transcript again.
func (s *Session) reread() error {
	if err := s.record.Reread(); err != nil {
		return err
	}
	conversation := s.record.Conversation
	if s.record.Conversation = nil; s.record.Writer.OwesPrefix() {
		conversation.SetAside(message.KindThinking)
	}
	s.adopt(conversation)
	s.agent.Shaper.PrefixChanged("the conversation was taken back")
	s.publish()
	return nil
}
