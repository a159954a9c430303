package briefing

import (
	"slices"
	"strings"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/state/memory"
)

// A Load says that an instruction file has come to apply.
type Load struct {
	Path string
	// Owner is Managed, User, Project or Local, for rules and imports too.
	Owner memory.Kind
	// Reason is session_start, compact, nested_traversal, path_glob_match or include.
	Reason string
	// Globs are a rule's, if it has any.
	Globs []string
	// Trigger is the file whose use brought it, and Parent the one that imports it.
	Trigger, Parent string
}

// announce tells [Config.Loaded] of files that were read together.
func (b *Briefing) announce(files []memory.File, reason, trigger string) {
	if b.config.Loaded == nil {
		return
	}
	for _, f := range files {
		load := Load{Path: f.Path, Owner: b.ownerOf(f, files), Reason: reason, Trigger: trigger, Parent: f.Parent}
		if f.Kind == memory.Rule && f.Scope != "" && !strings.ContainsAny(f.Scope[len(f.Scope)-1:], `/\`) {
			if load.Globs = strings.Split(f.Scope, ", "); trigger != "" {
				load.Reason = "path_glob_match"
			}
		} else if f.Kind == memory.Import {
			load.Reason = "include"
		}
		if f.Text != "" && f.Path != memory.ManagedSetting {
			b.config.Loaded(load)
		}
	}
}

func (b *Briefing) ownerOf(f memory.File, files []memory.File) memory.Kind {
	if f.Kind != memory.Rule && f.Kind != memory.Import {
		return f.Kind
	}
	// A file comes after the one that imports it.
	if i := slices.IndexFunc(files, func(other memory.File) bool { return other.Path == f.Parent }); i >= 0 {
		return b.ownerOf(files[i], files[:i])
	}
	if _, ok := fspath.Below(b.config.ConfigDir, f.Path); ok {
		return memory.User
	}
	return memory.Project
}
