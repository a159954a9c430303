package jsonc

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", "// only", "\ufeff{\"a\": [1,], /* b */}\r", "\xff\xfe{\x00}\x00", "{“a”: 1}", `{"a": "\"//"} // c`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := Parse("file.json", data)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "file.json: ") {
				t.Errorf("the error does not name the file: %v", err)
			}
			return
		}
		if !json.Valid(doc.JSON) {
			t.Fatalf("%q is not JSON", doc.JSON)
		}
		for i, c := range doc.Text {
			if doc.JSON[i] != c && doc.JSON[i] != ' ' {
				t.Fatalf("byte %d of %q has moved in %q", i, doc.Text, doc.JSON)
			}
		}
	})
}
