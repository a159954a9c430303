package transcript

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/version"
)

// Session describes the session that a [Writer] records.
type Session struct {
	ID, Path   string
	Entrypoint string
	// AgentID is set if the conversation is a subagent's.
	AgentID string
	// Name, if set, is written with each turn, so that it stays near the end of
	// the file, where lists look for it.
	Name string
	// Prefix is written before the next message, unless it is nil.
	Prefix *Prefix
	// Leaf is where a stored conversation goes on. Exists is true if its file
	// does, and the caller then holds its [Lock].
	Leaf          string
	Exists        bool
	NoCheckpoints bool
	// Place returns the current folder and git branch.
	Place func() (dir, branch string)
}

// A Writer turns a session's events into records. It is not safe for
// concurrent use.
type Writer struct {
	session Session
	file    *os.File
	// unwritten holds the records that have not reached the file. After a
	// failure they are tried again, up to maxUnwritten.
	unwritten   []byte
	last        *string
	mode, model string
	// alias, unless empty, is recorded in place of the model's name.
	alias  string
	unlock func() error
	// moved is a change of worktree that has yet to be written.
	moved *worktreeRecord

	reply     Reply
	requestID string
	// held are the reply's blocks that may still be withdrawn.
	held       []event.BlockEnded
	blockIndex int
	// callRecords maps a call without a result to the record that holds it.
	callRecords map[string]string
}

const maxUnwritten = 64 << 20

// NewWriter returns a writer. The file is not touched before the first record.
func NewWriter(session Session) *Writer {
	w := &Writer{session: session, callRecords: map[string]string{}}
	w.moveTo(session.Leaf)
	return w
}

func (w *Writer) moveTo(leaf string) {
	if w.last = &leaf; leaf == "" {
		w.last = nil
	}
}

// Rewind records a rewind. If that takes back the conversation, it now ends just
// before the prompt. What followed stays in the file.
func (w *Writer) Rewind(rewind Rewind, before Prompt) error {
	if w.last != nil {
		rewind.Undoes = *w.last
	}
	if rewind.Conversation {
		w.moveTo(before.parent)
	}
	return w.write([]any{rewindRecord{w.link(typeSystem, uuid.NewString()), kindRewind, "Rewound", rewind}})
}

// GoOnFrom records a rewind of the conversation to just after a record.
func (w *Writer) GoOnFrom(uuid string) error {
	return w.Rewind(Rewind{Conversation: true}, Prompt{parent: uuid})
}

// Redo records that a rewind was taken back.
func (w *Writer) Redo(rewind Rewind) error {
	w.moveTo(rewind.Undoes)
	return w.write([]any{rewindRecord{w.link(typeSystem, uuid.NewString()), kindRewind, "Rewind taken back", Rewind{Redo: true}}})
}

// Record stores what an event adds to the session. When it returns nil, that
// has been handed to the kernel and will outlive the process.
func (w *Writer) Record(e event.Event) error {
	var records []any
	switch e := e.(type) {
	case event.TurnStarted:
		w.mode, w.model = e.Mode, cmp.Or(w.alias, e.Model)
	case event.TurnEnded:
		if e.Receipt != nil {
			records = []any{receiptRecord{w.header(typeReceipt), e.Receipt}}
		}
		records = append(records, w.title()...)
	case event.UserMessage:
		record := userRecord{Message: userMessage{message.User, e.Blocks}, IsMeta: e.Injected, PermissionMode: w.mode}
		record.link = w.link(typeUser, e.UUID)
		if e.Injected && isShellOutput(e.Blocks) {
			record.IsMeta, record.IsOutput = false, true
		}
		if records = w.prefix(); !e.Injected {
			record.Model, records = w.model, append(records, w.title()...)
		}
		records = append(records, record)
	case event.ReplyStarted:
		w.reply, w.requestID, w.held, w.blockIndex = NewReply(e.ID, e.Model, e.Usage), e.RequestID, nil, 0
		// Usage counters take records for one reply only if they share a request id too.
		w.requestID = cmp.Or(w.requestID, "req_"+rand.Text())
	case event.BlockEnded:
		w.held = append(w.held, e)
	case event.CallDecided:
		records = append(w.release(), decisionRecord{w.header(typeDecision), e.CallID, e.Tool, e.Summary, e.Allowed, e.Layer, e.Reason, e.Rule, e.Source})
	case event.CallEnded:
		records = w.release()
		records = append(records, userRecord{link: w.link(typeUser, e.UUID), Message: userMessage{message.User, message.Content{e.Result}},
			ToolUseResult: e.Details, SourceUUID: w.callRecords[e.Result.CallID]})
		delete(w.callRecords, e.Result.CallID)
	case event.ReplyEnded:
		if w.reply.Usage = e.Usage; e.StopReason != "" {
			w.reply.StopReason = &e.StopReason
		}
		records = append(w.release(), replyEndRecord{w.header(typeReplyEnd), w.reply, w.requestID, e.CostUSD, e.Replay, ""})
	case event.ReplyWithdrawn:
		w.reply.Usage, w.held = e.Usage, nil
		records = []any{replyEndRecord{w.header(typeReplyEnd), w.reply, w.requestID, e.CostUSD, nil, e.Reason}}
	case event.Shaped:
		records = w.shaped(e)
	case event.Compacted:
		records = w.compacted(e)
	case event.WindowLearned:
		records = []any{windowRecord{w.header(typeWindow), e.Model, e.Tokens}}
	case event.SideRequest:
		records = []any{replyEndRecord{w.header(typeReplyEnd), NewReply("msg_"+rand.Text(), e.Model, e.Usage), "req_" + rand.Text(), e.CostUSD, nil, ""}}
	case event.SetAside:
		records = []any{setAsideRecord{w.header(typeSetAside), e.Kind, e.Reason, w.last}}
	}
	if len(records) == 0 {
		return nil
	}
	return w.write(records)
}

