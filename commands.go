package rein

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup/report"
	"github.com/rein/rein/internal/state/transcript"
)

// A Command is a prompt that starts with a slash, such as "/compact the API".
type Command struct {
	// Name has no slash, and Arguments is a synopsis such as "[on | off]".
	Name, Arguments, Summary string
	// ByCaller is true of one that replaces or ends the session. The caller
	// carries it out; [Session.Send] only says how else it is done.
	ByCaller bool
}

// Commands lists the commands, skills among them, in the order of /help. It never waits for a turn.
func (s *Session) Commands() (list []Command) {
	if s.options.NoCommands {
		return nil
	}
	own, added := commands(), s.addedCommands()
	list, taken := slices.Grow(list, len(own)+len(added)), make(map[string]bool, 2*len(own)+len(added))
	for _, c := range own {
		list = append(list, Command{c.name, c.arguments, c.summary, c.instead != ""})
		taken[c.name], taken[c.alias] = true, true
	}
	for _, c := range added {
		if !taken[c.name] {
			list, taken[c.name] = append(list, Command{Name: c.name, Arguments: c.arguments, Summary: c.summary}), true
		}
	}
	return list
}

// A command is a [Command] with its work. Every surface gets the same ones,
// since they go through [Session.Send].
type command struct {
	name, alias, arguments, summary string
	// prompt, unless it is nil or returns "", gives what to send the model.
	// Otherwise run answers, without the loop.
	prompt func(*commandCall) string
	run    func(*commandCall) (string, error)
	// needsTools is true if run makes or shows a request.
	needsTools bool
	// instead is how the job is done by a caller that does not carry it out.
	instead string
}

// A commandCall is one use of a command. The session's turn is held.
type commandCall struct {
	*Session
	ctx       context.Context
	emit      func(Event)
	arguments string
	// usage counts the tokens of any request that it made.
	usage message.Usage
	// refusal is why prompt has given nothing to send.
	refusal error
	// prose is the part of an added command's expansion whose mentions are attached.
	prose string
	// ended, unless nil, ends the turn of an added command that needs no more of the model.
	ended *TurnEnded
}

