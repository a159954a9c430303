package provider

import (
	"bytes"
	"cmp"
	_ "embed" // for the built-in catalogue
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/message"
)

//go:embed catalogue.json
var builtinCatalogue []byte

// Info is what the catalogue says about a model. Zero means unknown.
type Info struct {
	// Window and MaxOutput are in tokens.
	Window    int    `json:"window"`
	MaxOutput int    `json:"maxOutput"`
	Price     *Price `json:"price"`
	// Thinking is "adaptive", "budget" or empty.
	Thinking string `json:"thinking"`
	// ThinkingOff is the thinking type that comes nearest to none, and
	// ThinkingOffUpTo the highest effort that goes with it.
	ThinkingOff     string `json:"thinkingOff"`
	ThinkingOffUpTo string `json:"thinkingOffUpTo"`
	// HidesThinking is true if thinking is empty unless a summary is asked for.
	HidesThinking bool `json:"hidesThinking"`
	// Efforts are the levels that the model accepts.
	Efforts  []string `json:"efforts"`
	TextOnly bool     `json:"textOnly"`
}

// Price is in US dollars for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
	// Long replaces the price for a prompt of more than Above tokens.
	Long  *Price `json:"long"`
	Above int    `json:"above"`
}

// Cost returns the price of one request, or zero if p is nil.
func (p *Price) Cost(u message.Usage) float64 {
	if p == nil {
		return 0
	}
	if p.Long != nil && u.Prompt() > p.Above {
		p = p.Long
	}
	return (float64(u.Input)*p.Input + float64(u.Output)*p.Output +
		float64(u.CacheRead)*cmp.Or(p.CacheRead, p.Input) + float64(u.CacheWrite)*cmp.Or(p.CacheWrite, p.Input)) / 1e6
}

// OutputLimits returns the max_tokens to ask for at first, and the higher one
// for when a reply is cut off. Rate limits count what is asked for, so the
// first is less than the model can do.
func (i Info) OutputLimits() (first, raised int) {
	const usual = 32000
	raised = cmp.Or(i.MaxOutput, usual)
	return min(raised, max(usual, raised/2)), raised
}

// NearestEffort returns the highest level that the model accepts up to the
// wanted one, else its lowest. It is empty if none is wanted or accepted.
func (i Info) NearestEffort(wanted string) string {
	if wanted == "" || len(i.Efforts) == 0 {
		return ""
	}
	for _, level := range slices.Backward(Efforts()[:slices.Index(Efforts(), wanted)+1]) {
		if slices.Contains(i.Efforts, level) {
			return level
		}
	}
	return i.Efforts[0]
}

// A Catalogue holds aliases and models: the built-in ones, then the user's.
type Catalogue struct {
	layers []catalogueFile
}

type catalogueFile struct {
	Aliases map[string]string          `json:"aliases"`
	Models  map[string]json.RawMessage `json:"models"`
}

// LoadCatalogue reads the built-in catalogue and, if path is a file, the user's additions.
func LoadCatalogue(path string) (*Catalogue, error) {
	c := &Catalogue{layers: make([]catalogueFile, 2)}
	if err := json.Unmarshal(builtinCatalogue, &c.layers[0]); err != nil {
		return nil, err
	}
	doc, err := jsonc.ReadFile(path)
	if path == "" || errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return nil, err
	}
	var typed struct {
		Aliases map[string]string `json:"aliases"`
		Models  map[string]Info   `json:"models"`
	}
	if err := doc.Decode(&typed); err != nil {
		return nil, err
	}
	strict := json.NewDecoder(bytes.NewReader(doc.JSON))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&typed); err != nil {
		return nil, fmt.Errorf("%s: %s: correct or remove it", path, strings.TrimPrefix(err.Error(), "json: "))
	}
	if err := doc.Decode(&c.layers[1]); err != nil {
		return nil, err
	}
	for name, info := range typed.Models {
		if fault := info.fault(c.layers[1].Models[name]); fault != "" {
			return nil, fmt.Errorf("%s: %q has %s: correct it", path, name, fault)
		}
	}
	return c, nil
}

