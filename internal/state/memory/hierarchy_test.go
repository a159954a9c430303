package memory

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rein/rein/internal/fspath"
)

// A disk has the session in home/repo/app.
type disk struct {
	t       *testing.T
	top     string
	config  Config
	notices []string
}

// newDisk takes names and contents in turn. A content that starts with "-> " is a link.
func newDisk(t *testing.T, files ...string) *disk {
	d := &disk{t: t, top: fspath.Real(t.TempDir())}
	d.config = Config{Root: d.path("home/repo/app"), TrustKey: d.path("home/repo"), Home: d.path("home"), ConfigDir: d.path("home/.claude"), ManagedDir: d.path("etc"),
		Trusted: func() bool { return false }, Hides: func(path string) bool { return strings.Contains(fspath.Real(path), "secret") },
		Notice: func(text string) { d.notices = append(d.notices, text) }}
	d.write(files...)
	return d
}

// path takes ./ for the session's folder.
func (d *disk) path(name string) string {
	if strings.HasPrefix(name, "./") {
		name = "home/repo/app/" + name
	}
	return filepath.Join(d.top, name)
}

func (d *disk) write(files ...string) {
	for ; len(files) > 0; files = files[2:] {
		path := d.path(files[0])
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, ok := strings.CutPrefix(files[1], "-> "); ok && err == nil {
			err = os.Symlink(d.path(target), path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(files[1]), 0o644)
		}
		if err != nil {
			d.t.Fatal(err)
		}
	}
}

// want checks the first word of each file.
func (d *disk) want(files []File, want string) {
	d.t.Helper()
	var words []string
	for _, f := range files {
		words = append(words, strings.Fields(f.Text)[0])
	}
	if got := strings.Join(words, " "); got != want {
		d.t.Errorf("loaded %q, want %q; notices: %q", got, want, d.notices)
	}
}

// start checks the files, and that there is one notice for each fragment.
func (d *disk) start(want string, notices ...string) *Loader {
	d.t.Helper()
	d.notices = nil
	loader, files := Start(d.config)
	d.want(files, want)
	for i, fragment := range notices {
		if i >= len(d.notices) || !strings.Contains(d.notices[i], fragment) {
			d.t.Errorf("notice %d lacks %q: %q", i, fragment, d.notices)
		}
	}
	if len(d.notices) > len(notices) {
		d.t.Errorf("too many notices: %q", d.notices)
	}
	return loader
}

func TestOrderSourcesAndExcludes(t *testing.T) {
	d := newDisk(t, "etc/CLAUDE.md", "managed", "home/.claude/CLAUDE.md", "user", "home/.claude/rules/a.md", "user-rule",
		"CLAUDE.md", "top", "home/repo/CLAUDE.local.md", "repo-local", "./CLAUDE.md", "project", "./.claude/CLAUDE.md", "dot",
		"./.claude/rules/b/c.md", "rule2", "./.claude/rules/a.md", "rule1", "./.claude/rules/a.txt", "no", "./CLAUDE.local.md", "local", "added/CLAUDE.md", "added")
	d.config.ManagedText, d.config.AddedDirs = "key", []string{d.path("added")}
	d.start("managed key user user-rule top repo-local project dot rule1 rule2 local added")
	d.config.SkipUser, d.config.SkipLocal = true, true
	d.start("managed key top project dot rule1 rule2 added")
	d.config.SkipProject, d.config.SkipLocal = true, false
	d.start("managed key repo-local local")
	d.config.SkipProject, d.config.Excludes = false, []string{"**/CLAUDE.md", "~/repo/app/.claude/rules/b/**", "["}
	d.start("managed key repo-local rule1 local")
}

func TestAgentsFilesStandIn(t *testing.T) {
	d := newDisk(t, "home/.claude/CLAUDE.md", "user", "home/.claude/AGENTS.md", "no", "home/repo/AGENTS.md", "repo @x.md", "home/repo/x.md", "import",
		"./.claude/AGENTS.md", "dot", "./.claude/rules/a.md", "rule", "./sub/AGENTS.md", "nested")
	d.want(d.start("user repo import dot rule").Touch(d.path("./sub/a.go")), "nested")
	d.write("home/CLAUDE.local.md", "local")
	d.want(d.start("user local rule").Touch(d.path("./sub/a.go")), "")
}

func TestImports(t *testing.T) {
	d := newDisk(t, "./CLAUDE.md", "0 @d/1.md @missing @d @code.py @twin.md", "./d/1.md", "1 @2.md @../CLAUDE.md", "./d/2.md", "2 @3.md", "./d/3.md", "3 @4.md",
		"./d/4.md", "4 @5.md", "./d/5.md", "5", "./twin.md", "-> ./d/1.md", "./code.py", "code\n@fixture", "./fixture", "no")
	d.start("0 1 code 2 3 4", "only 4 deep")
	d.write("./CLAUDE.md", "0 @d/1.md @d/4.md")
	d.start("0 1 4 2 5 3")
	d = newDisk(t, "home/.claude/CLAUDE.md", "-> dotfiles/c.md", "dotfiles/c.md", "user @near.md @~/far.md", "dotfiles/near.md", "near", "home/far.md", "far")
	d.start("user near far")
}

func TestOnlyATrustedProjectLeadsOutside(t *testing.T) {
	d := newDisk(t, "./CLAUDE.md", "project @../in.md @~/a.md @~/missing.md", "home/repo/in.md", "in", "home/a.md", "a",
		"./.claude/rules", "-> out/rules", "out/rules/r.md", "rule", "./CLAUDE.local.md", "-> out/b.md", "out/b.md", "b", "./link", "-> out", "out/CLAUDE.md", "nested")
	d.want(d.start("project in", "--trust", "--trust", "--trust").Touch(d.path("./link/x")), "")
	d.config.Trusted = func() bool { return true }
	d.want(d.start("project in a rule b").Touch(d.path("./link/x")), "nested")
}

