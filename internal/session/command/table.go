package command

// A command is one of rein's own.
type command struct {
	name, alias, arguments, summary string
	// prompt, unless it is nil or returns "", gives what to send the model.
	// Otherwise run answers, without the loop.
	prompt func(*Call) string
	run    func(*Call) (string, error)
	// needsTools is true if run makes or shows a request.
	needsTools bool
	// instead is how the job is done by a caller that does not carry it out.
	instead string
}

func commands() []command {
	return []command{
		{name: "help", summary: "List these commands", run: (*Call).help},
		{name: "clear", summary: "Start a new conversation", instead: "leave out --continue and --resume"},
		{name: "resume", arguments: "[SESSION]", summary: "Go on with an earlier session", instead: "pass --resume"},
		{name: "fork", alias: "branch", arguments: "[NAME]", summary: "Go on in a copy of this session", instead: "pass --fork-session"},
		{name: "rename", arguments: "NAME", summary: "Name the session", run: (*Call).rename},
		{name: "rewind", arguments: "[N [force] | redo]", summary: "Take back prompt N and all since, files too", run: (*Call).rewindTo},
		{name: "diff", summary: "Show what the agent has changed", run: (*Call).diff},
		{name: "export", arguments: "[FILE]", summary: "Save the session as Markdown or HTML", run: (*Call).export},
		{name: "tasks", arguments: "[stop ID]", summary: "List the tasks, background jobs and agents", run: (*Call).listTasks},
		{name: "agents", arguments: "[NAME | stop ID]", summary: "List the kinds of agent, and those at work", run: (*Call).showAgents},
		{name: "team", arguments: "[stop NAME]", summary: "Show the team's members, tasks and mail", run: (*Call).describeTeam},
		{name: "loop", arguments: "[[INTERVAL] PROMPT]", summary: "Repeat a prompt, list the schedule, or stop [ID]", prompt: (*Call).loopPrompt, run: (*Call).loop},
		{name: "proactive", arguments: "[on | off]", summary: "Let the model work on when nothing is pending", run: (*Call).proactive},

		{name: "model", arguments: "[MODEL]", summary: "Show or change the model", run: (*Call).model},
		{name: "effort", arguments: "[LEVEL]", summary: "Show or change the effort", run: (*Call).effort},
		{name: "plan", arguments: "[PROMPT]", summary: "Enter plan mode, or show the plan", prompt: (*Call).planPrompt, run: (*Call).plan},
		{name: "permissions", arguments: "[ACTION RULE]", summary: "List rules, or allow, ask, deny, remove, explain", run: (*Call).permissions},
		{name: "sandbox", arguments: "[on | off]", summary: "Show or switch the sandbox for commands", run: (*Call).switchSandbox},
		{name: "hooks", summary: "List the hooks, their files and their failures", run: (*Call).listHooks},
		{name: "add-dir", arguments: "DIR", summary: "Add a working folder for this session", run: (*Call).addDir},

		{name: "context", arguments: "[dump [FILE]]", summary: "Show what fills the window, or the next request", needsTools: true, run: (*Call).context},
		{name: "compact", arguments: "[FOCUS]", summary: "Replace the conversation by a summary", needsTools: true, run: (*Call).compact},
		{name: "summary", arguments: "[edit TEXT | undo]", summary: "Read, replace or undo the last summary", run: (*Call).summary},
		{name: "memory", summary: "List the loaded instruction and memory files", run: (*Call).memory},
		{name: "plugin", alias: "plugins", arguments: "[NAME]", summary: "Show the plugins, their parts and what failed", run: (*Call).showPlugins},
		{name: "skills", summary: "List the skills and commands, and what failed", run: (*Call).listSkills},
		{name: "reload-skills", summary: "Read the skills and output styles again", run: (*Call).reloadSkills},
		{name: "output-style", arguments: "[NAME]", summary: "List the output styles, or choose one", run: (*Call).outputStyle},
		{name: "statusline", arguments: "[WISH]", summary: "Have an agent set up the terminal's footer", prompt: (*Call).statusLinePrompt},
		{name: "init", summary: "Have the model write a first CLAUDE.md", prompt: (*Call).initPrompt},

		{name: "cost", alias: "usage", summary: "Show what the session has cost", run: (*Call).cost},
		{name: "status", summary: "Show the model, folders, trust and files in use", run: (*Call).showStatus},
		{name: "config", arguments: "[KEY [VALUE]]", summary: "Show the settings, or save one", run: (*Call).config},
		{name: "mcp", arguments: "[[ACTION] NAME]", summary: "Show the MCP servers, or reconnect, disable one", run: (*Call).showServers},
		{name: "lsp", summary: "List the language servers and their state", run: (*Call).listLanguageServers},
		{name: "doctor", summary: "Check the settings, model, sandbox and tools", run: (*Call).doctor},
		{name: "exit", alias: "quit", summary: "Leave rein", instead: "close the session, or let rein -p end by itself"},
	}
}

func find(name string) (command, bool) {
	// These of Claude Code's are not listed, but the model should not get them as a task.
	for _, c := range append(commands(), command{name: "autocompact", instead: "pass --autocompact"},
		command{name: "reload-plugins", instead: "start rein again, with --continue"}) {
		if name == c.name || name == c.alias && name != "" {
			return c, true
		}
	}
	return command{}, false
}

// Canonical returns the name of the command that an alias stands for, and any other name as it is.
func Canonical(name string) string {
	if c, found := find(name); found {
		return c.name
	}
	return name
}
