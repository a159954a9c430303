package provider

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rein/rein/internal/message"
)

func load(t *testing.T, overrides string) (*Catalogue, error) {
	path := filepath.Join(t.TempDir(), "models.json")
	if err := os.WriteFile(path, []byte(overrides), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadCatalogue(path)
}

func TestTheBuiltinCatalogueIsComplete(t *testing.T) {
	c, err := load(t, string(builtinCatalogue)) // As the user's file, it is checked strictly.
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range c.Names() {
		if info, known := c.Lookup("any", c.Resolve(name)); !known || info.Window <= info.MaxOutput || info.MaxOutput == 0 || info.Price == nil {
			t.Errorf("%s is %+v", name, info)
		}
	}
}

func TestOverridesAreLaidOverFieldByField(t *testing.T) {
	c, err := load(t, `{ // Comments are fine.
		"aliases": {"default": "sonnet", "loop": "loop"},
		"models": {"claude-haiku-4-5": {"price": {"input": 9}}, "mine": {"window": 1}, "ollama/mine": {"window": 2},},
	}`)
	if err != nil {
		t.Fatal(err)
	}
	if info, _ := c.Lookup("anthropic", "claude-haiku-4-5-20251001"); info.Price.Input != 9 || info.Price.Output != 5 || info.Window != 200000 {
		t.Errorf("got %+v, %+v", info, info.Price)
	}
	for name, want := range map[string]int{"ollama/mine": 2, "lmstudio/mine": 1, "lmstudio/maker/mine": 1, "ollama/unheard-of": 0} {
		providerName, id, _ := strings.Cut(name, "/")
		if info, known := c.Lookup(providerName, id); info.Window != want || known != (want > 0) {
			t.Errorf("%s has a window of %d, want %d", name, info.Window, want)
		}
	}
	if c.Resolve("default") != "claude-sonnet-5-5" || c.Resolve("loop") != "loop" {
		t.Errorf("the aliases resolve to %s and %s", c.Resolve("default"), c.Resolve("loop"))
	}
}

func TestABadOverrideNamesItsFileAndFault(t *testing.T) {
	for entry, want := range map[string]string{
		`{`: "models.json", `{"windw": 1}`: "windw", `{"window": "big"}`: "window", `{"window": -1}`: "negative limit",
		`{"price": {"input": 1, "output": null}}`: "its output price", `{"price": {"long": {"input": null}}}`: "its input price",
		`{"price": {"long": {"input": -1}}}`: "negative price", `{"thinking": "deep"}`: "adaptive", `{"efforts": ["some"]}`: "xhigh",
	} {
		_, err := load(t, `{"models": {"m": `+entry+`}}`)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "models.json") {
			t.Errorf("%s gave %v", entry, err)
		}
	}
}

func TestEveryHostsIDHasItsFamily(t *testing.T) {
	for family, ids := range map[string][]string{
		"claude-sonnet-4-5": {"claude-sonnet-4-5-20250929", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5@20250929", "anthropic/claude-sonnet-4.5"},
		"claude-opus-4-6":   {"anthropic.claude-opus-4-6", "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-4-6-v1"},
		"gpt-6.1-sol":       {"gpt-6.1-sol-2026-09-29", "openai/gpt-6.1-sol"},
		"deepseek-v4-pro":   {"deepseek-v4-pro"},
	} {
		for _, id := range ids {
			if got := Family(id); got != family {
				t.Errorf("%s is of %s", id, got)
			}
		}
	}
}

func TestCost(t *testing.T) {
	price := &Price{Input: 2, Output: 10, CacheRead: 0.2, CacheWrite: 2.5, Above: 3e6, Long: &Price{Input: 4, Output: 15}}
	for usage, want := range map[message.Usage]float64{
		{Input: 1e6, Output: 1e6, CacheRead: 1e6, CacheWrite: 1e6}: 14.7,
		{Input: 1e6, Output: 1e6, CacheRead: 3e6}:                  31, // A long prompt, whose cache has no price of its own.
	} {
		if got := price.Cost(usage); math.Abs(got-want) > 1e-9 {
			t.Errorf("%+v costs %g, want %g", usage, got, want)
		}
	}
}
