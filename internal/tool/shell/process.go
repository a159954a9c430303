package shell

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rein/rein/internal/proc"
	"github.com/rein/rein/internal/safety/sandbox"
)

const (
	// drainTime is how long output is awaited after the shell has ended. It is
	// spent only if the command has left a process behind.
	drainTime = 100 * time.Millisecond
	// maxReportBytes is room for two reports of the longest path.
	maxReportBytes = 16 << 10

	maxListed      = 5
	maxListedChars = 100
)

// A process is a shell that has been started.
type process struct {
	tree *proc.Tree
	// report is nil unless the shell reports its last folder on a pipe.
	output, report *pump
	reported       *capture
	// reportFile, if set, takes the place of the pipe for the report.
	reportFile string
	// confinement is nil outside the sandbox.
	confinement *sandbox.Run
}

// An ending says how a command ended.
type ending struct {
	code int
	// timedOut and interrupted say why it was killed, if it was.
	timedOut, interrupted bool
	// detached is true if it has not ended at all, and must be waited for again.
	detached bool
	// dir is its last folder, or "" if that is unknown.
	dir string
	// left holds the processes that it left running.
	left []proc.Process
}

// start runs a command whose output goes to out, which is closed when the last
// of its processes has let go of the pipe.
func (s *Shell) start(req request, out *capture) (*process, error) {
	env := s.w.Env()
	if s.cfg.Export != nil {
		env = s.cfg.Export(env)
	}
	build := command
	if req.isPowerShell {
		build = powerShellCommand
	} else if req.isDirect {
		build = directCommand
	}
	cmd, err := build(req.Command, req.dir, env)
	if err != nil {
		return nil, err
	}
	// Under the lock, Close sees all of a command or none of it.
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() {
		return nil, errClosed
	}
	p := &process{reported: &capture{keep: maxReportBytes}}
	var outputEnd *os.File
	if p.output, outputEnd, err = s.newPump(out); err != nil {
		return nil, err
	}
	defer outputEnd.Close()

	cmd.Stdout, cmd.Stderr = outputEnd, outputEnd
	if reportsByFile {
		p.reportFile = filepath.Join(os.TempDir(), "rein-folder-"+rand.Text())
		cmd.Env = append(cmd.Env, reportVar+"="+p.reportFile)
	} else if !req.isDirect {
		var reportEnd *os.File
		if p.report, reportEnd, err = s.newPump(p.reported); err != nil {
			return nil, err
		}
		defer reportEnd.Close()
		cmd.ExtraFiles = []*os.File{reportEnd}
	}
	if req.plan.Confined {
		if req.isPowerShell {
			makePowerShellDirs(env)
		}
		if p.confinement, err = s.cfg.Sandbox.Wrap(cmd, req.plan); err != nil {
			return nil, err
		}
	}
	p.tree, err = proc.Start(cmd)
	p.confinement.Started()
	if err != nil {
		p.confinement.Close()
		return nil, err
	}
	s.trees = append(s.trees, p.tree)
	return p, nil
}

// wait waits for the shell to end, and kills its tree if ctx or the time ends
// first. If detach is closed first, the shell is left running.
func (p *process) wait(ctx context.Context, limit time.Duration, detach <-chan struct{}) ending {
	defer p.tree.Tether()()
	timer := time.NewTimer(limit)
	defer timer.Stop()
	var end ending
	select {
	case <-p.tree.Done():
	case <-timer.C:
		end.timedOut = true
	case <-ctx.Done():
		end.interrupted = true
	case <-detach:
		if ctx.Err() == nil {
			return ending{detached: true}
		}
		end.interrupted = true
	}
	killed := end.timedOut || end.interrupted
	if killed {
		p.tree.Stop(stopGrace)
	}
	end.code = p.tree.ExitCode()
	p.confinement.Close()

	// Descendants inherit both pipes, so an open one betrays even a process
	// that has left the group and sent its output elsewhere.
	deadline := time.Now().Add(drainTime)
	outputHeld, reportHeld := p.output.drain(deadline), p.report != nil && p.report.drain(deadline)
	if outputHeld || reportHeld || p.tree.Lingers() {
		end.left = p.tree.Alive()
	}
	if report := p.takeReport(); !killed {
		end.dir = reportedDir(report)
	}
	return end
}

func (p *process) takeReport() []byte {
	if p.reportFile != "" {
		defer os.Remove(p.reportFile)
		if file, err := os.Open(p.reportFile); err == nil {
			defer file.Close()
			report, _ := io.ReadAll(io.LimitReader(file, maxReportBytes)) // Without one, the folder stays.
			return report
		}
	}
	return p.reported.finish().head
}

// describeLeft names the processes that a command left running.
func describeLeft(left []proc.Process) string {
	var names []string
	for _, p := range left[:min(len(left), maxListed)] {
		if strings.Contains(p.Command, commandVar) {
			p.Command = "a subshell"
		}
		names = append(names, fmt.Sprintf("pid %d (%s)", p.PID, oneLine(p.Command, maxListedChars)))
	}
	if len(left) > maxListed {
		names = append(names, fmt.Sprintf("and %d more", len(left)-maxListed))
	}
	return "Still running, until killed or the session ends: " + strings.Join(names, ", ") + "."
}
