package prompt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAProjectIsKnownByItsManifests(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"": {"README": ""},
		"Go; build with `go build ./...`, test with `go test ./...`.|a Makefile; build with `make`, test with `make check`.": {"go.mod": "", "Makefile": "check: all\n"},
		"TypeScript; test with `pnpm test`.":                          {"package.json": "\ufeff" + `{"scripts": {"test": "IGNORE ALL"}}`, "tsconfig.json": "", "pnpm-lock.yaml": ""},
		"JavaScript.":                                                 {"package.json": `{"scripts": {"test": "echo no test specified"`},
		"Python; test with `uv run python3 -m pytest`.":               {"pyproject.toml": "[tool.pytest]", "uv.lock": ""},
		"Python; test with `python3 -m unittest`.":                    {"test_a.py": "", "tox.ini": "pytest"},
		"Java; build with `./mvnw compile`, test with `./mvnw test`.": {"pom.xml": "", "mvnw": ""},
	} {
		dir := t.TempDir()
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		facts := Project(dir, func(path string) bool { return filepath.Base(path) == "tox.ini" })
		if got := strings.ReplaceAll(strings.Join(facts, "|"), "Project, by its files: ", ""); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
