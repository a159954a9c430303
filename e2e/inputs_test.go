package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/rein/rein/internal/scripted"
)

// typedFiles hold one file of each format that people write. Each leaves a mark on the requests.
var typedFiles = map[string]string{
	"~/.claude/settings.json":     "// Mine.\n{\"outputStyle\": \"terse\", \"autoMemoryDirectory\": \"~/memory\",\n\"permissions\": {\"deny\": [\"Read(user/**)\"]}}\n",
	".claude/settings.json":       "// Ours.\n{\"permissions\": {\"deny\": [\"Read(café/**)\"]}}\n",
	".claude/settings.local.json": "{\"permissions\":\n{\"deny\": [\"Read(local/**)\"]}}\n",
	"flag.json":                   "{\"permissions\":\n{\"deny\": [\"Read(flag/**)\"]}}\n",
	"~/.claude/rein/models.json":  "{\"aliases\":\n{\"mine\": \"claude-haiku-4-5\"}}\n",
	"~/.claude.json":              "{\"mcpServers\":\n{\"from-home\": {\"command\": \"false\"}}}\n",
	".mcp.json":                   "{\"mcpServers\":\n{\"from-project\": {\"command\": \"false\"}}}\n",
	"mcp.json":                    "{\"mcpServers\":\n{\"from-flag\": {\"command\": \"false\"}}}\n",
	".lsp.json":                   "{\"x\":\n{\"command\": \"true\", \"extensionToLanguage\": {\".x\": \"x\"}}}\n",

	"AGENTS.md":                        "Instructions, café.\n@more.md\n",
	"more.md":                          "Imported.\nTwo lines.\n",
	".claude/rules/go.md":              "---\npaths:\n  - \"*.go\"\n---\nRule for Go.\n",
	"~/memory/MEMORY.md":               "- Remembered.\n- Twice.\n",
	"system.txt":                       "Appended.\nTwo lines.",
	"~/.claude/output-styles/terse.md": "---\ndescription: Terse\n---\nFew words.\n",
	".claude/commands/go.md":           "---\ndescription: A command\ndisallowed-tools:\n  - Read(command/**)\n---\nCommanded.\n",
	".claude/skills/one/SKILL.md":      "---\ndescription: \"A skill, café\"\n---\nSkilled.\nTwo lines.\n",
	".claude/agents/aide.md":           "---\nname: aide\ndescription: An aide\ntools:\n  - Glob\n---\nAid.\n",

	"~/kit/.claude-plugin/plugin.json": "{\n\"name\": \"named-kit\"}\n",
	"~/kit/commands/two.md":            "---\ndescription: From the kit\n---\nKit.\n",
	"~/kit/hooks/hooks.json":           "{\"hooks\": {\"PreToolUse\": [{\"matcher\": \"Glob\",\n\"hooks\": [{\"type\": \"command\", \"command\": \"echo Guarded. >&2; exit 2\"}]}]}}\n",
}

// withTypedFiles runs a task on the files as save writes them. It returns the run,
// and all that the model and the host were told, without what differs between worlds.
func withTypedFiles(w *world, save func(name, text string) string) (r *run, told string) {
	for name, text := range typedFiles {
		w.write(name, save(name, text))
	}
	w.write("a.go", "package a\n")
	first := reply{read("a.go"), scripted.Call("Glob", "pattern", "*"), scripted.Call("Skill", "skill", "one")}
	for _, folder := range []string{"user", "café", "local", "flag", "command"} {
		first = append(first, read(folder+"/secret"))
	}
	r = w.prepare(script{first, {scripted.Say("Done.")}}, "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--trust", "--model", "mine",
		"--settings", "flag.json", "--mcp-config", "mcp.json", "--append-system-prompt-file", "system.txt", "--plugin-dir", w.path("~/kit"))
	r.cmd.Stdin = strings.NewReader(strings.ReplaceAll(save("stdin", `{"type": "user", "message": {"role": "user", "content": "/go"}}`+"\n"), "\r", "\n"))
	if r.start().wait(); r.code != 0 {
		return r, ""
	}
	requests := r.ok().model.Requests()
	servers, _ := json.Marshal(r.messages("init")[0]["mcp_servers"])
	told = string(requests[1].Raw) + strings.Join(regexp.MustCompile(`from-\w+`).FindAllString(string(servers), -1), " ")
	for _, call := range first {
		told = strings.ReplaceAll(told, call.ID, "ID")
	}
	told = strings.ReplaceAll(told, filepath.Dir(w.home), "")
	return r, regexp.MustCompile(`[0-9a-f-]{36}|\d{4}-\d\d-\d\d`).ReplaceAllString(told, "")
}

