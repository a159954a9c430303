package rein

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/lean"
	"github.com/rein/rein/internal/session/toolset"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/ask"
	"github.com/rein/rein/internal/tool/file"
	"github.com/rein/rein/internal/tool/plan"
	"github.com/rein/rein/internal/tool/recall"
	"github.com/rein/rein/internal/tool/search"
	"github.com/rein/rein/internal/tool/shell"
	"github.com/rein/rein/internal/tool/todo"
	"github.com/rein/rein/internal/tool/web"
)

// openTools makes the built-in tools, and the first pool.
func (s *Session) openTools(_ context.Context, loaded *setup.Setup) error {
	config := shell.Config{OutputDir: s.record.OutputDir, Sandbox: s.sandbox.Box, NoBackground: loaded.Env.IsSet("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS")}
	if config.Export = s.hooks.Export; s.worker != nil {
		config.Export = s.worker.Exported
	}
	config.Show = s.showOutput
	var errs [4]error
	config.DefaultTimeout, errs[0] = loaded.Env.Millis("BASH_DEFAULT_TIMEOUT_MS", 0)
	config.MaxTimeout, errs[1] = loaded.Env.Millis("BASH_MAX_TIMEOUT_MS", 0)
	config.MaxOutput, errs[2] = loaded.Env.Int("BASH_MAX_OUTPUT_LENGTH", loaded.Settings.Int(settings.BashOutputMax))
	s.serverGrace, errs[3] = loaded.Env.Millis("REIN_BACKGROUND_WAIT_MS", 30*time.Second)
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	s.shell = shell.New(s.workspace, &s.jobs, config)
	s.onClose(s.shell.Close)
	taskList := &tasks.Store{}
	s.tasks = taskList
	if !s.options.NoTranscript && s.isLead() {
		taskList.Dir = loaded.Home.Tasks(s.record.ID)
	}
	if s.record.From.ID != "" {
		if err := taskList.Load(loaded.Home.Tasks(s.record.From.ID)); err != nil {
			s.out.Notice(fmt.Sprintf("Part of the task list is lost: %v.", err))
		}
		s.publishTasks()
	}
	files := file.New(s.workspace)
	s.files = files
	shells, read, notebookEdit := s.shell.Tools(), files.Read(), files.NotebookEdit()
	const notes = 20_000 // A shell cuts its own output, in characters, and adds a few lines.
	for i := range shells {
		shells[i].MaxResult = 4*max(config.MaxOutput, 30_000) + notes
	}
	read.MaxResult, notebookEdit.Deferred = tool.Exempt, true
	tools := slices.Concat(shells, []tool.Tool{
		read, files.Edit(), files.Write(), search.Glob(s.workspace), search.Grep(s.workspace), notebookEdit, s.jobs.StopTool(),
	}, s.agents().Tools(s.team.Send), s.taskTools(), s.team.Tools(), s.skills.Tools(), s.servers.Hub.ResourceTools(), s.webTools(), s.worktreeTools(), s.clock.Tools(), s.languages.Tools(), plan.Tools(s.gate.Policy().PlanFile, s.options.AskUser || s.options.PermissionTool != ""), []tool.Tool{s.recallTool(), tool.Search(nil)})
	if s.options.AskUser {
		tools = append(tools, ask.Tool())
	}

	if s.isLean() {
		tools = lean.Tools(tools, s.skills.Complete().Skills)
	}

	custom, customNames, err := customTools(s.options.CustomTools)
	if err != nil {
		return err
	}
	if tools = append(tools, custom...); s.isLead() && s.role.Tools != nil { // As with --tools, the program's own stay.
		s.role.Tools = slices.Concat(s.role.Tools, customNames)
	}

	names := s.options.Tools
	if names == nil && s.options.Bare {
		names = []string{shells[0].Name, "Read", "Edit"}
	}
	if names != nil {
		tools = toolset.Select(tools, append(permission.SplitList(names...), customNames...), s.out.Notice)
	}
	var callers []tool.Tool
	if !s.isLead() {
		callers = s.caller.builtIn.Tools
	}
	if tools, err = s.role.Share(tools, callers, s.servers.HasPrivate()); err != nil {
		return err
	}
	if tools = s.team.Fit(tools, s.options.teamChoice()); s.worker != nil {
		tools = slices.DeleteFunc(tools, func(t tool.Tool) bool { return !s.worker.Keeps(t) })
	}
	policy := s.gate.Policy()
	if s.role.IsFork() {
		policy = s.caller.builtIn.Policy
	}
	s.builtIn = toolset.New(tools, policy, loaded.Env)
	s.builtIn.Lean = s.isLean()
	answer, err := s.builtIn.AddOutput(s.options.OutputSchema, s.out.Notice)
	if s.assemblePool(); s.isLead() { // A fork has that tool only to share the prefix.
		s.agent.OutputTool = answer
	}
	return err
}

