package shell

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/job"
)

// terminated is the exit code of a command that was killed, however it died.
const terminated = 143

// details is the result for programs, under Claude Code's names.
type details struct {
	// Stdout holds both streams, and Stderr only the tool's own notes.
	Stdout           string `json:"stdout"`
	Stderr           string `json:"stderr"`
	Interrupted      bool   `json:"interrupted"`
	IsImage          bool   `json:"isImage"`
	NoOutputExpected bool   `json:"noOutputExpected"`
	BackgroundTaskID string `json:"backgroundTaskId,omitempty"`
	ByUser           bool   `json:"backgroundedByUser,omitempty"`
	TimedOutAfterMs  int64  `json:"timedOutAfterMs,omitempty"`
	Interpretation   string `json:"returnCodeInterpretation,omitempty"`
	PersistedPath    string `json:"persistedOutputPath,omitempty"`
	PersistedSize    int64  `json:"persistedOutputSize,omitempty"`
	// Code is nil if the command was cut short.
	Code *int `json:"exitCode,omitempty"`
}

// ExitCode tells a turn's receipt how the command ended.
func (d details) ExitCode() *int { return d.Code }

func (s *Shell) runForeground(ctx context.Context, callID string, req request, limit time.Duration) tool.Result {
	out := &capture{
		keep:    min(s.cfg.MaxOutput, math.MaxInt32/utf8.UTFMax) * utf8.UTFMax,
		create:  func() (*os.File, error) { return s.createOutput(job.NewID("o") + ".txt") },
		maxFile: s.maxFileBytes,
	}
	p, err := s.start(req, out)
	if err != nil {
		return notRun(err)
	}
	detach, leave := s.foreground.join()
	if req.isCheck {
		detach = nil
	}
	stopShowing := s.showLive(ctx, callID, out)
	end := p.wait(ctx, limit, detach)
	leave()
	if stopShowing(); end.detached {
		return s.moveToJob(callID, req, p, limit)
	}

	d := s.showOutput(out)
	d.Stderr = toText([]byte(joinLines(s.leftNote(end), s.followDir(req, end.dir))))
	failure, answer := "", ""
	switch {
	case end.interrupted:
		d.Interrupted = true
		failure = fmt.Sprintf("Exit code %d\nCommand was interrupted and killed.", terminated)
	case req.isCheck && end.timedOut:
		d.Interrupted, failure = true, fmt.Sprintf("It was killed, since it did not end within %v.", limit)
	case end.timedOut:
		d.Interrupted, d.TimedOutAfterMs = true, limit.Milliseconds()
		failure = fmt.Sprintf("Exit code %d\nCommand timed out after %v and was killed. %s", terminated, limit, s.timeoutHint(limit))
	case end.code != 0 && req.isPowerShell:
		failure = fmt.Sprintf("Exit code %d", end.code)
	case end.code != 0:
		if d.Interpretation = interpret(req.Command, end.code, d.Stdout); d.Interpretation != "" && !req.isCheck {
			answer = fmt.Sprintf("(%s: exit status %d)", d.Interpretation, end.code)
		} else {
			failure = fmt.Sprintf("Exit code %d", end.code)
		}
	case d.Stdout == "":
		answer = "(" + effect.ShellTool(req.isPowerShell) + " completed with no output)"
	}
	d.Stderr = joinLines(d.Stderr, p.confinement.Explain(d.Stdout, failure != ""))
	if !d.Interrupted {
		d.Code = &end.code
	}
	result := tool.Text(joinLines(failure, d.Stdout, answer, d.Stderr), d)
	result.IsError = failure != ""
	return result
}

// showOutput finishes a capture and returns what the model is to see of it.
func (s *Shell) showOutput(out *capture) details {
	got := out.finish()
	if got.total == int64(len(got.head)) && utf8.RuneCount(got.head) <= s.cfg.MaxOutput {
		return details{Stdout: trim(toText(got.head))}
	}
	out.spill()
	got = out.finish()
	return details{
		Stdout:        excerpt(got, min(s.cfg.MaxOutput/2, maxExcerptChars)),
		PersistedPath: got.path,
		PersistedSize: got.saved,
	}
}

func (s *Shell) leftNote(end ending) string {
	if len(end.left) == 0 {
		return ""
	}
	note := describeLeft(end.left) + " Later output is discarded"
	if s.cfg.NoBackground {
		return note + " unless it was redirected."
	}
	return note + " unless it was redirected; run_in_background would keep it."
}

func (s *Shell) timeoutHint(limit time.Duration) string {
	hint := "If it was waiting for input, make it non-interactive."
	if limit < s.cfg.MaxTimeout {
		hint += fmt.Sprintf(" If it is slow, raise timeout (up to %d ms).", s.cfg.MaxTimeout.Milliseconds())
	}
	if !s.cfg.NoBackground {
		hint += " For a server or long work, use run_in_background."
	}
	return hint
}

func joinLines(lines ...string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
