package main

import (
	"bytes"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/scripted"
)

// A model answers each request at once with the next reply of a script. It shares
// the processor with the agent, so it does not decode the conversation.
type model struct {
	url    string
	server *http.Server

	mu     sync.Mutex
	script []scripted.Reply
	// exchanges are those of the conversation, without the requests for a title or the like.
	exchanges []exchange
	// last is the body of the last of them, and spare is the buffer for the next.
	last, spare *bytes.Buffer
}

// An exchange is a request and its reply. The model's own time lies between
// received, when the whole request has arrived, and answered, just before the
// whole reply is written.
type exchange struct {
	received, answered time.Time
	size               int
}

func startModel(script []scripted.Reply) (*model, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := &model{url: "http://" + listener.Addr().String(), script: script, last: new(bytes.Buffer), spare: new(bytes.Buffer)}
	m.server = &http.Server{Handler: m, ReadHeaderTimeout: time.Minute}
	go m.server.Serve(listener) //nolint:errcheck // It returns when the model is stopped.
	return m, nil
}

// stop ends the server, and returns the exchanges and the last request.
func (m *model) stop() ([]exchange, []byte) {
	m.server.Close()
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.exchanges, m.last.Bytes()
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodHead { // Claude Code opens its connection with one.
		return
	}
	if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/messages") && !strings.HasSuffix(r.URL.Path, "/responses") {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	body := m.spare
	body.Reset()
	body.Grow(int(max(r.ContentLength, 0)) + bytes.MinRead)
	if _, err := body.ReadFrom(r.Body); err != nil {
		return
	}
	received := time.Now()

	reply := scripted.Reply{scripted.Say("ok")}
	isMain := gjson.GetBytes(body.Bytes(), "tools.0").Exists()
	if isMain && asksForSummary(body.Bytes()) {
		isMain, reply = false, scripted.Reply{scripted.Say("<summary>The work goes well.</summary>")}
	}
	if isMain && len(m.script) > 0 {
		reply, m.script = m.script[0], m.script[1:]
	}
	contentType, response := scripted.Render(r, body.Bytes(), reply)
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(response)))
	if isMain {
		m.last, m.spare = body, m.last
		m.exchanges = append(m.exchanges, exchange{received, time.Now(), body.Len()})
	}
	_, _ = w.Write(response) // An agent that has left needs no answer.
}

// asksForSummary reports whether a request is for a compaction, which names the tag that it wants.
func asksForSummary(body []byte) bool {
	const tag = "<summary>"
	return bytes.Contains(body, []byte(tag)) && strings.Contains(gjson.GetBytes(body, "messages.@reverse.0").Raw, tag)
}
