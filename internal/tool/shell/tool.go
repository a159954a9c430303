package shell

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/safety/bash"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/powershell"
	"github.com/rein/rein/internal/safety/sandbox"
	"github.com/rein/rein/internal/tool"
)

const (
	maxCommandBytes = 16 << 20
	maxSummaryChars = 200
)

const description = `Run a bash command; returns stdout and stderr together. The current folder persists between calls; variables and functions do not. ` +
	`There is no stdin or terminal, so use non-interactive flags. Long output is saved to a file and you see its start and end, so there is no need for head or tail. ` +
	`Prefer Read, Edit, Write, Grep and Glob to cat, sed, grep and find. Join dependent steps with &&; make independent calls together.`

const backgroundDescription = "\n" + `For servers and long work use run_in_background, not &: you get a job id and an output file to Read, and are notified when it ends, so do not poll or sleep. ` +
	`Give a timeout if you need its result: a job without one is taken for a server, and is stopped soon after your final answer in a non-interactive run.`

type input struct {
	Command string `json:"command"`
	// Timeout is in milliseconds.
	Timeout     float64 `json:"timeout"`
	Description string  `json:"description"`
	Background  bool    `json:"run_in_background"`
	Escape      bool    `json:"dangerouslyDisableSandbox"`

	isPowerShell bool
}

// A request is a call that has been prepared.
type request struct {
	input
	// dir is the folder that the gate was told of. The command runs there or
	// not at all.
	dir string
	// lostDir is the current folder, if it is gone and dir stands in for it.
	lostDir  string
	readOnly bool
	// isDirect is true if the shell is given the command as it is: see [directCommand].
	isDirect bool
	// isCheck is true of a [Shell.Check].
	isCheck bool
	// plan is what the gate was told of the sandbox.
	plan sandbox.Plan
}

// Tool returns the Bash tool.
func (s *Shell) Tool() tool.Tool { return s.newTool(description, false) }

func (s *Shell) newTool(text string, isPowerShell bool) tool.Tool {
	timeout := fmt.Sprintf("In ms, then it is killed. Default %d, max %d", s.cfg.DefaultTimeout.Milliseconds(), s.cfg.MaxTimeout.Milliseconds())
	background := ""
	if !s.cfg.NoBackground {
		text += backgroundDescription
		timeout += fmt.Sprintf("; in background %d, max %d", defaultJobTimeout.Milliseconds(), maxJobTimeout.Milliseconds())
		background = `"run_in_background": {"type": "boolean"},`
	}
	return tool.Tool{
		Name:        effect.ShellTool(isPowerShell),
		Description: text,
		Schema: `{"type": "object", "required": ["command"], "properties": {
			"command": {"type": "string"},
			"timeout": {"type": "number", "description": "` + timeout + `"},
			"description": {"type": "string", "description": "What it does, in a few words for the user"},
			` + background + `
			"dangerouslyDisableSandbox": {"type": "boolean", "description": "Only after the sandbox blocked this command"}}}`,
		Prepare: tool.Typed(func(in input) (tool.Call, error) {
			in.isPowerShell = isPowerShell
			return s.prepare(in)
		}),
	}
}

// newRequest places a command in the current folder, or in the one that stands in for it.
func (s *Shell) newRequest(in input) (request, error) {
	switch {
	case strings.TrimSpace(in.Command) == "":
		return request{}, errors.New("the command is empty")
	case strings.Contains(in.Command, "\x00"):
		return request{}, errors.New(`the command holds a NUL character, which a shell cannot take. To print one, use printf '\0'`)
	case len(in.Command) > maxCommandBytes:
		return request{}, fmt.Errorf("the command is over %s. Put the data in files, in smaller pieces", phrase.Size(maxCommandBytes))
	}
	req := request{input: in, dir: s.w.Dir()}
	if !isDir(req.dir) {
		req.lostDir, req.dir = req.dir, s.fallbackDir(req.dir)
	}
	return req, nil
}

func (s *Shell) prepare(in input) (tool.Call, error) {
	req, err := s.newRequest(in)
	if err != nil {
		return tool.Call{}, err
	}
	if req.plan, err = s.plan(req); err != nil {
		return tool.Call{}, err
	}
	if !in.Background {
		req.analyze(bash.Place{Dir: req.dir, Home: s.w.Env().Home()})
	}
	return tool.Call{
		Summary:    oneLine(in.Command, maxSummaryChars),
		Effect:     req.effect(),
		Concurrent: req.readOnly,
		Run:        func(ctx context.Context, callID string) tool.Result { return s.run(ctx, callID, req) },
	}, nil
}

func (req request) effect() effect.Effect {
	return effect.Effect{Kind: effect.Shell, Path: req.dir, Command: req.Command, PowerShell: req.isPowerShell, Sandboxed: req.plan.Whole}
}

func (req *request) analyze(place bash.Place) {
	if req.isPowerShell {
		req.readOnly = powershell.Analyze(req.Command, place).ReadOnly()
	} else if script, err := bash.Analyze(req.Command, place); err == nil && script.ReadOnly() {
		req.readOnly, req.isDirect = true, !req.plan.Confined && canBeDirect(req.Command, script)
	}
}

// plan asks the sandbox what it would do with a command.
func (s *Shell) plan(req request) (sandbox.Plan, error) {
	return s.cfg.Sandbox.Plan(req.effect().InBash(), req.dir, req.Escape)
}

func (s *Shell) run(ctx context.Context, callID string, req request) tool.Result {
	if ctx.Err() != nil {
		return tool.Failf("The command was interrupted before it started.")
	}
	if err := s.checkDir(req); err != nil {
		return notRun(err)
	}
	if err := s.checkPlan(req); err != nil {
		return notRun(err)
	}
	if req.Background {
		return s.runBackground(callID, req)
	}
	return s.runForeground(ctx, callID, req, req.limit(s.cfg.DefaultTimeout, s.cfg.MaxTimeout))
}

// checkPlan refuses a command that was to run unconfined, if the settings have
// since come to confine it.
func (s *Shell) checkPlan(req request) error {
	if req.plan.Confined {
		return nil
	}
	now, err := s.plan(req)
	if now.Confined {
		return errors.New("the sandbox settings have just changed. Send it again")
	}
	return err
}

func notRun(err error) tool.Result {
	return tool.Failf("The command was not run: %s.", toText([]byte(err.Error())))
}

// limit returns the time that the model asked for, within bounds.
func (in input) limit(fallback, most time.Duration) time.Duration {
	switch {
	case in.Timeout <= 0:
		return fallback
	case in.Timeout >= float64(most.Milliseconds()):
		return most
	}
	return time.Duration(in.Timeout * float64(time.Millisecond))
}