// fault says what is wrong with the entry that i was read from.
func (i Info) fault(entry json.RawMessage) string {
	price := gjson.GetBytes(entry, "price")
	for p := i.Price; p != nil; p = p.Long {
		if min(p.Input, p.Output, p.CacheRead, p.CacheWrite) < 0 {
			return "a negative price"
		}
		for _, field := range []string{"input", "output"} {
			if value := price.Get(field); value.Exists() && value.Type == gjson.Null { // It would count as free.
				return "null, not a number, as its " + field + " price"
			}
		}
		price = price.Get("long")
	}
	switch {
	case i.Window < 0 || i.MaxOutput < 0:
		return "a negative limit"
	case !slices.Contains([]string{"", "adaptive", "budget"}, i.Thinking):
		return `a kind of thinking other than "adaptive" or "budget"`
	case slices.ContainsFunc(i.Efforts, func(level string) bool { return !slices.Contains(Efforts(), level) }):
		return "an effort that is not one of " + strings.Join(Efforts(), ", ")
	}
	return ""
}

// Resolve returns the model that an alias stands for. Any other name is its own answer.
func (c *Catalogue) Resolve(name string) string {
	const longestChain = 4 // An alias may name another, or even itself.
	for range longestChain {
		name = cmp.Or(c.layers[1].Aliases[name], c.layers[0].Aliases[name], name)
	}
	return name
}

// Lookup returns what is known about a provider's model, and whether anything
// is. Entries are laid over each other field by field, the most exact last.
func (c *Catalogue) Lookup(providerName, id string) (info Info, known bool) {
	for _, layer := range c.layers {
		for _, key := range slices.Compact([]string{Family(id), id, providerName + "/" + id}) {
			if entry, ok := layer.Models[key]; ok && json.Unmarshal(entry, &info) == nil {
				known = true
			}
		}
	}
	return info, known
}

// UsersPrice returns the price that the user has given a model, or nil.
func (c *Catalogue) UsersPrice(providerName, id string) *Price {
	info, _ := (&Catalogue{layers: c.layers[1:]}).Lookup(providerName, id)
	return info.Price
}

// Family returns an id without what one host or another adds to it: a maker, a region, a date, a version.
func Family(id string) string {
	id = id[strings.LastIndex(id, "/")+1:]
	if _, name, onBedrock := strings.Cut(id, "anthropic."); onBedrock {
		id, _, _ = strings.Cut(name, "-v")
	}
	if strings.HasPrefix(id, "claude-") {
		id, _, _ = strings.Cut(strings.ReplaceAll(id, ".", "-"), "@")
	}
	for _, date := range []string{"-20060102", "-2006-01-02"} {
		if cut := len(id) - len(date); cut > 0 && strings.HasPrefix(id[cut:], "-20") {
			return id[:cut]
		}
	}
	return id
}

// Add describes a model, in place of any entry of that name in the user's file.
func (c *Catalogue) Add(name string, entry json.RawMessage) error {
	var info Info
	strict := json.NewDecoder(bytes.NewReader(entry))
	strict.DisallowUnknownFields()
	err := strict.Decode(&info)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%q cannot have %s as its %s: correct it", name, wrong.Value, cmp.Or(wrong.Field, "description"))
	} else if err != nil {
		return fmt.Errorf("%q: %s: correct or remove it", name, strings.TrimPrefix(err.Error(), "json: "))
	} else if fault := info.fault(entry); fault != "" {
		return fmt.Errorf("%q has %s: correct it", name, fault)
	}
	if c.layers[1].Models == nil {
		c.layers[1].Models = map[string]json.RawMessage{}
	}
	c.layers[1].Models[name] = entry
	return nil
}

// Names lists the aliases and models, sorted.
func (c *Catalogue) Names() []string {
	var names []string
	for _, layer := range c.layers {
		names = slices.AppendSeq(slices.AppendSeq(names, maps.Keys(layer.Aliases)), maps.Keys(layer.Models))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
