package e2e

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

// endless is a pipe that never ends its line.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", len(p))), nil }

func TestAnInputPastItsLimitIsRefusedWithTheCause(t *testing.T) {
	// A huge file is a hole, so that to read it is what would take the time.
	huge := func(w *world, path string) {
		if err := os.Truncate(w.write(path, ""), 64<<30); err != nil {
			w.t.Skip(err)
		}
	}
	inPlace := func(command string) func(*world, string) {
		return func(w *world, path string) { w.sh(fmt.Sprintf("f='%s'; rm $f; %s", w.write(path, ""), command)) }
	}
	holding := func(text string) func(*world, string) { return func(w *world, path string) { w.write(path, text) } }
	fifo, loop, device := inPlace("mkfifo $f"), inPlace("ln -s $f $f"), inPlace("ln -s /dev/zero $f")
	aliases := []byte("---\ndescription: d\na0: &a0 x\n")
	for i := range 30 {
		aliases = fmt.Appendf(aliases, "a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	const skill = ".claude/skills/a/SKILL.md"
	for _, c := range []struct {
		path       string
		put        func(*world, string)
		args, want string
	}{
		{".claude/settings.json", huge, "", "settings.json: it is larger than 4 MiB"},
		{".claude/settings.json", fifo, "", "settings.json: it is not a regular file"},
		{".claude/settings.json", holding(strings.Repeat("[", 1<<20)), "", "more than 200 deep"},
		{".mcp.json", loop, "", ".mcp.json: too many levels of symbolic links"},
		{"~/.claude.json", huge, "", "larger than 256 MiB"},
		{".lsp.json", device, "", ".lsp.json: it is not a regular file"},
		{"CLAUDE.md", huge, "", "larger than 4 MiB"},
		{"CLAUDE.md", loop, "", "leads nowhere"},
		{skill, huge, "", "larger than 1 MiB"},
		{skill, holding("---\na: " + strings.Repeat("x", 1<<17) + "\n---\n"), "", "longer than 64 KiB"},
		{skill, holding(string(aliases) + "hooks: {Stop: *a30}\n---\nA"), "-p /a", "excessive aliasing"},
		{skill, holding(strings.Repeat("!`true` ", 101)), "-p /a", "more than 100 inline commands"},
		{".claude/commands/1/2/3/4/5/6/7/8/9/a.md", holding("A"), "", "more than 8 folders deep"},
		{"system.txt", device, "-p Go --system-prompt-file system.txt", "more than 10 MiB"},
		{"ca.pem", fifo, "serve --port 0 --tls-cert ca.pem --tls-key ca.pem", "ca.pem: it is not a regular file"},
		{"", nil, "-p", "standard input: it holds more than 10 MiB"},
		{"", nil, "-p --input-format stream-json --output-format stream-json", "line 1 of the input: it is longer than the limit of 64 MiB"},
	} {
		t.Run(c.want, func(t *testing.T) {
			w := newWorld(t)
			stdin := io.Reader(endless{})
			if c.put != nil {
				c.put(w, c.path)
				stdin = nil
			}
			r := w.prepare(steps(), strings.Fields(cmp.Or(c.args, "-p Go")+" --trust")...)
			r.cmd.Stdin = stdin
			r.start().wait()
			contains(t, r.stdout.String()+r.stderr.String(), c.want)
		})
	}
}
