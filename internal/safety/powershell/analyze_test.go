package powershell

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein/internal/safety/bash"
)

func place() bash.Place { return bash.Place{Dir: "/p", Home: "/h"} }

// summary lists a script's files, after "opaque" if it is that.
func summary(s *bash.Script) string {
	var said []string
	if s.Opaque != "" {
		said = append(said, "opaque")
	}
	for _, part := range s.Parts {
		for _, f := range part.Files {
			if f.Unknown {
				f.Path = "?"
			}
			said = append(said, fmt.Sprintf("%c:%s", "lrwx"[f.Access], f.Path))
		}
	}
	return strings.Join(said, " ")
}

func TestWhatOnlyWindowsReadsSo(t *testing.T) {
	for command, want := range map[string]string{
		`ls -Recurse src\a`:              "l:/p/src/a",
		`cat -Tail 1 $env:USERPROFILE\a`: "r:/h/a",
		`rm -r -fo a, b`:                 "x:/p/a x:/p/b",
		`mkdir a`:                        "w:/p/a",
		`sc a text`:                      "w:/p/a",
		`curl a -OutFile b`:              "w:/p/b",
		`npm test 'a b&c'`:               "",
		`npm test 'a&calc'`:              "opaque",
		`npm test 'a"b'`:                 "opaque",
		`npm test $x`:                    "opaque",
		`git commit -m 'a&b'`:            "",
		`start notepad $x`:               "opaque",
	} {
		if got := summary(analyze(command, place(), true)); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
	// Windows PowerShell would make two words of it.
	if command := `git log 'a" "--output=b'`; analyze(command, place(), true).ReadOnly() {
		t.Errorf("%s is taken to only read", command)
	}
}

func TestHugeCommandsAreOpaque(t *testing.T) {
	for _, piece := range []string{"(", "{", `"$(`, "@{a=", "-not ", "$a=", "$a[", "[int]", "sudo ", "pwsh -c ", "cd a;gc b;"} {
		t.Run(piece, func(t *testing.T) {
			if Analyze(strings.Repeat(piece, 5000)+"x", place()).Opaque == "" {
				t.Error("it is not opaque")
			}
		})
	}
}

func FuzzAnalyze(f *testing.F) {
	for _, script := range samples() {
		f.Add(script, len(script)%2 == 0)
	}
	f.Fuzz(func(t *testing.T, script string, windows bool) {
		s := analyze(script, place(), windows)
		if s.Opaque != "" && (s.ReadOnly() || !s.Parts[len(s.Parts)-1].ExactOnly) {
			t.Error("an opaque script could be allowed by a prefix")
		}
		// Nothing that is understood can swallow the next statement.
		more := analyze(script+"\n;zap", place(), windows)
		if s.Opaque == "" && more.Opaque == "" && !slices.ContainsFunc(more.Parts, func(p bash.Part) bool { return p.Text == "zap" }) {
			t.Error("the command after it is missed")
		}
	})
}
