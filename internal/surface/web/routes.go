package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/rein/rein/internal/state/devices"
	"github.com/rein/rein/internal/surface/streamjson"
)

const maxBodyBytes = 64 << 10

type object = map[string]any

// A route is open to those who have its proof.
type route struct {
	pattern string
	proof   proof
	// serve returns what to send as JSON, or nil if it has answered itself.
	serve func(*Server, *call) (answer any, err error)
}

// A call is a request that has been let in.
type call struct {
	*http.Request
	w http.ResponseWriter
	// device is zero if the proof is a pairing code.
	device devices.Device
}

func routes() []route {
	type s = Server
	return []route{
		{"GET /v1/server", byToken, func(s *s, c *call) (any, error) { return s.introduce(c.device), nil }},
		{"GET /v1/socket", byToken, (*s).openSocket},
		{"GET /v1/sessions", byToken, (*s).listSessions},
		{"POST /v1/sessions", byToken, (*s).newSession},
		{"GET /v1/sessions/{id}", byToken, ofSession((*session).getSummary)},
		{"POST /v1/sessions/{id}/close", byToken, ofSession((*session).close)},
		{"GET /v1/sessions/{id}/history", byToken, ofSession((*session).getHistory)},
		{"GET /v1/sessions/{id}/prompts", byToken, ofSession((*session).getPrompts)},
		{"GET /v1/sessions/{id}/cost", byToken, ofSession((*session).getCost)},
		{"GET /v1/devices", byToken, (*s).listDevices},
		{"DELETE /v1/devices/{id}", byToken, (*s).revokeDevice},
		{"POST /v1/codes", byToken, (*s).newCode},
		{"POST /v1/pass", byToken, (*s).givePass},
		{"POST /v1/pair", byCode, (*s).pair},
		{"/v1/", byToken, func(_ *s, c *call) (any, error) { return nil, noRoute(c) }},
		{"/", byPass, (*s).servePage},
	}
}

func ofSession(serve func(*session, *call) (any, error)) func(*Server, *call) (any, error) {
	return func(s *Server, c *call) (any, error) {
		found, err := s.find(c.PathValue("id"))
		if err != nil {
			return nil, err
		}
		return serve(found, c)
	}
}

func noRoute(c *call) error {
	return failf(codeNotFound, "the server has no route %.20s %.200s", c.Method, c.URL.Path)
}

// handler is the only way in, so that no route can be without the checks.
func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range routes() {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			device, err := s.identify(r, route.proof)
			if errors.Is(err, errNoToken) && isEntrance(r.URL.Path) {
				serveSignIn(w, http.StatusUnauthorized)
				return
			}
			var answer any
			if err == nil {
				answer, err = route.serve(s, &call{r, w, device})
			}
			respond(w, answer, err)
		})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		setHeaders(w.Header())
		if err := s.checkSource(r); err != nil {
			respond(w, nil, err)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func respond(w http.ResponseWriter, answer any, err error) {
	status := http.StatusOK
	if err != nil {
		code := codeOf(err)
		answer, status = object{"error": err.Error(), "code": code}, code.status()
	} else if answer == nil {
		return
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encode(answer)) // The client has gone.
}

// encode is for values that are made of JSON's own types, and of JSON that has been checked.
// A browser hangs up on a frame that is not UTF-8.
func encode(v any) []byte {
	line, _ := streamjson.Encode(v)
	return bytes.ToValidUTF8(bytes.TrimSpace(line), []byte("\uFFFD"))
}

// decode reads the body, which may be empty.
func (c *call) decode(into any) error {
	body, err := io.ReadAll(http.MaxBytesReader(c.w, c.Body, maxBodyBytes))
	if _, isLarge := errors.AsType[*http.MaxBytesError](err); isLarge {
		return failf(codeTooLarge, "a body may have at most %d KiB", maxBodyBytes>>10)
	}
	if err == nil && len(body) > 0 {
		err = json.Unmarshal(body, into)
	}
	if err != nil {
		return malformed("the body", err)
	}
	return nil
}

// number returns a parameter of the query.
func (c *call) number(name string, usual, least, most int) (int, error) {
	if !c.URL.Query().Has(name) {
		return usual, nil
	}
	n, err := strconv.Atoi(c.URL.Query().Get(name))
	if err != nil || n < least || n > most {
		return 0, failf(codeBadRequest, "%s must be a number from %d to %d", name, least, most)
	}
	return n, nil
}

// A code tells a program what kind of failure it has met.
type code string

const (
	codeBadRequest   code = "bad_request"
	codeUnauthorized code = "unauthorized"
	codeForbidden    code = "forbidden"
	codeNotFound     code = "not_found"
	codeInUse        code = "in_use"
	codeAnswered     code = "answered"
	codeTooLarge     code = "too_large"
	codeBusy         code = "busy"
	codeFailed       code = "failed"
)

func (c code) status() int {
	return map[code]int{codeBadRequest: http.StatusBadRequest, codeUnauthorized: http.StatusUnauthorized, codeForbidden: http.StatusForbidden,
		codeNotFound: http.StatusNotFound, codeInUse: http.StatusConflict, codeAnswered: http.StatusConflict, codeTooLarge: http.StatusRequestEntityTooLarge,
		codeBusy: http.StatusTooManyRequests, codeFailed: http.StatusInternalServerError}[c]
}

// A failure is an error with its code. Any other error has [codeFailed].
type failure struct {
	code code
	text string
}

func (f failure) Error() string { return f.text }

func failf(c code, format string, args ...any) error { return failure{c, fmt.Sprintf(format, args...)} }

func codeOf(err error) code {
	if f, ok := errors.AsType[failure](err); ok {
		return f.code
	}
	return codeFailed
}

// malformed words a fault in some JSON without the names of Go's types.
func malformed(what string, err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return failf(codeBadRequest, "in %s, %q cannot be a JSON %s", what, wrong.Field, wrong.Value)
	} else if ok {
		return failf(codeBadRequest, "%s must be a JSON object", what)
	}
	return failf(codeBadRequest, "%s must be a JSON object: %v", what, err)
}
