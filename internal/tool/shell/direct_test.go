//go:build unix

package shell

import (
	"crypto/rand"
	"os/exec"
	"strings"
	"testing"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/bash"
)

func TestADirectCommandGivesWhatAnEvaluatedOneDoes(t *testing.T) {
	f := setup(t, Config{})
	f.ok(`printf 'one\ntwo' >file`)
	for _, text := range []string{
		"cat file", "echo a; cat file", "cat missing", "grep three file", "cat file | wc -l", "cat", "false || pwd",
		"echo 'a  b' \"c'd\" \\$e\n\n", "# a comment\nls\nls missing", "cat <<END\nhere\nEND", "echo * !x", "true; false",
	} {
		req, _ := f.newRequest(input{Command: text})
		if req.analyze(bash.Place{Dir: req.dir, Home: "/nowhere"}); !req.isDirect {
			t.Errorf("%q is not run directly", text)
		}
		got := f.run(t.Context(), "", req)
		req.isDirect = false
		want := f.run(t.Context(), "", req)
		if got.IsError != want.IsError || message.TextOf(got.Content) != message.TextOf(want.Content) {
			t.Errorf("%q gives %q, and through eval %q", text, message.TextOf(got.Content), message.TextOf(want.Content))
		}
	}
}

func TestAListOfProcessesDoesNotShowItsOwnCommand(t *testing.T) {
	if _, err := exec.LookPath("ps"); err != nil {
		t.Skip("needs ps")
	}
	word := rand.Text()
	if out := setup(t, Config{MaxOutput: 1 << 20}).ok("ps -A -ww -o args; echo " + word); strings.Count(out, word) != 1 {
		t.Errorf("the shell's own command line holds the text:\n%s", out)
	}
}
