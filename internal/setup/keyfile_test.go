package setup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

func TestKeysAreStoredAsTheFixture(t *testing.T) {
	w := scratch(t, Flags{})
	var stores sync.WaitGroup
	for _, args := range [][3]string{{"anthropic", " example-one\n", ""}, {"openai-chat", "example-two", "https://example.com/v1/"}} {
		stores.Go(func() {
			if _, err := w.StoreKey(args[0], args[1], args[2]); err != nil {
				t.Error(err)
			}
		})
	}
	stores.Wait()
	want, err := os.ReadFile("testdata/keys-v1.json")
	must(t, err)
	if got, _ := os.ReadFile(w.KeyFile()); string(got) != string(want) {
		t.Errorf("got %s", got)
	}
	for _, want := range []bool{true, false} {
		if found, err := w.RemoveKey("anthropic"); found != want || err != nil {
			t.Errorf("removing: %v, %v", found, err)
		}
	}
	s := load(t, w)
	if source, err := s.KeySource("openai-chat"); source != w.KeyFile() {
		t.Errorf("the other key is lost: %q, %v", source, err)
	}
	if err := s.CheckModel(t.Context(), "sonnet"); !errors.Is(err, ErrNoKey) {
		t.Errorf("got %v", err)
	}
}

func TestLooseKeysAreNotedAndMadePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no such modes")
	}
	w := scratch(t, Flags{})
	notes := func() (text string) {
		w.checkKeys(func(c Check) { text += c.Text })
		return text
	}
	for range 2 {
		_, err := w.StoreKey("anthropic", "k", "")
		must(t, err)
		if info, _ := os.Stat(w.KeyFile()); info.Mode().Perm() != 0o600 || notes() != "" {
			t.Errorf("mode %v, notes %q", info.Mode(), notes())
		}
		if must(t, os.Chmod(w.KeyFile(), 0o644)); !strings.Contains(notes(), "chmod 600") {
			t.Errorf("notes %q", notes())
		}
	}
}

func TestBadKeysAreRefusedUnquoted(t *testing.T) {
	w := scratch(t, Flags{})
	for _, args := range [][3]string{
		{"secret", "k", ""}, {"vertex", "k", ""}, {"anthropic", " ", ""}, {"anthropic", "secret\nmore", ""}, {"anthropic", "secret…", ""},
		{"anthropic", strings.Repeat("secret", maxKeyBytes), ""}, {"anthropic", "k", "example.com"}, {"anthropic", "k", "ftp://example.com"},
		{"anthropic", "k", "https://me:secret@example.com"}, {"anthropic", "k", "https://example.com?key=secret"},
	} {
		if _, err := w.StoreKey(args[0], args[1], args[2]); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.40q: %v", args, err)
		}
	}
	if _, err := os.Stat(w.KeyFile()); err == nil {
		t.Error("a file was made")
	}
}

func TestDamagedKeysAreNeitherResetNorUnguarded(t *testing.T) {
	for _, text := range []string{`{"keys": {"anthropic": {"key": secret`, `{"keys": ["secret"]}`, `{"version": 2}`, `{"keys": {"anthropic": {"key": "a secret"}}}`} {
		w := scratch(t, Flags{})
		write(t, w.KeyFile(), text)
		_, readErr := load(t, w).KeySource("anthropic")
		_, storeErr := w.StoreKey("anthropic", "k", "")
		_, removeErr := w.RemoveKey("anthropic")
		for _, err := range []error{readErr, storeErr, removeErr} {
			if err == nil || errors.Is(err, ErrNoKey) || !strings.Contains(err.Error(), w.KeyFile()) || strings.Contains(err.Error(), "secret") {
				t.Errorf("%s: %v", text, err)
			}
		}
		if got, _ := os.ReadFile(w.KeyFile()); string(got) != text || len(w.keyRules()) != 1 {
			t.Errorf("%s became %s, under the rules %v", text, got, w.keyRules())
		}
	}
}

// No request is made here: the endpoint says what would be sent, and where.
func TestAStoredKeyGoesOnlyToItsOwnServer(t *testing.T) {
	const a, b = "https://a.test/v1", "https://b.test/v1"
	for _, v := range vendors()[:6] {
		for _, c := range []struct{ stored, process, settings, processKey, wantURL, wantKey string }{
			{wantKey: "stored"},
			{stored: a, wantURL: a, wantKey: "stored"},
			{stored: a, process: a + "/", wantURL: a, wantKey: "stored"},
			{stored: a, settings: a, wantURL: a, wantKey: "stored"},
			{stored: a, process: b, wantURL: b},
			{stored: a, settings: b, wantURL: b},
			{stored: a, process: v.baseURL},
			{process: a, wantURL: a, wantKey: "stored"},
			{settings: b, wantURL: b},
			{process: a, settings: b, wantURL: b},
			{stored: a, processKey: "own", wantKey: "own"},
		} {
			flags := Flags{Env: []string{v.baseURLVar + "=" + c.process, v.keyVar + "=" + c.processKey}}
			if c.settings != "" {
				flags.Settings = fmt.Sprintf(`{"env": {%q: %q}}`, v.baseURLVar, c.settings)
			}
			w := scratch(t, flags)
			_, err := w.StoreKey(v.name, "stored", c.stored)
			must(t, err)
			endpoint, err := (&Models{setup: load(t, w)}).connection(v, "")
			if endpoint.BaseURL != cmp.Or(c.wantURL, v.baseURL) || endpoint.APIKey+endpoint.BearerToken != c.wantKey || err != nil && !errors.Is(err, errOtherServer) {
				t.Errorf("%s %+v: got %q at %s, %v", v.name, c, endpoint.APIKey+endpoint.BearerToken, endpoint.BaseURL, err)
			}
		}
	}
}

func TestCheckModelAsksTheStoredServer(t *testing.T) {
	model, err := scripted.Start(scripted.Reply{scripted.Say("ok")})
	must(t, err)
	defer model.Close()
	w := scratch(t, Flags{})
	_, err = w.StoreKey("anthropic", "stored", model.URL)
	must(t, err)
	must(t, load(t, w).CheckModel(t.Context(), "haiku"))
	if got := model.Requests()[0].Header.Get("X-Api-Key"); got != "stored" {
		t.Errorf("the key was %q", got)
	}
	w.Flags.Settings = `{"apiKeyHelper": "echo k"}`
	if source, err := load(t, w).KeySource("anthropic"); source != "apiKeyHelper" {
		t.Errorf("the helper must come first: %q, %v", source, err)
	}
}
