package provider

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

var errorCases = []struct {
	status  int
	body    string
	class   Class
	message string
}{
	{529, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, Overloaded, "Overloaded"},
	{0, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, Overloaded, "Overloaded"},
	{0, `{"type":"error","error":{"type":"api_error","message":"Oops"}}`, ServerFault, "Oops"},
	{429, `{"message":"Too many tokens, please wait"}`, RateLimited, "Too many tokens"},
	{429, `{"error":{"message":"Pay","code":"insufficient_quota"}}`, Billing, "Pay"},
	{429, `{"error":{"type":"rate_limit_error","message":"Cap","details":{"error_code":"enforced_spend_limit_reached"}}}`, Billing, "Cap"},
	{400, `{"error":{"message":"Your credit balance is too low"}}`, Billing, "credit balance"},
	{401, ``, Unauthorized, "Unauthorized"},
	{403, `{"detail":"Forbidden"}`, Unauthorized, "Forbidden"},
	{404, `{"error":"model 'x' not found"}`, NotFound, "model 'x' not found"},
	{408, ``, ServerFault, "Timeout"},
	{409, ``, ServerFault, "Conflict"},
	{502, "<html>\n <h1>Bad gateway</h1>", ServerFault, "<html> <h1>Bad gateway"},
	{503, `{"error":{"code":503,"message":"Loading model"}}`, ServerFault, "Loading model"},
	{500, `{"error":{"code":500,"message":"tools param requires --jinja flag"}}`, Invalid, "--jinja"},
	{400, `{"message":"\"auto\" tool choice requires --enable-auto-tool-choice"}`, Invalid, "requires"},
	{400, `{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}`, TooLong, "9 tokens"},
	{400, `{"error":{"code":"context_length_exceeded","message":"No"}}`, TooLong, "No"},
	{400, `{"error":{"code":400,"type":"exceed_context_size_error","message":"No"}}`, TooLong, "No"},
	{500, `{"error":{"message":"Context size has been exceeded."}}`, TooLong, "Context"},
	{0, `{"error":"The prompt is greater than the context length"}`, TooLong, "greater"},
	{400, `[{"error":{"message":"The input token count (9) exceeds the maximum"}}]`, TooLong, "input token"},
	{413, `{"error":{"type":"request_too_large","message":"Big"}}`, TooLarge, "Big"},
	{400, "{\"error\":{\"message\":\"Invalid `signature` in `thinking` block\"}}", BadSignature, "Invalid"},
	{400, `{"error":{"message":"The block is bound to a different conversation"}}`, BadSignature, "bound"},
	{400, `{"error":{"message":"image exceeds 5 MB"}}`, BadImage, "image"},
	{500, `{"error":{"message":"image input is not supported"}}`, BadImage, "image"},
	{400, `{"error":{"message":"The PDF is encrypted"}}`, BadDocument, "PDF"},
	{400, `{"error":{"message":"Extra inputs are not permitted"}}`, Invalid, "Extra"},
	{0, `{"error":{"code":402,"message":"Insufficient credits"}}`, Billing, "Insufficient"},
	{0, `{"error":{"code":429,"message":"Slow down"}}`, RateLimited, "Slow"},
	{0, `{"code":400,"message":"Bad grammar"}`, Invalid, "Bad grammar"},
	{400, "caf\xe9", Invalid, "caf\uFFFD"},
}

func TestErrorClasses(t *testing.T) {
	for _, c := range errorCases {
		if e := BodyError(c.status, []byte(c.body)); e.Class != c.class || e.Status != c.status || !strings.Contains(e.Message, c.message) {
			t.Errorf("%d %s: got %+v, want %s with %q", c.status, c.body, *e, c.class, c.message)
		}
	}
}

func TestSizesInARefusal(t *testing.T) {
	for text, want := range map[string][2]int{
		"prompt is too long: 210,000 tokens > 200000 maximum":                                                      {200000, 210000},
		"input length and `max_tokens` exceed context limit: 172344 + 32000 > 200000":                              {168000, 172344},
		"maximum context length is 8192 tokens. You requested 9000 (8000 in the messages, 1000 in the completion)": {7192, 8000},
		"maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens":                    {8192, 9000},
		"This model's maximum prompt length is 131072 but the request contains 140000 tokens.":                     {131072, 140000},
		"request (9000 tokens) exceeds the available context size (4096 tokens)":                                   {4096, 9000},
		"Your request exceeded model token limit: 131072":                                                          {131072, 0},
		"prompt too long; exceeded max context length by 100 tokens":                                               {0, 0},
	} {
		e := BodyError(400, []byte(text))
		if window, prompt := e.Sizes(); e.Class != TooLong || [2]int{window, prompt} != want {
			t.Errorf("%s: got %s, %d and %d", text, e.Class, window, prompt)
		}
	}
}

func FuzzBodyError(f *testing.F) {
	for _, c := range errorCases {
		f.Add(c.status, []byte(c.body))
	}
	f.Fuzz(func(t *testing.T, status int, body []byte) {
		if e := BodyError(status, body); e.Class == "" || !utf8.ValidString(e.Message) || utf8.RuneCountInString(e.Message) > 1000 {
			t.Errorf("got %+v", *e)
		}
	})
}

func TestHeadersSayWhetherAndWhenToRetry(t *testing.T) {
	for _, c := range []struct {
		status int
		header http.Header
		class  Class
		wait   time.Duration
	}{
		{429, http.Header{"Retry-After-Ms": {"250"}, "Retry-After": {"9"}}, RateLimited, 250 * time.Millisecond},
		{429, http.Header{"Retry-After": {"1.5"}}, RateLimited, 1500 * time.Millisecond},
		{429, http.Header{"Retry-After": {"Inf"}}, RateLimited, 1e9 * time.Second},
		{429, http.Header{"Retry-After": {"-3"}}, RateLimited, 0},
		{429, http.Header{"Retry-After": {"Mon, 02 Jan 2006 15:04:05 GMT"}}, RateLimited, 0},
		{400, http.Header{"X-Should-Retry": {"true"}}, ServerFault, 0},
		{500, http.Header{"X-Should-Retry": {"false"}}, Invalid, 0},
	} {
		e := responseError(&http.Response{StatusCode: c.status, Header: c.header, Body: io.NopCloser(strings.NewReader(""))})
		if e.Class != c.class || e.RetryAfter != c.wait {
			t.Errorf("%d %v: got %+v", c.status, c.header, *e)
		}
	}
}

func TestRetriesBackOffAndEnd(t *testing.T) {
	r := Retries{Max: 7}
	for _, seconds := range []float64{0.5, 1, 2, 4, 8, 8, 8} {
		if delay, err := r.Next(&Error{Class: Overloaded}); err != nil || delay.Seconds() > seconds || delay.Seconds() < seconds*0.75 {
			t.Errorf("got %v, %v; want a little under %g s", delay, err, seconds)
		}
	}
	if _, err := r.Next(&Error{Class: Overloaded}); err == nil {
		t.Error("an eighth retry was allowed")
	}
	r.Reset()
	if _, err := r.Next(&Error{Class: RateLimited, RetryAfter: time.Hour}); err == nil || !strings.Contains(err.Error(), "1h0m0s") {
		t.Errorf("a wait of an hour gave %v", err)
	}
}