// taskTools returns the tools of the task list, which keep the status up to date.
func (s *Session) taskTools() []tool.Tool {
	tools := todo.Tools(s.tasks, func() todo.Store { return s.team.Tasks(s.tasks) }, s.team.AdmitTask)
	for i := range tools {
		tools[i] = tools[i].After(func(tool.Call, tool.Result) { s.publishTasks() })
	}
	return tools
}

// assemblePool makes the pool anew, with the tools that the servers have now.
func (s *Session) assemblePool() {
	var foreign []tool.Tool
	if !s.team.Coordinates {
		foreign = s.servers.Tools()
	}
	s.agent.Tools = s.builtIn.Pool(foreign, !s.servers.Hub.IsEmpty(), func(t tool.Tool) tool.Tool {
		if t = s.languages.Watch(s.changes.Track(s.briefed(t), &s.jobs, s.folders)); s.role.OnlyReads() {
			return subagent.ReadOnly(t)
		}
		return t
	})
}

func (s *Session) worktreeTools() []tool.Tool {
	if !s.isLead() {
		return nil
	}
	return s.place.Tools()
}

func (s *Session) webTools() []tool.Tool {
	tools := &web.Tools{
		Policy:     s.gate.Policy,
		Env:        func() environ.Env { return s.setup.Now().Env },
		Model:      func() *provider.Model { return s.agent.Models[0] },
		SmallModel: s.models.Small,
		Book:       s.bookWithFee,
		SearXNG:    func() string { return s.setup.Now().Settings.Text(settings.SearXNG) },
		Save:       func(extension string, data []byte) (string, error) { return s.record.Save("w", extension, data) },
	}
	return []tool.Tool{tools.Fetch(), tools.Search()}
}

func (s *Session) recallTool() tool.Tool {
	source := func(ctx context.Context, visit func(string, message.Role, Block)) error {
		log, err := transcript.Open(s.record.Path)
		if err != nil {
			return fmt.Errorf("the transcript cannot be read: %w", err)
		}
		defer log.Close()
		return log.Said(ctx, visit)
	}
	if s.options.NoTranscript {
		s.unrecorded = &recall.Memory{}
		source = s.unrecorded.Visit
	}
	// An eighth of the window, at four bytes a token.
	return recall.Tool(source, func() int { return min(int(s.window.Load())/2, 40_000) }, s.isSavedOutput)
}

// isSavedOutput reports whether a file is one of those beside the transcript. Without a transcript
// none is: the output is then in a temporary folder, where even a sandboxed command can put a link.
func (s *Session) isSavedOutput(path string) bool {
	dir := filepath.Dir(path)
	return !s.options.NoTranscript && (dir == s.record.OutputDir || dir == s.record.EarlierOutputDir) && !s.workspace.Hides(path)
}

// briefed returns the tool with the briefing told of each file that it reads or writes.
func (s *Session) briefed(t tool.Tool) tool.Tool {
	return t.After(func(call tool.Call, result tool.Result) {
		if !result.IsError && (t.Name == "Read" || call.Effect.Kind == effect.Write) {
			path := s.gate.Policy().Original(call.Effect.Path) // A worktree has the original's instructions.
			s.briefing.Touched(path)
			s.skills.Touched(path)
		}
	})
}

// isLean reports whether the conversation is to have the short prompt and few tools.
func (s *Session) isLean() bool {
	if s.role.IsFork() {
		return s.caller.builtIn.Lean
	}
	return lean.Suits(s.setup.Now().Settings, s.agent.Models[0])
}

func (s *Session) showOutput(callID, tail string) { s.out.Tell(CallOutput{CallID: callID, Tail: tail}) }
