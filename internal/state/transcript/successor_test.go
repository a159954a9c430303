package transcript

import (
	"os"
	"strings"
	"testing"

	"github.com/rein/rein/internal/state/home"
)

func TestSuccessorFormat(t *testing.T) {
	const (
		first, next = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"
		fixture     = `{"format":1,"sessionId":"` + next + `"}`
	)
	dir := home.Dir(t.TempDir())
	if err := SetSuccessor(dir, first, next); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(successorFile(dir, first)); string(data) != fixture {
		t.Errorf("the file holds %s", data)
	}
	for id, want := range map[string]string{first: next, next: "", "../" + first: ""} {
		if got, err := Successor(dir, id); got != want || err != nil {
			t.Errorf("Successor(%q) = %q, %v", id, got, err)
		}
	}
	if err := os.WriteFile(successorFile(dir, first), []byte(strings.Replace(fixture, ":1,", ":2,", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Successor(dir, first); err == nil {
		t.Error("a later format was read")
	}
}

func TestSuccessorFilesLeadFromASessionOrToIt(t *testing.T) {
	const first, next, other = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222", "33333333-3333-4333-8333-333333333333"
	dir := home.Dir(t.TempDir())
	if err := SetSuccessor(dir, first, next); err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]string{first: successorFile(dir, first), next: successorFile(dir, first), other: ""} {
		if got := strings.Join(SuccessorFiles(dir, id), " "); got != want {
			t.Errorf("SuccessorFiles(%q) = %q", id, got)
		}
	}
}
