// Package tooltest calls tools in tests the way that the loop does.
package tooltest

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/tool"
)

// Workspace returns an empty project with a scratch home, in whose environment
// only PATH comes from the machine.
func Workspace(t testing.TB) *tool.Workspace {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	env := environ.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1"}
	return &tool.Workspace{
		Root: root,
		Env:  func() environ.Env { return env },
		Contains: func(path string) bool {
			_, ok := fspath.Below(root, path)
			return ok
		},
		Hides: func(string) bool { return false },
	}
}

// WriteFile creates a file, with its folders, and returns its absolute path.
func WriteFile(t testing.TB, w *tool.Workspace, name, content string) string {
	t.Helper()
	path := w.Abs(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// Input is the input of a call.
type Input map[string]any

// A Result is a tool's result with its text joined.
type Result struct {
	tool.Result
	Text string
}

// Run validates and runs one call. A call that fails validation gives an error result.
func Run(ctx context.Context, t testing.TB, callee tool.Tool, input Input) Result {
	t.Helper()
	raw, err := json.Marshal(input)
	if err != nil {
		t.Fatal(err)
	}
	var result tool.Result
	if call, err := tool.NewPool(callee).Prepare(callee.Name, raw); err != nil {
		result = tool.Failf("%v", err)
	} else {
		result = call.Run(ctx, "toolu_test")
	}
	if _, err := json.Marshal(result.Details); err != nil {
		t.Fatalf("the details do not marshal: %v", err)
	}
	return Result{result, message.TextOf(result.Content)}
}
