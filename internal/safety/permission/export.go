package permission

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/rein/rein/internal/safety/bash"
)

// This file gives the sandbox what it needs of the rules.

// A PathGlob is a Read or Edit rule as a glob that starts in a folder.
type PathGlob struct {
	Folder, Glob string
	// Matches judges a path as the rule does, with its exceptions and its blindness to case.
	Matches func(path string) bool
}

// DeniedReads returns the Read deny rules that name paths.
func (p *Policy) DeniedReads() []PathGlob { return p.deny.reads.globs(p.Places) }

// DeniedEdits returns the Edit deny rules that name paths.
func (p *Policy) DeniedEdits() []PathGlob { return p.deny.edits.globs(p.Places) }

// AllowedEdits returns the Edit allow rules that name paths.
func (p *Policy) AllowedEdits() []PathGlob { return p.allow.edits.globs(p.Places) }

func (p *pathRules) globs(at Places) (globs []PathGlob) {
	for _, r := range p.rules {
		folder, glob, anyDepth := anchor(r.pattern, r.Source, p.restricts, at)
		if glob = path.Clean(glob); anyDepth {
			glob = "**/" + glob
		}
		globs = append(globs, PathGlob{folder, glob, func(file string) bool { return r.matches(slashed(file, p.restricts)) }})
	}
	return globs
}

// Domain returns the pattern of a rule such as WebFetch(domain:example.com).
func (r *Rule) Domain() (pattern string, ok bool) {
	pattern, ok = strings.CutPrefix(r.specifier, "domain:")
	return strings.TrimSpace(pattern), ok && r.tool == "WebFetch"
}

// OnlyRuns reports whether every part of a command fits one of the patterns,
// which are specifiers of Bash rules, and the shell does nothing besides: it
// changes no folder, substitutes no output and opens no file.
func OnlyRuns(patterns []string, command string, at bash.Place) bool {
	if len(patterns) == 0 {
		return false
	}
	var rules commandRules
	for _, pattern := range patterns {
		rules.allow(&Rule{tool: "Bash", specifier: strings.TrimSpace(pattern)})
	}
	script, err := bash.Analyze(command, at)
	if err != nil || script.Opaque != "" || len(script.Parts) == 0 || substitutes(command) {
		return false
	}
	return !slices.ContainsFunc(script.Parts, func(part bash.Part) bool {
		return len(part.Words) == 0 || rules.first(wordsOf(&part)) == nil || slices.Contains([]string{"cd", "pushd", "popd"}, filepath.Base(part.Words[0])) ||
			slices.ContainsFunc(part.Files, func(file bash.File) bool { return file.Redirect })
	})
}

func substitutes(command string) (found bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return true
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			found = true
		}
		return !found
	})
	return found
}
