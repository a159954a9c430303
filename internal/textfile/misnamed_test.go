package textfile

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestATextFileStandsInForNoFolder(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"commands.txt", "settings.json.txt"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want := []Misnamed{{filepath.Join(dir, "settings.json.txt"), "settings.json"}}
	if got := FindMisnamed(dir, "commands", "settings.json"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
