package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/bounded"
)

// maxLineBytes leaves room for the line's end within the SDK's own limit.
const maxLineBytes = 10<<20 - 2

// An input is the client's lines as the SDK reads them. Left alone, the SDK would
// drop a malformed line in silence, hang up on a long one, and start messages out
// of order, so that a cancel could overtake its prompt.
type input struct {
	lines *bufio.Reader
	out   io.Writer
	// ended is told why there are no more lines.
	ended func(error)
	// passed gets a token when the last message has taken its place, which mustPass awaits.
	passed, closed chan struct{}
	mustPass       bool

	number int
	// current is the last message, of which unread has yet to be read.
	current envelope
	unread  []byte
}

// An envelope is a message, decoded as strictly as the SDK does it.
type envelope struct {
	Version string            `json:"jsonrpc"`
	ID      *json.RawMessage  `json:"id"`
	Method  string            `json:"method,omitempty"`
	Error   *sdk.RequestError `json:"error,omitempty"`
}

// newInput returns an input that waits for a first proceed.
func newInput(r io.Reader, out io.Writer, ended func(error)) *input {
	return &input{lines: bufio.NewReaderSize(r, 64<<10), out: out, ended: ended, passed: make(chan struct{}, 1), closed: make(chan struct{}), mustPass: true}
}

// proceed lets the next message start. It is called once for each that has a handler.
func (in *input) proceed() { in.passed <- struct{}{} }

// isNotification may be asked by a message's handler, until it proceeds.
func (in *input) isNotification() bool { return in.current.ID == nil }

func (in *input) close() { close(in.closed) }

// Read keeps the end of the input from the SDK until close, so that it still answers.
func (in *input) Read(p []byte) (int, error) {
	for len(in.unread) == 0 {
		if in.mustPass {
			<-in.passed
			in.mustPass = false
		}
		line, isWhole, err := in.readLine()
		if len(bytes.TrimSpace(line)) > 0 {
			in.admit(line, isWhole)
		} else if err != nil {
			in.ended(err)
			<-in.closed
			return 0, io.EOF
		}
	}
	n := copy(p, in.unread)
	in.unread = in.unread[n:]
	return n, nil
}

// readLine returns only the start of a line that is too long.
func (in *input) readLine() (line []byte, isWhole bool, err error) {
	in.number++
	if line, err = bounded.Line(nil, in.lines, maxLineBytes); errors.Is(err, bounded.ErrTooLong) {
		return line, false, bounded.SkipLine(in.lines)
	}
	return line, true, err
}

// admit passes a line on, or answers it with an error.
func (in *input) admit(line []byte, isWhole bool) {
	var m envelope
	err := json.Unmarshal(line, &m)
	_, isSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case !isWhole:
		in.reject(line, failure(codeInvalidRequest, "line %d is too long: a message may have 10 MB, so send a large file as a link", in.number))
	case isSyntax:
		in.reject(line, failure(codeParse, "line %d is not valid JSON (%v): send one message to a line", in.number, err))
	case err == nil && m.ID == nil && m.Error != nil: // To answer an error with an error might never end.
	case err != nil || m.Method == "" && m.ID == nil:
		in.reject(line, failure(codeInvalidRequest, "line %d is not a JSON-RPC message: send an object with a method, or with the id of a request", in.number))
	default:
		line = append(line, '\n')
		in.current, in.unread = m, line
		in.mustPass = m.Method != "" && (m.ID != nil || m.Method != "$/cancel_request")
	}
}

// reject ends whatever waits for a bad line, as far as its id can be made out: the
// client's request, or ours if the line is a response.
func (in *input) reject(line []byte, fault *sdk.RequestError) {
	answer := envelope{Version: "2.0", Error: fault}
	if id := gjson.GetBytes(line, "id"); (id.Type == gjson.Number || id.Type == gjson.String) && json.Valid([]byte(id.Raw)) {
		answer.ID = new(json.RawMessage(id.Raw))
	}
	encode := func() []byte {
		data, _ := json.Marshal(answer) // Cannot fail.
		return append(data, '\n')
	}
	if answer.ID != nil && (gjson.GetBytes(line, "result").Exists() || gjson.GetBytes(line, "error").Exists()) {
		in.unread, answer.ID = encode(), nil
	}
	_, _ = in.out.Write(encode()) // A failure ends the connection.
}

// An output is the way to the client. It fails the connection if a write does, or takes too long.
type output struct {
	w        io.Writer
	patience time.Duration
	fail     func(error)

	mu  sync.Mutex
	err error
}

func (o *output) Write(message []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for part := range slices.Chunk(message, 64<<10) {
		if o.err != nil {
			break
		}
		stalled := time.AfterFunc(o.patience, func() {
			o.fail(fmt.Errorf("the client has read nothing for %s (REIN_HOST_WAIT_MS sets that)", o.patience))
		})
		_, err := o.w.Write(part)
		if stalled.Stop(); err != nil {
			o.err = fmt.Errorf("the client has stopped reading: %w", err)
			o.fail(o.err)
		}
	}
	if o.err != nil {
		return 0, o.err
	}
	return len(message), nil
}
