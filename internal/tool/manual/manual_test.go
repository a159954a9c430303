package manual

import (
	"os"
	"strings"
	"testing"

	"github.com/rein/rein/internal/message"
)

func TestTheManualAnswers(t *testing.T) {
	docs := os.DirFS("../../../docs")
	for _, c := range []struct {
		in   input
		want string
	}{
		{input{}, "hooks: Hooks; "},
		{input{Page: "docs/Sandbox.md#limits"}, "# The shell sandbox\n"},
		{input{Page: "../go.mod"}, "There is no page"},
		{input{Query: "How do I set disableAllHooks?"}, "`disableAllHooks`"},
		{input{Query: "--max-budget-usd"}, "--max-budget-usd"},
		{input{Query: "xyzzy"}, "Nothing matches"},
	} {
		if got := message.TextOf(answer(docs, c.in).Content); !strings.Contains(got, c.want) || len(got) > 30_000 {
			t.Errorf("%+v: got %d bytes without %q: %.500s", c.in, len(got), c.want, got)
		}
	}
}
