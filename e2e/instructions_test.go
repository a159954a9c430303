package e2e

import (
	"bytes"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rein/rein/internal/scripted"
)

// autoMemory returns the path of a file in the project's auto memory.
func (w *world) autoMemory(name string) string {
	return filepath.Join(w.path("~/.claude/projects"), regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(w.project, "-"), "memory", name)
}

// wantMarks checks every word of the form MARK-x in a request, in order.
func wantMarks(t *testing.T, request *scripted.Request, want ...string) {
	t.Helper()
	var got []string
	for _, match := range regexp.MustCompile(`MARK-(\w+)`).FindAllSubmatch(request.Raw, -1) {
		got = append(got, string(match[1]))
	}
	if !slices.Equal(got, want) || strings.Contains(request.System.Text(), "MARK-") {
		t.Errorf("the request holds %q, want %q among its messages", got, want)
	}
}

func TestInstructionHierarchyAndItsSettings(t *testing.T) {
	w := newWorld(t)
	w.write("~/.claude/CLAUDE.md", "MARK-user")
	w.write("CLAUDE.md", "MARK-project @docs/a.md `@docs/b.md`\n<!-- MARK-comment -->")
	w.write("docs/a.md", "MARK-import")
	w.write("docs/b.md", "MARK-code")
	w.write("AGENTS.md", "MARK-agents")
	w.write(".claude/rules/a.md", "MARK-rule")
	w.write("CLAUDE.local.md", "MARK-local")
	w.write(filepath.Join(w.outside, "CLAUDE.md"), "MARK-added")
	first := func(flags ...string) *scripted.Request { return w.run(steps(), flags...).ok().model.Requests()[0] }
	wantMarks(t, first("--add-dir", w.outside), "user", "project", "import", "rule", "local")
	wantMarks(t, first("--setting-sources", "user,local"), "user", "local")
	wantMarks(t, first("--bare"))
	w.settings(`{"claudeMdExcludes": ["**/project/CLAUDE*.md"]}`)
	w.env["CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD"] = "1"
	wantMarks(t, first("--add-dir", w.outside), "user", "agents", "rule", "added")
}

func TestImportsKeepToTrustAndReadRules(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", "@~/notes.md @.env")
	w.write("~/notes.md", "MARK-outside")
	w.write(".env", "MARK-hidden")
	w.settings(`{"permissions": {"deny": ["Read(.env)"]}}`)
	r := w.run(steps()).ok()
	wantMarks(t, r.model.Requests()[0])
	contains(t, r.stdout.String()+r.stderr.String(), "--trust", "a Read rule")
	wantMarks(t, w.run(steps(), "--trust").ok().model.Requests()[0], "outside")
}

func TestTouchedInstructionsAreAppendedOnceAcrossResume(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", "MARK-old")
	w.write("api/CLAUDE.md", "MARK-api")
	w.write("web/CLAUDE.md", "MARK-web")
	w.write(".claude/rules/go.md", "---\npaths: *.go\n---\nMARK-go")
	source := w.write("api/a.go", "package a")
	requests := w.run(steps(read(source), write(w.path("web/a.js"), "1")), "--permission-mode", "acceptEdits").ok().model.Requests()
	wantMarks(t, requests[0], "old")
	wantMarks(t, requests[1], "old", "api", "go")
	wantMarks(t, requests[2], "old", "api", "go", "web")
	if requests[0].Prefix(1) != requests[2].Prefix(1) {
		t.Error("the prefix changed")
	}
	w.write("CLAUDE.md", "MARK-new")
	last := w.run(steps(read(source)), "--continue").ok().model.Requests()[1]
	if wantMarks(t, last, "old", "api", "go", "web", "new"); bytes.Count(last.Raw, []byte("MEMORY.md")) != 1 {
		t.Error("the account of memory was not given exactly once")
	}
}

