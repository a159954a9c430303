//go:build unix

package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestUnreadableHoldsPastTheLimitOfASearch(t *testing.T) {
	dir, _ := resolve(t.TempDir())
	for i := range maxMatches + 2 {
		if err := os.Mkdir(filepath.Join(dir, fmt.Sprintf("%03d.keys", i)), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	unreadable := Rules{DenyRead: []Pattern{Glob(dir, "*.keys")}}.Unreadable()
	for name, want := range map[string]bool{"000.keys": true, fmt.Sprint(maxMatches+1, ".keys/a"): true, "src/a": false, "../a.keys": false} {
		if got := unreadable(filepath.Join(dir, name)); got != want {
			t.Errorf("%s: %v", name, got)
		}
	}
}
