// Package record settles which stored session a session goes on from, and holds its
// lock, its transcript and its folder of output.
package record

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/checkpoint"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/state/transcript"
)

// A Choice says which stored session to go on from, and how. Its fields are the options of those names.
type Choice struct {
	SessionID, Resume, ResumeAt, ResumeDrops string
	Continue, Fork, NoTranscript             bool
}

// A Record is a session's files. Its names never change once the session has
// opened; the session's turn guards the Conversation and the Writer.
type Record struct {
	// Notice must be set.
	Notice func(text string)

	// Path is the transcript's, whether or not the session is Kept.
	ID, Path, OutputDir string
	Kept                bool
	// Writer is nil unless the transcript is open.
	Writer *transcript.Writer

	// From is the stored session that this one goes on from, or zero. Its results may name files in EarlierOutputDir.
	From             transcript.Summary
	EarlierOutputDir string
	// Conversation and Worktree are as last read. For a new session the conversation is empty.
	Conversation *transcript.Conversation
	Worktree     *transcript.Worktree

	// leaf is the last record, and cut the one at which the caller wants to go on, if that is another.
	leaf, cut string
	hasFailed bool
	// temp is a folder to remove, and unlock frees the session for another rein.
	temp   string
	unlock func() error
}

// Open settles the session's id and files, and reads what it resumes. Nothing is written yet.
func (r *Record) Open(ctx context.Context, loaded *setup.Setup, choice Choice) (err error) {
	r.Conversation, r.Kept = &transcript.Conversation{}, !choice.NoTranscript
	if used, ok := transcript.Locate(loaded.Home, loaded.Root, strings.ToLower(choice.SessionID)); choice.SessionID != "" && ok {
		return fmt.Errorf("the session id %s is already in use: choose another, or pass it to --resume", used.ID)
	}
	if choice.Continue {
		r.From, _ = transcript.Latest(loaded.Home, loaded.Root)
	} else if choice.Resume != "" {
		if r.From, err = loaded.FindSession(choice.Resume); err != nil {
			return err
		}
	}
	r.ID = cmp.Or(strings.ToLower(choice.SessionID), uuid.NewString())
	r.Path = loaded.Home.Transcript(loaded.Root, r.ID)
	if r.From.ID != "" && !choice.Fork {
		r.ID, r.Path = r.From.ID, r.From.Path
	}
	r.OutputDir = home.ToolResults(r.Path)
	if choice.NoTranscript {
		temp := permission.RealDisk{}.Resolve(cmp.Or(loaded.Env.Get("TMPDIR"), os.TempDir()))
		r.OutputDir = filepath.Join(temp, "rein-"+uuid.NewString())
		r.temp = r.OutputDir
	}
	if r.From.ID == "" {
		if choice.ResumeAt != "" {
			return fmt.Errorf("%w in this folder, so --resume-session-at names nothing", setup.ErrNoSession)
		}
		if choice.Continue {
			r.Notice("No session has started in this folder, so this is a new one.")
		}
		return nil
	}
	r.EarlierOutputDir = home.ToolResults(r.From.Path)
	if !choice.Fork && !choice.NoTranscript {
		if err := r.lock(ctx); err != nil {
			return err
		}
	}
	return r.read(r.From.Path, choice.ResumeAt, choice.ResumeDrops)
}

func (r *Record) lock(ctx context.Context) error {
	unlock, err := setup.LockSession(ctx, transcript.Summary{ID: r.ID, Path: r.Path})
	if err == nil {
		r.unlock = unlock
	}
	return err
}

// read takes the conversation from a transcript: the whole, or else what [transcript.Log.EndAt] leaves.
func (r *Record) read(path, endAt, onlyTurn string) error {
	log, err := transcript.Open(path)
	if err != nil {
		return fmt.Errorf("the session cannot be read: %w", err)
	}
	defer log.Close()
	if r.leaf = log.Leaf(); endAt != "" {
		if err := log.EndAt(endAt, onlyTurn); err != nil {
			return err
		}
	}
	r.Conversation, r.cut = log.Conversation(), log.Leaf()
	r.Worktree = log.Worktree()
	if damage := log.Damage(); damage != "" {
		r.Notice(damage)
	}
	if r.leaf == "" {
		r.Notice(path + " holds no conversation, so this one starts afresh.")
	}
	if r.Conversation.Cut {
		r.Notice("The conversation is longer than any model's window, so its start is not loaded. It stays in the transcript.")
	}
	return nil
}

// Reread takes the Conversation from the session's own transcript, as that is now.
func (r *Record) Reread() error { return r.read(r.Path, "", "") }