// prefix returns the session record, if one is due.
func (w *Writer) prefix() []any {
	prefix := w.session.Prefix
	if w.session.Prefix = nil; prefix == nil {
		return nil
	}
	return []any{sessionRecord{w.header(typeSession), format, prefix}}
}

func (w *Writer) title() []any {
	if w.session.Name == "" || w.last == nil {
		return nil
	}
	return []any{titleRecord{w.header(typeTitle), w.session.Name}}
}

// release returns the records of the blocks that were held.
func (w *Writer) release() []any {
	var records []any
	for _, e := range w.held {
		reply := w.reply
		reply.Content = []message.Block{e.Block}
		records = append(records, assistantRecord{w.link(typeAssistant, e.UUID), reply, w.requestID, w.blockIndex})
		w.blockIndex++
		if e.Block.Kind == message.KindCall {
			w.callRecords[e.Block.CallID] = e.UUID
		}
	}
	w.held = nil
	return records
}

func (w *Writer) header(recordType string) header {
	return header{recordType, w.session.ID, Timestamp(time.Now())}
}

// link returns the next link of the chain.
func (w *Writer) link(recordType, id string) link {
	l := link{header: w.header(recordType), UUID: id, ParentUUID: w.last, Version: version.String(), UserType: "external", Entrypoint: w.session.Entrypoint, Format: format, Unwatched: w.session.NoCheckpoints}
	l.IsSidechain, l.AgentID = w.session.AgentID != "", w.session.AgentID
	l.Cwd, l.GitBranch = w.session.Place()
	w.last = &id
	return l
}

func (w *Writer) write(records []any) error {
	if w.moved != nil {
		records, w.moved = append(records, w.moved), nil
	}
	for _, record := range records {
		line, err := message.Marshal(record)
		if err != nil {
			return err
		}
		if len(w.unwritten) < maxUnwritten {
			w.unwritten = append(append(w.unwritten, line...), '\n')
		}
	}
	return w.flush()
}

func (w *Writer) flush() error {
	if w.file == nil {
		if err := w.open(); err != nil {
			return err
		}
	}
	n, err := w.file.Write(w.unwritten)
	w.unwritten = w.unwritten[n:]
	return err
}

func (w *Writer) open() (err error) {
	path := w.session.Path
	if w.session.Exists {
		if w.file, err = os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0); err != nil {
			return err
		}
		// A line that a crash tore must not swallow the next.
		last := []byte{'\n'}
		if info, err := w.file.Stat(); err == nil && info.Size() > 0 {
			_, _ = w.file.ReadAt(last, info.Size()-1) // If it cannot be read, neither can the rest.
		}
		if last[0] != '\n' {
			w.unwritten = append([]byte{'\n'}, w.unwritten...)
		}
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if w.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600); err != nil {
		return err
	}
	if w.session.AgentID == "" { // A subagent's file is covered by its session's lock.
		w.unlock, err = Lock(context.Background(), path)
	}
	return err
}

// Rename gives the session a name, which is written at the end of the turn.
func (w *Writer) Rename(name string) { w.session.Name = name }

// WriteName writes the name now, unless the session has yet to begin.
func (w *Writer) WriteName() error {
	if title := w.title(); title != nil {
		return w.write(title)
	}
	return nil
}

// Name returns the session's name, or "".
func (w *Writer) Name() string { return w.session.Name }

// SetMode names the permission mode of the messages that follow in this turn.
func (w *Writer) SetMode(mode string) { w.mode = mode }

// SetAlias gives the name that a resume is to ask for, or "" for that of each turn's model.
func (w *Writer) SetAlias(alias string) { w.alias = alias }

// SetModel records that the user has chosen another model, which a resume then uses.
func (w *Writer) SetModel(name string) error {
	if w.model = name; w.last == nil {
		return nil
	}
	return w.write([]any{modelRecord{w.link(typeSystem, uuid.NewString()), kindModel, "Model: " + name, name}})
}

// Flush tries again to write whatever could not be written.
func (w *Writer) Flush() error {
	if len(w.unwritten) == 0 {
		return nil
	}
	return w.flush()
}

// SetPrefix replaces the session's prefix. It is written before the next message.
func (w *Writer) SetPrefix(prefix *Prefix) { w.session.Prefix = prefix }

// OwesPrefix reports whether the session's prefix differs from the last in the file.
func (w *Writer) OwesPrefix() bool { return w.session.Prefix != nil }

// Close flushes and closes the file.
func (w *Writer) Close() error {
	err := w.Flush()
	if w.file != nil {
		err = errors.Join(err, w.file.Close())
	}
	if w.unlock != nil {
		err = errors.Join(err, w.unlock())
	}
	return err
}
