package setup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/safety/sandbox"
	"github.com/rein/rein/internal/state/settings"
)

// Mode returns the mode in which the session starts.
func (s *Setup) Mode() (permission.Mode, error) {
	mode, err := permission.ParseMode(cmp.Or(s.Flags.PermissionMode, s.Settings.Text(settings.DefaultMode), string(permission.Default)))
	if err != nil {
		return "", err
	}
	if mode == permission.Auto && s.CheckMode(mode) != nil {
		return permission.Default, nil // It asks about all that auto would have judged. Notices says so.
	}
	return mode, s.CheckMode(mode)
}

// CheckMode returns why a mode may not be used, or nil.
func (s *Setup) CheckMode(mode permission.Mode) error {
	locks := map[permission.Mode]settings.Key{permission.Bypass: settings.DisableBypass, permission.Auto: settings.DisableAuto}
	if entries := s.Settings.Entries(locks[mode]); len(entries) > 0 {
		return fmt.Errorf("the mode %s is disabled by %s at %s", mode, entries[0].Key, entries[0].Where())
	}
	if mode == permission.Bypass && s.Flags.Restricted {
		return errors.New("bypassPermissions is refused with --restricted: leave out one of the two")
	}
	if mode == permission.Bypass && os.Geteuid() == 0 && !s.Flags.Env.IsSet("IS_SANDBOX") {
		return errors.New("bypassPermissions is refused for root: run as another user, or set IS_SANDBOX=1 inside a container that you can afford to lose")
	}
	return nil
}

// Permissions returns the rules and folders of the settings and the flags. The
// mode and the session's own folders are left to the caller.
func (s *Setup) Permissions() (permission.Config, error) {
	config := permission.Config{
		Places:             permission.Places{Root: s.Root, Copies: s.Copies, Home: s.userHome(), ConfigDir: string(s.Home), Settings: s.ownSettings()},
		Trusted:            s.Trusted,
		BlockReadsOutside:  s.Flags.Restricted || s.Settings.Bool(settings.BlockReads, false),
		BlockWritesOutside: s.Flags.Restricted || s.Settings.Bool(settings.BlockWrites, false),
		NoGrants:           s.Settings.Bool(settings.ManagedRulesOnly, false),
		NoQuestions:        s.Settings.Bool(settings.DenyInsteadOfAsk, false),
		SandboxHidesReads:  !s.Settings.Bool(settings.SandboxNoFiles, false) && len(s.Settings.Entries(settings.SandboxAllowRead)) == 0,
	}
	for _, dir := range s.Flags.AddDirs {
		added, err := s.Folder(dir, "the folder of --add-dir")
		if err != nil {
			return config, err
		}
		config.Added = append(config.Added, added)
	}
	for _, dir := range s.Settings.List(settings.AdditionalDirs) {
		config.Added = append(config.Added, resolve(s.abs(dir, s.Root)))
	}
	allowed := s.Flags.AllowedTools
	if config.NoGrants {
		allowed = nil
	}
	var denyErr, askErr, allowErr error
	config.Deny, denyErr = s.rules(permission.Deny, settings.Deny, "--disallowedTools", s.Flags.DisallowedTools)
	config.Ask, askErr = s.rules(permission.Ask, settings.Ask, "", nil)
	config.Allow, allowErr = s.rules(permission.Allow, settings.Allow, "--allowedTools", allowed)
	config.Deny = append(config.Deny, s.restrictions()...)
	config.Deny = append(config.Deny, s.keyRules()...)
	config.Deny = append(config.Deny, s.pluginRules()...)
	config.Deny = append(config.Deny, s.mcpRules()...)
	return config, cmp.Or(denyErr, askErr, allowErr)
}

// FolderSource returns the flag or the file that adds a working folder, or "".
func (s *Setup) FolderSource(dir string) string {
	isIt := func(written string) bool { return resolve(s.abs(written, s.Root)) == dir }
	if slices.ContainsFunc(s.Flags.AddDirs, isIt) {
		return "--add-dir"
	}
	for _, e := range s.Settings.Entries(settings.AdditionalDirs) {
		if isIt(e.Text()) {
			return e.File.Path
		}
	}
	return ""
}

// restrictions are the rules of --restricted. As rules, they hold for subagents and a skill's inline commands too.
func (s *Setup) restrictions() (rules []permission.Rule) {
	if !s.Flags.Restricted {
		return nil
	}
	for _, name := range []string{"Bash", "WebFetch", "EnterWorktree"} {
		if !slices.Contains(permission.SplitList(s.Flags.Tools...), name) {
			rule, _ := permission.ParseRule(name, permission.Deny, permission.Source{Name: "--restricted"}) // It is well formed.
			rules = append(rules, rule)
		}
	}
	return rules
}

func (s *Setup) rules(behavior permission.Behavior, key settings.Key, flag string, values []string) ([]permission.Rule, error) {
	var rules []permission.Rule
	for _, text := range permission.SplitList(values...) {
		rule, err := permission.ParseRule(text, behavior, permission.Source{Name: flag})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		rules = append(rules, rule)
	}
	var source permission.Source
	for _, e := range s.Settings.Entries(key) {
		if source.Name != e.File.Path { // Its links are followed once, not for each rule.
			source = permission.Source{Name: e.File.Path, Anchor: resolve(e.File.Anchor)}
		}
		rule, err := parseEntry(e, behavior, source)
		if err == nil {
			rules = append(rules, rule)
		} else if behavior != permission.Allow {
			return nil, fmt.Errorf("the settings cannot be used: %w", err)
		}
	}
	return rules, nil
}

