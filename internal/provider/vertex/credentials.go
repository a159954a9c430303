package vertex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/provider"
)

// errNoCredentials means that there is no file of credentials, and no metadata server to ask.
var errNoCredentials = errors.New("run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS")

// A Source is Google's application default credentials: a file, or else the machine's own account.
type Source struct {
	// Name says which, for the user.
	Name string
	// Project is the one that the file names, if any.
	Project      string
	quotaProject string
	token        func(context.Context) (*oauth2.Token, error)
}

type credentialFile struct {
	Type         google.CredentialsType `json:"type"`
	Project      string                 `json:"project_id"`
	QuotaProject string                 `json:"quota_project_id"`
	text         []byte
}

// FindSource chooses the source. It asks no server.
func FindSource(env environ.Env) (Source, error) {
	named, quota := env.Get("GOOGLE_APPLICATION_CREDENTIALS"), env.Get("GOOGLE_CLOUD_QUOTA_PROJECT")
	path := cmp.Or(named, gcloudFile(env))
	file, err := readFile(path)
	switch missing := errors.Is(err, fs.ErrNotExist) && named == ""; {
	case missing && env.IsSet("NO_GCE_CHECK"):
		return Source{}, errNoCredentials
	case missing:
		host := cmp.Or(env.Get("GCE_METADATA_HOST"), "169.254.169.254")
		return Source{Name: "the machine's service account", quotaProject: quota,
			token: func(ctx context.Context) (*oauth2.Token, error) { return machineToken(ctx, host) }}, nil
	case err != nil:
		return Source{}, fmt.Errorf("%w: %w", err, errNoCredentials)
	}
	return Source{Name: path, Project: cmp.Or(file.Project, file.QuotaProject), quotaProject: cmp.Or(quota, file.QuotaProject),
		token: func(ctx context.Context) (*oauth2.Token, error) { return fileToken(ctx, path) }}, nil
}

func gcloudFile(env environ.Env) string {
	dir := filepath.Join(env.Home(), ".config", "gcloud")
	if runtime.GOOS == "windows" {
		dir = filepath.Join(env.Get("APPDATA"), "gcloud")
	}
	if dir = cmp.Or(env.Get("CLOUDSDK_CONFIG"), dir); !filepath.IsAbs(dir) {
		return "" // The project being worked on must not supply the file.
	}
	return filepath.Join(dir, "application_default_credentials.json")
}

func readFile(path string) (file credentialFile, err error) {
	if file.text, err = provider.ReadCredentialFile(path); err != nil {
		return file, err
	}
	if json.Unmarshal(file.text, &file) != nil || file.Type == "" { // The parser's own words could quote a secret.
		return file, fmt.Errorf("%s does not hold Google's credentials", path)
	}
	return file, nil
}

// fileToken reads the file each time, so that a new login takes effect.
func fileToken(ctx context.Context, path string) (*oauth2.Token, error) {
	file, err := readFile(path)
	if err != nil {
		return nil, err
	}
	credentials, err := google.CredentialsFromJSONWithType(ctx, file.text, file.Type, "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return nil, err
	}
	return credentials.TokenSource.Token()
}

func machineToken(ctx context.Context, host string) (*oauth2.Token, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+host+"/computeMetadata/v1/instance/service-accounts/default/token", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Metadata-Flavor", "Google")
	var token oauth2.Token
	response, err := provider.MetadataClient().Do(request)
	if err == nil {
		defer response.Body.Close()
		err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&token)
	}
	if err != nil || token.AccessToken == "" {
		return nil, errors.New("this may be no machine of Google Cloud's")
	}
	token.Expiry = time.Now().Add(time.Duration(token.ExpiresIn) * time.Second)
	return &token, nil
}

// Sign returns a transport that gives each request the source's token. Tokens come through next too.
func (s Source) Sign(next http.RoundTripper) http.RoundTripper {
	return &provider.Signer[string]{Next: next, Refusal: http.StatusUnauthorized,
		Fetch: func(ctx context.Context) (string, time.Time, error) {
			token, err := s.token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: boundTransport{ctx, next}}))
			if err != nil {
				return "", time.Time{}, fmt.Errorf("%s gave no token: %w: %w", s.Name, err, errNoCredentials)
			}
			return token.AccessToken, provider.UsableUntil(token.Expiry), nil
		},
		Sign: func(request *http.Request, token string) error {
			if request.Header.Set("Authorization", "Bearer "+token); s.quotaProject != "" {
				request.Header.Set("X-Goog-User-Project", s.quotaProject)
			}
			return nil
		}}
}

// A boundTransport ends its requests with a context. x/oauth2 gives those for a service account none.
type boundTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t boundTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	return t.next.RoundTrip(request.WithContext(t.ctx))
}
