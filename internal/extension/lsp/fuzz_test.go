package lsp

import (
	"testing"

	"github.com/rein/rein/internal/extension"
)

func FuzzConfig(f *testing.F) {
	f.Add([]byte(`{"lspServers":{"go":{"command":"gopls","args":["a"],"extensionToLanguage":{".go":"go"},"maxRestarts":1},"bad":3}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		configs, _ := Parse(extension.Definition{JSON: data})
		seen := map[string]bool{}
		for _, c := range configs {
			if c.Command == "" || seen[c.Name] {
				t.Errorf("%+v has no command, or another's name", c)
			}
			seen[c.Name] = true
		}
	})
}
