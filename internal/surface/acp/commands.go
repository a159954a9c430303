package acp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/surface/sequel"
)

// commandsOf lists a session's commands with this surface's own. Those that leave
// the session are the client's business.
func commandsOf(core *rein.Session) []rein.Command {
	commands := core.Commands()
	if commands == nil {
		return nil
	}
	commands = slices.DeleteFunc(commands, func(c rein.Command) bool { return c.ByCaller && c.Name != "clear" || c.Name == "trust" })
	return append(commands, rein.Command{Name: "trust", Summary: "Show what this folder's own settings would turn on, and trust it"})
}

// ownCommand returns the work of a prompt that replaces the session, or nil.
func (s *session) ownCommand(prompt string) func(context.Context) error {
	words := strings.Fields(fmt.Sprintf("%.20s", prompt))
	switch {
	case s.options.NoCommands || !strings.HasPrefix(prompt, "/"):
	case words[0] == "/clear":
		return s.clear
	case words[0] == "/trust":
		return s.trust
	}
	return nil
}

func (s *session) clear(ctx context.Context) error {
	old := s.core.Load()
	if err := s.replace(ctx, sequel.Options(s.options, old)); err != nil {
		return err
	}
	text := "This is a new conversation: the model remembers nothing from above."
	if sequel.IsStored(old) && sdk.SessionId(old.ID()) == s.id {
		text += fmt.Sprintf(" `rein --resume %.8s` goes back to it.", old.ID())
	}
	s.feed.say(text)
	return nil
}

// trust is a command, and not a question at the start, because a gateway may approve every question.
func (s *session) trust(ctx context.Context) error {
	loaded, err := setup.Load(s.server.flagsIn(s.options.Dir))
	if err != nil {
		return err
	}
	withheld := loaded.Withheld()
	if len(withheld) == 0 || s.options.Trust {
		s.feed.say("None of this folder's settings waits for trust.")
		return nil
	}
	const forSession, forGood = 0, 1
	c := &call{id: freshID(), tool: "Trust", subject: loaded.TrustKey + "?"}
	s.feed.open(c, sdk.ToolCallStatusPending)
	chosen, _ := s.pick(ctx, c.card(c.title(), markdown("Its own settings would run commands, or widen what runs unasked:\n"+fenced(strings.Join(withheld, "\n")))),
		[]sdk.PermissionOption{
			forSession: {OptionId: "session", Name: "Trust it for this session", Kind: sdk.PermissionOptionKindAllowOnce},
			forGood:    {OptionId: "always", Name: "Trust it, and remember that", Kind: sdk.PermissionOptionKindAllowAlways},
			{OptionId: "reject", Name: "No", Kind: sdk.PermissionOptionKindRejectOnce},
		})
	s.closeCard(c.id, chosen == forSession || chosen == forGood)
	options := sequel.Options(s.options, s.core.Load())
	switch chosen {
	case forSession:
		options.Trust = true
	case forGood:
		if err := loaded.RememberTrust(); err != nil {
			return err
		}
	default:
		s.feed.say("The folder stays untrusted.")
		return nil
	}
	if old := s.core.Load(); sequel.IsStored(old) {
		options.Resume, options.Fork = old.ID(), true
	} else if options.NoTranscript {
		s.feed.warn("The conversation starts afresh, since it has no transcript.")
	}
	if err := s.replace(ctx, options); err != nil {
		return err
	}
	s.options.Trust = options.Trust
	s.feed.say("The folder is trusted, and its settings are in force.")
	return nil
}

// replace opens another session under the same id. It keeps the user's mode.
// If it fails, the old one stays.
func (s *session) replace(ctx context.Context, options rein.Options) error {
	status := s.core.Load().Status()
	if err := s.swap(ctx, options); err != nil {
		return err
	}
	for _, job := range status.Jobs {
		s.feed.warn("Stopped the background job: " + job.Description)
	}
	s.feed.abandon(func(*call) bool { return true })
	s.waking.Paused = true
	s.refresh()
	return nil
}

func (s *session) swap(ctx context.Context, options rein.Options) error {
	s.replacing.Lock()
	defer s.replacing.Unlock()
	w, err := setup.FindWorkspace(s.server.flagsIn(options.Dir))
	if err != nil {
		return err
	} else if s.life.Err() != nil {
		return errClosed
	}
	core, err := sequel.Open(ctx, options)
	if err != nil {
		return err
	}
	if !options.NoTranscript {
		if err := transcript.SetSuccessor(w.Home, string(s.id), core.ID()); err != nil {
			s.server.log(fmt.Sprintf("Loading the session %s will bring back its earlier conversation: %v.", s.id, err))
		}
	}
	sequel.Close(s.core.Swap(core), s.server.log)
	return nil
}
