package proc

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestABareNameIsNeverStarted(t *testing.T) {
	for _, cmd := range []*exec.Cmd{{Path: "git", Dir: t.TempDir()}, {Path: "./git"}} {
		if _, err := Start(cmd); err == nil || !strings.Contains(err.Error(), "full path") {
			t.Errorf("%s: %v", cmd.Path, err)
		}
	}
}

func TestABatchFileGetsItsArgumentsAsText(t *testing.T) {
	line, err := batchLine(`C:\a b\npx.cmd`, []string{"-y", "@a/b", "", "a&calc", `"&calc`, "%PATH%", `c d\`})
	want := `cmd.exe /d /e:on /v:off /s /c ""C:\a b\npx.cmd" -y @a/b "" "a&calc" """&calc" "%%cd:~,%PATH%%cd:~,%" "c d\\""`
	if err != nil || line != want {
		t.Errorf("got %s, %v", line, err)
	}
	if _, err := batchLine("a.cmd", []string{"a\ncalc"}); err == nil {
		t.Error("a second line is passed on")
	}
}

// TestEveryProgramStartsHere looks through the source for any other way to start one.
func TestEveryProgramStartsHere(t *testing.T) {
	starts := regexp.MustCompile(`(?i:cmd|command|editor|\))\.(Start|Run)\(\)|\.(Combined)?Output\(\)|\b(os|syscall|unix|windows)\.(Exec|ForkExec|StartProcess|CreateProcess)\(|\.ExecProcess\(`)
	excused := []string{
		"internal/proc/", "bench/", "internal/surface/cli/extras/", // The last two are no part of rein.
		"internal/tool/search/ripgrep.go", "internal/surface/tui/composer/composer.go", // These call Vet.
		"internal/safety/sandbox/helper_linux.go", // It is given a path, and an environment, that were vetted.
	}
	top, read := os.DirFS("../.."), 0
	err := fs.WalkDir(top, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), ".") {
			return cmp.Or(err, fs.SkipDir)
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || slices.ContainsFunc(excused, func(e string) bool { return strings.HasPrefix(path, e) }) {
			return nil
		}
		source, err := fs.ReadFile(top, path)
		if read++; bytes.Contains(source, []byte(`"os/exec"`)) || bytes.Contains(source, []byte("Exec")) || bytes.Contains(source, []byte("Process(")) {
			if found := starts.Find(source); found != nil {
				t.Errorf("%s has %s: use proc.Start, proc.Output or proc.Run", path, found)
			}
		}
		return err
	})
	if err != nil || read == 0 {
		t.Errorf("%d files were read: %v", read, err)
	}
}
