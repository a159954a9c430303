package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/state/settings"
)

// Settings returns the values in force. Of one that may hold a secret, and is not the host's own, it gives only the key.
func (s *Session) Settings(ctx context.Context) (shown []settings.Entry, withheld []string) {
	s.Refresh(ctx)
	for _, e := range s.Setup.Now().Settings.All() {
		if e.File.Scope == settings.Flag || !e.MayHoldSecret() {
			shown = append(shown, e)
		} else {
			withheld = append(withheld, strings.TrimSuffix(string(e.Key)+"."+e.Name, "."))
		}
	}
	slices.Sort(withheld)
	return shown, slices.Compact(withheld)
}

// isLive reports whether a running session, with all its agents, follows every change under a top-level key.
func isLive(key string) bool {
	return slices.Contains([]settings.Key{"permissions", settings.Hooks, settings.DisableAllHooks, settings.HookURLs, settings.HookEnvVars}, settings.Key(key))
}

// Merge returns the host's settings with some top-level keys replaced, or removed by null, for
// [Session.Apply]. It changes nothing, and refuses what would not take effect, which might be a restriction.
func (s *Session) Merge(changes map[string]json.RawMessage) (string, error) {
	merged := map[string]json.RawMessage{}
	_ = json.Unmarshal([]byte(s.Setup.Applied()), &merged) // It is empty, or an earlier result.
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		switch value := gjson.ParseBytes(changes[key]); {
		case value.Type == gjson.Null:
			delete(merged, key)
		case !isLive(key):
			return "", fmt.Errorf("%.80q cannot change while rein runs: pass it with --settings", key)
		default:
			merged[key] = changes[key]
		}
	}
	text, _ := json.Marshal(merged) // Each value was JSON.
	if len(text) > jsonc.MaxBytes {
		return "", fmt.Errorf("the applied settings may have at most %d MiB", jsonc.MaxBytes>>20)
	}
	loaded, err := s.Setup.Now().LoadWith(string(text))
	if err != nil {
		return "", err
	}
	if gjson.GetBytes(text, string(settings.DefaultMode)).Type != gjson.Null {
		return "", fmt.Errorf("%s counts only at the start: send set_permission_mode", settings.DefaultMode)
	}
	_, err = loaded.Permissions()
	return string(text), err
}

// Apply has the gate's next decision follow the result of [Session.Merge]. It
// never waits, and returns the function that makes sure of that.
func (s *Session) Apply(merged string) (confirm func(context.Context) error) {
	before := s.Setup.Now()
	s.Setup.Apply(merged)
	return func(ctx context.Context) error {
		if s.Refresh(ctx); s.Setup.Now() == before {
			return errors.New("the settings are not in force yet, since a settings file has changed, and is broken or refused by a hook: they hold once the files load again")
		}
		return nil
	}
}
