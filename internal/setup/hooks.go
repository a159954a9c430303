package setup

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/state/settings"
)

// Hooks returns the hooks of the settings and of some plugins, and the limits on them.
func (s *Setup) Hooks(plugins []*extension.Plugin) hook.Config {
	config := hook.Config{Off: s.whyHooksAreOff, URLs: s.allowList(settings.HookURLs), Variables: s.allowList(settings.HookEnvVars)}
	for _, e := range s.Settings.Entries(settings.Hooks) {
		name, _ := json.Marshal(e.Name) // Cannot fail.
		config.Definitions = append(config.Definitions, extension.Definition{
			Origin: extension.Origin{Scope: string(e.File.Scope), Path: e.Where()}, JSON: fmt.Appendf(nil, "{%s:%s}", name, e.Text())})
	}
	for _, p := range plugins {
		config.Definitions = append(config.Definitions, p.Hooks...)
	}
	return config
}

func (s *Setup) whyHooksAreOff(origin extension.Origin) string {
	scope := settings.Scope(origin.Scope)
	switch off := s.Settings.HooksAreOff(scope, s.Sources); {
	case off && s.Settings.Bool(settings.DisableAllHooks, false):
		return string(settings.DisableAllHooks) + " is set"
	case off && s.Sources.NoHooks:
		return map[bool]string{false: "--bare", true: "--safe-mode"}[s.Flags.SafeMode] + " runs no hook"
	case off:
		return "the managed settings have " + string(settings.ManagedHooksOnly)
	case scope != settings.Managed && origin.Plugin == nil && s.pluginsOnly("hooks"):
		return "the managed settings have " + string(settings.PluginsOnly)
	}
	return ""
}

// allowList joins the lists of a key. It is nil only if no file sets the key, so a malformed one allows nothing.
func (s *Setup) allowList(key settings.Key) (list []string) {
	for _, e := range s.Settings.Entries(key) {
		if list == nil {
			list = []string{}
		}
		for _, item := range gjson.Parse(e.Text()).Array() {
			list = append(list, item.Str)
		}
	}
	return list
}

func (s *Setup) checkHooks(report func(Check)) {
	plugins, _ := s.PluginSet().Loaded() // The check of plugins reports their problems.
	config, ready := s.Hooks(plugins), 0
	for _, e := range config.List(s.ChildEnv(), s.Root) {
		name := fmt.Sprintf("%s: the %.80s hook [%.120s]", e.Path, e.Event, cmp.Or(e.Does, "malformed"))
		switch {
		case e.Err != nil:
			report(Check{"hooks", Note, fmt.Sprintf("%s cannot run: %v", name, e.Err)})
		case e.Idle != "":
			report(Check{"hooks", Note, name + " does not run: " + e.Idle})
		default:
			ready++
		}
	}
	if ready > 0 {
		report(Check{"hooks", Good, fmt.Sprintf("%d ready", ready)})
	}
}
