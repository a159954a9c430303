package search

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein/internal/tool/tooltest"
)

func randomText(random *rand.Rand, most int, pieces ...string) string {
	var text strings.Builder
	for range 1 + random.IntN(most) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestEnginesAgreeOnRandomSearches(t *testing.T) {
	if !hasRipgrep() {
		t.Skip("rg is not installed")
	}
	random := rand.New(rand.NewPCG(7, 8))
	files := map[string]string{}
	for i := range 8 {
		text := randomText(random, 40, "a", "a", "b", "ab", "B", "é", "É", "٣", "1", " ", "\u00a0", "-", "\n", "\n", "\r\n")
		switch i {
		case 0:
			text = utf16Text(text, false)
		case 1:
			text = "\uFEFF" + text
		case 2:
			text = strings.ReplaceAll(text, "é", "\xe9")
		case 3:
			text += "\x00"
		}
		files[fmt.Sprintf("d%d/f:%d", i%2, i)] = text
	}
	w := project(t, files)
	for range 120 {
		in := input{
			"pattern": randomText(random, 4, "a", "b", "é", " ", "-", ".", "a*", "b+", "a?", ".*", ".+?", "|", "^", "$", `\b`,
				`\w`, `\W`, `\s`, `\S+`, `\d`, `\n`, "[^a]", `[\w-]`, "(a|ab)", `\p{Lu}`, "a{2}"),
			"output_mode": []string{modeFiles, modeCount, modeContent, modeContent}[random.IntN(4)],
			"-i":          random.IntN(3) == 0,
			"-o":          random.IntN(3) == 0,
			"multiline":   random.IntN(3) == 0,
			"-A":          random.IntN(2) * random.IntN(3),
			"-B":          random.IntN(2) * random.IntN(3),
		}
		grep(t, w, in)
	}
}

func TestContentIsWhatRipgrepPrints(t *testing.T) {
	if !hasRipgrep() {
		t.Skip("rg is not installed")
	}
	random := rand.New(rand.NewPCG(9, 10))
	files := map[string]string{}
	for _, name := range []string{"a", "b", "c"} {
		files[name] = randomText(random, 90, "a", "b", "B", "é", "É", "٣", " ", "-", "\n", "\n") + "\n"
	}
	w := withPath(project(t, files), "")
	for range 60 {
		pattern := randomText(random, 2, "a", "b+", "é", ".", `\w`, `\d`, `\S+`, `\p{Lu}`, "(a|ab)", `[\w-]`)
		in := content(pattern, "-A", random.IntN(3), "-B", random.IntN(3), "head_limit", 0)
		args := []string{"--no-config", "--with-filename", "-n", "-j1", fmt.Sprint("-A", in["-A"]), fmt.Sprint("-B", in["-B"])}
		switch random.IntN(4) {
		case 0:
			in["-i"], args = true, append(args, "-i")
		case 1:
			in["-o"], args = true, append(args, "-o")
		case 2:
			pattern += `\n\w`
			in["pattern"], in["multiline"], args = pattern, true, append(args, "-U")
		}
		cmd := exec.Command("rg", append(args, "-e", pattern, "a", "b", "c")...)
		cmd.Dir, cmd.Env = w.Root, w.Env()
		out, _ := cmd.Output() // a failure shows as missing lines
		want := cmp.Or(strings.TrimSuffix(string(out), "\n"), "No matches found")
		if got := tooltest.Run(t.Context(), t, Grep(w), in); got.Text != want {
			t.Errorf("%v:\n%s\nrg prints:\n%s", in, got.Text, want)
		}
	}
}

// forbidden is a fallback that must not be needed.
type forbidden struct{ *testing.T }

func (f forbidden) count(_ context.Context, files []string) []int {
	if len(files) > 0 {
		f.Errorf("rg did not search %q", files)
	}
	return make([]int, len(files))
}

// The fallback would hide a command line that rg refuses.
func TestRipgrepDoesTheWork(t *testing.T) {
	if !hasRipgrep() {
		t.Skip("rg is not installed")
	}
	w := project(t, map[string]string{"-": "-a/{\n", "b": "-a/{\r\n"})
	env := w.Env().With("RIPGREP_CONFIG_PATH=" + tooltest.WriteFile(t, w, "config", "--invert-match\n"))
	w = withEnv(w, env)
	for _, in := range []grepInput{
		{Pattern: `-a\/{$`},
		{Pattern: `-[\w-]\/`, Mode: modeCount, IgnoreCase: true},
		{Pattern: `a.*\n.`, Multiline: true},
	} {
		q, err := newQuery(w, in)
		must(t, err)
		e := chooseEngine(&search{w: w, root: w.Root, realRoot: w.Root, isDir: true}, q, forbidden{t})
		want := []int{1, 1}
		if in.Multiline {
			want = []int{0, 0}
		}
		if got := e.count(t.Context(), []string{"-", "b"}); !slices.Equal(got, want) {
			t.Errorf("%+v: counts %v", in, got)
		}
	}
}
