package apitest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const modulePath = "github.com/rein/rein"

func TestAProgramInAnotherModuleBuildsAndRuns(t *testing.T) {
	t.Parallel()
	here, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	// It requires what rein does, as it would after go mod tidy, so that nothing is downloaded.
	module, project := t.TempDir(), t.TempDir()
	put(t, module, "go.mod", strings.Replace(contentOf(here, "go.mod"), modulePath, "example.com/program", 1)+
		"require "+modulePath+" v0.0.0\nreplace "+modulePath+" => "+strconv.Quote(here)+"\n")
	put(t, module, "go.sum", contentOf(here, "go.sum"))
	put(t, module, "main.go", contentOf("testdata/program/main.go"))
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", "program.exe")
	build.Dir, build.Env = module, append(os.Environ(), "GOWORK=off")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	run := exec.CommandContext(t.Context(), filepath.Join(module, "program.exe"))
	run.Dir, run.Env = project, []string{"HOME=" + t.TempDir()}
	out, err := run.CombinedOutput()
	if want := "hook add\napprove Write\ncustom/adder created sum.txt\n"; err != nil || string(out) != want || contentOf(project, "sum.txt") != "42" {
		t.Errorf("%v, with %q in the file\n%s", err, contentOf(project, "sum.txt"), out)
	}
}