// ForAgent returns the record of a subagent, which shares the session's id and its folder of output.
func (r *Record) ForAgent(path string, notice func(string)) *Record {
	return &Record{ID: r.ID, Path: path, OutputDir: r.OutputDir, Kept: r.Kept, Conversation: &transcript.Conversation{}, Notice: notice}
}

// ResumeAgent reads what a subagent has done before, if that was kept.
func (r *Record) ResumeAgent() error {
	if !r.Kept {
		return nil
	}
	r.From.ID = r.ID
	return r.Reread()
}

// Borrow takes the id and the folder of output of a session in another process, which outlast this one.
func (r *Record) Borrow(id, outputDir string) { r.ID, r.OutputDir, r.temp = id, outputDir, "" }

// Begin makes the Writer, if the session is kept, and fills in what the record knows of the session.
// A fork is copied first, with its checkpoints unless that is nil. [Record.GoOn] must follow.
func (r *Record) Begin(ctx context.Context, session transcript.Session, checkpoints func(id string) *checkpoint.Store) error {
	if !r.Kept {
		return nil
	}
	session.ID, session.Path, session.Leaf, session.Exists = r.ID, r.Path, r.leaf, r.From.ID != ""
	if r.IsResumed() {
		session.Name = cmp.Or(session.Name, r.From.Name)
	} else if session.Exists {
		if err := r.fork(ctx, checkpoints); err != nil {
			return fmt.Errorf("the session cannot be forked: %w", err)
		}
	}
	r.Writer = transcript.NewWriter(session)
	return nil
}

// GoOn takes back what follows the message at which the session was resumed.
func (r *Record) GoOn() error {
	if r.Writer == nil || r.cut == r.leaf {
		return nil
	}
	return r.Writer.GoOnFrom(r.cut)
}

// IsResumed reports whether the session goes on with a stored one, under that one's id.
func (r *Record) IsResumed() bool { return r.From.ID == r.ID }

// Write records an event. Of all failures it returns only the first, and keeps trying.
func (r *Record) Write(e event.Event) error {
	if r.Writer == nil {
		return nil
	}
	err := r.Writer.Record(e)
	if err == nil || r.hasFailed {
		return nil
	}
	r.hasFailed = true
	return err
}

// fork copies the stored session under the new id. Another rein may be writing
// the original, but the copy is only appended to, after the leaf that was read.
func (r *Record) fork(ctx context.Context, checkpoints func(id string) *checkpoint.Store) error {
	if err := transcript.Copy(r.From.Path, r.Path, r.ID); err != nil {
		return err
	}
	if err := transcript.CopyAgents(r.From.Path, r.Path, r.ID); err != nil {
		r.Notice(fmt.Sprintf("Not every agent from before this fork can go on: %v.", err))
	}
	if err := r.lock(ctx); err != nil || checkpoints == nil {
		return err
	}
	original := checkpoints(r.From.ID)
	forked, err := original.Fork(ctx, r.ID)
	if err == nil {
		err = forked.Close()
	}
	if err := errors.Join(err, original.Close()); err != nil {
		r.Notice(fmt.Sprintf("Files cannot be rewound to before this fork: %v.", err))
	}
	return nil
}

// ReadLog opens the transcript as it is now.
func (r *Record) ReadLog(use func(*transcript.Log) error) error {
	if r.Writer == nil {
		return errors.New("a session without a transcript cannot take anything back")
	}
	if err := r.Writer.Flush(); err != nil {
		return err
	}
	log, err := transcript.Open(r.Path)
	if err != nil {
		return err
	}
	defer log.Close()
	return use(log)
}

// Save puts data in a new file that the model may read, and returns its path.
func (r *Record) Save(prefix, extension string, data []byte) (string, error) {
	path := filepath.Join(r.OutputDir, prefix+strings.ToLower(rand.Text()[:8])+extension)
	if err := os.MkdirAll(r.OutputDir, 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, data, 0o600)
}

// Finish closes the transcript.
func (r *Record) Finish() error {
	writer := r.Writer
	if r.Writer = nil; writer != nil {
		if err := writer.Close(); err != nil {
			return fmt.Errorf("the transcript is incomplete: %w", err)
		}
	}
	return nil
}

// Release gives up the lock, and the output of a session that is not kept. It is the last call, even after a failed Open.
func (r *Record) Release() (err error) {
	if r.unlock != nil {
		err = r.unlock()
	}
	return errors.Join(err, os.RemoveAll(r.temp))
}
