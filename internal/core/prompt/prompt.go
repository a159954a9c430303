// Package prompt assembles the system prompt. It is made once for a context and
// then frozen, since it starts the cached prefix of every request.
package prompt

import (
	"cmp"
	_ "embed" // for the instructions
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/git"
)

//go:embed system.md
var instructions string

//go:embed lean.md
var leanInstructions string

// Environment is what the model is told about where it works.
type Environment struct {
	Dir       string
	AddedDirs []string
	Date      time.Time
	// Platform is empty for this machine's.
	Platform string
	// Repo is nil outside a repository.
	Repo   *git.Repo
	Status git.Status
	// Project and Notes are further facts, a sentence each. Notes are told again on a resume.
	Project, Notes []string
	// NoCoding leaves out the [Coding] section, for an output style that has other work in mind.
	NoCoding bool
	// Lean asks for as few words as will do, for a small window.
	Lean bool
	// Apart keeps all this out of the system prompt. The caller then tells the model what [Environment.Describe] returns.
	Apart bool
}

// System returns the parts of the system prompt, the most widely shared first.
// A replacement stands in for both the instructions and the environment.
func System(env Environment, replacement *string, addition string) []string {
	parts := []string{strings.TrimSpace(instructions), env.Describe(), addition}
	if env.NoCoding {
		parts[0] = withoutCoding()
	} else if env.Lean {
		parts[0] = strings.TrimSpace(leanInstructions)
	}
	if env.Apart {
		parts[1] = ""
	}
	if replacement != nil {
		parts = []string{*replacement, addition}
	}
	return slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" })
}

// Coding returns the section of the instructions on how to write software.
func Coding() string {
	const heading = "# How to work\n"
	_, rest, _ := strings.Cut(instructions, heading)
	section, _, _ := strings.Cut(rest, "\n\n# ")
	return heading + section
}

func withoutCoding() string {
	return strings.TrimSpace(strings.Replace(instructions, Coding()+"\n\n", "", 1))
}

// CodingIn reports whether a system prompt has the [Coding] section, or was made
// without it. Of a replacement, neither is true.
func CodingIn(system []string) (has, leftOut bool) {
	return len(system) > 0 && strings.Contains(system[0], Coding()), len(system) > 0 && system[0] == withoutCoding()
}

// Resumed tells the model what may have changed while its session was stored.
func (e Environment) Resumed() string {
	text := fmt.Sprintf("The session was resumed on %s, in %s. Background jobs from before have ended, and files may have changed.", e.Date.Format(time.DateOnly), e.Dir)
	return strings.Join(append([]string{text}, e.Notes...), "\n")
}

// Heading starts what [Environment.Describe] returns.
const Heading = "# Environment, as the session began\n"

// Describe returns the part of a system prompt that tells of the environment.
func (e Environment) Describe() string {
	var b strings.Builder
	fmt.Fprintf(&b, Heading+"Working folder: %s\n", e.Dir)
	if len(e.AddedDirs) > 0 {
		fmt.Fprintf(&b, "Other working folders: %s\n", strings.Join(e.AddedDirs, ", "))
	}
	fmt.Fprintf(&b, "Platform: %s\nDate: %s\n", cmp.Or(e.Platform, runtime.GOOS+"/"+runtime.GOARCH), e.Date.Format(time.DateOnly))
	for _, note := range slices.Concat(e.Project, e.Notes) {
		fmt.Fprintln(&b, note)
	}
	if e.Repo == nil {
		return b.String() + "Not a git repository."
	}
	fmt.Fprintf(&b, "Git repository: %s, on branch %s\n", e.Repo.Root, e.Repo.Branch())
	if e.Lean {
		return strings.TrimSpace(b.String())
	}
	switch {
	case e.Status.Cut:
		fmt.Fprintf(&b, "Uncommitted changes:\n%s\n(and more: run git status)\n", e.Status.Changes)
	case e.Status.Changes != "":
		fmt.Fprintf(&b, "Uncommitted changes:\n%s\n", e.Status.Changes)
	case e.Status.Known:
		fmt.Fprintln(&b, "No uncommitted changes.")
	}
	if e.Status.Commits != "" {
		fmt.Fprintf(&b, "Latest commits:\n%s\n", e.Status.Commits)
	}
	return strings.TrimSpace(b.String())
}
