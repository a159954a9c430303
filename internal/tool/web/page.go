package web

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/rein/rein/internal/version"
)

// maxPageBytes is how much of a body is read, after it is decompressed.
const maxPageBytes = 10 << 20

// A page is one response.
type page struct {
	url       string
	fetched   time.Time
	status    int
	location  string
	mediaType string
	bytes     int
	cut       bool
	// A body is text, as Markdown if it was HTML, or else data.
	text string
	data []byte
}

func (t *Tools) get(ctx context.Context, u *url.URL) (*page, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {"text/markdown, text/html, */*"}, "User-Agent": {version.UserAgent()}}
	response, err := t.roundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	p := &page{url: u.String(), fetched: time.Now(), status: response.StatusCode}
	if p.location = response.Header.Get("Location"); p.isRedirect() {
		return p, nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxPageBytes+1))
	if err != nil {
		return nil, err
	}
	p.cut, body = len(body) > maxPageBytes, body[:min(len(body), maxPageBytes)]
	return p, p.read(ctx, body, cmp.Or(response.Header.Get("Content-Type"), http.DetectContentType(body)))
}

func (p *page) isRedirect() bool { return p.status/100 == 3 && p.location != "" }

func (p *page) read(ctx context.Context, body []byte, contentType string) (err error) {
	p.bytes = len(body)
	p.mediaType, _, _ = mime.ParseMediaType(contentType) // Without one, the content decides.
	isHTML := strings.Contains(p.mediaType, "html")
	if !isHTML && !strings.HasPrefix(p.mediaType, "text/") && !strings.HasPrefix(http.DetectContentType(body), "text/") {
		p.data = body
		return nil
	}
	// The library guesses from the first kilobyte, and takes one of plain ASCII for Windows-1252.
	if encoding, _, certain := charset.DetermineEncoding(body, contentType); certain || !utf8.Valid(body) && !p.cut {
		if body, err = encoding.NewDecoder().Bytes(body); err != nil {
			return fmt.Errorf("its text cannot be decoded: %w", err)
		}
	}
	if isHTML {
		body = readHTML(ctx, body, p.url)
	}
	p.text = strings.ToValidUTF8(string(body), "\uFFFD")
	return ctx.Err()
}
