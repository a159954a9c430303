package tui

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/surface/tui/dialog"
	"github.com/rein/rein/internal/surface/tui/feed"
	"github.com/rein/rein/internal/surface/tui/style"
	"github.com/rein/rein/internal/version"
)

// start asks what has to be asked, and opens the first session.
func (a *app) start(ctx context.Context) error {
	a.add(feed.Banner("rein "+version.String(), a.shorten(a.loaded.Root)))
	for _, text := range a.config.Notices {
		a.add(feed.Warning(text))
	}
	for _, step := range []func(context.Context) error{a.askTrust, a.welcome, a.openFirst} {
		if err := step(ctx); errors.Is(err, errCancelled) {
			return errLeft
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (a *app) openFirst(ctx context.Context) (err error) {
	if a.config.PickSession {
		if a.config.Options.Resume, err = a.pickSession(ctx); err != nil {
			return err
		}
	}
	a.screen.Ready() // The user can type while the session opens.
	if err = a.open(ctx, a.config.Options); !lacksModel(err) {
		return err
	}
	if errors.Is(err, setup.ErrNoKey) { // The user has named a model, and should know why it is not used.
		a.add(feed.Warning(fmt.Sprintf("The model cannot be used: %v.", err)))
	}
	if err := a.chooseModel(ctx); err != nil {
		return err
	}
	return a.open(ctx, a.config.Options)
}

func lacksModel(err error) bool {
	return errors.Is(err, setup.ErrNoModel) || errors.Is(err, setup.ErrNoKey)
}

// askTrust shows what the folder would turn on. One that has nothing of the kind
// needs no trust, and gets none: if that changes, the user is asked then.
func (a *app) askTrust(ctx context.Context) error {
	withheld := a.loaded.Withheld()
	if len(withheld) == 0 {
		return nil
	}
	option, _, err := a.choose(ctx, dialog.Form{
		Title:  "Trust " + a.shorten(a.loaded.TrustKey) + "?",
		Escape: "exit",
		Body: func(width int, theme style.Theme) []string {
			rows := paragraph(theme, style.Faint, "Its own settings would run commands, or widen what runs unasked:", width)
			for _, setting := range withheld {
				rows = append(rows, style.Hang("• ", style.Wrap(style.Safe(withinFolder(setting, a.loaded.Root)), width-2))...)
			}
			return rows
		},
		Options: []dialog.Option{{Label: "No, go on without these"}, {Label: "Yes, until rein exits"}, {Label: "Yes, and remember it"}},
	})
	if err != nil || option == 0 {
		return err
	}
	if option == 2 {
		if err = a.loaded.RememberTrust(); err == nil {
			return a.reload()
		}
		a.add(feed.Warning(fmt.Sprintf("The folder is trusted only until rein exits: %v.", err)))
	}
	a.config.Flags.Trust, a.config.Options.Trust = true, true
	return a.reload()
}

// withinFolder shortens the place in brackets that ends a setting, and leaves its value as it is.
func withinFolder(setting, dir string) string {
	if i := strings.LastIndex(setting, " ("); i >= 0 {
		if place, ok := strings.CutPrefix(setting[i+2:], dir+string(filepath.Separator)); ok {
			return setting[:i+2] + place
		}
	}
	return setting
}

func (a *app) reload() error {
	loaded, err := setup.Load(a.config.Flags)
	if err == nil {
		a.loaded = loaded
	}
	return err
}

// shorten writes a path in the home folder with a tilde.
func (a *app) shorten(path string) string {
	return fspath.Tilde(path, a.config.Flags.Env.Home())
}
