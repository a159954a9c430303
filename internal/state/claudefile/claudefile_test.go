package claudefile

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const own = "/p/a.b&é"

// state returns a file as Claude Code lays it out, with some 10 KB to a project.
func state(projects int) string {
	type object = map[string]any
	all := object{own: object{"mcpServers": object{"local": object{"command": "L"}}}}
	for i := range projects {
		all[fmt.Sprint("/p/", i)] = object{"history": slices.Repeat([]object{{"display": "an earlier prompt of some length", "pasted": object{}}}, 100)}
	}
	data, _ := json.MarshalIndent(object{"projects": all, "servers": object{"user": object{"command": "U"}}}, "", "  ")
	return string(data)
}

func write(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), ".claude.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestALargeFileLosesOnlyOtherProjects(t *testing.T) {
	text := state(40)
	for name, c := range map[string]struct {
		text     string
		abridged bool
	}{
		"as written":          {text, true},
		"on one line":         {strings.ReplaceAll(text, "\n", ""), false},
		"with tabs":           {strings.ReplaceAll(text, "  ", "\t"), false},
		"with a pasted line":  {strings.Replace(text, `          "display"`, `"display"`, 1), false},
		"with a pasted entry": {strings.Replace(text, `  "servers"`, `"servers"`, 1), true},
	} {
		t.Run(name, func(t *testing.T) {
			data, err := Read(write(t, c.text), own)
			found := gjson.GetManyBytes(data, "projects."+gjson.Escape(own)+".mcpServers.local.command", "servers.user.command")
			if fmt.Sprint(found, err) != "[L U] <nil>" || c.abridged != (len(data) < len(text)/10) {
				t.Errorf("got %v and %v, in %d bytes", found, err, len(data))
			}
		})
	}
}

// BenchmarkRead reads a file of 5 MB.
func BenchmarkRead(b *testing.B) {
	path := write(b, state(500))
	for b.Loop() {
		if _, err := Read(path, own); err != nil {
			b.Fatal(err)
		}
	}
}
