package setup

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/safety/bash"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/safety/sandbox"
	"github.com/rein/rein/internal/safety/sandbox/proxy"
	"github.com/rein/rein/internal/state/settings"
)

// SandboxEnabled reports whether the sandbox was asked for.
func (s *Setup) SandboxEnabled() bool {
	return s.Flags.Sandbox || s.Settings.Bool(settings.SandboxEnabled, false)
}

// SandboxApproves reports whether commands that are wholly confined need no
// approval. An untrusted project may confine commands, but cannot approve them.
func (s *Setup) SandboxApproves() bool {
	// The sandbox lets commands read outside the working folders.
	if !s.SandboxEnabled() || !s.Settings.Bool(settings.SandboxAutoAllow, true) || s.Settings.Bool(settings.BlockReads, false) {
		return false
	}
	if s.Flags.Sandbox || !s.Settings.Entries(settings.SandboxEnabled)[0].File.Scope.OfProject() || s.Trusted() {
		return true
	}
	// The project's value may only repeat the user's.
	sources := s.Sources
	if sources.Only != nil && !slices.Contains(sources.Only, settings.User) {
		return false
	}
	sources.Only = []settings.Scope{settings.User}
	users, err := settings.Load(sources)
	return err == nil && users.Bool(settings.SandboxEnabled, false)
}

// SandboxConfig returns the sandbox's surroundings. Its functions are left to the caller.
func (s *Setup) SandboxConfig() sandbox.Config {
	return sandbox.Config{Env: s.Env, StateDir: s.Home.Own("sandbox")}
}

// SandboxRules joins the sandbox's settings with a policy's folders and rules.
func (s *Setup) SandboxRules(policy *permission.Policy) sandbox.Rules {
	return s.CompleteSandbox(s.SandboxSettings(policy), policy)
}

// SandboxSettings returns the part of the rules that is plain data, and so can be sent to a worker.
func (s *Setup) SandboxSettings(policy *permission.Policy) sandbox.Rules {
	is, list := s.Settings.Bool, s.Settings.List
	// On a worker, ~ is the home there. It may also lead into the project here, and so into its copy.
	inEitherHome := func(key settings.Key) []sandbox.Pattern {
		if policy.OwnHome == "" {
			return s.patterns(key, policy.Home)
		}
		return slices.Concat(s.patterns(key, policy.Home), s.patterns(key, policy.OwnHome))
	}
	rules := sandbox.Rules{
		Enabled:     s.SandboxEnabled(),
		Required:    is(settings.SandboxRequired, false),
		AllowEscape: is(settings.SandboxEscapes, true),
		Excluded:    list(settings.SandboxExcluded),
		HostProc:    is(settings.SandboxWeakNested, false),

		Folders:    s.sandboxFolders(policy),
		AllFiles:   is(settings.SandboxNoFiles, false),
		AllowWrite: s.patterns(settings.SandboxAllowWrite, policy.Home),
		DenyWrite:  inEitherHome(settings.SandboxDenyWrite),
		AllowRead:  inEitherHome(settings.SandboxAllowRead),
		DenyRead:   inEitherHome(settings.SandboxDenyRead),
		Secrets:    inEitherHome(settings.SandboxSecretFile),
		SecretVars: list(settings.SandboxSecretVars),

		Hosts:        s.sandboxHosts(policy),
		AllSockets:   is(settings.SandboxAllSockets, false),
		LocalBinding: is(settings.SandboxBinding, false),
	}
	if policy.OwnHome != "" { // The copy may lie in a folder that is denied, where the project does not.
		rules.AllowRead = append(rules.AllowRead, sandbox.Paths(policy.Tree)...)
	}
	for _, e := range s.Settings.Entries(settings.SandboxSockets) {
		rules.Sockets = append(rules.Sockets, s.abs(e.Text(), e.File.Anchor))
	}
	return rules
}

// CompleteSandbox adds to the sandbox's settings a policy's rules about files, and this machine's own files.
func (s *Setup) CompleteSandbox(rules sandbox.Rules, policy *permission.Policy) sandbox.Rules {
	excluded := rules.Excluded
	rules.Excludes = func(command, dir string) bool {
		return permission.OnlyRuns(excluded, command, bash.Place{Dir: dir, Home: policy.Home})
	}
	if rules.AllowWrite = slices.Concat(rules.AllowWrite, rulePatterns(policy.AllowedEdits())); policy.BlockWritesOutside {
		rules.AllowWrite = nil
	}
	rules.DenyWrite = slices.Concat(rules.DenyWrite, rulePatterns(policy.DeniedEdits()), sandbox.Paths(policy.Settings...), sandbox.Paths(s.homes()...))
	rules.AllowRead = slices.Clip(rules.AllowRead)
	rules.DenyRead = slices.Concat(rules.DenyRead, rulePatterns(policy.DeniedReads()))
	rules.Secrets = slices.Concat(rules.Secrets, sandbox.Paths(s.credentials()...))
	mirrorRules(&rules, policy.Copies)
	return rules
}

// sandboxFolders returns the working folders. Those of the settings are given
// as they were written, so that the sandbox sees any link on the way.
func (s *Setup) sandboxFolders(policy *permission.Policy) []string {
	folders := slices.Concat([]string{policy.WorkDir()}, policy.Added)
	for _, dir := range s.Settings.List(settings.AdditionalDirs) {
		dir = s.abs(dir, s.Root)
		if i := slices.Index(folders, resolve(dir)); i > 0 {
			folders[i] = dir
		}
	}
	return folders
}

