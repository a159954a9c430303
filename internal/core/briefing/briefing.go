// Package briefing decides what the model is told from files, and when:
// instructions, auto memory, and whatever a prompt mentions. All of it is
// appended as reminders, so the prefix of a conversation never changes.
package briefing

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/state/memory"
)

// Config is what a briefing knows of its session. Any function may be nil. Each
// must be safe for concurrent use, and must not call the briefing, except Read.
type Config struct {
	// Root is the folder in which the session started. TrustKey is the git
	// root, or else Root.
	Root, TrustKey, Home, ConfigDir, ManagedDir string
	// AddedDirs are the other working folders whose instruction files load.
	AddedDirs                        []string
	SkipUser, SkipProject, SkipLocal bool
	// Excludes and ManagedText are the settings claudeMdExcludes and claudeMd.
	Excludes    []string
	ManagedText string
	// MemoryDir is empty if auto memory is off.
	MemoryDir string
	// NoMemoryAccount loads the notes, but does not tell the model how to keep them.
	NoMemoryAccount bool

	// Trusted says whether a project's files may lead out of the project.
	Trusted func() bool
	// Hides says whether a Read rule covers a path.
	Hides func(path string) bool
	// Read is the Read tool behind the gate. Zeros ask for the whole file.
	Read func(ctx context.Context, path string, offset, limit int) ([]message.Block, error)
	// Dir returns the current folder.
	Dir func() string
	// SmallModel chooses topic files, and Book is told what that cost.
	SmallModel func(ctx context.Context) (*provider.Model, error)
	Book       func(*provider.Model, message.Usage)
	// Notice tells the user what could not be used.
	Notice func(string)
	// Loaded is told of each instruction file that is read. It must not wait.
	Loaded func(Load)
}

// A File is something that is loaded. Kind is a [memory.Kind].
type File struct {
	Path, Kind string
	Tokens     int
}

// A Briefing belongs to one conversation. It is safe for concurrent use.
type Briefing struct {
	config Config
	folder memory.Folder

	// loading is held while instruction files are read. It is taken before mu,
	// which is never held for long.
	loading sync.Mutex
	loader  *memory.Loader
	noticed map[string]bool
	// late lists the instruction files that a touch has brought.
	late []string

	mu     sync.Mutex
	loaded []memory.File
	due    []message.Block
	// told holds the latest reminder of each file in the conversation, by path.
	told     map[string]string
	stopScan context.CancelFunc
	closed   bool
	scans    sync.WaitGroup
}

// New reads nothing yet.
func New(config Config) *Briefing {
	if config.Trusted == nil {
		config.Trusted = func() bool { return false }
	}
	if config.Hides == nil {
		config.Hides = func(string) bool { return false }
	}
	if config.Dir == nil {
		config.Dir = func() string { return config.Root }
	}
	if config.Notice == nil {
		config.Notice = func(string) {}
	}
	return &Briefing{config: config, noticed: map[string]bool{}, told: map[string]string{}, stopScan: func() {},
		folder: memory.Folder{Dir: config.MemoryDir, LockDir: home.Dir(config.ConfigDir).Own("locks"), Hides: config.Hides}}
}

// Opening reads the disk afresh, and returns the memory index and the
// instruction files, less those that the history holds as they are now. Files
// that a touch had brought come with them.
func (b *Briefing) Opening(history []*message.Message) []message.Block {
	b.loading.Lock()
	defer b.loading.Unlock()
	held, reason := readHistory(history), "session_start"
	if b.loader != nil && len(history) > 0 && history[0].Origin == message.Summary {
		reason = "compact"
	}
	files := b.loadInstructions(held.instructions)
	b.announce(files, reason, "")
	if b.config.MemoryDir != "" {
		files = append(files, b.loadMemory(held.topics)...)
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	b.loaded, b.due, b.told = nil, nil, held.latest
	blocks := b.tell(files)
	if account := memoryAccount(b.config.MemoryDir); b.config.MemoryDir != "" && !b.config.NoMemoryAccount && held.account != account.Text {
		blocks = append(blocks, account)
	}
	return blocks
}

// loadInstructions also withdraws the files of the history that are gone.
func (b *Briefing) loadInstructions(held []string) []memory.File {
	c := b.config
	var files []memory.File
	b.loader, files = memory.Start(memory.Config{Root: c.Root, TrustKey: c.TrustKey, Home: c.Home, ConfigDir: c.ConfigDir, ManagedDir: c.ManagedDir,
		AddedDirs: c.AddedDirs, SkipUser: c.SkipUser, SkipProject: c.SkipProject, SkipLocal: c.SkipLocal,
		Excludes: c.Excludes, ManagedText: c.ManagedText, Trusted: c.Trusted, Hides: c.Hides, Notice: b.noticeOnce})
	earlier := slices.Concat(b.late, held)
	b.late = nil
	for _, path := range earlier {
		files = append(files, b.noteLate(b.loader.Recall(path))...)
	}
	for _, path := range held {
		if info, err := os.Stat(path); filepath.IsAbs(path) && errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
			files = append(files, memory.File{Path: path})
		}
	}
	return files
}

