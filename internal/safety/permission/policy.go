package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/safety/bash"
	"github.com/rein/rein/internal/safety/effect"
)

// Places are the folders that rules and modes refer to. All are absolute, with
// their links resolved.
type Places struct {
	// Root is the folder in which the session started.
	Root string
	Copies
	// Added are the other working folders.
	Added []string
	Home  string
	// OwnHome is set if Home is that of another machine. It is the user's on this one.
	OwnHome string
	// ConfigDir is rein's home.
	ConfigDir string
	// Settings are the files and folders from which rein takes its rules.
	Settings []string
	// Readable are the session's own folders, such as that of saved output.
	Readable []string
	// PlanFile may be written in plan mode.
	PlanFile string
	// MemoryDir is where the model keeps its notes, as Markdown files.
	MemoryDir string
}

// Config is all that a policy depends on, besides the disk.
type Config struct {
	Places
	Mode Mode
	// Within are the modes of those who started a subagent. What it does must pass in each.
	Within           []Mode
	Deny, Ask, Allow []Rule
	// Trusted reports whether the user trusts the workspace.
	Trusted func() bool
	// BlockReadsOutside and BlockWritesOutside refuse those in every mode.
	BlockReadsOutside, BlockWritesOutside bool
	// NoGrants is true if only the administrator's allow rules count, so that no
	// question offers any.
	NoGrants bool
	// NoQuestions refuses whatever would need the user.
	NoQuestions bool
	// AllowSandboxed spares the question for commands that run in the sandbox.
	AllowSandboxed bool
	// SandboxHidesReads is true if the sandbox enforces every Read deny rule, so
	// that a confined command need not name the files that it reads.
	SandboxHidesReads bool
}

// A Policy judges calls. It never changes, and is safe for concurrent use.
type Policy struct {
	Config
	disk             Disk
	deny, ask, allow *ruleSet
	folders          []string
	// ownSettings is Settings in lower case, with and without links resolved.
	ownSettings []string
	// standing counts the first of Allow, which come from files and flags rather than from the session.
	standing int
}

// NewPolicy compiles the rules.
func NewPolicy(config Config, disk Disk) *Policy {
	p := &Policy{
		Config:  config,
		disk:    disk,
		deny:    newRuleSet(config.Deny, true, config.Places, disk),
		ask:     newRuleSet(config.Ask, true, config.Places, disk),
		allow:   newRuleSet(config.Allow, false, config.Places, disk),
		folders: slices.Concat([]string{config.WorkDir()}, config.Added),
	}
	for _, path := range config.Settings {
		p.ownSettings = append(p.ownSettings, strings.ToLower(path), strings.ToLower(disk.Resolve(path)))
	}
	return p
}

// A Layer is one check on the way to a decision.
type Layer string

// A layer gives its answer, or nil if it has none.
type layer struct {
	name  Layer
	judge func(*Policy, *facts) *Decision
}

// layers lists the checks in order. The first answer is the decision, so
// nothing further down can lift a refusal or a question from above.
func layers() []layer {
	return []layer{
		{"deny rules", (*Policy).denyRules},
		{layerHooks, (*Policy).hookRefusal},
		{"working folders", (*Policy).blockedOutside},
		{"ask rules", (*Policy).askRules},
		{"unknown commands", (*Policy).unknowns},
		{"critical paths", (*Policy).criticalPaths},
		{layerPlan, (*Policy).planMode},
		{layerHooks, (*Policy).hooks},
		{"worktree", (*Policy).isolation},
		{"bypass", (*Policy).bypass},
		{"auto memory", (*Policy).memory},
		{"protected paths", (*Policy).protectedPaths},
		{"dangerous patterns", (*Policy).dangerousPatterns},
		{"sandbox", (*Policy).sandboxed},
		{"allow rules and mode", (*Policy).ordinary},
	}
}

// Decide judges a call. It changes nothing, and asks nobody.
func (p *Policy) Decide(call Call) Decision {
	f := p.gather(call)
	return p.within(f, p.judge(f))
}

func (p *Policy) judge(f *facts) Decision {
	for _, l := range layers() {
		if d := l.judge(p, f); d != nil {
			d.Layer = l.name
			return *d
		}
	}
	return Decision{Behavior: Deny, Reason: "no layer answered"}
}

// refusesQuestions returns why whatever would need the user is refused, or "".
func (p *Policy) refusesQuestions() string {
	switch {
	case p.IsIn(DontAsk):
		return "the mode is dontAsk"
	case p.NoQuestions:
		return "denyInsteadOfPrompting is set"
	}
	return ""
}

// DeniesTool reports whether every use of a tool is denied, so that the model
// should not be offered it.
func (p *Policy) DeniesTool(name string) bool { return p.deny.wholeTool(name) != nil }

// DeniesSkill reports whether a rule denies a skill that is given no arguments.
func (p *Policy) DeniesSkill(names *effect.SkillNames) bool {
	return slices.ContainsFunc(p.deny.byInput, func(r *Rule) bool { return r.tool == "Skill" && p.deny.matchesAnyName(r, nil, names) })
}

// Writes lists the paths that a shell command is known to write or remove.
func (p *Policy) Writes(e effect.Effect) []string {
	var paths []string
	for _, touches := range p.gather(Call{Effect: e}).byPart {
		destinations := map[string]bool{}
		for _, t := range touches {
			if t.Access == bash.Write && !t.Unknown {
				destinations[filepath.Dir(t.real())] = true
			}
		}
		for _, t := range touches {
			// cp a dir names both dir and dir/a, since dir may be no folder. If it is one, the rest of it is not touched.
			if t.writes() && !t.Filtered && !t.Unknown && (!destinations[t.real()] || !p.disk.IsFolder(t.real())) {
				paths = append(paths, t.paths...)
			}
		}
	}
	return paths
}

// Contains reports whether a path lies in a working folder.
func (p *Policy) Contains(path string) bool { return withinAny(p.disk.Resolve(path), p.folders) }

// Hides reports whether a rule keeps a file from being read unasked.
func (p *Policy) Hides(path string) bool {
	if len(p.deny.reads.rules)+len(p.ask.reads.rules) == 0 {
		return false
	}
	paths := slices.Compact([]string{path, p.disk.Resolve(path)})
	return p.deny.reads.first(paths...) != nil || p.ask.reads.first(paths...) != nil
}
