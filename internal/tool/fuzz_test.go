package tool

import (
	"bytes"
	"encoding/json"
	"testing"
)

// The gate and the tool read an input apart, so what is admitted must have one reading.
func FuzzInput(f *testing.F) {
	f.Add([]byte(`{"s":"a","s":"b","n":"5","list":"[1,{\"a\":null}]","on":"true"}`))
	pool := NewPool(Tool{Name: "Find", Prepare: func(json.RawMessage) (Call, error) { return Call{}, nil },
		Schema: `{"type":"object","required":["s"],"properties":{"s":{"type":"string"},"n":{"type":"integer"},"on":{"type":"boolean"},"list":{"type":"array"}}}`})
	f.Fuzz(func(t *testing.T, input []byte) {
		first, err := pool.Prepare("Find", input)
		if err != nil {
			return
		}
		if again, err := pool.Prepare("Find", first.Input); err != nil || !bytes.Equal(again.Input, first.Input) {
			t.Errorf("%s is admitted as %s, and that as %s: %v", input, first.Input, again.Input, err)
		}
	})
}
