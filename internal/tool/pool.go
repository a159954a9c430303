package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/rein/rein/internal/message"
)

// A Pool is the fixed set of tools of one context. Its order never changes,
// since the tools are part of the cached prefix. It is safe for concurrent use.
type Pool struct {
	entries []entry
	// places holds the index of the entry that answers to each name.
	places map[string]int
	// listed returns the tools that are not deferred.
	listed func() []message.ToolSpec
}

type entry struct {
	Tool
	// schema is parsed on first use: most sessions call only a few tools.
	schema func() (*jsonschema.Resolved, error)
	// compact is the schema without its white space.
	compact func() json.RawMessage
}

// NewPool returns a pool of tools. Of two with one name, the first is kept.
func NewPool(tools ...Tool) *Pool {
	p := &Pool{places: map[string]int{}}
	p.listed = sync.OnceValue(p.list)
	for _, t := range tools {
		if p.find(t.Name) != nil {
			continue
		}
		for _, name := range append([]string{t.Name}, t.Aliases...) {
			if _, taken := p.places[name]; !taken {
				p.places[name] = len(p.entries)
			}
		}
		p.entries = append(p.entries, entry{t, sync.OnceValues(func() (*jsonschema.Resolved, error) {
			var schema jsonschema.Schema
			if err := json.Unmarshal([]byte(t.Schema), &schema); err != nil {
				return nil, err
			}
			return schema.Resolve(nil)
		}), sync.OnceValue(func() json.RawMessage {
			var out bytes.Buffer
			if json.Compact(&out, []byte(cmp.Or(t.Shown, t.Schema))) != nil {
				return json.RawMessage(`{"type":"object"}`) // Prepare says what is wrong with it.
			}
			return out.Bytes()
		})})
	}
	return p
}

// IsNamed reports whether the tool answers to a name.
func (t Tool) IsNamed(name string) bool {
	return t.Name == name || slices.Contains(t.Aliases, name)
}

// Has reports whether a tool can be called.
func (p *Pool) Has(name string) bool { return p.find(name) != nil }

// Names lists every tool that can be called.
func (p *Pool) Names() []string {
	names := make([]string, 0, len(p.entries))
	for i := range p.entries {
		if e := &p.entries[i]; !e.Gone {
			names = append(names, e.Name)
		}
	}
	return names
}

// nameSome lists names for a model, without filling its window.
func nameSome(names []string) string {
	const most = 60
	if len(names) > most {
		return fmt.Sprintf("%s, and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Specs lists the tools that the model is told about: those that are not
// deferred, and then those that have been loaded. Unless one has, the list is shared, and must not be changed.
func (p *Pool) Specs(loaded ...string) []message.ToolSpec {
	specs := p.listed()
	for _, name := range loaded {
		if e := p.find(name); e != nil && e.Deferred && e.Name == name {
			specs = append(specs, e.spec())
		}
	}
	return specs
}

func (p *Pool) list() (specs []message.ToolSpec) {
	for i := range p.entries {
		if e := &p.entries[i]; !e.Deferred && !e.Unlisted {
			specs = append(specs, e.spec())
		}
	}
	return slices.Clip(specs)
}

func (e *entry) spec() message.ToolSpec {
	return message.ToolSpec{Name: e.Name, Description: e.Description, Schema: e.compact(), Loaded: e.Deferred}
}

// Parameters names those of a tool, unless it judges its input itself.
func (p *Pool) Parameters(name string) []string {
	if e := p.find(name); e != nil && !e.Verbatim {
		if schema, err := e.schema(); err == nil {
			return slices.Sorted(maps.Keys(schema.Schema().Properties))
		}
	}
	return nil
}

// MaxResult returns a tool's [Tool.MaxResult].
func (p *Pool) MaxResult(name string) int {
	if e := p.find(name); e != nil {
		return e.MaxResult
	}
	return 0
}

// A Prepared call has passed validation.
type Prepared struct {
	Call
	// Tool is the tool's own name, whichever alias was called.
	Tool string
	// Input is what the tool was given, after coercion.
	Input json.RawMessage
}

// Prepare validates a call to the named tool. Its error is for the model.
func (p *Pool) Prepare(name string, input json.RawMessage) (Prepared, error) {
	e := p.find(name)
	if e == nil {
		return Prepared{}, fmt.Errorf("there is no tool named %.80q. The tools are: %s", name, nameSome(p.Names()))
	}
	input, err := e.admit(input)
	if err != nil {
		return Prepared{}, err
	}
	call, err := e.Prepare(input)
	return Prepared{call, e.Name, input}, err
}

// admit returns an input in the form that the tool and the gate both read.
func (e *entry) admit(input json.RawMessage) (json.RawMessage, error) {
	check := passInput
	if !e.Verbatim {
		schema, err := e.schema()
		if err != nil {
			return nil, fmt.Errorf("the schema of %s is broken: %w", e.Name, err)
		}
		check = func(input json.RawMessage) (json.RawMessage, error) { return checkInput(schema, input) }
	}
	input, err := check(input)
	if err != nil {
		return nil, fmt.Errorf("InputValidationError: %s: %w", e.Name, err)
	}
	return input, nil
}

func (p *Pool) find(name string) *entry {
	if i, ok := p.places[name]; ok {
		return &p.entries[i]
	}
	return nil
}
