// Package shell is the Bash and PowerShell tools. Each command gets a fresh shell,
// and only the current folder carries over to the next.
package shell

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/proc"
	"github.com/rein/rein/internal/safety/sandbox"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/job"
)

const (
	defaultTimeout    = 2 * time.Minute
	defaultMaxTimeout = 10 * time.Minute
	defaultMaxOutput  = 30_000

	// stopGrace is the time between the request to end and the kill.
	stopGrace = 500 * time.Millisecond
	// maxFileBytes caps the output that is saved of one command.
	maxFileBytes = 64 << 20
)

var errClosed = errors.New("the session is closed")

// Config tunes the tool. A zero field has its default.
type Config struct {
	// OutputDir holds long output and the output of background jobs. It is made
	// on first need and outlives the shell, since the transcript refers to it.
	// The default is a temporary folder, which Close removes.
	OutputDir string
	// DefaultTimeout (2 minutes) and MaxTimeout (10 minutes, and never less than
	// DefaultTimeout if that is set) bound a foreground command.
	DefaultTimeout, MaxTimeout time.Duration
	// MaxOutput is the number of characters (30,000) up to which the model sees
	// the whole of a command's output.
	MaxOutput int
	// NoBackground withdraws run_in_background, and turns off [Shell.Background].
	NoBackground bool
	// Sandbox, unless nil, confines the commands that its rules say.
	Sandbox *sandbox.Sandbox
	// Export, unless nil, returns a command's environment, given the workspace's.
	Export func(environ.Env) environ.Env
	// Show, unless nil, is given the end of a foreground command's output as it
	// grows, but not after the command's result.
	Show func(callID, tail string)
}

// A Shell runs the commands of one session. It is safe for concurrent use.
type Shell struct {
	w            *tool.Workspace
	jobs         *job.Registry
	cfg          Config
	maxFileBytes int64
	foreground   foreground

	// pumps counts the goroutines that read from commands.
	pumps sync.WaitGroup
	// closing is closed, under mu, when Close begins.
	closing   chan struct{}
	closeOnce sync.Once

	mu sync.Mutex
	// trees holds every command so far: only a search, which is left to Close,
	// can tell that one has left no daemon behind.
	trees []*proc.Tree
	// pipes holds the pipes that are still being read.
	pipes   map[*os.File]bool
	tempDir string
}

// New returns a shell that works in w and runs background commands as jobs.
func New(w *tool.Workspace, jobs *job.Registry, cfg Config) *Shell {
	cfg.MaxTimeout = max(cmp.Or(cfg.MaxTimeout, defaultMaxTimeout), cfg.DefaultTimeout)
	cfg.DefaultTimeout = min(cmp.Or(cfg.DefaultTimeout, defaultTimeout), cfg.MaxTimeout)
	cfg.MaxOutput = cmp.Or(max(cfg.MaxOutput, 0), defaultMaxOutput)
	return &Shell{w: w, jobs: jobs, cfg: cfg, maxFileBytes: maxFileBytes, closing: make(chan struct{}), pipes: map[*os.File]bool{}}
}

// Close ends every process that a command started and removes temporary files.
// No command runs afterwards. Stop the jobs first, or they are reported as failed.
func (s *Shell) Close() {
	s.closeOnce.Do(func() {
		s.mu.Lock()
		close(s.closing)
		trees, tempDir := s.trees, s.tempDir
		s.mu.Unlock()

		proc.StopAll(stopGrace, trees...)
		s.mu.Lock()
		for pipe := range s.pipes { // A process that is out of reach may hold one open.
			pipe.Close()
		}
		s.mu.Unlock()
		s.pumps.Wait()
		if tempDir != "" {
			os.RemoveAll(tempDir)
		}
	})
}

func (s *Shell) isClosed() bool {
	select {
	case <-s.closing:
		return true
	default:
		return false
	}
}

// createOutput creates a file that only the user can read in the output folder.
func (s *Shell) createOutput(name string) (*os.File, error) {
	dir, err := s.outputDir()
	if err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

func (s *Shell) outputDir() (dir string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() {
		return "", errClosed
	}
	if s.cfg.OutputDir == "" && s.tempDir == "" {
		if s.tempDir, err = os.MkdirTemp(s.w.Env().Get("TMPDIR"), "rein-output-"); err != nil {
			return "", err
		}
	}
	dir = cmp.Or(s.cfg.OutputDir, s.tempDir)
	return dir, os.MkdirAll(dir, 0o700)
}
