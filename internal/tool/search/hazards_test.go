//go:build unix

package search

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/tooltest"
)

func expect(t *testing.T, got tooltest.Result, want string) {
	t.Helper()
	if got.Text != want {
		t.Errorf("got:\n%.1000s\nwant:\n%s", got.Text, want)
	}
}

func expectPart(t *testing.T, got tooltest.Result, want string) {
	t.Helper()
	if !strings.Contains(got.Text, want) {
		t.Errorf("%q is not in:\n%.1000s", want, got.Text)
	}
}

func TestHiddenFilesLeaveNoTrace(t *testing.T) {
	const notice = "\n\n[Some files were left out by a permission rule.]"
	w := project(t, map[string]string{"open": "token\n", "vault/key": "token hush\n", "vault/locked": "token"})
	must(t, os.Chmod(w.Abs("vault/locked"), 0))
	must(t, os.Symlink("vault", w.Abs("door")))
	must(t, os.Symlink("vault/key", w.Abs("alias")))
	w.Hides = func(path string) bool { return strings.HasPrefix(path, w.Abs("vault")+"/") }

	expect(t, grep(t, w, content("token")), "open:1:token"+notice)
	expect(t, grep(t, w, input{"pattern": "token", "output_mode": "count"}), "open:1\n\nFound 1 total occurrence across 1 file."+notice)
	for _, path := range []string{"", "vault", "door", "alias", "vault/key", "vault/absent", "door/key"} {
		for _, pattern := range []string{"hush", "absent"} {
			expect(t, grep(t, w, input{"pattern": pattern, "path": path}), "No files found"+notice)
		}
	}
	for _, pattern := range []string{"key", "vault/*", "door/*", "vault/key/*"} {
		got := tooltest.Run(t.Context(), t, Glob(w), input{"pattern": pattern})
		if expect(t, got, "No files found"+notice); got.Details.(globDetails).TotalMatches != 0 {
			t.Errorf("%s: %+v", pattern, got.Details)
		}
	}
}

func TestLinksAndSpecialFiles(t *testing.T) {
	w := project(t, map[string]string{"dir/a": "needle\n", "two\nlines": "needle\n"})
	for name, target := range map[string]string{"dir/up": "..", "self": "self", "to-dir": "dir", "to-file": "dir/a", "zero": "/dev/zero"} {
		must(t, os.Symlink(target, w.Abs(name)))
	}
	for _, name := range []string{"fifo", ".gitignore", ".git/config", "dir/.git"} {
		must(t, syscall.Mkfifo(w.Abs(name), 0o644))
	}
	expect(t, grep(t, w, content("needle")), "dir/a:1:needle\n\"two\\nlines\":1:needle")
	expect(t, grep(t, w, content("needle", "path", "to-dir")), "to-dir/a:1:needle")
	expect(t, grep(t, w, content("needle", "path", "to-file")), "1:needle")
	expect(t, tooltest.Run(t.Context(), t, Glob(w), input{"pattern": "{a,fifo,to-file}"}), "dir/a\nto-file")
	for path, want := range map[string]string{"fifo": "is a pipe", "zero": "or a device", "self": "cannot be read"} {
		expectPart(t, grep(t, w, content("", "path", path)), want)
		expectPart(t, tooltest.Run(t.Context(), t, Glob(w), input{"pattern": "*", "path": path}), want)
	}
}

func TestUnreadableFilesAreReported(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root can read everything")
	}
	w := project(t, map[string]string{"a": "needle\n", "closed/b": "needle\n", "locked": "needle\n"})
	for _, name := range []string{"closed", "locked"} {
		must(t, os.Chmod(w.Abs(name), 0))
		t.Cleanup(func() { must(t, os.Chmod(w.Abs(name), 0o755)) })
	}
	expect(t, grep(t, w, content("needle")), "a:1:needle\n\n[Could not search closed (permission denied) and 1 more.]")
	expectPart(t, grep(t, w, content("needle", "path", "closed")), "cannot be read: permission denied")
}

func TestProc(t *testing.T) {
	dir := fmt.Sprintf("/proc/%d", os.Getpid())
	if !fspath.IsDir(dir) {
		t.Skip("there is no /proc")
	}
	got := tooltest.Run(t.Context(), t, Grep(project(t, nil)), content("^Pid:", "path", dir, "glob", "status pagemap mem !task !fd*"))
	expectPart(t, got, dir+"/status:")
}

