package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/session/extra"
	"github.com/rein/rein/internal/state/archive"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/surface/sequel"
	"github.com/rein/rein/internal/surface/tui/dialog"
	"github.com/rein/rein/internal/surface/tui/feed"
)

// replayedEntries is how much of a resumed conversation is printed. Ctrl+O has all of it.
const replayedEntries = 30

// open puts a session in the place of the current one, which stays if that fails.
func (a *app) open(ctx context.Context, options rein.Options) error {
	options.AskUser, options.KeepHistory, options.Steer = true, true, a.steer
	if options.Env = a.config.Flags.Env; a.Session() == nil {
		extra.Of(&options).Loaded = a.loaded
	}
	options.Replaces, options.Progress = a.Session(), func(line string) { a.add(feed.Note("%s", line)) }
	session, err := sequel.Open(ctx, options)
	if err != nil {
		return err
	}
	printed := replayedEntries
	if options.Replaces != nil && options.Fork {
		printed = 0 // It is on the screen.
	}
	a.closeSession()
	if a.session.Swap(session) == nil {
		close(a.opened)
	}
	a.wake.Paused = false
	a.screen.Feed((*feed.Feed).Restart)
	a.replay(ctx, session, printed)
	a.showNotices(session)
	a.footer.Store(a.startFooter(session))
	return nil
}

func (a *app) closeSession() {
	session := a.Session()
	if session == nil {
		return
	}
	a.footer.Swap(nil).close()
	for _, job := range session.Status().Jobs {
		a.add(feed.Note("Stopped the background job: %s", job.Description))
	}
	if err := session.Close(); err != nil {
		a.add(feed.Failure(err))
	}
	a.showNotices(session) // Its last hooks may have failed.
}

func (a *app) showNotices(session *rein.Session) {
	for _, text := range session.Notices() {
		a.add(feed.Warning(text))
	}
}

// leave closes the session, and says how to come back to it.
func (a *app) leave() {
	a.closeSession()
	if session := a.Session(); session != nil && sequel.IsStored(session) {
		a.add(feed.Note("To go on: rein --resume %.8s", session.ID()))
	}
}

// replay gives the feed what a session has stored of its conversation, and prints so many of the last entries.
func (a *app) replay(ctx context.Context, session *rein.Session, printed int) {
	stored, err := archive.Open(transcript.Summary{ID: session.ID(), Path: session.Status().Transcript, Dir: a.loaded.Root})
	if err != nil {
		return // It is new. Damage is among the session's notices.
	}
	defer stored.Close()
	var entries []feed.Entry
	for item := range stored.Items(ctx) {
		if entry, ok := feed.Stored(item); ok {
			entries = append(entries, entry)
		}
	}
	a.screen.Feed(func(f *feed.Feed) {
		earlier := max(len(entries)-printed, 0)
		for _, entry := range entries[:earlier] {
			f.Keep(entry)
		}
		if earlier > 0 && printed > 0 && f.Look.Words {
			f.Add(feed.Note("%s before this: /export saves all.", phrase.Count(earlier, "step")))
		} else if earlier > 0 && printed > 0 {
			f.Add(feed.Note("%s before this: Ctrl+O shows all.", phrase.Count(earlier, "step")))
		}
		for _, entry := range entries[earlier:] {
			f.Add(entry)
		}
	})
}

func (a *app) nextOptions() rein.Options { return sequel.Options(a.config.Options, a.Session()) }

func (a *app) clear(ctx context.Context) error {
	old := a.Session()
	if err := a.open(ctx, a.nextOptions()); err != nil {
		return err
	}
	text := "The model remembers nothing from above."
	if sequel.IsStored(old) {
		text += fmt.Sprintf(" /resume %.8s goes back.", old.ID())
	}
	a.add(feed.Banner("New conversation", text))
	return nil
}

func (a *app) fork(ctx context.Context, name string) error {
	old, options := a.Session(), a.nextOptions()
	if !sequel.IsStored(old) {
		return errors.New("there is no stored conversation to fork yet")
	}
	options.Resume, options.Fork, options.Name = old.ID(), true, name
	if err := a.open(ctx, options); err != nil {
		return err
	}
	a.add(feed.Banner("Forked", fmt.Sprintf("This is now %.8s. /resume %.8s goes back to the original.", a.Session().ID(), old.ID())))
	return nil
}

func (a *app) resume(ctx context.Context, key string) (err error) {
	if key == "" {
		if key, err = a.pickSession(ctx); err != nil {
			return err
		}
	}
	found, err := a.loaded.FindSession(key)
	if err != nil {
		return err
	} else if found.ID == a.Session().ID() {
		return errors.New("that is the session that you are in")
	}
	options := a.nextOptions()
	options.Resume, options.Model = found.ID, a.config.Options.Model
	a.add(feed.Banner("Resuming", title(found)))
	return a.open(ctx, options)
}

// pickSession returns the id of one of this folder's sessions, or of any folder's.
func (a *app) pickSession(ctx context.Context) (string, error) {
	for _, dir := range []string{a.loaded.Root, ""} {
		sessions := slices.DeleteFunc(transcript.List(a.loaded.Home, dir), func(s transcript.Summary) bool {
			return a.Session() != nil && s.ID == a.Session().ID()
		})
		if len(sessions) == 0 {
			continue
		}
		form := dialog.Form{Title: "Resume a session", Search: true}
		for _, s := range sessions {
			place := s.Branch
			if dir == "" {
				place = a.shorten(s.Dir)
			}
			form.Options = append(form.Options, dialog.Option{Label: title(s), Detail: joinFacts(ago(s.Modified), place, fmt.Sprintf("%.8s", s.ID))})
		}
		if dir != "" {
			form.Options = append(form.Options, dialog.Option{Label: "Sessions of all folders…"})
		}
		if option, _, err := a.choose(ctx, form); err != nil {
			return "", err
		} else if option < len(sessions) {
			return sessions[option].ID, nil
		}
	}
	return "", errors.New("there is no other session to resume")
}

func title(s transcript.Summary) string { return cmp.Or(s.Name, s.FirstPrompt, "(no prompt)") }

func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return phrase.Count(int(age.Minutes()), "minute") + " ago"
	case age < 48*time.Hour:
		return phrase.Count(int(age.Hours()), "hour") + " ago"
	}
	return t.Format(time.DateOnly)
}

func joinFacts(facts ...string) string {
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · ")
}