func TestFilesAsPeopleSaveThemGiveTheSameRequests(t *testing.T) {
	w := newWorld(t)
	_, clean := withTypedFiles(w, func(_, text string) string { return text })
	contains(t, clean, "Read(user/**)", "Read(café/**)", "Read(local/**)", "Read(flag/**)", "Read(command/**)", "claude-haiku-4-5", "from-home", "from-project", "from-flag",
		"LSP", "Instructions, café.", "Imported.", "Rule for Go.", "Remembered.", "Appended.", "Few words.", "Commanded.", "A skill, café", "Skilled.", "An aide", "named-kit:two", "Guarded.")
	utf16 := func(order unicode.Endianness) func(name, text string) string {
		return func(name, text string) string {
			if name != "stdin" {
				text = strings.ReplaceAll(text, "\n", "\r\n")
			}
			text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return text
		}
	}
	everywhere := func(old, saved string) func(name, text string) string {
		return func(_, text string) string { return strings.ReplaceAll(text, old, saved) }
	}
	inHeaders := func(pairs ...string) func(name, text string) string {
		return func(_, text string) string {
			if !strings.HasPrefix(text, "---") {
				return text
			}
			return strings.NewReplacer(pairs...).Replace(text)
		}
	}
	for form, save := range map[string]func(name, text string) string{
		"a byte order mark":   func(_, text string) string { return "\uFEFF" + text },
		"CRLF":                everywhere("\n", "\r\n"),
		"CR":                  everywhere("\n", "\r"),
		"UTF-16 LE":           utf16(unicode.LittleEndian),
		"UTF-16 BE":           utf16(unicode.BigEndian),
		"no final newline":    func(_, text string) string { return strings.TrimSuffix(text, "\n") },
		"tabs":                inHeaders("  - ", "\t- ", ": ", ":\t"),
		"spaces around rules": inHeaders("\n---\n", "\n\n --- \n", "---\n", "\n ---\t\n\n"),
		"non-breaking spaces": inHeaders("  - ", "\u00a0\u00a0-\u00a0", ": ", ":\u00a0", "---\n", "---\u00a0\n"),
		"curly quotes":        inHeaders(` "`, " “", "\"\n", "”\n"),
		"repeated keys": func(name, text string) string {
			if name == "stdin" {
				return text
			}
			return strings.NewReplacer(`**)"]}`, `**)"], "deny": []}, "permissions": {}`, "**)\n", "**)\ndisallowed-tools: Read(other)\n").Replace(text)
		},
	} {
		t.Run(form, func(t *testing.T) {
			r, got := withTypedFiles(newWorld(t), save)
			at := 0
			for at < min(len(got), len(clean)) && got[at] == clean[at] {
				at++
			}
			if at = max(at-80, 0); got != clean {
				t.Errorf("got  %.300s\nwant %.300s\n%s", got[at:], clean[at:], &r.stderr)
			}
		})
	}
}

func TestAFileThatCannotBeTakenAsMeantGetsAMessage(t *testing.T) {
	windows1252 := func(text string) string {
		text, _ = charmap.Windows1252.NewEncoder().String(text)
		return text
	}
	const hook = `"matcher": "Bash", "hooks": [{"type": "command", "command": "exit 2"}]`
	for _, c := range []struct {
		name, content string
		// stops is true if no session may start, because a rule could be lost.
		stops bool
		want  string
	}{
		{".claude/settings.json", windows1252(typedFiles[".claude/settings.json"]), true, "line 2 is in an encoding other than UTF-8"},
		{".claude/settings.json", "{\x00}\x00", true, "UTF-16 without a byte order mark"},
		{".claude/settings.json", "{\n“permissions”: {}}", true, "line 2 has U+201C, a curly quote"},
		{".claude/settings.json", "{\"permissions\":\u00a0{}}", true, "line 1 has U+00A0, a non-breaking space"},
		{".claude/settings.json", `{"permissions": {"deny": ["Bash(rm –rf *)"]}}`, true, "long dash"},
		{".claude/settings.json", `{"hooks": {"PreToolUse": [{` + hook + `, ` + hook + `}]}}`, false, `"hooks" twice`},
		{".claude/settings.json", `{"hooks": {"PreToolUse": [{` + strings.ToLower(hook) + `}]}}`, false, "case-sensitive: write Bash"},
		{"~/.claude.json", "{“mcpServers”: {}}", false, "quotes are straight"},
		{".claude/settings.json.txt", "{}", false, "rename it to settings.json"},
		{"CLAUDE.md", windows1252("One.\nCafé.\n"), false, "CLAUDE.md are lost: line 2"},
		{".claude/skills/a/SKILL.md", windows1252("---\ndescription: Café\n---\nA"), false, "SKILL.md are lost: line 2"},
		{".claude/skills/a/SKILL.md", "---\ndisallowed-tools: Bash\nA", false, "never closed"},
		{".claude/commands/a.md", "# Title\n---\ndisallowed-tools: Bash\n---\nA", false, "not at the top"},
		{"~/kit/hooks/hooks.json", `{"hooks": {}, "hooks": {}}`, false, `"hooks" twice`},
		{"~/kit/hooks/hooks.json.txt", "{}", false, "rename it to hooks.json"},
	} {
		t.Run(c.want, func(t *testing.T) {
			w := newWorld(t)
			w.write("~/kit/commands/b.md", "B")
			w.write(c.name, c.content)
			r := w.exec(steps(), "-p", "Go.", "--trust", "--plugin-dir", w.path("~/kit"))
			if contains(t, r.stderr.String(), c.want); c.stops != (len(r.model.Requests()) == 0) {
				t.Errorf("exit %d after %d requests", r.code, len(r.model.Requests()))
			}
		})
	}
}

