package scripted

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Model serves a script.
type Model struct {
	URL    string
	server *http.Server

	mu       sync.Mutex
	script   []Reply
	side     func(*Request) Reply
	branches []*Branch
	rest     func(*Request) Reply
	requests []*Request
	forgets  bool
	faults   []string
	// signed maps each signature to the request that led to it, and the id of each item to what was sent.
	signed map[string]string
}

// Start serves the replies in order. A request beyond the last is a fault.
func Start(script ...Reply) (*Model, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := &Model{URL: "http://" + listener.Addr().String(), script: script, signed: map[string]string{}}
	m.server = &http.Server{Handler: http.HandlerFunc(m.serve), ReadHeaderTimeout: time.Minute}
	go m.server.Serve(listener) //nolint:errcheck // It returns when the model is closed.
	return m, nil
}

// Close stops the server.
func (m *Model) Close() { m.server.Close() }

// AnswerSide has answer reply to the requests that offer no tools, which are
// then not part of the script or of [Model.Requests].
func (m *Model) AnswerSide(answer func(*Request) Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.side = answer
}

// AnswerRest has answer reply to the requests that come after the end of their script.
func (m *Model) AnswerRest(answer func(*Request) Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rest = answer
}

// Forget keeps no more requests, for a benchmark of memory.
func (m *Model) Forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.forgets = true
}

// Requests returns the requests so far.
func (m *Model) Requests() []*Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Faults returns why requests were refused, other than by the script.
func (m *Model) Faults() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.faults)
}

func (m *Model) next(request *Request) Reply {
	m.mu.Lock()
	fault, side := request.fault(m.signed), m.side
	if fault == "" && side != nil && len(request.Tools) == 0 {
		m.mu.Unlock()
		return side(request)
	}
	script, requests := m.scriptFor(request)
	if !m.forgets {
		*requests = append(*requests, request)
	}
	if rest := m.rest; fault == "" && len(*script) == 0 && rest != nil {
		m.mu.Unlock()
		reply := rest(request)
		m.mu.Lock()
		defer m.mu.Unlock()
		return m.sign(request, reply)
	}
	defer m.mu.Unlock()
	if fault == "" && len(*script) == 0 {
		fault = "the script has no more replies"
	}
	if fault != "" {
		m.faults = append(m.faults, fault)
		return Reply{Fail(http.StatusBadRequest, fault)}
	}
	reply := (*script)[0]
	*script = (*script)[1:]
	return m.sign(request, reply)
}

// sign makes a reply's thinking valid after its request. It is called with mu held.
func (m *Model) sign(request *Request, reply Reply) Reply {
	for _, part := range reply {
		if part.kind == think {
			m.signed[part.signature] = request.Model + request.Prefix(len(request.Messages))
		}
	}
	return reply
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	isRoute := func(route string) bool { return strings.HasSuffix(r.URL.Path, route) }
	if r.Method != http.MethodPost || !slices.ContainsFunc([]string{"/v1/messages", "/chat/completions", "/responses"}, isRoute) {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request := parseRequest(r.Header, body, r.URL.Path)
	reply := m.next(request)
	s := &sender{model: m, w: w, r: r, request: request, reply: reply}
	switch {
	case len(reply) > 0 && reply[0].kind == fail:
		s.fail(reply[0])
	case request.Responses:
		s.response()
	case !request.Stream:
		s.whole()
	case request.Chat:
		s.chatEvents()
	default:
		s.messageEvents()
	}
}

type object = map[string]any

// A sender writes one reply. It counts four bytes as a token.
type sender struct {
	model   *Model
	w       http.ResponseWriter
	r       *http.Request
	request *Request
	reply   Reply
	// sequence numbers the events of Responses.
	sequence int
	// isOver is true once nothing more is to be written.
	isOver bool
}

func (s *sender) tokens() (input, output int) {
	for _, part := range s.reply {
		output += len(part.text) / 4
	}
	return len(s.request.Raw) / 4, output + 1
}

func (s *sender) json(status int, body any) {
	if s.isOver {
		return
	}
	s.w.Header().Set("Content-Type", "application/json")
	s.w.WriteHeader(status)
	_ = json.NewEncoder(s.w).Encode(body) // A client that has left needs no answer.
}

func (s *sender) fail(part Part) {
	maps.Copy(s.w.Header(), part.header)
	s.json(part.status, part.errorBody())
}

func (s *sender) send(format string, args ...any) {
	if s.isOver {
		return
	}
	s.w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(s.w, format, args...)
	_ = http.NewResponseController(s.w).Flush() // A client that has left needs no answer.
}

func (s *sender) event(kind string, fields object) {
	if fields["type"] = kind; s.request.Responses {
		fields["sequence_number"], s.sequence = s.sequence, s.sequence+1
	}
	data, _ := json.Marshal(fields) // It holds only strings and numbers.
	s.send("event: %s\ndata: %s\n\n", kind, data)
}

// blocks plays the parts that are not content, and passes on the others.
func (s *sender) blocks(each func(Part)) {
	for _, part := range s.reply {
		switch part.kind {
		case say, think, call:
			each(part)
		case act:
			s.hold(part)
		case fail:
			s.event("error", s.streamError(part))
			panic(http.ErrAbortHandler)
		case drop:
			panic(http.ErrAbortHandler)
		case garble:
			s.send("%s", part.text)
			s.isOver = true
			return
		}
	}
}

func (s *sender) hold(part Part) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		part.do(s.r.Context())
	}()
	for pings := time.Tick(50 * time.Millisecond); ; {
		select {
		case <-done:
			return
		case <-pings:
			if s.request.Stream && (s.request.Chat || s.request.Responses) {
				s.send(": still here\n\n")
			} else if s.request.Stream {
				s.event("ping", object{})
			}
		}
	}
}

func halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}
