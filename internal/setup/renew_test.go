package setup

import "testing"

func TestASetupIsReusedOnlyWhileItHolds(t *testing.T) {
	first := load(t, scratch(t, Flags{AllowedTools: []string{"Edit"}}))
	isReused := func(flags Flags) bool {
		t.Helper()
		s, err := Renew(first, flags)
		must(t, err)
		return s == first
	}
	trusted := first.Flags
	trusted.Trust = true
	if !isReused(first.Flags) || isReused(trusted) {
		t.Errorf("reused with its own flags: %v, and with others: %v", isReused(first.Flags), isReused(trusted))
	}
	if write(t, first.Home.Settings(), `{"permissions": {"deny": ["Bash"]}}`); isReused(first.Flags) {
		t.Error("reused after the settings have changed")
	}
}
