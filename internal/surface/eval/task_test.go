package eval

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestTasksSavedOnWindowsAreRead(t *testing.T) {
	saved := "\ufeff-- prompt.md --\r\nOne\r\nTwo\r\n-- check.sh --\r\n-- task.json --\r\n{\"needs\": [\"cc\"]}\r\n"
	tasks, err := loadAll(fstest.MapFS{"a.txtar": {Data: []byte(saved)}, "README.md": {}, "results/" + reportFile: {}}, "")
	if err != nil || len(tasks) != 1 || tasks[0].Prompt != "One\nTwo" || len(tasks[0].Needs) != 1 {
		t.Errorf("got %+v, %v", tasks, err)
	}
}

func TestALinkThatTheAgentLeftLeadsNoCheckAstray(t *testing.T) {
	task := &Task{files: fstest.MapFS{"check/a": {Data: []byte("check")}, "check/tests/b": {Data: []byte("check")}}}
	work, outside := t.TempDir(), t.TempDir()
	for name, target := range map[string]string{"a": filepath.Join(outside, "a"), "tests": outside} {
		if err := os.Symlink(target, filepath.Join(work, name)); err != nil {
			t.Skip(err)
		}
	}
	err := task.overlay(checkDir, work)
	replaced, _ := os.ReadFile(filepath.Join(work, "a"))
	if written, _ := os.ReadDir(outside); err == nil || len(written) > 0 || string(replaced) != "check" {
		t.Errorf("wrote %v outside and %q inside: %v", written, replaced, err)
	}
}
