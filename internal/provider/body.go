package provider

import (
	"bytes"
	"io"
	"reflect"
	"slices"
	"sync/atomic"
)

// A Body is the JSON of a request, in pieces. The pieces are shared with the
// messages that they encode, so a long history is sent without being copied.
type Body [][]byte

// NewBody adds one more field, a list of ready JSON values, to the JSON object
// in head. Empty values are skipped.
func NewBody(head []byte, field string, values [][]byte) Body {
	body := append(make(Body, 0, 2*len(values)+3), head[:len(head)-1], []byte(`,"`+field+`":[`))
	comma, opening := []byte(","), len(body)
	for _, value := range values {
		if len(value) == 0 {
			continue
		}
		if len(body) > opening {
			body = append(body, comma)
		}
		body = append(body, value)
	}
	return append(body, []byte("]}"))
}

// Bytes joins the pieces.
func (b Body) Bytes() []byte { return bytes.Join(b, nil) }

func (b Body) size() (size int64) {
	for _, piece := range b {
		size += int64(len(piece))
	}
	return size
}

// open has the form of [http.Request.GetBody].
func (b Body) open() (io.ReadCloser, error) { return &bodyReader{later: b}, nil }

type bodyReader struct {
	piece []byte
	later Body
}

// Read fills p from as many pieces as fit, since each read becomes a write to the network.
func (r *bodyReader) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(r.piece) == 0 {
			if len(r.later) == 0 {
				return n, io.EOF
			}
			r.piece, r.later = r.later[0], r.later[1:]
		}
		copied := copy(p[n:], r.piece)
		n, r.piece = n+copied, r.piece[copied:]
	}
	return n, nil
}

func (*bodyReader) Close() error { return nil }

// A HeadCache keeps the encoding of all in a request but its messages, which
// seldom differs from one step to the next. It is safe for concurrent use.
type HeadCache struct{ last atomic.Pointer[cachedHead] }

type cachedHead struct {
	request Request
	variant any
	encoded []byte
}

// Get calls encode unless the last request and variant were the same as these. The
// variant stands for whatever else the encoding depends on, and must be comparable.
func (c *HeadCache) Get(request *Request, variant any, encode func() ([]byte, error)) ([]byte, error) {
	key := *request
	key.Messages = nil
	if last := c.last.Load(); last != nil && last.variant == variant && reflect.DeepEqual(&last.request, &key) {
		return last.encoded, nil
	}
	encoded, err := encode()
	if err == nil {
		key.System, key.Tools = slices.Clone(key.System), slices.Clone(key.Tools)
		c.last.Store(&cachedHead{key, variant, encoded})
	}
	return encoded, err
}