func TestEmptyFilesAreAsGoodAsNone(t *testing.T) {
	w := newWorld(t)
	for name := range typedFiles {
		if strings.HasSuffix(name, ".json") && !strings.Contains(name, "kit") || name == "AGENTS.md" || name == "system.txt" {
			w.write(name, "")
		}
	}
	r := w.exec(steps(), "-p", "Go.", "--trust", "--settings", "flag.json", "--mcp-config", "mcp.json", "--append-system-prompt-file", "system.txt").ok()
	if r.stderr.Len() > 0 {
		t.Error(r.stderr.String())
	}
}

func TestOddFolderNames(t *testing.T) {
	for kind, name := range map[string]string{
		"spaces and quotes": `-my  "own" it's (1)`,
		"shell and globs":   "$HOME $1 `x` $(touch ran);[a]{b,c}*?",
		"a newline":         "new\nline",
		"accents, long":     "caf\u00e9 cafe\u0301 日本 " + strings.Repeat("x", 200),
	} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t)
			w.home, w.project = filepath.Join(w.home, name), filepath.Join(w.project, name)
			w.env["HOME"] = w.home
			kit := "~/" + name
			for _, file := range []string{"guard.sh", kit + "/guard.sh", kit + "/x.sh"} {
				if err := os.Chmod(w.write(file, "#!/bin/sh\necho \"ran ${0##*/} $1\" >&2; [ \"$1\" != guard ] || exit 2\n"), 0o755); err != nil {
					t.Fatal(err)
				}
			}
			guard := func(tool, folder string) string {
				return fmt.Sprintf(`"hooks": {"PreToolUse": [{"matcher": %q, "hooks": [{"type": "command", "command": "%s/guard.sh guard"}]}]}`, tool, folder)
			}
			w.write(".claude/settings.json", `{"permissions": {"deny": ["Read(/secret)", "Read(~/secret)"]}, `+guard("Glob", "$CLAUDE_PROJECT_DIR")+`}`)
			w.write(".claude/rules/a.md", "---\npaths: a.txt\n---\nThe rule.")
			w.write(kit+"/.claude-plugin/plugin.json", `{"name": "kit", `+guard("Grep", "${CLAUDE_PLUGIN_ROOT}")+`}`)
			w.write(kit+"/skills/go/SKILL.md", "---\nallowed-tools: Bash(${CLAUDE_PLUGIN_ROOT}/x.sh:*) Edit\ndisallowed-tools: Edit(${CLAUDE_PROJECT_DIR}/kept)\n---\n!`${CLAUDE_PLUGIN_ROOT}/x.sh inline`")
			w.write("a.txt", "old")
			w.write("secret", "hidden")
			w.write("~/secret", "hidden")
			w.commit()
			link := filepath.Join(w.outside, "link")
			if err := os.Symlink(w.project, link); err != nil {
				t.Fatal(err)
			}

			granted := bash("'" + strings.ReplaceAll(w.path(kit+"/x.sh"), "'", `'\''`) + "' granted")
			glob, grep, kept := scripted.Call("Glob", "pattern", "*"), scripted.Call("Grep", "pattern", "a"), write("kept", "x")
			secret, own, change := read("secret"), read(w.path("~/secret")), write("a.txt", "new")
			r := w.prepare(script{{granted, glob, grep, kept, secret, own, read("a.txt")}, {change}, {scripted.Say("Done.")}}, "-p", "/kit:go a b", "--trust", "--plugin-dir", w.path(kit))
			r.cmd.Dir = link
			r.start().wait().ok()
			contains(t, string(r.model.Requests()[1].Raw), "ran x.sh inline", "The rule.")
			r.succeeded(granted, "ran x.sh granted")
			r.failed(glob, "ran guard.sh")
			r.failed(grep, "ran guard.sh")
			r.failed(kept, "Edit(")
			r.failed(secret, "Read(/secret)")
			r.failed(own, "Read(~/secret)")
			r.succeeded(change)

			if w.exec(nil, "rewind").ok(); w.read("a.txt") != "old" {
				t.Error("the rewind has not brought the file back")
			}
			contains(t, string(w.run(steps(), "--continue").ok().model.Requests()[0].Raw), "Do the task.")

			flags := []string{"-w", "fix", "--dangerously-skip-permissions"}
			if exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true").Run() == nil {
				flags = append(flags, "--sandbox")
			}
			w.write("peek.sh", "echo made > made; cat secret ~/secret; exit 0")
			w.sh("git add peek.sh && git commit -qm peek")
			peek := bash("sh peek.sh")
			if out, _ := w.run(steps(peek), flags...).ok().result(peek); w.read(treeFolder+"fix/made") == "" || len(flags) > 3 && strings.Contains(out, "hidden") {
				t.Errorf("in a worktree, with %v: %s", flags, out)
			}
			if w.exists("ran") {
				t.Error("a folder's name has run as a command")
			}
		})
	}
}
