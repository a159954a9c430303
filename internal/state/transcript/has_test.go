package transcript

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestLookingForANewUUIDMakesNoOutline(t *testing.T) {
	path := filepath.Join(t.TempDir(), "session.jsonl")
	var lines []byte
	for i := range 1000 {
		lines = fmt.Appendf(lines, `{"type":"user","uuid":"id-%d","message":{"role":"user","content":"only-said"}}`+"\n", i)
	}
	if err := os.WriteFile(path, lines, 0o600); err != nil {
		t.Fatal(err)
	}
	for uuid, want := range map[string]bool{"id-999": true, "only-said": false, "new": false} {
		if Has(path, uuid) != want {
			t.Errorf("%s: want %v", uuid, want)
		}
	}
	if n := testing.AllocsPerRun(3, func() { Has(path, "new") }); n > 500 {
		t.Errorf("it allocates %.0f times", n)
	}
}
