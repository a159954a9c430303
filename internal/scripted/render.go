package scripted

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// Render returns the type and the body of the response that gives a reply to r,
// whose body is passed apart. It neither decodes nor checks the conversation, so
// it suits a benchmark. The reply may hold only text and calls.
func Render(r *http.Request, body []byte, reply Reply) (contentType string, response []byte) {
	request := &Request{
		Raw:       body,
		Chat:      strings.HasSuffix(r.URL.Path, "/chat/completions"),
		Responses: strings.HasSuffix(r.URL.Path, "/responses"),
		Model:     gjson.GetBytes(body, "model").String(),
		Stream:    gjson.GetBytes(body, "stream").Bool(),
	}
	out := &rendering{header: http.Header{}}
	s := &sender{model: &Model{signed: map[string]string{}}, w: out, r: r, request: request, reply: reply}
	switch {
	case request.Responses:
		s.response()
	case !request.Stream:
		s.whole()
	case request.Chat:
		s.chatEvents()
	default:
		s.messageEvents()
	}
	return out.header.Get("Content-Type"), out.Bytes()
}

// A rendering is a response that is kept in memory.
type rendering struct {
	bytes.Buffer
	header http.Header
}

func (r *rendering) Header() http.Header { return r.header }
func (*rendering) WriteHeader(int)       {}
