package regex

import (
	"bytes"
	"context"
	"iter"
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func spans(seq iter.Seq2[int, int]) (all [][]int) {
	for start, end := range seq {
		all = append(all, []int{start, end})
	}
	return all
}

// checkAgainstRegexp uses package regexp as the oracle, which is right for a
// text in UTF-8 unless word boundaries meet characters outside ASCII.
func checkAgainstRegexp(t *testing.T, pattern string, opt Options, text []byte) {
	t.Helper()
	re, err := Compile(pattern, opt)
	if err != nil {
		return
	}
	spelled, _ := translate(pattern, opt.Multiline)
	if strings.Contains(strings.ToLower(spelled.forGo.String()), `\b`) && len(bytes.Runes(text)) != len(text) {
		return
	}
	flags := "m"
	if opt.IgnoreCase {
		flags += "i"
	}
	if opt.Multiline {
		flags += "s"
	}
	oracle := regexp.MustCompile("(?" + flags + ")" + spelled.forGo.String())
	m := re.NewMatcher()
	check := func(what string, got iter.Seq2[int, int], want [][]int) {
		t.Helper()
		if got := spans(got); !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("%s of %q %+v in %q: got %v, want %v", what, pattern, opt, text, got, want)
		}
	}
	if re.SpansLines {
		want := slices.DeleteFunc(oracle.FindAllIndex(text, -1), func(span []int) bool {
			start, end := LineAround(text, span[0])
			return start == end
		})
		check("matches", m.Matches(t.Context(), text), want)
		return
	}
	var lines [][]int
	at := 0
	for line := range bytes.Lines(text) {
		want := oracle.FindAllIndex(bytes.TrimSuffix(line, []byte("\n")), -1)
		check("matches", m.Matches(t.Context(), line), want)
		if want != nil {
			lines = append(lines, []int{at, at + len(line)})
		}
		at += len(line)
	}
	check("lines", m.Lines(t.Context(), text), lines)
}

func randomText(random *rand.Rand, most int, pieces ...string) string {
	var text strings.Builder
	for range 1 + random.IntN(most) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestRandomPatternsAgreeWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 4000 {
		pattern := randomText(random, 6, "a", "q", "Q", "qsk", "é", " ", ".", "*", "+", "?", "*?", "{2}", "|", "^", "$",
			`\b`, `\B`, `\s`, `\d`, `\n`, `\A`, `\z`, "[aq]", "[^a]", "(a|aq)", "(q*)", "(|a)", "(?i:zq)")
		pieces := []string{"a", "a", "q", "Q", "z", "qsk", "QSK", " ", "1", "\n", "\r\n", "é", "É", "qſ\u212A"}
		text := randomText(random, 30, pieces[:len(pieces)-i%2*3]...)
		checkAgainstRegexp(t, pattern, Options{random.IntN(2) == 0, random.IntN(2) == 0}, []byte(text))
	}
}

func TestAlternativesThroughAMeshAgreeWithRegexp(t *testing.T) {
	random, meshes := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		var words []string
		for range 1 + random.IntN(12) {
			words = append(words, randomText(random, 4, "en", "sk", "To", "rat", "é")+randomText(random, 1, "e", "n", "k "))
		}
		pattern, opt := "("+strings.Join(words, ")|(")+")", Options{IgnoreCase: random.IntN(2) == 0}
		if re, _ := Compile(pattern, opt); re.sieve.mesh != nil {
			meshes++
		}
		text := randomText(random, 30, words[0], words[len(words)-1], "en", "EN", "e", "sk", "ſ\u212A", "to", "rat", "É", " ", "\x00", "\n", "\n", "\n")
		checkAgainstRegexp(t, pattern, opt, []byte(text))
	}
	if meshes < 300 {
		t.Errorf("only %d patterns took a mesh", meshes)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`^[^\W\d-]+\u0041\Q(\E{$`, "é_A({\r\n", true, false)
	f.Add(`(a|ab)(c|bcd)*?\b.\n`, "abcd \nabc", false, true)
	f.Fuzz(func(t *testing.T, pattern, text string, ignoreCase, multiline bool) {
		checkAgainstRegexp(t, pattern, Options{ignoreCase, multiline}, []byte(strings.ToValidUTF8(text, "?")))
	})
}

func TestWordCharactersAreDefinedAlike(t *testing.T) {
	class, err := syntax.Parse("["+wordMembers+"]", syntax.Perl)
	if err != nil {
		t.Fatal(err)
	}
	inst := syntax.Inst{Op: syntax.InstRune, Rune: class.Rune}
	for r := range rune(0x20000) {
		if inst.MatchRune(r) != isWord(r) {
			t.Fatalf("%U, in Unicode %s: isWord says %v", r, unicode.Version, isWord(r))
		}
	}
}

func TestManyStatesTakeBoundedMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	text := make([]byte, 20_000)
	for i := range text {
		text[i] = "ab"[random.IntN(2)]
	}
	text = append(text, "abbbbbbbbbbbbbbbbbbbbc"...)
	re, err := Compile(`a[ab]{20}[cd]`, Options{})
	if err != nil {
		t.Fatal(err)
	}
	m := re.NewMatcher()
	if got := spans(m.Matches(t.Context(), text)); len(got) != 1 || got[0][0] != 20_000 {
		t.Errorf("matches: %v", got)
	}
	if n := len(m.forward.states); n > maxCacheBytes/1024 {
		t.Errorf("%d states are kept", n)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if got := spans(re.NewMatcher().Matches(ended, text)); got != nil {
		t.Errorf("after the context ended: %v", got)
	}
}