func TestMentionsGoThroughTheGate(t *testing.T) {
	w := newWorld(t)
	w.write("a b.txt", "MARK-whole")
	w.write("lines.txt", "MARK-1\nMARK-2\nMARK-3\n")
	w.write("dir/MARK-entry", "")
	w.write(".env", "MARK-hidden")
	w.settings(`{"permissions": {"deny": ["Read(.env)"]}}`)
	r := w.exec(steps(), "-p", `See @"a b.txt", @lines.txt#L2, @dir/ and @.env. Add @types/node.`).ok()
	wantMarks(t, r.model.Requests()[0], "whole", "2", "entry")
	if contains(t, r.stderr.String(), ".env is not attached"); strings.Contains(r.stderr.String(), "types") {
		t.Errorf("a word that is no file got a notice: %s", &r.stderr)
	}
}

func TestAutoMemoryIsKeptAndLoaded(t *testing.T) {
	w := newWorld(t)
	if first := w.run(steps()).ok().model.Requests()[0]; !first.Has(w.autoMemory("")) || w.exists(w.autoMemory("")) {
		t.Error("the folder must be named, and not yet made")
	}
	save := write(w.autoMemory("MEMORY.md"), "- MARK-index\n")
	w.run(steps(save)).ok().succeeded(save)
	wantMarks(t, w.run(steps()).ok().model.Requests()[0], "index")
	w.env["CLAUDE_CODE_DISABLE_AUTO_MEMORY"] = "1"
	wantMarks(t, w.run(steps()).ok().model.Requests()[0])
}

func TestTopicFilesAreChosenOffTheCriticalPath(t *testing.T) {
	w := newWorld(t)
	w.write(w.autoMemory("deploy.md"), "---\ndescription: How to deploy\n---\nMARK-deploy")
	w.write(w.autoMemory("other.md"), "---\ndescription: Something else\n---\nMARK-other")
	asked := make(chan struct{})
	w.side = func(request *scripted.Request) reply {
		if !strings.Contains(request.Model, "haiku") || !request.Has("How to deploy") {
			t.Errorf("the scan was %.1000s", request.Raw)
		}
		return reply{scripted.Do(func(ctx context.Context) {
			select {
			case <-asked:
			case <-ctx.Done():
			}
		}), scripted.Say("deploy.md")}
	}
	// Nothing shows when rein has the answer, so the turn lasts until a request holds it.
	var r *run
	source, release := w.write("a.txt", "a"), sync.OnceFunc(func() { close(asked) })
	var turn script
	for range 50 {
		turn = append(turn, reply{scripted.Do(func(context.Context) {
			if release(); !slices.ContainsFunc(r.model.Requests(), func(q *scripted.Request) bool { return q.Has("MARK-") }) {
				time.Sleep(200 * time.Millisecond)
			}
		}), read(source)})
	}
	r = w.prepare(append(turn, steps()...), "-p", "Deploy it.")
	requests := r.start().wait().ok().model.Requests()
	wantMarks(t, requests[0])
	wantMarks(t, requests[len(requests)-1], "deploy")
}

func TestSettingsAboutGitShapeTheSystemPrompt(t *testing.T) {
	w := newWorld(t)
	w.sh("git init -q && git commit -q --allow-empty -m FIRST-COMMIT")
	w.settings(`{"attribution": {"commit": "BY-USER", "pr": "PR-USER"}}`)
	first := func(args ...string) *scripted.Request { return w.run(steps(), args...).ok().model.Requests()[0] }
	has(t, first(), []string{"FIRST-COMMIT", "BY-USER", "PR-USER"})
	has(t, first("--settings", `{"attribution": {"commit": ""}, "includeGitInstructions": false}`), []string{"PR-USER"}, "FIRST-COMMIT", "BY-USER")
	w.env["CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS"] = "1"
	has(t, first("--settings", `{"attribution": false}`), nil, "FIRST-COMMIT", "End each")
}