// homes returns rein's home, and Claude Code's usual one even if that is another.
func (s *Setup) homes() []string {
	if s.userHome() == "" {
		return []string{string(s.Home)}
	}
	return []string{string(s.Home), filepath.Join(s.userHome(), ".claude")}
}

// credentials lists the files in which rein or Claude Code may keep a key.
func (s *Setup) credentials() []string {
	paths := []string{s.Home.Own()}
	for _, home := range s.homes() {
		state := filepath.Join(filepath.Dir(home), ".claude.json")
		paths = append(paths, state, state+".backup")
		for _, name := range []string{".credentials.json", ".claude.json", ".claude.json.backup", "backups"} {
			paths = append(paths, filepath.Join(home, name))
		}
	}
	if slices.ContainsFunc(s.Settings.Entries(settings.Env), func(e settings.Entry) bool {
		return e.File.Scope == settings.User && (slices.Contains(s.keyVariables(), e.Name) || slices.Contains(s.Settings.List(settings.SandboxSecretVars), e.Name))
	}) || slices.ContainsFunc(s.Settings.Entries(settings.Providers), func(e settings.Entry) bool { return e.File.Scope == settings.User && withoutHeaders(e) != e.Value }) {
		paths = append(paths, s.Sources.UserFile)
	}
	return paths
}

// patterns reads a list of paths. Unlike in a rule, /path is absolute.
func (s *Setup) patterns(key settings.Key, home string) (patterns []sandbox.Pattern) {
	for _, e := range s.Settings.Entries(key) {
		folder, glob := resolve(e.File.Anchor), e.Text()
		if glob == "~" || strings.HasPrefix(glob, "~/") {
			folder, glob = home, "."+glob[1:]
		} else if strings.HasPrefix(glob, "/") {
			folder = "/"
		}
		if glob != "" && folder != "" {
			patterns = append(patterns, sandbox.Glob(folder, glob))
			if path := filepath.Join(folder, glob); strings.ContainsAny(glob, "[{") && fspath.Exists(path) { // A name such as [id].
				patterns = append(patterns, sandbox.Paths(path)...)
			}
		}
	}
	return patterns
}

func rulePatterns(globs []permission.PathGlob) (patterns []sandbox.Pattern) {
	for _, glob := range globs {
		pattern := sandbox.Glob(glob.Folder, glob.Glob)
		pattern.Matches = glob.Matches
		patterns = append(patterns, pattern)
	}
	return patterns
}

func (s *Setup) sandboxHosts(policy *permission.Policy) proxy.Rules {
	managedOnly := s.Settings.Bool(settings.SandboxManagedNet, false)
	allow := slices.DeleteFunc(slices.Clone(policy.Allow), func(r permission.Rule) bool {
		return managedOnly && !strings.HasPrefix(r.Source.Name, s.Sources.ManagedDir+string(filepath.Separator))
	})
	return proxy.Rules{
		Deny:   append(s.Settings.List(settings.SandboxNoDomains), domains(policy.Deny)...),
		Ask:    domains(policy.Ask),
		Allow:  append(s.Settings.List(settings.SandboxDomains), domains(allow)...),
		Strict: managedOnly || s.Settings.Bool(settings.SandboxStrict, false),
	}
}

func domains(rules []permission.Rule) (patterns []string) {
	for _, rule := range rules {
		if pattern, ok := rule.Domain(); ok {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// CheckSandbox reports how well a sandbox can enforce the settings as they stand.
func (s *Setup) CheckSandbox(box *sandbox.Sandbox) (sandbox.Report, error) {
	config, err := s.Permissions()
	if err != nil {
		return sandbox.Report{}, err
	}
	return box.Check(s.SandboxRules(permission.NewPolicy(config, permission.RealDisk{}))), nil
}

// SandboxNotices names what does not work as the sandbox's settings might suggest.
func (s *Setup) SandboxNotices() (notices []string) {
	switch {
	case s.SandboxApproves() || !s.Settings.Bool(settings.SandboxAutoAllow, true):
	case s.Settings.Bool(settings.BlockReads, false):
		notices = append(notices, "Sandboxed commands still need approval, since "+string(settings.BlockReads)+" is set and the sandbox allows such reads.")
	default:
		notices = append(notices, "Sandboxed commands still need approval, since only this untrusted folder's settings enable the sandbox. Pass --sandbox or --trust.")
	}
	if runtime.GOOS == "linux" && len(s.Settings.Entries(settings.SandboxSockets)) > 0 && !s.Settings.Bool(settings.SandboxAllSockets, false) {
		notices = append(notices, string(settings.SandboxSockets)+" opens nothing on Linux, where only "+string(settings.SandboxAllSockets)+" does.")
	}
	return notices
}

// diagnoseSandbox tries the sandbox, if the settings ask for it.
func (s *Setup) diagnoseSandbox() Check {
	if !s.SandboxEnabled() {
		return Check{"sandbox", Good, "off; --sandbox or " + string(settings.SandboxEnabled) + " turns it on"}
	}
	box := sandbox.New(s.SandboxConfig())
	defer box.Close()
	switch report, err := s.CheckSandbox(box); {
	case err != nil:
		return Check{"sandbox", Note, "not checked, since the rules cannot be used"}
	case len(report.Gaps) == 0:
		return Check{"sandbox", Good, report.String()}
	case s.Settings.Bool(settings.SandboxRequired, false):
		return Check{"sandbox", Broken, report.String()}
	default:
		return Check{"sandbox", Note, report.String()}
	}
}