func parseEntry(e settings.Entry, behavior permission.Behavior, source permission.Source) (permission.Rule, error) {
	rule, err := permission.ParseRule(e.Text(), behavior, source)
	if err != nil {
		return rule, fmt.Errorf("%s: line %d: %w", e.File.Path, e.Line, err)
	}
	return rule, nil
}

// ruleNotices names the allow rules that are not used. To skip one lets nothing
// through, so unlike a broken deny it does not stop the start.
func (s *Setup) ruleNotices() []string {
	var notices []string
	for _, e := range s.Settings.Entries(settings.Allow) {
		if _, err := permission.ParseRule(e.Text(), permission.Allow, permission.Source{}); err != nil {
			notices = append(notices, fmt.Sprintf("%s: line %d: %v. It is skipped.", e.File.Path, e.Line, err))
		}
	}
	if len(s.Flags.AllowedTools) > 0 && s.Settings.Bool(settings.ManagedRulesOnly, false) {
		notices = append(notices, "--allowedTools is ignored: the managed settings have "+string(settings.ManagedRulesOnly)+".")
	}
	if err := s.CheckMode(permission.Auto); err != nil && cmp.Or(s.Flags.PermissionMode, s.Settings.Text(settings.DefaultMode)) == string(permission.Auto) {
		notices = append(notices, fmt.Sprintf("The session starts in the default mode: %v.", err))
	}
	return notices
}

// EditSettings changes the file of a scope. A local file that it creates is
// kept out of git, since it holds one person's choices.
func (w *Workspace) EditSettings(scope settings.Scope, change func(*settings.Editor) error) (path string, err error) {
	path = w.Sources.Path(scope)
	_, missing := os.Stat(path)
	if err := settings.Edit(path, w.Home.Own("locks"), change); err != nil {
		return path, err
	}
	if scope == settings.Local && missing != nil && w.Repo != nil {
		if err := w.Repo.Exclude("**/.claude/settings.local.json"); err != nil {
			return path, fmt.Errorf("%s was saved, but git could not be told to ignore it: %w", path, err)
		}
	}
	return path, nil
}

// AddRules adds rules to a settings file, unless one is malformed.
func AddRules(file *settings.Editor, behavior permission.Behavior, rules ...string) error {
	for _, rule := range rules {
		if _, err := permission.ParseRule(rule, behavior, permission.Source{}); err != nil {
			return err
		}
	}
	return file.Add(settings.Key("permissions."+behavior), rules...)
}

// RemoveRule takes a rule out of all three lists of a file, and reports whether it was in any.
func RemoveRule(file *settings.Editor, rule string) bool {
	return cmp.Or(file.Remove(settings.Allow, rule), file.Remove(settings.Ask, rule), file.Remove(settings.Deny, rule))
}

// Folder resolves the path of a folder that must exist, against the folder in which the session starts.
func (w *Workspace) Folder(path, what string) (string, error) {
	return folder(w.abs(path, w.Root), what)
}

// ownSettings lists what a call must not change unasked, even in bypass mode.
func (s *Setup) ownSettings() []string {
	paths := []string{s.Sources.ManagedDir, s.Sources.UserFile, s.Sources.Path(settings.Project), s.Sources.Path(settings.Local),
		s.Home.Own(), s.TrustStore.ClaudePath()}
	if s.Sources.FlagFile != "" {
		paths = append(paths, s.Sources.FlagFile)
	}
	return paths
}

// MemoryDir returns the folder of the project's auto memory, or "" if that is off.
func (s *Setup) MemoryDir() string {
	if s.Flags.Bare || !s.Settings.Bool(settings.AutoMemory, true) || s.Env.IsSet("CLAUDE_CODE_DISABLE_AUTO_MEMORY") {
		return ""
	}
	return resolve(s.abs(cmp.Or(s.Settings.Text(settings.AutoMemoryDir), filepath.Join(s.Home.Project(s.TrustKey), "memory")), string(s.Home)))
}

// PlanFile returns the file in which a session's plan is written.
func (s *Setup) PlanFile(sessionID string) string {
	return filepath.Join(resolve(s.abs(cmp.Or(s.Settings.Text(settings.PlansDirectory), s.Home.Plans()), s.Root)), sessionID+".md")
}

// Explain says what a session would do with a call that is written like a rule.
func (s *Setup) Explain(config permission.Config, text string) (permission.Explanation, error) {
	call, err := permission.ParseCall(text, func(path string) string { return s.abs(path, s.Root) })
	if err != nil {
		return permission.Explanation{}, err
	}
	config.AllowSandboxed, config.MemoryDir, config.Readable = s.SandboxApproves(), s.MemoryDir(), []string{s.MemoryDir()}
	policy := permission.NewPolicy(config, permission.RealDisk{})
	if call.Effect.Kind == effect.Shell && s.SandboxEnabled() {
		boxConfig := s.SandboxConfig()
		boxConfig.Rules = func() sandbox.Rules { return s.SandboxRules(policy) }
		boxConfig.Warn = func(sandbox.Report) {}
		box := sandbox.New(boxConfig)
		defer box.Close()
		plan, err := box.Plan(call.Effect.InBash(), s.Root, false)
		if err != nil {
			return permission.Explanation{}, err
		}
		call.Effect.Sandboxed = plan.Whole
	}
	return policy.Explain(call), nil
}
