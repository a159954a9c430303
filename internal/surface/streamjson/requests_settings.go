package streamjson

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/extra"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

// applySettings changes nothing unless it can take every key.
func (c *Conversation) applySettings(args arguments) (any, error) {
	model, hasModel := args.Settings["model"]
	effort, hasEffort := args.Settings["effortLevel"]
	others := maps.Clone(args.Settings)
	delete(others, "model")
	delete(others, "effortLevel")

	var merged string
	var err error
	switch level := gjson.ParseBytes(effort).String(); {
	case args.Settings == nil:
		err = errors.New(`apply_flag_settings needs "settings": an object, as in a settings file`)
	case hasModel && decode(model, new(string)) != nil:
		err = errors.New("model must be a string, or null")
	case level != "" && !slices.Contains(provider.Efforts(), level):
		err = fmt.Errorf("effortLevel must be null, or one of %s", strings.Join(provider.Efforts(), ", "))
	case len(others) > 0 && c.config.Served:
		err = errors.New("a client of the server can change only model and effortLevel")
	case len(others) > 0:
		merged, err = c.parts.Merge(others)
	}
	var answer any
	if err == nil && hasModel { // Of the changes, only this one can still fail.
		answer, err = c.setModel(arguments{Model: gjson.ParseBytes(model).Str})
	}
	if err == nil && hasEffort {
		err = c.session.SetEffort(gjson.ParseBytes(effort).Str)
	}
	if err != nil || merged == "" {
		return answer, err
	}
	extra.Of(&c.options).Applied = merged // For the sessions that replace this one.
	confirm := c.parts.Apply(merged)
	return slow(func() (any, func(), error) { return answer, nil, confirm(c.life) }), nil
}

// settings answers in the shape of the TypeScript SDK's ResolvedSettings.
func (c *Conversation) settings(arguments) (any, error) {
	parts := c.parts
	return slow(func() (any, func(), error) {
		shown, withheld := parts.Settings(c.life)
		sources := []object{}
		for _, scope := range []settings.Scope{settings.User, settings.Project, settings.Local, settings.Flag, settings.Managed} {
			if own := slices.DeleteFunc(slices.Clone(shown), func(e settings.Entry) bool { return e.File.Scope != scope }); len(own) > 0 {
				sources = append(sources, object{"source": scope, "settings": settings.Tree(own)})
			}
		}
		return object{"effective": settings.Tree(shown), "sources": sources, "withheld": append([]string{}, withheld...)}, nil, nil
	}), nil
}

func (c *Conversation) rules(arguments) (any, error) {
	parts := c.parts
	return slow(func() (any, func(), error) {
		policy, rules, folders := parts.Policy(c.life), []object{}, []object{}
		loaded := parts.Setup.Now()
		sources := ruleSources(loaded)
		editability := map[string]string{"userSettings": "persistent", "projectSettings": "persistent", "localSettings": "persistent", "cliArg": "session", "session": "session"}
		for i, list := range [][]permission.Rule{policy.Deny, policy.Ask, policy.Allow} {
			for _, rule := range list {
				source := cmp.Or(sources[rule.Source.Name], "command") // A skill has lent it.
				rules = append(rules, object{"behavior": []string{"deny", "ask", "allow"}[i], "rule": rule.Text, "source": source, "editability": cmp.Or(editability[source], "readonly")})
			}
		}
		for _, dir := range policy.Added {
			folders = append(folders, object{"path": dir, "source": cmp.Or(sources[loaded.FolderSource(dir)], "session")})
		}
		return object{"state": object{"rules": rules, "workspaceDirectories": folders, "originalCwd": policy.Root, "managedOnly": policy.NoGrants}}, nil, nil
	}), nil
}

// ruleSources gives the protocol's word for each [permission.Source.Name].
func ruleSources(loaded *setup.Setup) map[string]string {
	sources := map[string]string{permission.SessionApprovals: "session", permission.SessionRules: "session", permission.BuiltIn: "hostCredential",
		"--allowedTools": "cliArg", "--disallowedTools": "cliArg", "--restricted": "cliArg", "--add-dir": "cliArg"}
	for _, e := range loaded.Settings.All() {
		if sources[e.File.Path] = string(e.File.Scope) + "Settings"; e.File.Scope == settings.Managed {
			sources[e.File.Path] = "policySettings"
		}
	}
	return sources
}