func commands() []command {
	type call = commandCall
	return []command{
		{name: "help", summary: "List these commands", run: (*call).help},
		{name: "clear", summary: "Start a new conversation", instead: "leave out --continue and --resume"},
		{name: "resume", arguments: "[SESSION]", summary: "Go on with an earlier session", instead: "pass --resume"},
		{name: "fork", alias: "branch", arguments: "[NAME]", summary: "Go on in a copy of this session", instead: "pass --fork-session"},
		{name: "rename", arguments: "NAME", summary: "Name the session", run: (*call).rename},
		{name: "rewind", arguments: "[N [force] | redo]", summary: "Take back prompt N and all since, files too", run: (*call).rewindTo},
		{name: "diff", summary: "Show what the agent has changed", run: (*call).diff},
		{name: "export", arguments: "[FILE]", summary: "Save the session as Markdown or HTML", run: (*call).export},
		{name: "tasks", arguments: "[stop ID]", summary: "List the tasks, background jobs and agents", run: (*call).listTasks},
		{name: "agents", arguments: "[NAME | stop ID]", summary: "List the kinds of agent, and those at work", run: (*call).showAgents},
		{name: "team", arguments: "[stop NAME]", summary: "Show the team's members, tasks and mail", run: (*call).describeTeam},
		{name: "loop", arguments: "[[INTERVAL] PROMPT]", summary: "Repeat a prompt, list the schedule, or stop [ID]", prompt: (*call).loopPrompt, run: (*call).loop},
		{name: "proactive", arguments: "[on | off]", summary: "Let the model work on when nothing is pending", run: (*call).proactive},

		{name: "model", arguments: "[MODEL]", summary: "Show or change the model", run: (*call).model},
		{name: "effort", arguments: "[LEVEL]", summary: "Show or change the effort", run: (*call).effort},
		{name: "plan", arguments: "[PROMPT]", summary: "Enter plan mode, or show the plan", prompt: (*call).planPrompt, run: (*call).plan},
		{name: "permissions", arguments: "[ACTION RULE]", summary: "List rules, or allow, ask, deny, remove, explain", run: (*call).permissions},
		{name: "sandbox", arguments: "[on | off]", summary: "Show or switch the sandbox for commands", run: (*call).switchSandbox},
		{name: "hooks", summary: "List the hooks, their files and their failures", run: (*call).listHooks},
		{name: "add-dir", arguments: "DIR", summary: "Add a working folder for this session", run: (*call).addDir},

		{name: "context", arguments: "[dump [FILE]]", summary: "Show what fills the window, or the next request", needsTools: true, run: (*call).context},
		{name: "compact", arguments: "[FOCUS]", summary: "Replace the conversation by a summary", needsTools: true, run: (*call).compact},
		{name: "summary", arguments: "[edit TEXT | undo]", summary: "Read, replace or undo the last summary", run: (*call).summary},
		{name: "memory", summary: "List the loaded instruction and memory files", run: (*call).memory},
		{name: "plugin", alias: "plugins", arguments: "[NAME]", summary: "Show the plugins, their parts and what failed", run: (*call).showPlugins},
		{name: "skills", summary: "List the skills and commands, and what failed", run: (*call).listSkills},
		{name: "reload-skills", summary: "Read the skills and output styles again", run: (*call).reloadSkills},
		{name: "output-style", arguments: "[NAME]", summary: "List the output styles, or choose one", run: (*call).outputStyle},
		{name: "statusline", arguments: "[WISH]", summary: "Have an agent set up the terminal's footer", prompt: (*call).statusLinePrompt},
		{name: "init", summary: "Have the model write a first CLAUDE.md", prompt: (*call).initPrompt},

		{name: "cost", alias: "usage", summary: "Show what the session has cost", run: (*call).cost},
		{name: "status", summary: "Show the model, folders, trust and files in use", run: (*call).showStatus},
		{name: "config", arguments: "[KEY [VALUE]]", summary: "Show the settings, or save one", run: (*call).config},
		{name: "mcp", arguments: "[[ACTION] NAME]", summary: "Show the MCP servers, or reconnect, disable one", run: (*call).showServers},
		{name: "lsp", summary: "List the language servers and their state", run: (*call).listLanguageServers},
		{name: "doctor", summary: "Check the settings, model, sandbox and tools", run: (*call).doctor},
		{name: "exit", alias: "quit", summary: "Leave rein", instead: "close the session, or let rein -p end by itself"},
	}
}

// commandNames lists the commands that Send carries out.
func (s *Session) commandNames() (names []string) {
	listed := s.Commands()
	names = slices.Grow(names, len(listed))
	for _, c := range listed {
		if !c.ByCaller {
			names = append(names, c.Name)
		}
	}
	return names
}

func findCommand(name string) (command, bool) {
	// These of Claude Code's are not listed, but the model should not get them as a task.
	for _, c := range append(commands(), command{name: "autocompact", instead: "pass --autocompact"},
		command{name: "reload-plugins", instead: "start rein again, with --continue"}) {
		if name == c.name || name == c.alias && name != "" {
			return c, true
		}
	}
	return command{}, false
}

// commandIn returns the command that a prompt names, or "" if it is plain text.
func (s *Session) commandIn(prompt string) (name, arguments string) {
	line, hasSlash := strings.CutPrefix(strings.TrimSpace(prompt), "/")
	// A space before the slash is how a user, or the terminal after a paste, says that it is text.
	if !hasSlash || s.options.NoCommands || s.options.hasPerson() && prompt[0] == ' ' {
		return "", ""
	}
	return cutWord(line)
}

