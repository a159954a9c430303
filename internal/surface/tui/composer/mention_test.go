//go:build unix

package composer

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein/internal/core/briefing"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/surface/tui/edit"
)

func newProject(t *testing.T) *user {
	u := newUser(t)
	for _, name := range []string{".git/HEAD", ".gitignore", "out/app.js", "layout/app.jsx", "src/loop.go", "src/loop.golden", "my docs/a b.md", "key.pem", "~/notes.txt", "~/id.pem", "../beside/x.c"} {
		u.file(name, "out/\n")
	}
	u.config.Hides = func(path string) bool { return filepath.Ext(path) == ".pem" }
	return u
}

func TestMentions(t *testing.T) {
	for keys, want := range map[string]string{
		"see @lop\tnow\r":      "see @src/loop.go now",
		"@lop\r\r":             "@src/loop.go",
		"@src/loop.go\r":       "@src/loop.go",
		"@src/loop.go↓\r\r":    "@src/loop.golden",
		"@out/app.js\r":        "@out/app.js",
		"@sr\t\r":              "@src/",
		"@sr\t\tx\r":           "@src/ x",
		"@my\tab\t\r":          `@"my docs/a b.md"`,
		`@my\ docs/a` + "\t\r": `@"my docs/a b.md"`,
		"(@l) x←←←op\t\r":      "(@src/loop.go ) x",
		"@~/no\t\r":            "@~/notes.txt",
		"@../bes\tx\t\r":       "@../beside/x.c",
		"@./ou\t↓\t\r":         "@./out/app.js",
		"@key\t\r":             "@key",
		"@~/id\t\r":            "@~/id",
		"me@src\r":             "me@src",
		"@lop" + esc + "\r":    "@lop",
		"@lop x←←\r":           "@lop x",
	} {
		t.Run(fmt.Sprintf("%q", keys), func(t *testing.T) {
			u := newProject(t)
			u.types(keys)
			u.hasSent(want)
		})
	}
}

func TestIgnoredFilesMayBeOffered(t *testing.T) {
	u := newProject(t)
	u.config.OffersIgnored = true
	u.types("@app.js\t@key\t\r")
	u.hasSent("@out/app.js @key")
}

func TestFilesAreListedInTheBackgroundAndRenewed(t *testing.T) {
	u := newProject(t)
	u.slow = true
	u.types("@lop\t")
	u.sees("❯ @lop", "  Listing files…")
	u.slow = false
	u.pause()
	u.sees("❯ @src/loop.go ")
	u.Clear()
	u.file("src/new.go", "")
	u.clock = u.clock.Add(staleAfter)
	u.types("@new")
	u.sees("❯ @new", "  › src/new.go")
}

func TestTheBriefingReadsWhatIsCompleted(t *testing.T) {
	for _, name := range []string{"a.go", "a b.go", `a "b".go`, `"a.go`, "a,@b.go", "あ、い.txt", "a#L1"} {
		u := newUser(t)
		want := u.file(name, "")
		u.types("see @\t\r")
		var read []string
		b := briefing.New(briefing.Config{Root: u.config.Dir, Dir: func() string { return u.config.Dir },
			Read: func(_ context.Context, path string, _, _ int) ([]message.Block, error) {
				read = append(read, path)
				return nil, nil
			}})
		b.Prompted(t.Context(), u.sent[0].Text)
		if b.Close(); !slices.Equal(read, []string{want}) {
			t.Errorf("%q led to %q", u.sent[0].Text, read)
		}
	}
}

func FuzzMentionAt(f *testing.F) {
	f.Add(`a @"b c`, `d" e`)
	f.Add(`@a\ b`, "c)")
	f.Fuzz(func(t *testing.T, before, after string) {
		atom, head := edit.Atom(`@"x`, 1), edit.Plain(before)
		content := edit.Join(atom, head, edit.Plain(after), atom)
		cursor, text := len(atom.String()+head.String()), content.String()
		w := mentionAt(edit.Draft{Content: content, Cursor: cursor})
		if w.mark != 0 && (w.from < 3 || w.from >= cursor || w.to < cursor || w.to > len(text)-3 || text[w.from] != '@' || strings.Contains(text[w.from:w.to], "\n")) {
			t.Errorf("got %+v", w)
		}
	})
}
