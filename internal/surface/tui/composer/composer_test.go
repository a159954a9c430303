package composer

import (
	"flag"
	"fmt"
	"iter"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/rein/rein/internal/surface/tui/style"
)

func TestWhatTypingSends(t *testing.T) {
	for keys, want := range map[string][]string{
		"hi\r":                              {"hi"},
		"\r \n\r":                           nil,
		"!\r":                               nil,
		"a\\\rb\nc\r":                       {"a\nb\nc"},
		"!ls @a\rb\r":                       {"!ls @a", "b"},
		"!⌫ls\r":                            {"ls"},
		"ls" + ctrlA + "!\r":                {" !ls"},
		"/usr/bin/x\r":                      {" /usr/bin/x"},
		"/nothing\r":                        {"/nothing"},
		"/cmp\r":                            {"/compact"},
		"/mod\r":                            {"/models"},
		"/model\r":                          {"/model"},
		"/mod↓\tbig\r":                      {"/model big"},
		"/mod" + esc + "\r":                 {"/mod"},
		"/mod" + esc + "\t\r":               {"/models"},
		"!a" + ctrlS + "b\r" + ctrlS + "\r": {"b", "!a"},
		"a" + ctrlS + "b" + ctrlS + "\r" + ctrlS + "\r": {"a", "b"},
	} {
		t.Run(fmt.Sprintf("%q", keys), func(t *testing.T) {
			u := newUser(t)
			u.types(keys)
			u.hasSent(want...)
		})
	}
}

func TestModifiedEnterIsALineBreak(t *testing.T) {
	u := newUser(t)
	u.types("a")
	u.send(tea.KeyPressMsg{Code: tea.KeyEnter, Mod: tea.ModShift})
	u.send(tea.KeyPressMsg{Code: tea.KeyEnter, Mod: tea.ModAlt})
	u.send(tea.KeyPressMsg{Code: tea.KeyExtended, Text: "enter"})
	u.sees("❯ a", "", "  enter")
}

func TestTheCommandMenu(t *testing.T) {
	u := newUser(t)
	u.types("/m")
	u.sees("❯ /m", "  › /models   List", "    /model    Choose", `    /memory   Edit\x1b[2J`, "    /compact  Summarise")
	u.types("↑\t")
	u.sees("❯ /compact [focus]")
	if _, x, y := u.View(60, 9, style.Theme{}); x != 11 || y != 0 || u.HasMenu() {
		t.Errorf("the cursor is at %d,%d", x, y)
	}
}

func TestTallTextScrolls(t *testing.T) {
	u := newUser(t)
	u.types("1\n2\n3\n4\n日本")
	for _, step := range []struct{ keys, want string }{{"", "↑ 3|  4|  日本 6,2"}, {"↑↑↑", "↑ 2|  3|↓ 4 3,0"}, {"↑", "❯ 1|  2|↓ 3 3,0"}} {
		u.types(step.keys)
		rows, x, y := u.View(20, 3, style.Theme{})
		if got := fmt.Sprintf("%s %d,%d", strings.Join(rows, "|"), x, y); got != step.want {
			t.Errorf("got %q, want %q", got, step.want)
		}
	}
}

func TestClearLosesNothing(t *testing.T) {
	for _, key := range []string{undo, "↑"} {
		u := newUser(t)
		u.types("!cat ")
		u.pastes(lines(9))
		if u.Clear(); !u.Empty() {
			t.Error("not empty")
		}
		u.types(key + "\r")
		u.hasSent("!cat " + lines(9))
	}
}

func TestRestore(t *testing.T) {
	u := newUser(t)
	u.pastes(lines(9))
	u.pastes(u.image("a.png", 4))
	u.types("\rnew")
	u.Restore(u.sent[0])
	u.Restore(Input{Text: "!ls"})
	u.sees("❯ !ls", "  [Pasted text #1 +8 lines][Image #1]", "  new")
	u.types("\r")
	if in := u.sent[1]; in.Text != " !ls\n"+lines(9)+"[Image #1]\nnew" || len(in.Images) != 1 {
		t.Errorf("got %q with %d images", in.Text, len(in.Images))
	}
	u.Restore(Input{Text: "!ls"})
	u.writes(" -l")
	u.sees("! ls -l")
	u.Clear()
	u.Restore(Input{Text: "see", Images: u.sent[0].Images})
	u.sees("❯ see [Image #1]")
}

