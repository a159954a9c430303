package provider

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Class sorts failures by what can be done about them.
type Class string

// Failures that may pass by themselves.
const (
	Overloaded   Class = "overloaded"
	RateLimited  Class = "rate_limit"
	ServerFault  Class = "server_error"
	Unreachable  Class = "unreachable"
	BrokenStream Class = "broken_stream"
)

// Failures that another history may cure.
const (
	TooLong      Class = "prompt_too_long"
	TooLarge     Class = "request_too_large"
	BadSignature Class = "bad_signature"
	BadImage     Class = "bad_image"
	BadDocument  Class = "bad_document"
)

// Failures that only the user can cure.
const (
	Unauthorized Class = "authentication_failed"
	Billing      Class = "billing_error"
	NotFound     Class = "model_not_found"
	Invalid      Class = "invalid_request"
)

// An Error is a failed request.
type Error struct {
	Class Class
	// Status is the HTTP status, or zero if the failure had none.
	Status  int
	Message string
	// Advice tells the user how to mend it, in a sentence.
	Advice string
	// RetryAfter is the wait that the server asked for, if any.
	RetryAfter time.Duration
	// Cause is the error of a model in the same program, or of a source of credentials.
	Cause error
}

func (e *Error) Unwrap() error { return e.Cause }

func (e *Error) Error() string {
	text := e.Message
	if e.Status != 0 {
		text = fmt.Sprintf("%d %s", e.Status, text)
	}
	if e.Advice != "" {
		text = strings.TrimSuffix(text, ".") + ". " + e.Advice
	}
	return text
}

// Public returns the nearest of the few names that the Agent SDKs and hooks know.
func (c Class) Public() string {
	switch c {
	case Unauthorized, Billing, RateLimited, Overloaded, NotFound, ServerFault:
		return string(c)
	case Unreachable, BrokenStream:
		return "unknown"
	}
	return string(Invalid)
}

func (c Class) transient() bool {
	return slices.Contains([]Class{Overloaded, RateLimited, ServerFault, Unreachable, BrokenStream}, c)
}

const maxErrorBody = 1 << 20

// responseError reads and closes the body of a response that is not a success.
func responseError(response *http.Response) *Error {
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // The status is enough to go on.
	e := BodyError(response.StatusCode, body)
	e.RetryAfter = retryAfter(response.Header)
	switch should := response.Header.Get("x-should-retry"); {
	case should == "true" && !e.Class.transient():
		e.Class = ServerFault
	case should == "false" && e.Class.transient():
		e.Class = Invalid
	}
	return e
}

// BodyError understands an error in any of the shapes that servers give one.
// The status is zero for an error inside a stream.
func BodyError(status int, body []byte) *Error {
	text := cmp.Or(errorText(body), strings.Join(strings.Fields(string(body)), " "), http.StatusText(status))
	class := classify(cmp.Or(status, statusIn(body)), strings.ToLower(string(body)))
	return &Error{Class: class, Status: status, Message: strings.ToValidUTF8(fmt.Sprintf("%.1000s", text), "\uFFFD")}
}

// statusIn returns the HTTP status that llama.cpp and OpenRouter give as the
// code of an error inside a stream, or zero.
func statusIn(body []byte) int {
	var e struct {
		Code  int
		Error struct{ Code int }
	}
	_ = json.Unmarshal(body, &e) // Other servers' codes are words.
	if code := cmp.Or(e.Error.Code, e.Code); code >= 400 && code < 600 {
		return code
	}
	return 0
}

// errorText digs the message out of strings, arrays and nested objects.
func errorText(body []byte) string {
	var value any
	if json.Unmarshal(bytes.TrimSpace(body), &value) != nil {
		return ""
	}
	for {
		switch v := value.(type) {
		case string:
			return v
		case []any:
			if len(v) == 0 {
				return ""
			}
			value = v[0]
		case map[string]any:
			value = nil
			for _, key := range []string{"detail", "Message", "message", "error"} {
				if v[key] != nil {
					value = v[key]
				}
			}
		default:
			return ""
		}
	}
}

