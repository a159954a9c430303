package proc

import (
	"os/exec"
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
