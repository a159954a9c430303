package rein

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/ask"
	"github.com/rein/rein/internal/tool/file"
	"github.com/rein/rein/internal/tool/output"
	"github.com/rein/rein/internal/tool/plan"
	"github.com/rein/rein/internal/tool/search"
	"github.com/rein/rein/internal/tool/shell"
	"github.com/rein/rein/internal/tool/todo"
)

// builtIn is rein's own part of the pool. It is settled when the session opens.
type builtIn struct {
	// tools are those that the options select and the session's mode has a use for.
	tools []tool.Tool
	// policy is the one at that time. A later deny refuses calls, but leaves the prefix alone.
	policy *permission.Policy
	// canSearch is true if ToolSearch may be offered.
	canSearch bool
	// lean is true if they were chosen for a small window.
	lean bool
	// output holds the tool for the answer, if the caller wants one.
	output []tool.Tool
}

// openTools makes the built-in tools, and the first pool.
func (s *Session) openTools(_ context.Context, loaded *setup.Setup) error {
	config := shell.Config{OutputDir: s.record.OutputDir, Sandbox: s.sandbox.Box, NoBackground: loaded.Env.IsSet("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS")}
	if config.Export = s.hooks.Export; s.team.worker != nil {
		config.Export = s.team.worker.exported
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
	bashTool, read, notebookEdit := s.shell.Tool(), files.Read(), files.NotebookEdit()
	const notes = 20_000 // Bash cuts its own output, in characters, and adds a few lines.
	bashTool.MaxResult, read.MaxResult, notebookEdit.Deferred = 4*max(config.MaxOutput, 30_000)+notes, tool.Exempt, true
	tools := slices.Concat([]tool.Tool{
		bashTool, read, files.Edit(), files.Write(), search.Glob(s.workspace), search.Grep(s.workspace), notebookEdit, s.jobs.StopTool(),
	}, s.agentTools(), s.taskTools(), s.teamTools(), s.skillTools(), s.servers.Hub.ResourceTools(), s.webTools(), s.worktreeTools(), s.clock.Tools(), s.languages.Tools(), plan.Tools(s.gate.Policy().PlanFile, s.options.AskUser || s.options.PermissionTool != ""), []tool.Tool{s.recallTool(), tool.Search(nil)})
	if s.options.AskUser {
		tools = append(tools, ask.Tool())
	}

	if s.isLean() {
		tools = s.leanTools(tools)
	}

	custom, customNames, err := customTools(s.options.CustomTools)
	if err != nil {
		return err
	}
	if tools = append(tools, custom...); s.role.Tools != nil { // As with --tools, the program's own stay.
		s.role.Tools = slices.Concat(s.role.Tools, customNames)
	}

	names := s.options.Tools
	if names == nil && s.options.Bare {
		names = []string{"Bash", "Read", "Edit"}
	}
	if names != nil {
		tools = s.selectTools(tools, append(permission.SplitList(names...), customNames...))
	}
	if !s.isLead() || s.role.Name != "" {
		if tools, err = s.agentsShare(tools); err != nil {
			return err
		}
	}
	tools = s.fitToTeam(tools, loaded)
	policy := s.gate.Policy()
	if s.isFork() {
		policy = s.assignment.caller.builtIn.policy
	}
	s.builtIn = builtIn{tools: tools, policy: policy, lean: s.isLean(),
		canSearch: loaded.Env.Get("ENABLE_TOOL_SEARCH") != "false" && slices.ContainsFunc(tools, isSearch) && !policy.DeniesTool(tool.SearchName)}
	if err := s.openOutput(s.options.OutputSchema); err != nil {
		return fmt.Errorf("--json-schema cannot be used: %w", err)
	}
	s.assemblePool()
	return nil
}

func (s *Session) openOutput(schema json.RawMessage) error {
	if schema == nil {
		return nil
	}
	answer, notices, err := output.New(schema)
	if err != nil {
		return err
	}
	if s.builtIn.policy.DeniesTool(answer.Name) {
		s.out.Notice("A rule denies " + answer.Name + ", so the answer will be in words, and not in the shape of --json-schema.")
		return nil
	}
	for _, text := range notices {
		s.out.Notice(text)
	}
	if s.builtIn.output = []tool.Tool{answer}; s.isLead() { // A fork has the tool only to share the prefix.
		s.agent.OutputTool = answer.Name
	}
	return nil
}

// assemblePool is the one place where the pool is made: the built-in tools of
// this mode, less those that are denied outright, and then the MCP servers'. Of
// two with one name the first is kept, so no server can replace a built-in tool.
func (s *Session) assemblePool() {
	own := slices.DeleteFunc(slices.Clone(s.builtIn.tools), func(t tool.Tool) bool { return isSearch(t) || s.builtIn.policy.DeniesTool(t.Name) })
	foreign := s.servers.Tools()
	if s.team.coordinates {
		foreign = nil
	}
	for _, tools := range [][]tool.Tool{own, foreign} {
		for i := range tools {
			tools[i] = s.languages.Watch(s.changes.Track(s.briefed(tools[i]), &s.jobs, s.folders))
			if s.isReadOnly() {
				tools[i] = subagent.ReadOnly(tools[i])
			}
			tools[i].Deferred = tools[i].Deferred && s.builtIn.canSearch
		}
	}
	// With servers, a tool may be deferred at any time.
	if s.builtIn.canSearch && (!s.servers.Hub.IsEmpty() || slices.ContainsFunc(own, func(t tool.Tool) bool { return t.Deferred })) {
		own = append(own, tool.Search(own, foreign...))
	}
	s.agent.Tools = tool.NewPool(slices.Concat(own, s.builtIn.output, foreign)...)
}

func isSearch(t tool.Tool) bool { return t.Name == tool.SearchName }

// taskTools returns the tools of the task list, which keep the status up to date.
func (s *Session) taskTools() []tool.Tool {
	tools := todo.Tools(s.tasks, s.taskList, s.admitTask)
	for i := range tools {
		tools[i] = tools[i].After(func(tool.Call, tool.Result) { s.publishTasks() })
	}
	return tools
}

// selectTools keeps the named tools, and tells the model even about those that
// are usually deferred. The name "default" stands for the usual set.
func (s *Session) selectTools(all []tool.Tool, names []string) []tool.Tool {
	var selected []tool.Tool
	for _, t := range all {
		if slices.ContainsFunc(names, t.IsNamed) {
			t.Deferred, t.Unlisted = false, false
		} else if !slices.Contains(names, "default") {
			continue
		}
		selected = append(selected, t)
	}
	for _, name := range names {
		isServers := strings.HasPrefix(name, "mcp__") // Their tools are offered whether named or not.
		if name != "default" && name != output.Name && !isServers && !slices.ContainsFunc(all, func(t tool.Tool) bool { return t.IsNamed(name) }) {
			s.out.Notice(fmt.Sprintf("--tools: there is no tool named %.80q.", name))
		}
	}
	return selected
}
