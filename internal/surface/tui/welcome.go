package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/safety/sandbox"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/surface/tui/dialog"
	"github.com/rein/rein/internal/surface/tui/feed"
)

// welcome asks the questions of a first run. A user who passes --trust and has
// a key knows their way, and is asked nothing.
func (a *app) welcome(ctx context.Context) error {
	hasKey := a.hasKey()
	if hasKey && a.skipsWelcome || a.loaded.Welcomed() {
		return nil
	}
	if !hasKey && a.config.Options.Model == "" && a.loaded.Settings.Text(settings.Model) == "" {
		if err := a.chooseModel(ctx); err != nil {
			return err
		}
	}
	if err := a.offerSandbox(ctx); err != nil {
		return err
	}
	if err := a.loaded.SetWelcomed(); err != nil {
		a.add(feed.Warning(fmt.Sprintf("These questions will be asked again: %v.", err)))
	}
	return nil
}

// hasKey reports whether a provider has a key, in the environment or stored.
func (a *app) hasKey() bool { return slices.ContainsFunc(setup.Providers(), a.hasKeyFor) }

func (a *app) hasKeyFor(p setup.Provider) bool {
	_, err := a.loaded.KeySource(p.Name)
	return err == nil
}

// chooseModel asks for a provider and its key, or for a local model, until one answers.
func (a *app) chooseModel(ctx context.Context) error {
	for {
		providers, local := setup.Providers(), a.loaded.LocalModels(ctx)
		form := dialog.Form{Title: "Which model should rein use?", Escape: "exit"}
		for _, name := range local {
			form.Options = append(form.Options, dialog.Option{Label: name, Detail: "on this machine"})
		}
		for _, p := range providers {
			option := dialog.Option{Label: p.Title, Detail: "with an API key"}
			if a.hasKeyFor(p) {
				option.Detail = "with the key that you have set"
			}
			form.Options = append(form.Options, option)
		}
		form.Options = append(form.Options, dialog.Option{Label: "Look for local models again", Detail: "start Ollama, llama-server or LM Studio first"})
		option, _, err := a.choose(ctx, form)
		switch {
		case err != nil:
			return err
		case option < len(local):
			return a.useModel(local[option])
		case option == len(form.Options)-1:
			a.add(feed.Note("Looked for a local server again."))
			continue
		}
		model, err := a.signIn(ctx, providers[option-len(local)])
		if err == nil {
			return a.useModel(model)
		} else if !errors.Is(err, errCancelled) {
			a.add(feed.Failure(err))
		}
	}
}

// signIn asks for what a provider lacks, and tries it. It returns the model to use, or "" for the default.
func (a *app) signIn(ctx context.Context, p setup.Provider) (model string, err error) {
	var baseURL string
	hasKey := a.hasKeyFor(p)
	if p.Name != "anthropic" {
		if !hasKey && p.Name == "openai-chat" {
			if _, baseURL, err = a.choose(ctx, dialog.Form{Title: "The server's URL", Body: prose("Leave it empty for " + p.BaseURL + "."), Field: "URL"}); err != nil {
				return "", err
			}
		}
		for model == "" {
			if _, model, err = a.choose(ctx, dialog.Form{Title: "The model's id on the server", Field: "Model"}); err != nil {
				return "", err
			}
		}
		model = p.Name + "/" + strings.TrimPrefix(model, p.Name+"/")
	}
	if hasKey {
		return model, a.loaded.CheckModel(ctx, cmp.Or(model, "default"))
	}
	return model, a.askKey(ctx, p, baseURL, cmp.Or(model, "default"))
}

// askKey stores a key if the model answers with it. One that stayed without
// working would keep the next start from asking again.
func (a *app) askKey(ctx context.Context, p setup.Provider, baseURL, model string) error {
	_, key, err := a.choose(ctx, dialog.Form{Title: "Your API key", Field: "Key", Secret: true,
		Body: prose("It is stored in a file that only you can read. To store none, leave and set " + p.KeyVar + ".")})
	if err != nil {
		return err
	}
	path, err := a.loaded.StoreKey(p.Name, key, baseURL)
	if err != nil {
		return err
	}
	a.add(feed.Note("Trying the key…"))
	if err := a.loaded.CheckModel(ctx, model); err != nil {
		_, removeErr := a.loaded.RemoveKey(p.Name)
		return errors.Join(fmt.Errorf("the key is not kept: %w", err), removeErr)
	}
	a.add(feed.Note("The key works, and is in %s.", a.shorten(path)))
	return nil
}

// useModel makes a model this run's and the user's default.
func (a *app) useModel(name string) error {
	if name == "" {
		return nil
	}
	a.config.Options.Model = name
	return a.save(settings.Model, name, "The model is "+name)
}

func (a *app) save(key settings.Key, value, what string) error {
	path, err := a.loaded.EditSettings(settings.User, func(file *settings.Editor) error { return file.Set(key, value) })
	if err != nil {
		a.add(feed.Warning(fmt.Sprintf("%s, but only until rein exits: %v.", what, err)))
		return nil
	}
	a.add(feed.Note("%s. That is saved in %s.", what, a.shorten(path)))
	return a.reload()
}

func (a *app) offerSandbox(ctx context.Context) error {
	if a.loaded.SandboxEnabled() || len(a.loaded.Settings.Entries(settings.SandboxEnabled)) > 0 {
		return nil
	}
	box := sandbox.New(a.loaded.SandboxConfig())
	defer box.Close()
	report, err := a.loaded.CheckSandbox(box)
	if err != nil {
		return err
	} else if report.Backend == "" {
		a.add(feed.Note("The sandbox is the recommended way to work, but %s.", report))
		return nil
	}
	option, _, err := a.choose(ctx, sandboxOffer(report))
	if err != nil || option != 0 {
		return err
	}
	if err := a.save(settings.SandboxEnabled, "true", "The sandbox is on"); err != nil {
		return err
	}
	a.config.Options.Sandbox = !a.loaded.SandboxEnabled() // It could not be saved.
	return nil
}

// sandboxOffer promises no more than this machine's sandbox can do.
func sandboxOffer(report sandbox.Report) dialog.Form {
	text := "They can then write only in the project and reach only hosts that you approve, so they run without asking you each time."
	if len(report.Gaps) > 0 {
		text = fmt.Sprintf("That limits where they write and what they reach. You are still asked before each, since %s.", report)
	}
	return dialog.Form{Title: "Run commands in a sandbox?", Escape: "exit", Body: prose(text + " /sandbox changes this later."),
		Options: []dialog.Option{{Label: "Yes (recommended)"}, {Label: "No, ask me before each command"}}}
}
