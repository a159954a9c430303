package openai

import (
	"encoding/json"
	"testing"
)

func TestHalfAListedPriceIsNoPrice(t *testing.T) {
	for pricing, known := range map[string]bool{
		`{"prompt": "0", "completion": "0"}`: true, `{"prompt": "1", "completion": null}`: false, `{"prompt": null, "completion": "1"}`: false, `null`: false,
	} {
		var model listedModel
		if err := json.Unmarshal([]byte(`{"pricing": `+pricing+`}`), &model); err != nil || (model.price() != nil) != known {
			t.Errorf("%s gave %v, %v", pricing, model.price(), err)
		}
	}
}
