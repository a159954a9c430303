package rein

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/core/briefing"
	"github.com/rein/rein/internal/core/compact"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/plan"
	"github.com/rein/rein/internal/tool/recall"
)

// openBriefing connects the instruction files, mentions and auto memory.
func (s *Session) openBriefing(_ context.Context, loaded *setup.Setup) error {
	skips := func(scope settings.Scope) bool {
		return loaded.Flags.Bare || loaded.InstructionScopes != nil && !slices.Contains(loaded.InstructionScopes, scope)
	}
	config := briefing.Config{
		Root: loaded.Root, TrustKey: loaded.TrustKey, Home: s.gate.Policy().Home, ConfigDir: string(loaded.Home), ManagedDir: loaded.Sources.ManagedDir,
		SkipUser: skips(settings.User), SkipProject: skips(settings.Project), SkipLocal: skips(settings.Local),
		Excludes: loaded.Settings.List(settings.InstructionExcludes), ManagedText: loaded.Settings.Text(settings.ManagedText),
		MemoryDir: s.gate.Policy().MemoryDir, Trusted: loaded.Trusted, Hides: s.workspace.Hides, Read: s.readMention, Dir: s.workspace.Dir,
		SmallModel: func(context.Context) (*provider.Model, error) { return s.models.Small() }, Book: s.bookSideRequest, Notice: s.out.Notice,
		Loaded: s.hooks.InstructionsLoaded,
	}
	if loaded.Env.IsSet("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD") && !loaded.Flags.Bare {
		config.AddedDirs = s.gate.Policy().Added
	}
	config.NoMemoryAccount = s.isLean()
	if s.isDelegate() { // The user's notes are the main conversation's to keep.
		config.MemoryDir, config.Loaded = "", nil
		if s.role.NoInstructions {
			config.SkipUser, config.SkipProject, config.SkipLocal, config.AddedDirs = true, true, true, nil
		}
	}
	s.briefing = briefing.New(config)
	s.onClose(s.briefing.Close)
	return nil
}

// readMention reads a file that a prompt names, if a Read of it would run
// unasked. A prompt may hold piped text, so a mention is not the user's approval.
func (s *Session) readMention(ctx context.Context, path string, offset, limit int) ([]Block, error) {
	fields := map[string]any{"file_path": path}
	if offset > 0 {
		fields["offset"] = offset
	}
	if limit > 0 {
		fields["limit"] = limit
	}
	input, _ := json.Marshal(fields) // Cannot fail.
	call, err := s.files.Read().Prepare(input)
	if err != nil {
		return nil, err
	}
	if d := s.gate.Policy().Decide(permission.Call{Tool: "Read", Input: input, Effect: call.Effect}); d.Behavior != permission.Allow {
		return nil, errors.New(d.Reason)
	}
	result := call.Run(ctx, "")
	if result.IsError {
		return nil, errors.New(message.TextOf(result.Content))
	}
	s.skills.Touched(call.Effect.Path)
	return result.Content, nil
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
	return recall.Tool(source, func() int { return min(int(s.window.Load())/2, 40_000) })
}

func (s *Session) openShaper(_ context.Context, loaded *setup.Setup) error {
	on := func(key settings.Key) bool { return loaded.Settings.Bool(key, true) }
	maxWindow, err := loaded.Env.Int("CLAUDE_CODE_AUTO_COMPACT_WINDOW", loaded.Settings.Int(settings.AutoCompactWindow))
	config := compact.Config{
		On: map[string]bool{compact.Budget: on(settings.ShaperBudget), compact.Snip: on(settings.ShaperSnip), compact.Microcompact: on(settings.ShaperMicro),
			compact.Collapse: on(settings.ShaperCollapse), compact.AutoCompact: on(settings.AutoCompact) && !loaded.Env.IsSet("DISABLE_AUTO_COMPACT")},
		MaxWindow:  cmp.Or(max(s.options.MaxWindow, 0), maxWindow),
		CanRecall:  slices.Contains(s.agent.Tools.Names(), recall.Name),
		Save:       func(_, text string) (string, error) { return s.record.Save("r", ".txt", []byte(text)) },
		Reannounce: s.reannounce,
		Before:     s.hooks.BeforeCompaction,
		After:      s.afterCompaction,
	}
	if s.isLead() && loaded.MemoryDir() != "" && !s.options.NoTranscript {
		config.SaveNotes = s.briefing.SaveNotes
	}
	s.agent.Shaper.Config = config
	return err
}

// reannounce returns what a compaction has taken out of the model's view, but still holds.
func (s *Session) reannounce(history []*message.Message) []Block {
	var facts []string
	policy := s.gate.Policy()
	if s.toldMode = policy.Mode; policy.Mode == permission.Plan {
		facts = append(facts, s.planInstructions())
	}
	if text := plan.Read(policy.PlanFile); text != "" {
		facts = append(facts, "The plan, in "+policy.PlanFile+":\n"+text)
	}
	_ = s.tasks.Change(func(list *tasks.List) error { // It changes nothing.
		for _, task := range list.Tasks {
			if task.Status != tasks.Completed {
				facts = append(facts, fmt.Sprintf("Open task #%s [%s]: %.300s", task.ID, task.Status, task.Subject))
			}
		}
		return nil
	})
	jobs, _, _ := s.jobs.Status()
	for _, j := range jobs {
		facts = append(facts, fmt.Sprintf("The background job %s is running (%s), with its output in %s.", j.ID, j.Description, j.OutputFile))
	}
	if dir := s.workspace.Dir(); dir != s.workspace.Top() {
		facts = append(facts, "The shell's current folder is "+dir+".")
	}
	s.reminders = nil // Any that still wait are among the blocks below.
	blocks := slices.Concat(s.missingEnvironment(history), s.briefing.Opening(history), s.skills.Reannounce(history), s.servers.Offer.Announce(history), s.place.Reminders())
	if m := s.team.Member(); m != nil {
		blocks = append(blocks, m.Standing())
	}
	if facts != nil {
		blocks = append(blocks, message.Reminder(strings.Join(facts, "\n")))
	}
	return blocks
}
