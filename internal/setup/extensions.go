package setup

import (
	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/state/settings"
)

// pluginsOnly reports whether the administrator lets parts of a kind, which is
// "skills", "agents", "hooks" or "mcp", come only from plugins and the managed settings.
func (s *Setup) pluginsOnly(kind string) bool {
	for _, e := range s.Settings.Entries(settings.PluginsOnly) {
		for _, value := range gjson.Parse(e.Text()).Array() {
			if value.Type == gjson.True || value.Str == kind {
				return true
			}
		}
	}
	return false
}