func TestHugeFiles(t *testing.T) {
	head := strings.Repeat("text\n", 2000) + "needle\n"
	w := project(t, map[string]string{"a": "needle\n", "binary": "", "one-line": head, "z": "needle\n"})
	must(t, os.Truncate(w.Abs("binary"), 1<<34))
	must(t, os.Truncate(w.Abs("one-line"), 1<<34))
	expect(t, grep(t, w, content("needle")),
		"a:1:needle\none-line:2001:needle\nz:1:needle\n\n[Could not search one-line (stopped at a line of 32 MiB or more).]")
	expectPart(t, grep(t, w, input{"pattern": `needle\n`, "multiline": true}), "multiline is limited to files under 32 MiB")
}

func TestAMillionMatches(t *testing.T) {
	w := project(t, map[string]string{"f": strings.Repeat(strings.Repeat("x", 49)+"\n", 20_000)})
	for _, in := range []input{content("", "head_limit", 0), content(".", "-o", true, "head_limit", 0), content("x", "-C", 1e9, "head_limit", 1e9)} {
		expectPart(t, grep(t, w, in), "[There is more")
	}
	if got := grep(t, w, content("x")).Details.(grepDetails); *got.NumLines != defaultHeadLimit {
		t.Errorf("%d lines by default", *got.NumLines)
	}
	expectPart(t, grep(t, w, content("x", "offset", 19_999)), "f:20000:x")
}

func TestManyFiles(t *testing.T) {
	w := project(t, nil)
	first := tooltest.WriteFile(t, w, "0000", "needle\n")
	for i := 1; i <= filesPerRound; i++ {
		must(t, os.Link(first, w.Abs(fmt.Sprintf("%04d%s", i, strings.Repeat("-", 60)))))
	}
	expectPart(t, grep(t, w, input{"pattern": "needle", "head_limit": 0}), fmt.Sprintf("Found %d files", filesPerRound+1))
	expectPart(t, grep(t, w, content("needle", "offset", filesPerRound)), strconv.Itoa(filesPerRound)+"---")
}

// withRipgrep returns the same workspace with a script in the place of rg.
func withRipgrep(t *testing.T, w *tool.Workspace, script string) *tool.Workspace {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "rg"), []byte("#!/bin/sh\n"+script), 0o755))
	return withPath(w, dir+":"+w.Env().Get("PATH"))
}

func TestABrokenRipgrepIsMadeUpFor(t *testing.T) {
	w := project(t, map[string]string{"a": "needle\n", "b": "hay\n"})
	for _, script := range []string{"exit 2", "echo nonsense", "exec yes", `printf './b\0001\n'; kill -9 $$`} {
		expect(t, tooltest.Run(t.Context(), t, Grep(withRipgrep(t, w, script)), input{"pattern": "needle"}), "Found 1 file\na")
	}
	expect(t, tooltest.Run(t.Context(), t, Grep(withRipgrep(t, w, "exit 2")), content("needle")), "a:1:needle")
}

func TestTimeLimitKeepsResultsAndEndsRipgrep(t *testing.T) {
	t.Parallel()
	w := project(t, map[string]string{"a": "needle\n", "b": "needle\n"})
	pidFile := filepath.Join(t.TempDir(), "pid")
	w = withRipgrep(t, w, `echo $$ >'`+pidFile+`'; printf './a\0001\n'; exec sleep 60`)
	q, err := newQuery(w, grepInput{Pattern: "needle"})
	must(t, err)
	got := message.TextOf(runGrep(t.Context(), w, q, 3*time.Second).Content)
	if !strings.HasPrefix(got, "Found 1 file\na\n") || !strings.Contains(got, "results are partial") {
		t.Errorf("got %q", got)
	}
	text, err := os.ReadFile(pidFile)
	must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(t, err)
	if syscall.Kill(pid, 0) == nil {
		t.Error("rg is still running")
	}
}

func TestAStuckSearchIsGivenUp(t *testing.T) {
	t.Parallel()
	got := bounded(t.Context(), time.Millisecond, func(context.Context) tool.Result {
		<-t.Context().Done()
		return tool.Result{}
	})
	if !got.IsError || !strings.Contains(message.TextOf(got.Content), "did not answer") {
		t.Errorf("got %+v", got)
	}
}

func TestInterruption(t *testing.T) {
	w := project(t, map[string]string{"a": "needle\n"})
	for _, callee := range []tool.Tool{Glob(w), Grep(w)} {
		ctx, cancel := context.WithCancel(t.Context())
		w.Hides = func(string) bool { cancel(); return false }
		expect(t, tooltest.Run(ctx, t, callee, input{"pattern": "a"}), "The search was interrupted.")
	}
}