// runCommand runs a prompt that is a command as a turn of its own. Otherwise it
// returns the prompt for the model. An unknown /name may be a path, and is sent as it is.
func (s *Session) runCommand(ctx context.Context, emit func(Event), prompt string) (_ string, forModel bool) {
	name, arguments := s.commandIn(prompt)
	chosen, found := findCommand(name)
	if !found {
		return prompt, true
	}
	call := &commandCall{Session: s, ctx: ctx, emit: emit, arguments: arguments}
	if chosen.prompt != nil {
		if text := chosen.prompt(call); text != "" {
			return text, true
		}
	}
	if chosen.needsTools {
		s.beginTurn(ctx, emit)
	} else {
		s.announce(emit)
	}
	if chosen.needsTools || !s.options.hasPerson() { // A user's /help need not wait for a slow hook.
		s.awaitStart(ctx, emit)
	}
	s.gate.Refresh(ctx, emit) // What a command shows must not be older than the files.
	if chosen.instead != "" {
		chosen.run = func(*commandCall) (string, error) {
			return fmt.Sprintf("/%s is not available here: %s.", name, chosen.instead), nil
		}
	}
	began := time.Now()
	text, err := chosen.run(call)
	s.catchUp()
	ended := TurnEnded{Stop: event.Completed, Local: true, Usage: call.usage, Duration: time.Since(began), Spend: s.agent.Ledger.Spend()}
	// Spaces may count: a table can start with them, and a diff end with one.
	if ended.Text = strings.Trim(text, "\n"); err != nil {
		ended.Stop, ended.Err = event.CommandFailed, fmt.Errorf("/%s: %w", name, err)
	}
	emit(ended)
	return "", false
}

// needsUser guards the forms that change settings or files. Where nobody
// answers questions, a prompt may be piped text that nobody has read.
func (c *commandCall) needsUser(instead string) error {
	if c.options.hasPerson() {
		return nil
	}
	return errors.New("only an interactive session can do that, since a prompt may come from a pipe: " + instead)
}

// printer returns a printer for the command's answer, and the text that it has printed.
func (c *commandCall) printer() (report.Printer, *strings.Builder) {
	text := &strings.Builder{}
	return report.Printer{Out: text, Root: c.workspace.Root, Home: c.gate.Policy().Home, Width: 78}, text
}

func cutWord(text string) (word, rest string) {
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return text[:end], strings.TrimSpace(text[end:])
}

// table lays out rows whose cells are separated by tabs.
func table(rows ...string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join(rows, "\n"))
	w.Flush()
	return b.String()
}

func (c *commandCall) help() (string, error) {
	var rows, added []string
	own := len(commands())
	for i, command := range c.Commands() {
		if i < own {
			rows = append(rows, fmt.Sprintf("/%s %s\t%s", command.Name, command.Arguments, command.Summary))
		} else {
			added = append(added, plain.Line("/"+command.Name+" "+command.Arguments, 80)+"\n  "+plain.Line(command.Summary, 78))
		}
	}
	return table(rows...) + "\n" + strings.Join(added, "\n"), nil
}

func (c *commandCall) model() (string, error) {
	if c.arguments != "" {
		if err := c.SetModel(c.ctx, c.arguments); err != nil {
			return "", err
		}
	}
	return "The model is " + c.Status().Model + ".", nil
}

func (c *commandCall) effort() (string, error) {
	if c.arguments != "" {
		if err := c.SetEffort(c.arguments); err != nil {
			return "", err
		}
	}
	return "The effort is " + cmp.Or(c.published.effort(), "the model's default") + ", until rein exits.", nil
}

func (c *commandCall) cost() (string, error) {
	rows := []string{"Model\tInput\tCache read\tCache write\tOutput\tCost"}
	for _, s := range c.agent.Ledger.Spend() {
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d\t%d\t%d\t$%.4f", s.Model, s.Usage.Input, s.Usage.CacheRead, s.Usage.CacheWrite, s.Usage.Output, s.CostUSD))
	}
	now := c.agent.Ledger.CostUSD()
	total := now
	_ = c.readLog(func(log *transcript.Log) error { // Without a transcript, this run is all there is.
		total = max(log.CostUSD(), now)
		return nil
	})
	text := fmt.Sprintf("The session has cost $%.4f, of which $%.4f since rein started.\n", total, now)
	if len(rows) > 1 {
		text += table(rows...)
	}
	return text, nil
}

func (c *commandCall) rename() (string, error) {
	if err := c.Rename(c.arguments); err != nil {
		return "", err
	}
	return fmt.Sprintf("The session is named %q.", c.arguments), nil
}
