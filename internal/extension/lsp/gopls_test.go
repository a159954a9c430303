package lsp

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rein/rein/internal/tool/tooltest"
)

const shapes = `package m

// A Shape has an area.
type Shape interface{ Area() int }

type Square struct{ side int }

func (s Square) Area() int { return double(s.side) }

func double(n int) int { return 2 * n }

func Total() (string, int) { return "😀😀", double(Key) }
`

// withGopls returns a module that imports nothing, so that gopls needs no network and little time.
func withGopls(t *testing.T, files map[string]string) *project {
	t.Helper()
	if _, err := exec.LookPath("gopls"); err != nil {
		t.Skip("gopls is not on PATH")
	}
	t.Parallel()
	telemetry := t.TempDir()
	if err := os.WriteFile(filepath.Join(telemetry, "mode"), []byte("off"), 0o600); err != nil {
		t.Fatal(err)
	}
	p := newProject(t, object{"command": "gopls", "extensionToLanguage": object{".go": "go"}, "settings": object{"gopls": object{"diagnosticsDelay": "0s", "symbolScope": "workspace"}},
		"env": object{"GOPROXY": "off", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0", "GO_TELEMETRY_CHILD": "2", "TEST_TELEMETRY_DIR": telemetry}})
	// A real server pauses as it starts, and between two reports. The fakes' waits would take that for the end of its work.
	p.waits.quiet, p.waits.settled = 250*time.Millisecond, 1500*time.Millisecond
	for _, config := range []string{".config", "Library/Application Support"} {
		tooltest.WriteFile(t, p.workspace, "~/"+config+"/go/telemetry/mode", "off")
	}
	p.put("go.mod", "module m\n\ngo 1.22\n")
	for name, content := range files {
		p.put(name, content)
	}
	return p
}

func TestGoplsAnswersAllNineOperations(t *testing.T) {
	p := withGopls(t, map[string]string{"a b.go": shapes, "secret.go": "package m\n\nconst Key = 4711\n\nfunc doubleKey() int { return double(Key) }\n"})
	const f = "a b.go"
	// Character 43 of line 12 is unit 44, and in "double" only if it is converted.
	p.same(p.at("goToDefinition", f, 12, 43), "a b.go:10:6: func double(n int) int { return 2 * n }")
	p.same(p.at("findReferences", f, 10, 6), `a b.go:8:37: func (s Square) Area() int { return double(s.side) }
a b.go:10:6: func double(n int) int { return 2 * n }
a b.go:12:43: func Total() (string, int) { return "😀😀", double(Key) }`)
	p.has(p.at("hover", f, 4, 6), "type Shape interface", "A Shape has an area.")
	p.has(p.at("documentSymbol", f, 1, 1), "4:6: interface Shape\n  4:23: method Area\n6:6: struct Square\n  6:21: field side\n")
	p.same(p.search(f, "double"), "a b.go:10:6: function double (in m)")
	p.same(p.at("goToImplementation", f, 4, 6), "a b.go:6:6: type Square struct{ side int }")
	p.same(p.at("prepareCallHierarchy", f, 8, 37), "a b.go:10:6: function double")
	p.same(p.at("incomingCalls", f, 10, 6), "a b.go:8:17: function Area, calls it at 8:37\na b.go:12:6: function Total, calls it at 12:43")
	p.same(p.at("outgoingCalls", f, 12, 6), "a b.go:10:6: function double, called at 12:43")

	p.has(p.at("goToDefinition", f, 12, 50), "No results", `"Key) }"`)
	p.same(p.at("hover", f, 12, 50), errHidden.Error()+".")

	// As a command would: one file that is open, and one that never was.
	p.put(f, "// Moved.\n"+shapes)
	p.put("new.go", "package m\n\nvar four = double(2)\n")
	p.has(p.at("findReferences", f, 11, 6), "a b.go:9:37", "new.go:3:12")
	if err := os.Remove(p.workspace.Abs("new.go")); err != nil {
		t.Fatal(err)
	}
	p.lacks(p.at("findReferences", f, 11, 6), "new.go")
}

func TestGoplsTellsOnlyOfWhatAnEditBreaks(t *testing.T) {
	const old = "var Old int = missing\n"
	p := withGopls(t, map[string]string{"a.go": "package m\n\n" + old + "\nfunc F() {}\n",
		"secret.go": "package m\n\nvar _ = F\n", "user/b.go": "package user\n\nimport \"m\"\n\nvar _ = m.F\n"})
	p.same(p.write("a.go", "package m\n\n\n\n"+old+"\nfunc F() { _ = \"😀\" + absent }\n"), "a.go:7:22: error: undefined: absent (compiler UndeclaredName)")
	p.same(p.write("a.go", "package m\n\n"+old+"\nfunc F() {}\n"), "")

	told := p.write("a.go", "package m\n\n"+old+"\nfunc G() {}\n")
	for deadline := time.Now().Add(time.Minute); !strings.Contains(told, "b.go") && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		told += p.drain()
	}
	p.has(told, filepath.Join("user", "b.go")+":5:11: error: undefined: m.F")
	p.lacks(told+p.drain(), "secret", "missing")
}
