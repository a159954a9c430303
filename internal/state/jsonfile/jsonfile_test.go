package jsonfile

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

type tally struct {
	Version int `json:"version"`
	Count   int `json:"count"`
}

func add(f File) error {
	return f.Update(func() (any, error) {
		var t tally
		err := f.Read(&t, &t.Version)
		t.Count++
		return t, err
	})
}

func newFile(t *testing.T, content string) File {
	f := File{Path: filepath.Join(t.TempDir(), "tally.json"), LockDir: t.TempDir(), Version: 1, Secrets: "the counts", Renew: "count again"}
	if content != "" {
		if err := os.WriteFile(f.Path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return f
}

func TestNoUpdateIsLost(t *testing.T) {
	f := newFile(t, "")
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			if err := add(f); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if data, _ := os.ReadFile(f.Path); string(data) != "{\n  \"version\": 1,\n  \"count\": 8\n}\n" {
		t.Errorf("the file holds %s", data)
	}
}

func TestAFileThatIsNotUnderstoodIsNeitherQuotedNorReplaced(t *testing.T) {
	for content, want := range map[string]string{`{"version": 2, "count": "hunter2"}`: "newer rein", `{"count": hunter2}`: "delete it and count again"} {
		f := newFile(t, content)
		err := add(f)
		if data, _ := os.ReadFile(f.Path); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") || string(data) != content {
			t.Errorf("%s became %s, with %v", content, data, err)
		}
	}
}

func TestSecretsBecomePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no modes")
	}
	f := newFile(t, "{}")
	if err := add(f); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(f.Path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}
}