func TestReadRulesHold(t *testing.T) {
	d := newDisk(t, "home/.claude/CLAUDE.md", "user @secret.md", "home/.claude/secret.md", "no", "./CLAUDE.md", "-> ./secret.md", "./secret.md", "no", "etc/CLAUDE.md", "managed")
	d.start("managed user", "Read rule", "Read rule")
	d.config.Hides = func(string) bool { return true }
	d.start("managed", "Read rule", "Read rule")
}

func TestNestedFilesAndPathRulesComeOnce(t *testing.T) {
	d := newDisk(t, "./a/CLAUDE.md", "a", "./a/b/CLAUDE.local.md", "b", "./a/.claude/rules/r.md", "---\npaths: /b/*.c\n---\nnested-rule", "./c/CLAUDE.md", "c",
		"home/.claude/rules/go.md", "---\npaths: *.go\n---\ngo @more.txt", "home/.claude/rules/more.txt", "more", "home/repo/other/CLAUDE.md", "no",
		"./.claude/rules/globs.md", "---\nglobs: x\n---\nalways", "./.claude/rules/typo.md", "---\npaths: '{a'\n---\nno")
	loader := d.start("always", "matches nothing")
	d.want(loader.Touch(d.path("home/repo/other/x.go")), "")
	d.want(loader.Touch(d.path("./a/b/x.c")), "a b nested-rule")
	d.want(loader.Touch(d.path("./a/b/x.go")), "go more")
	d.want(loader.Touch(d.path("./a/b/y.go")), "")
	d.write("alias", "-> ./c")
	d.want(loader.Touch(d.path("alias/CLAUDE.md")), "c")
}

func TestGlobs(t *testing.T) {
	for _, c := range []struct{ globs, matched, missed string }{
		{"*.ts", "a/b/c.ts", "a.tsx"},
		{"src/*.{ts,tsx}", "src/a.tsx", "x/src/a.ts"},
		{"./src/**", "src/a/b", "srcs/a"},
		{"/a.go", "a.go", "x/a.go"},
		{"docs/", "x/docs/a/b.md", "docs.md"},
		{"app/[id]/**", "app/[id]/page.tsx", "app/x/page.tsx"},
		{"*.go !*_test.go", "a.go", "a_test.go"},
		{"**/*.go", "a.go", "../a.go"},
	} {
		rule := pathRule{base: "/p", globs: strings.Fields(c.globs)}
		if !rule.covers(filepath.Join("/p", c.matched)) || rule.covers(filepath.Join("/p", c.missed)) {
			t.Errorf("%+v fails", c)
		}
	}
	if usable(strings.Repeat("{a,b}", 40)) {
		t.Error("a glob with 2^40 choices is usable")
	}
}

func TestOddFiles(t *testing.T) {
	d := newDisk(t, "./.claude/rules/1.md", "\xef\xbb\xbf---\r\nx: 1\r\n---\r\nbom\r\n", "./.claude/rules/2.md", "\xff\xfeu\x001\x006\x00",
		"./.claude/rules/3.md", "\xfe\xff\x00b\x00e", "./.claude/rules/4.md", "caf\xe9 with a stray NUL\x00", "./.claude/rules/5.md", "a\x00b",
		"./.claude/rules/6.md", strings.Repeat("x", maxFileBytes+1), "./.claude/rules/7.md", " \n", "./.claude/rules/loop", "-> ./.claude/rules",
		"./.claude/rules/self.md", "-> ./.claude/rules/self.md", "./CLAUDE.md/x", "a folder")
	d.start("bom u16 be caf\uFFFD", "4.md are lost: line 1", "not text", "larger than 4 MiB", "leads nowhere")
	d = newDisk(t, "./x", "", "home/.claude/CLAUDE.md", "user @/dev/zero")
	if exec.Command("mkfifo", d.path("./CLAUDE.md")).Run() != nil {
		t.Skip("there is no mkfifo")
	}
	d.start("user", "not a regular file", "not a regular file")
}

func TestARuleCountsAgainstTheLimitOnlyOnceItIsDue(t *testing.T) {
	d := newDisk(t, "./CLAUDE.local.md", "local", "./.claude/rules/z.md", "---\npaths: ./z/**/*.{ts,tsx}\n---\nlast")
	for i := range maxFiles {
		d.write(fmt.Sprintf("./.claude/rules/%d.md", i), "---\npaths: '*.go'\n---\nr")
	}
	loader := d.start("local")
	d.want(loader.Touch(d.path("./z/a.ts")), "last")
	d.want(loader.Touch(d.path("./a.go")), strings.TrimSpace(strings.Repeat("r ", maxFiles-2)))
	if len(d.notices) != 1 || !strings.Contains(d.notices[0], "no more than 500") {
		t.Errorf("notices: %q", d.notices)
	}
}

func TestLimits(t *testing.T) {
	d := newDisk(t)
	for i := range maxFiles + 5 {
		d.write(fmt.Sprintf("./.claude/rules/%d.md", i), "r")
	}
	d.start(strings.TrimSpace(strings.Repeat("r ", maxFiles)), "no more than 500")
	big := "big " + strings.Repeat("x", 3<<20)
	newDisk(t, "./CLAUDE.md", big, "./.claude/CLAUDE.md", big, "./CLAUDE.local.md", big).start("big big", "8 MiB in all")
}