func (b *Briefing) noteLate(files []memory.File) []memory.File {
	for _, f := range files {
		b.late = append(b.late, f.Path)
	}
	return files
}

// loadMemory returns the index, and the topic files that the history holds.
func (b *Briefing) loadMemory(topics []string) []memory.File {
	var files []memory.File
	folder := b.folder
	folder.Notice = b.noticeOnce
	if index, err := folder.Index(); err != nil {
		b.noticeOnce(fmt.Sprintf("The memory in %s is not used: %v.", index.Path, err))
	} else if index.Text != "" {
		files = append(files, index)
	}
	for _, path := range topics {
		if _, ok := fspath.Below(b.config.MemoryDir, path); !ok {
			continue
		}
		if topic, err := b.folder.Topic(path); err == nil && topic.Text != "" {
			files = append(files, topic)
		}
	}
	return files
}

// noticeOnce needs b.loading. It keeps each compaction from repeating a notice.
func (b *Briefing) noticeOnce(text string) {
	if !b.noticed[text] {
		b.noticed[text] = true
		b.config.Notice(plain.Text(text))
	}
}

// tell needs b.mu. It counts files as loaded, and returns the reminders that are news.
func (b *Briefing) tell(files []memory.File) []message.Block {
	var blocks []message.Block
	for _, f := range files {
		if f.Text != "" {
			b.loaded = append(b.loaded, f)
		}
		if block := fileReminder(f); b.told[f.Path] != block.Text {
			b.told[f.Path] = block.Text
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// Touched takes note that a file was read or written. Before the first
// [Briefing.Opening] it does nothing.
func (b *Briefing) Touched(path string) {
	b.loading.Lock()
	defer b.loading.Unlock()
	if b.loader == nil {
		return
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(b.config.Dir(), path)
	}
	files := b.noteLate(b.loader.Touch(path))
	b.announce(files, "nested_traversal", path)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.due = append(b.due, b.tell(files)...)
}

// Prompted returns the attachments of a prompt's mentions, and starts to look
// for the topic files that bear on it.
func (b *Briefing) Prompted(ctx context.Context, prompt string) []message.Block {
	b.startScan(ctx, prompt)
	return b.Attach(ctx, prompt)
}

// Drain returns what has become due since the last call. It never waits.
func (b *Briefing) Drain() []message.Block {
	b.mu.Lock()
	defer b.mu.Unlock()
	due := b.due
	b.due = nil
	return due
}

// Text returns the instruction files as they were last loaded. It has no auto
// memory, since the model must not write what its own calls are judged by.
func (b *Briefing) Text() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var parts []string
	for _, f := range b.loaded {
		if f.Kind != memory.Index && f.Kind != memory.Topic {
			parts = append(parts, "From "+f.Path+":\n\n"+f.Text)
		}
	}
	return strings.Join(parts, "\n\n")
}

// Files lists what is loaded, in order.
func (b *Briefing) Files() []File {
	b.mu.Lock()
	defer b.mu.Unlock()
	var files []File
	for _, f := range b.loaded {
		files = append(files, File{f.Path, string(f.Kind), message.EstimateTokens([]message.Block{message.Text(b.told[f.Path])})})
	}
	return files
}

// SaveNotes adds notes, one to a line, to auto memory if it is on.
func (b *Briefing) SaveNotes(notes string) error {
	if b.config.MemoryDir == "" {
		return nil
	}
	return b.folder.SaveNotes(notes)
}

// Close stops the scan, and returns once its cost is booked.
func (b *Briefing) Close() {
	b.mu.Lock()
	b.closed = true
	b.stopScan()
	b.mu.Unlock()
	b.scans.Wait()
}
