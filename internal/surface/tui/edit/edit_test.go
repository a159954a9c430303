package edit

import (
	"flag"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/rein/rein/internal/surface/tui/style"
)

// key returns the key of a name such as "ctrl+left". Any other name is typed.
func key(name string) tea.KeyPressMsg {
	var k tea.KeyPressMsg
	if rest, ok := strings.CutPrefix(name, "ctrl+"); ok {
		k.Mod, name = tea.ModCtrl, rest
	} else if rest, ok := strings.CutPrefix(name, "alt+"); ok {
		k.Mod, name = tea.ModAlt, rest
	}
	codes := map[string]rune{"left": tea.KeyLeft, "right": tea.KeyRight, "home": tea.KeyHome, "end": tea.KeyEnd, "backspace": tea.KeyBackspace, "delete": tea.KeyDelete}
	if k.Code = codes[name]; k.Code == 0 {
		if k.Code = []rune(name)[0]; k.Mod == 0 {
			k.Text = name
		}
	}
	return k
}

// buffer reads | as the cursor and ■ as an atom.
func buffer(text string) *Buffer {
	content := func(text string) (c Content) {
		for i, part := range strings.Split(text, "■") {
			if i > 0 {
				c = Join(c, Atom("[an atom]", i))
			}
			c = Join(c, Plain(part))
		}
		return c
	}
	before, after, _ := strings.Cut(text, "|")
	return &Buffer{draft: Draft{Content: Join(content(before), content(after)), Cursor: len(content(before).text)}}
}

func describe(b *Buffer) string {
	var out strings.Builder
	c := b.draft.Content
	for text, value := range c.splice(b.draft.Cursor, b.draft.Cursor, Plain("|")).Pieces() {
		if value != nil {
			text = "■"
		}
		out.WriteString(text)
	}
	return out.String()
}

func TestKeys(t *testing.T) {
	for _, test := range []struct{ from, keys, want string }{
		{"a👩‍👩‍👧|", "backspace", "a|"},
		{"|e\u0301x", "right delete", "e\u0301|"},
		{"🇩🇪🇫🇷|", "ctrl+b ctrl+h", "|🇫🇷"},
		{"|\u0301", "e", "e\u0301|"},
		{"a\nb|c\nd", "ctrl+a 1 ctrl+e 2", "a\n1bc2|\nd"},
		{"a\nb|c\nd", "ctrl+home 1 ctrl+end", "1a\nbc\nd|"},
		{"see a/b.go |", "ctrl+w", "see |"},
		{"see a/b.go|", "alt+backspace", "see a/b.|"},
		{"|one, two three", "alt+f alt+d", "one| three"},
		{"one two|", "ctrl+left alt+b ctrl+right", "one| two"},
		{"a|b\nc", "ctrl+k ctrl+k end ctrl+y", "acb\n|"},
		{"a\nb c|", "ctrl+w ctrl+u ctrl+u ctrl+y ctrl+y", "a\nb c\nb c|"},
		{"|", "backspace delete ctrl+k ctrl+u ctrl+w ctrl+y ctrl+_ left right", "|"},
		{"a|b", "x y left ctrl+d ctrl+_", "ax|yb"},
		{"a|b", "x y ctrl+_", "a|b"},
		{"a■|b", "left", "a|■b"},
		{"a■|b", "backspace", "a|b"},
		{"a■|b", "backspace ctrl+_", "a■|b"},
		{"a■|b", "ctrl+w home ctrl+y", "■|ab"},
		{"| ■b", "alt+f", " ■|b"},
		{"[an atom]|", "backspace", "[an atom|"},
	} {
		b := buffer(test.from)
		for name := range strings.FieldsSeq(test.keys) {
			if !b.Key(key(name)) {
				t.Errorf("%s is not handled", name)
			}
		}
		if got := describe(b); got != test.want {
			t.Errorf("%q, %s: got %q, want %q", test.from, test.keys, got, test.want)
		}
	}
}

func TestTextIsNeverAKeysName(t *testing.T) {
	var b Buffer
	b.Key(tea.KeyPressMsg{Code: tea.KeyExtended, Text: "home"})
	b.Key(tea.KeyPressMsg{Code: 'q', Mod: tea.ModCtrl | tea.ModAlt, Text: "@"})
	if b.Key(tea.KeyPressMsg{Code: tea.KeyEnter}) || b.Key(tea.KeyPressMsg{Code: tea.KeyUp}) || b.Text() != "home@" {
		t.Errorf("got %q", b.Text())
	}
}

func TestRows(t *testing.T) {
	for _, test := range []struct {
		text string
		want []string
		x, y int
	}{
		{"|", []string{""}, 0, 0},
		{"one two three|", []string{"one two ", "three"}, 5, 1},
		{"one two |", []string{"one two ", ""}, 0, 1},
		{"abcdefg|hi", []string{"abcdefg", "hi"}, 0, 1},
		{"a 日本語日|本", []string{"a 日本", "語日本"}, 4, 1},
		{"a|\n\nb", []string{"a", "", "b"}, 1, 0},
		{"\x1b[2J|\t", []string{`\x1b[2J`, "    "}, 0, 1},
		{"a■|", []string{"a", "[an at…"}, 7, 1},
	} {
		if rows, x, y := buffer(test.text).Rows(8); !slices.Equal(rows, test.want) || x != test.x || y != test.y {
			t.Errorf("%q: got %q at %d,%d", test.text, rows, x, y)
		}
	}
}

func TestMoveKeepsItsColumn(t *testing.T) {
	b := buffer("abcd|e\nx\n日本語")
	if b.Move(-1, 20) || !b.Move(1, 20) || !b.Move(1, 20) || b.Move(1, 20) || describe(b) != "abcde\nx\n日本|語" {
		t.Errorf("got %q", describe(b))
	}
}

func TestResolveKeepsTheCursor(t *testing.T) {
	b := buffer("■a|b■")
	b.Resolve(func(any) (Content, bool) { return Plain("x"), true })
	if got := describe(b); got != "xa|bx" {
		t.Errorf("got %q", got)
	}
}

func TestTheLimit(t *testing.T) {
	b := buffer("a|")
	if b.Insert(strings.Repeat("b", maxBytes)); b.Text() != "a" {
		t.Errorf("got %d bytes", len(b.Text()))
	}
}

func TestAnyEditingFitsAndCanBeUndone(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	names := append(strings.Fields("word 日本 \u0301 🇩 👩‍👩‍👧 \x1b \xff left right home end backspace delete alt+b alt+f alt+d ctrl+k ctrl+u ctrl+w ctrl+y"), " ", "\t", "\r\n")
	rapid.Check(t, func(t *rapid.T) {
		b, width := buffer("a ■|■"), rapid.IntRange(2, 20).Draw(t, "width")
		start, keys := b.Text(), rapid.SliceOfN(rapid.SampledFrom(names), 0, maxUndo).Draw(t, "keys")
		for _, name := range keys {
			b.Key(key(name))
			rows, x, y := b.Rows(width)
			if x >= width || y >= len(rows) || b.draft.Content.after(b.draft.Cursor-1) != b.draft.Cursor {
				t.Fatalf("the cursor of %q is at %d,%d", describe(b), x, y)
			}
			for _, row := range rows {
				if style.Width(row) > width || ansi.Strip(row) != row {
					t.Fatalf("the row %q", row)
				}
			}
		}
		for range keys {
			b.Key(key("ctrl+_"))
		}
		if b.Text() != start {
			t.Fatalf("undone to %q", b.Text())
		}
	})
}