// classify goes by fragments of the lower-case body, since few servers give
// codes and no two agree on a status.
func classify(status int, body string) Class {
	has := func(fragments ...string) bool {
		return slices.ContainsFunc(fragments, func(f string) bool { return strings.Contains(body, f) })
	}
	refused := status == 400 || status == 413 || status == 415 || status == 422 || status == 0 && has("invalid_request_error", `"invalid_prompt"`, `"invalid_image`)
	switch {
	case has("insufficient_quota", "enforced_spend_limit_reached", "credit balance", "billing_error"), status == 402:
		return Billing
	case status == 429, has("rate_limit_error"), status == 0 && has("rate_limit_exceeded"):
		return RateLimited
	case has("prompt is too long", "input is too long", "context_length_exceeded", "exceed_context_size", "maximum context length",
		"than the context length", "exceeds the context window", "exceeds the available context", "context size has been exceeded"),
		has("input token count") && has("exceeds the maximum"),
		refused && has("exceed context limit", "maximum prompt length", "prompt too long", "reduce the length of the messages",
			"input tokens exceed", "exceeded model token limit", "tokens + `max_new_tokens`"):
		return TooLong
	case status == 529, has("overloaded_error"):
		return Overloaded
	case status == 401, status == 403, has("authentication_error", "permission_error"), refused && has("api key not valid", "pass a valid api key"):
		return Unauthorized
	case refused && has("signature", "bound to a different conversation", "cannot be modified", "without its required"),
		has("invalid_encrypted_content", "items are not persisted"):
		return BadSignature
	case refused && has("pdf", ".document"):
		return BadDocument
	case refused && has("image", "multimodal"), has("image input"):
		return BadImage
	case status == 413:
		return TooLarge
	case status == 404, has("not_found_error", "model identifier is invalid"):
		return NotFound
	case has("requires --"): // The server was started without a flag, whatever status it gives.
		return Invalid
	case !refused && (status == 0 || status == 408 || status == 409 || status >= 500):
		return ServerFault
	default:
		return Invalid
	}
}

func retryAfter(header http.Header) time.Duration {
	const longest = 1e9 // Keeps the product below within a Duration.
	if ms, err := strconv.ParseFloat(header.Get("retry-after-ms"), 64); err == nil && ms > 0 {
		return time.Duration(min(ms, longest) * float64(time.Millisecond))
	}
	if s, err := strconv.ParseFloat(header.Get("retry-after"), 64); err == nil && s > 0 {
		return time.Duration(min(s, longest) * float64(time.Second))
	}
	if date, err := http.ParseTime(header.Get("retry-after")); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

// asError classifies a failure of the connection.
func asError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if cert, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Error{Class: Invalid, Message: cert.Error(), Advice: "If a proxy signs this traffic, name its certificate in NODE_EXTRA_CA_CERTS."}
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return &Error{Class: Unreachable, Message: "cannot reach the model: " + op.Error(), Advice: "Check that the server is running and that its base URL is right."}
	}
	return &Error{Class: BrokenStream, Message: "the connection to the model broke: " + err.Error()}
}

// Sizes returns what a refusal of a long prompt reveals: the model's window, less
// what the server sets aside for the reply, and the size of the prompt. Either
// is zero if it does not say.
func (e *Error) Sizes() (window, prompt int) {
	text := strings.ReplaceAll(strings.ToLower(e.Message), ",", "")
	number := func(digits string) int {
		n, _ := strconv.ParseInt(digits, 10, 32) // Too many digits give the largest number, and none zero.
		return int(n)
	}
	lessReply := func(window, reply int) int { return window - min(reply, window/2) }
	if sum := regexp.MustCompile(`(\d+) \+ (\d+) > (\d+)`).FindStringSubmatch(text); sum != nil {
		return lessReply(number(sum[3]), number(sum[2])), number(sum[1])
	}
	limit := regexp.MustCompile(`> (\d+) maximum|(?:(?:context|prompt) (?:length|size|window)|(?:token|configured) limit|tokens allowed|n_ctx)(?: is| of| only|[ (:=])+(\d+)`).FindStringSubmatch(text)
	if limit == nil {
		return 0, 0
	}
	window = number(limit[1] + limit[2])
	if reply := regexp.MustCompile(`(\d+) in the completion`).FindStringSubmatch(text); reply != nil {
		window = lessReply(window, number(reply[1]))
	}
	if counted := regexp.MustCompile(`(\d+) in the messages|(?:too long:|resulted in|request|request contains|requested(?: about)?|has|count|keep)[ (:]+(\d+)`).FindAllStringSubmatch(text, -1); counted != nil {
		last := counted[len(counted)-1]
		prompt = number(last[1] + last[2])
	}
	return window, prompt
}

// IsAboutHistory reports whether another history may cure the failure.
func (c Class) IsAboutHistory() bool {
	return slices.Contains([]Class{TooLong, TooLarge, BadSignature, BadImage, BadDocument}, c)
}
