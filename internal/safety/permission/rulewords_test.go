package permission

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// spelled quotes each word in one of the ways of a tool's shell.
func spelled(r *rand.Rand, tool string, words []string) string {
	ways := []func(string) string{
		func(w string) string { return "'" + strings.ReplaceAll(w, "'", `'\''`) + "'" },
		func(w string) string { return `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(w) + `"` },
		strings.NewReplacer(" ", `\ `, "'", `\'`, `"`, `\"`, `\`, `\\`, ";", `\;`).Replace,
	}
	if tool == powerShellTool {
		ways = []func(string) string{
			func(w string) string { return "'" + strings.ReplaceAll(w, "'", "''") + "'" },
			func(w string) string { return `"` + strings.ReplaceAll(w, `"`, `""`) + `"` },
			strings.NewReplacer(" ", "` ", "'", "`'", `"`, "`\"", ";", "`;").Replace,
		}
	}
	line := []string{"./x"}
	for _, word := range words {
		line = append(line, ways[r.IntN(len(ways))](word))
	}
	return strings.Join(line, " ") + " end"
}

func TestARuleMeansItsWordsHoweverEitherIsQuoted(t *testing.T) {
	m, r := newMachine(t), rand.New(rand.NewPCG(1, 2))
	// split cuts a text at some of its spaces.
	split := func(text string) (words []string) {
		for i, piece := range strings.Split(text, " ") {
			if i > 0 && r.IntN(2) == 0 {
				words[len(words)-1] += " " + piece
			} else {
				words = append(words, piece)
			}
		}
		return words
	}
	for range 500 {
		pieces := []string{"a"}
		for range 6 {
			pieces = append(pieces, []string{" a", " b", "'", `"`, `\`, ";"}[r.IntN(6)])
		}
		text := strings.Join(pieces, "")
		tool, ruled, run := []string{"Bash", powerShellTool}[r.IntN(2)], split(text), split(text)
		rule, call := tool+"("+spelled(r, tool, ruled)+")", m.call(t, tool+"(ls;"+spelled(r, tool, run)+")")
		for _, behavior := range []Behavior{Allow, Deny} {
			parsed, err := ParseRule(rule, behavior, Source{})
			config := m.config(t, "")
			if config.Allow = []Rule{parsed}; behavior == Deny {
				config.Deny = config.Allow
			}
			got := NewPolicy(config, RealDisk{}).Decide(call).Behavior
			if err != nil || (got == behavior) != (behavior == Deny || slices.Equal(ruled, run)) {
				t.Errorf("%s %s: %s gets %s, %v", behavior, rule, call.Effect.Command, got, err)
			}
		}
	}
}
