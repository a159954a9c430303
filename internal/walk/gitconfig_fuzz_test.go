package walk

import (
	"strings"
	"testing"
)

func FuzzGitConfig(f *testing.F) {
	f.Add("[core]\n\tignoreCase\n\texcludesFile = \"a b\" ; c\\\n", `a "b" \ #c`)
	f.Fuzz(func(t *testing.T, before, value string) {
		if value == "" || strings.ContainsAny(value, "\r\n") {
			return
		}
		quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace("/"+value) + `"`
		c := gitConfig{filesRead: maxConfigFiles} // It includes no other file.
		if c.parse(before+"\n\n[core]\nexcludesFile = "+quoted+" # why\n", "/"); c.excludesFile != "/"+value {
			t.Errorf("%s is read as %q", quoted, c.excludesFile)
		}
	})
}
