package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheExtrasAreComplete(t *testing.T) {
	folder := t.TempDir()
	if err := writeAll(folder, "1.2.3", "2026-01-31"); err != nil {
		t.Fatal(err)
	}
	for name, fragments := range map[string][]string{
		"completions/rein.bash": {"__start_rein"},
		"completions/_rein":     {"#compdef rein"},
		"completions/rein.fish": {"complete -c rein"},
		"completions/rein.ps1":  {"Register-ArgumentCompleter"},
		"man/rein.1":            {`"rein 1.2.3"`, ".SS Permissions\n", `\fB\-r, \-\-resume\fR \fISESSION\fR`, ".SS rein plugin marketplace add SOURCE"},
		"NOTICES": {"\nGo: LICENSE\n", "\ngithub.com/spf13/cobra v", "\ngithub.com/inconshreveable/mousetrap v", // Only Windows links that.
			": NOTICE", "page/marked/LICENSE\n", "lexers/COPYING\n"},
	} {
		text, _ := os.ReadFile(filepath.Join(folder, name))
		for _, fragment := range fragments {
			if !strings.Contains(string(text), fragment) {
				t.Errorf("%s lacks %q", name, fragment)
			}
		}
	}
	if _, err := exec.LookPath("groff"); err == nil {
		if out, err := exec.Command("groff", "-man", "-Tutf8", "-ww", "-z", filepath.Join(folder, "man/rein.1")).CombinedOutput(); err != nil || len(out) > 0 {
			t.Errorf("groff: %v\n%s", err, out)
		}
	}
}
