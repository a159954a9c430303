package bedrock

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"
)

const maxFrameBytes = 16 << 20

// An eventTransport turns AWS's binary stream into the events that it wraps.
type eventTransport struct{ next http.RoundTripper }

func (t eventTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil && strings.HasPrefix(response.Header.Get("Content-Type"), "application/vnd.amazon.eventstream") {
		response.Header.Set("Content-Type", "text/event-stream")
		response.Body, response.ContentLength = newEventBody(response.Body), -1
	}
	return response, err
}

type eventBody struct {
	io.Closer
	frames  *bufio.Reader
	decoder *eventstream.Decoder
	pending bytes.Buffer
}

func newEventBody(body io.ReadCloser) *eventBody {
	return &eventBody{Closer: body, frames: bufio.NewReader(body), decoder: eventstream.NewDecoder()}
}

func (b *eventBody) Read(p []byte) (int, error) {
	for b.pending.Len() == 0 {
		if err := b.translateFrame(); err != nil {
			return 0, err
		}
	}
	return b.pending.Read(p)
}

func (b *eventBody) translateFrame() error {
	length, err := b.frames.Peek(4)
	if err != nil {
		return err
	} else if binary.BigEndian.Uint32(length) > maxFrameBytes {
		return errors.New("a frame of the stream is too large")
	}
	frame, err := b.decoder.Decode(b.frames, nil)
	if err != nil {
		return err
	}
	header := func(name string) string {
		if value := frame.Headers.Get(name); value != nil {
			return value.String()
		}
		return ""
	}
	var data bytes.Buffer
	switch {
	case header(":message-type") != "event":
		name := cmp.Or(header(":exception-type"), header(":error-code"))
		var exception struct{ Message string }
		_ = json.Unmarshal(frame.Payload, &exception) // The headers are enough to go on.
		text := cmp.Or(exception.Message, header(":error-message"), name)
		_ = json.NewEncoder(&data).Encode(map[string]any{"type": "error", "error": map[string]string{"type": errorType(name), "message": text}}) // Cannot fail.
	case header(":event-type") == "chunk":
		var chunk struct{ Bytes []byte }
		if err := errors.Join(json.Unmarshal(frame.Payload, &chunk), json.Compact(&data, chunk.Bytes)); err != nil {
			return fmt.Errorf("a frame of the stream is malformed: %w", err)
		}
	default:
		return nil
	}
	fmt.Fprintf(&b.pending, "event: %s\ndata: %s\n\n", gjson.GetBytes(data.Bytes(), "type").Str, bytes.TrimSpace(data.Bytes()))
	return nil
}

// errorType returns the Messages API's name for one of Bedrock's exceptions.
func errorType(exception string) string {
	switch strings.ToLower(exception) {
	case "throttlingexception":
		return "rate_limit_error"
	case "validationexception":
		return "invalid_request_error"
	case "serviceunavailableexception":
		return "overloaded_error"
	}
	return "api_error"
}
