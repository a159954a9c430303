package devices

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rein/rein/internal/state/home"
)

func newStore(t *testing.T, content string) Store {
	s := Store{Home: home.Dir(t.TempDir())}
	err := s.Create()
	if err == nil && content != "" {
		err = os.WriteFile(s.Path(), []byte(content), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestVersion1IsRead(t *testing.T) {
	fixture, _ := os.ReadFile("testdata/devices-v1.json")
	s := newStore(t, string(fixture))
	if known, err := s.List(); err != nil || len(known) != 1 || !known[0].Has("rein_EXAMPLE") || known[0].Has("") || known[0].Has(known[0].Hash) {
		t.Errorf("the devices are %v: %v", known, err)
	}
	if _, _, err := s.Pair("AAAAA-AAAAA", ""); !errors.Is(err, ErrBadCode) {
		t.Errorf("an expired code: %v", err)
	}
	if d, token, err := s.Pair("018oi boibo", ""); err != nil || !d.Has(token) {
		t.Errorf("a code that was misread: %v", err)
	}
}

func TestACodePairsOnce(t *testing.T) {
	s := newStore(t, "")
	code, _, _ := s.NewCode()
	stored, _ := os.ReadFile(s.Path())
	if info, _ := os.Stat(s.Path()); strings.Contains(string(stored), code[:5]) || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the file has the mode %v, and holds %s", info.Mode(), stored)
	}
	var paired atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if _, _, err := s.Pair(code, "phone"); err == nil {
				paired.Add(1)
			}
		})
	}
	if all.Wait(); paired.Load() != 1 {
		t.Errorf("%d devices were paired", paired.Load())
	}
}

func TestGuessesAndRevocationsVoidACode(t *testing.T) {
	s := newStore(t, "")
	for misses, isGood := range map[int]bool{maxMisses - 1: true, maxMisses: false} {
		code, _, _ := s.NewCode()
		for range misses {
			if _, _, err := s.Pair("wrong", ""); !errors.Is(err, ErrBadCode) {
				t.Fatal(err)
			}
		}
		if _, _, err := s.Pair(code, ""); (err == nil) != isGood {
			t.Errorf("after %d misses: %v", misses, err)
		}
	}
	d, _, _ := s.Add("lost")
	code, _, _ := s.NewCode()
	_, err := s.Revoke(d.ID)
	if _, _, pairErr := s.Pair(code, ""); err != nil || pairErr == nil {
		t.Errorf("revoking gave %v, and pairing %v", err, pairErr)
	}
}

func TestAFileThatCannotBeUnderstoodIsKept(t *testing.T) {
	for _, content := range []string{"{", `{"version":2}`} {
		s := newStore(t, content)
		_, _, err := s.Add("phone")
		if stored, _ := os.ReadFile(s.Path()); err == nil || string(stored) != content {
			t.Errorf("%s became %s: %v", content, stored, err)
		}
	}
}
