package tool

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestInputIsCoercedOrItsFaultIsNamed(t *testing.T) {
	pool := NewPool(Tool{Name: "Find", Aliases: []string{"Seek"}, Prepare: func(json.RawMessage) (Call, error) { return Call{}, nil },
		Schema: `{"type":"object","required":["s"],"properties":{"s":{"type":"string"},"n":{"type":"integer"},"list":{"type":"array"}}}`})
	for input, want := range map[string]string{
		`{"s":"5","n":"5","list":"[1]"}`: `Find {"list":[1],"n":5,"s":"5"}`,
		`{"s":"first","s":"last"}`:       `Find {"s":"last"}`,
		`{"s":"","n":null}`:              `Find {"s":""}`,
		`{"s":"a","S":"b"}`:              `unknown parameter "S". Required parameters: s. Optional: list, n`,
		`{"s":null}`:                     `"s" is missing`,
		`{"s":"","n":1.5}`:               `want "integer"`,
		`[]`:                             "must be a JSON object",
	} {
		prepared, err := pool.Prepare("Seek", json.RawMessage(input))
		got := prepared.Tool + " " + string(prepared.Input)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", input, got, want)
		}
	}
}

func TestADeferredToolIsCallableButNotOffered(t *testing.T) {
	pool := NewPool(Tool{Name: "B", Description: "first"}, Tool{Name: "A", Deferred: true}, Tool{Name: "B", Description: "second"})
	if specs := pool.Specs(); len(specs) != 1 || specs[0].Description != "first" || strings.Join(pool.Names(), " ") != "B A" {
		t.Errorf("offered %v of %v", specs, pool.Names())
	}
}
