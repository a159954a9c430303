package provider

import (
	"net/http"
	"strings"
	"time"

	"github.com/rein/rein/internal/textfile"
)

// Release splits one of Anthropic's ids into its family and its date. Clouds
// know the older models only by date, so it supplies theirs.
func Release(id string) (family, date string) {
	family = Family(id)
	if date, dated := strings.CutPrefix(id, family+"-"); dated && len(date) == len("20060102") {
		return family, date
	}
	return family, map[string]string{"claude-sonnet-4-5": "20250929", "claude-haiku-4-5": "20251001", "claude-opus-4-5": "20251101"}[id]
}

// MetadataClient returns a client for the server that tells a cloud's machine
// who it is. That answers at once or is not there, and is never behind a proxy.
func MetadataClient() *http.Client {
	return &http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// ReadCredentialFile reads one of the small files that hold a cloud's credentials, or certificates.
func ReadCredentialFile(path string) ([]byte, error) {
	const maxBytes = 4 << 20
	data, err := textfile.Bytes(path, maxBytes)
	data, _ = textfile.Decode(data) // A comment in another encoding does no harm.
	return data, err
}
