package rein

import (
	"context"
	"slices"

	"github.com/rein/rein/internal/core/compact"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/session/command"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/tasks"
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
	for entry := range s.commands.All() {
		list = append(list, Command(entry))
	}
	return list
}

// commandNames lists the commands that Send carries out.
func (s *Session) commandNames() (names []string) {
	for entry := range s.commands.All() {
		if !entry.ByCaller {
			names = append(names, entry.Name)
		}
	}
	return names
}

// openCommands comes after all the parts that they show.
func (s *Session) openCommands(_ context.Context, loaded *setup.Setup) error {
	s.commands = &command.Session{
		Controls: s, Off: s.options.NoCommands, HasUser: s.options.AskUser, HasPerson: s.options.hasPerson(),
		Setup: s.setup, Record: s.record, Agent: s.agent, Models: s.models, Gate: s.gate, Sandbox: s.sandbox, Workspace: s.workspace, Changes: s.changes,
		Briefing: s.briefing, Hooks: s.hooks, Skills: s.skills, Servers: s.servers, Languages: s.languages, Plugins: loaded.PluginSet(),
		Role: s.role, Crew: s.crew, Team: &s.team, Jobs: &s.jobs, Clock: s.clock, Out: &s.out,
		Status: s.statusForCommands, Folders: s.folders, FolderAdded: s.folderAdded, Remind: s.remind, ReadLog: s.readLog, Reread: s.reread, Rewind: s.rewind,
		Reminders: func() []Block { return s.unsent.reminders },
		Measure:   func() compact.Report { s.publish(); return s.published.context() },
	}
	return nil
}

func (s *Session) statusForCommands() command.Status {
	whole := s.Status()
	status := command.Status{Model: whole.Model, Effort: whole.Effort, Name: whole.Name, Priced: whole.Priced}
	for _, task := range whole.Tasks {
		status.Tasks = append(status.Tasks, tasks.Task{Subject: task.Subject, Status: task.Status})
	}
	return status
}

// folderAdded tells the classifier. Its prompt is frozen too, so the present one learns of the folder as the user's words.
func (s *Session) folderAdded(dir string) {
	s.classifierConfig.Folders = s.gate.Policy().Added
	s.classifier.Observe(UserMessage{Blocks: []Block{message.Text("Add this working folder: " + dir)}})
}

// runCommand runs a prompt that is one of rein's own commands as a turn. Otherwise it returns the prompt for the model.
func (s *Session) runCommand(ctx context.Context, emit func(Event), prompt string) (_ string, forModel bool) {
	call := s.commands.Own(ctx, emit, prompt)
	if call == nil {
		return prompt, true
	} else if text := call.Prompt(); text != "" {
		return text, true
	}
	if call.NeedsTools() {
		s.beginTurn(ctx, emit)
	} else {
		s.announce(emit)
	}
	if call.NeedsTools() || !s.options.hasPerson() { // A user's /help need not wait for a slow hook.
		s.awaitStart(ctx, emit)
	}
	ended := call.Run()
	s.catchUp()
	emit(ended)
	return "", false
}

// expandCommand takes over the waiting prompt if it is a skill or a server's prompt. The result, unless nil, ends the turn.
func (s *Session) expandCommand(ctx context.Context, emit func(Event), in Input) *TurnEnded {
	if in.Literal {
		return nil
	}
	call := s.commands.Added(ctx, emit, in.Text)
	if call == nil {
		return nil
	}
	s.unsent.prompt = nil
	expansion := call.Expand(in.Text, func(command Block) {
		s.sayReminders(emit)
		s.agent.Say(UserMessage{UUID: s.unsent.promptID, Blocks: slices.Concat([]Block{command}, in.Attachments), Injected: s.clock.Current() != nil}, emit)
	})
	if expansion.Ended == nil {
		s.remind(s.mentioned(ctx, expansion.Prose)...)
		s.unsent.expansion = expansion.Blocks
	}
	return expansion.Ended
}
