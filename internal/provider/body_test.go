package provider

import (
	"fmt"
	"testing"
	"testing/iotest"

	"github.com/rein/rein/internal/message"
)

func TestABodyReadsAsItsPiecesJoined(t *testing.T) {
	for want, values := range map[string][][]byte{
		`{"a":1,"list":[]}`:         nil,
		`{"a":1,"list":[2]}`:        {nil, []byte("2"), {}},
		`{"a":1,"list":[2,"3",[]]}`: {[]byte("2"), nil, []byte(`"3"`), []byte("[]")},
	} {
		body := NewBody([]byte(`{"a":1}`), "list", values)
		if got := string(body.Bytes()); got != want || body.size() != int64(len(want)) {
			t.Errorf("got %s of size %d, want %s", got, body.size(), want)
		}
		for range 2 { // A retry reads it again.
			reader, _ := body.open()
			if err := iotest.TestReader(reader, []byte(want)); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestAHeadIsEncodedAgainOnlyWhenItChanges(t *testing.T) {
	var cache HeadCache
	request := &Request{System: []string{"a"}, Tools: []message.ToolSpec{{Name: "Read"}}}
	variant, encodings := 0, 0
	for i, step := range []struct {
		change func()
		want   string
	}{
		{func() {}, "1"},
		{func() { request.Messages = []*message.Message{{}} }, "1"},
		{func() { request.System[0] = "b" }, "2"},
		{func() { request.Tools[0].Loaded = true }, "3"},
		{func() { request.Effort = "low" }, "4"},
		{func() { variant++ }, "5"},
		{func() {}, "5"},
	} {
		step.change()
		got, err := cache.Get(request, variant, func() ([]byte, error) { encodings++; return fmt.Append(nil, encodings), nil })
		if string(got) != step.want || err != nil {
			t.Errorf("step %d: got %s and %v, want %s", i, got, err, step.want)
		}
	}
}