func TestHistory(t *testing.T) {
	u := newUser(t, "own", "/mod", "/mod", "!ls", "head\n"+lines(30))
	u.types("own\rown\rdraft")
	for _, want := range []string{"❯ own", "❯ /mod", "! ls", "❯ head\n  [Pasted text #1 +29 lines]"} {
		u.types("↑")
		u.sees(want)
	}
	u.types("↑↑↑↓↓ -l↓↓↓↓")
	u.sees("❯ draft")
	u.types("↑↑↑\r")
	u.hasSent("own", "own", "!ls -l")
}

func TestHistoryIsReadOnlyAsFarAsNeeded(t *testing.T) {
	u, read := newUser(t), 0
	u.config.History = func() iter.Seq[string] {
		return func(yield func(string) bool) {
			for read = 1; yield(fmt.Sprint("entry ", read)); {
				read++
			}
		}
	}
	if u.types("a\r↑"); read != 0 {
		t.Errorf("read %d entries for this run's own", read)
	}
	u.types(strings.Repeat("↑", 20))
	if u.sees("❯ entry 20"); read > 42 {
		t.Errorf("read %d entries", read)
	}
	if u.types(ctrlR); read != maxStored {
		t.Errorf("read %d entries for a search", read)
	}
}

func TestSearch(t *testing.T) {
	u := newUser(t, "Fix a", "other", "Fix a", "!fix b")
	u.types("draft" + ctrlR + "fix")
	u.seesSomewhere("❯ Fix a Search history: fix")
	if _, x, y := u.View(60, 9, style.Theme{}); x != 21 || y != 1 || !u.HasMenu() {
		t.Errorf("the cursor is at %d,%d", x, y)
	}
	u.types(ctrlR + ctrlR)
	u.seesSomewhere("! fix b")
	u.types("z")
	u.seesSomewhere("No match for: fixz")
	u.types("\r")
	u.sees("❯ draft")
	u.types(ctrlR + "oth" + ctrlC)
	u.sees("❯ draft")
	u.types(ctrlR + "othz⌫\ts\r" + ctrlR + "dra\r")
	u.hasSent("others", "draft")
}

func TestAnyUseFitsTheWindow(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	u := newUser(t, "old\x1b[2J", "!ls", lines(40))
	u.file("日本 a/b.go", "")
	config, after := u.config, u.after
	pieces := []string{"a", "/", "@", "!", `"`, " ", "日本", "\u0301", "\\", "\r", "\n", "\t", "↑", "↓", "←", "⌫", esc, undo, ctrlA, ctrlR, ctrlS, "\x17", "\x19", lines(7), u.image("a.png", 4)}
	rapid.Check(t, func(t *rapid.T) {
		u.Composer, u.sent = New(config), []Input{{Text: "!x"}}
		u.now, u.after = u.time, after
		restore := func(string) { u.Restore(u.sent[len(u.sent)-1]) }
		ways := []func(string){u.types, u.types, u.writes, u.pastes, restore, func(string) { u.Clear() }}
		for range rapid.IntRange(1, 30).Draw(t, "steps") {
			ways[rapid.IntRange(0, len(ways)-1).Draw(t, "way")](strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 3).Draw(t, "text"), ""))
			width, height := rapid.IntRange(1, 40).Draw(t, "width"), rapid.IntRange(1, 9).Draw(t, "height")
			rows, x, y := u.View(width, height, style.Theme{})
			if len(rows) > height || x < 0 || x >= width || y < 0 || y >= len(rows) {
				t.Fatalf("%q with the cursor at %d,%d", rows, x, y)
			}
			for _, row := range rows {
				if style.Width(row) > width || ansi.Strip(row) != row || strings.ContainsAny(row, "\r\n\t") {
					t.Fatalf("the row %q", row)
				}
			}
		}
	})
}

func BenchmarkKeyAndFrame(b *testing.B) {
	for _, size := range []int{100, maxUnfolded} {
		b.Run(fmt.Sprint(size, "B"), func(b *testing.B) {
			u := newUser(b)
			u.buffer.SetText(strings.Repeat("word ", size/5))
			keys := []tea.KeyPressMsg{keyOf('a'), keyOf('⌫')}
			for i := 0; b.Loop(); i++ {
				u.send(keys[i%2])
				u.View(100, 20, style.Theme{})
			}
		})
	}
}
