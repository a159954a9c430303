package fuzzy

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/walk"
)

func TestTheBestMatchComesFirst(t *testing.T) {
	for _, test := range []struct{ query, better, worse string }{
		{"loop", "a/b/c/loop.go", "loop/main.go"},
		{"loop", "a/b/loop.go", "loop_test.go"},
		{"loop", "a/event_loop.go", "sloop.go"},
		{"fb", "x/foo_bar.go", "offbeat.go"},
		{"uv", "x/UserView.ts", "curve.ts"},
		{"readme", "README.md", "docs/README.md"},
		{"agent/lo", "internal/core/agent/loop.go", "a/gent/lo.go"},
		{"core", "internal/core/x.go", "chooser_tree.go"},
		{"src/", "src/z.go", "a/src/"},
		{"über", "a/Über.txt", "übler.txt"},
		{"", "zebra", ".git-blame"},
	} {
		want := []string{test.better, test.worse}
		if got := New([]string{test.worse, "\x1b" + test.better, test.better}).Search(test.query, 5); !slices.Equal(got, want) {
			t.Errorf("%q: got %q", test.query, got)
		}
	}
}

func TestSearchKeepsTheTopOfTheWholeRanking(t *testing.T) {
	index := New(paths(2000))
	for _, query := range []string{"", "s", "e", "serv", "pkgts", "usrctl", "authview", "src/api", "pkgsrcere"} {
		if all, top := index.Search(query, 2000), index.Search(query, 7); !slices.Equal(top, all[:7]) {
			t.Errorf("%q: got %q, want %q", query, top, all[:7])
		}
	}
}

func TestAVagueQueryStillFindsADeepName(t *testing.T) {
	deep := strings.Repeat("z/", 20) + "pkg_src_ere.go"
	if got := New(append(paths(4*lanes*maxTries), deep)).Search("pkgsrcere", 1); !slices.Equal(got, []string{deep}) {
		t.Errorf("got %q", got)
	}
}

func TestBuildLeavesOutWhatIsIgnoredOrHidden(t *testing.T) {
	dir, env := t.TempDir(), environ.Env{"HOME=" + t.TempDir()}
	for _, name := range []string{".git/HEAD", ".gitignore", "out/a", "secret/key", "src/a.go", "src/.env"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("out/\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	index := Build(t.Context(), dir, walk.Options{GitIgnore: true, Env: env}, func(path string) bool {
		return path == filepath.Join(dir, "secret") || filepath.Base(path) == ".env"
	})
	if got := index.Search("", 9); index.Partial || !slices.Equal(got, []string{"src/", ".gitignore", "src/a.go"}) {
		t.Errorf("got %q, partial: %v", got, index.Partial)
	}
	if index = build(t.Context(), dir, walk.Options{}, nil, 2); !index.Partial || len(index.targets) != 2 {
		t.Errorf("over the limit: %d paths, partial: %v", len(index.targets), index.Partial)
	}
}

func FuzzScoreMatchesSubsequences(f *testing.F) {
	f.Add("fb", "a/Foo_bar/")
	f.Add("éİ\xff", "É/İ\xfe")
	f.Add("ã", "â£")
	f.Fuzz(func(t *testing.T, query, text string) {
		rest := []rune(newTarget(query).folded)
		for _, r := range newTarget(text).folded {
			if len(rest) > 0 && rest[0] == r {
				rest = rest[1:]
			}
		}
		score, ok := Score(query, text)
		if ok != (len(rest) == 0) {
			t.Errorf("got %v", ok)
		}
		if _, kept := newPattern(query).score(new(newTarget(text)), score-1); kept != ok {
			t.Errorf("the ceiling is below the score of %d", score)
		}
	})
}

// paths returns paths like those of a large repository, some 70 bytes long.
func paths(n int) []string {
	words := strings.Fields("api auth cache client components config controller core database events handler index internal layout " +
		"manager migrations model network parser provider queue render router schema server service session storage test types user utils view worker")
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return words[random.IntN(len(words))] }
	list := make([]string, n)
	for i := range list {
		folders := []string{"packages", word(), "src"}
		for range 2 + random.IntN(5) {
			folders = append(folders, word())
		}
		list[i] = fmt.Sprintf("%s/%s_%s.%s", strings.Join(folders, "/"), word(), word(), []string{"go", "ts", "test.tsx", "json"}[random.IntN(4)])
	}
	return list
}

func BenchmarkSearch(b *testing.B) {
	index := New(paths(100_000))
	for _, query := range []string{"", "e", "ser", "handler", "usrctl", "packages/", "auth/session_view.ts", "pkgsrcere", "packagessrceeees", "zzz", "er", "re", "ets", "src", "s/r/e.t", "ackages/"} {
		b.Run("query="+strings.ReplaceAll(query, "/", "|"), func(b *testing.B) {
			for b.Loop() {
				index.Search(query, 50)
			}
		})
	}
}

func BenchmarkNew(b *testing.B) {
	list := paths(100_000)
	for b.Loop() {
		New(list)
	}
}
