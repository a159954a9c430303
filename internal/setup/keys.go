package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/rein/rein/internal/proc"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/anthropic"
	"github.com/rein/rein/internal/provider/bedrock"
	"github.com/rein/rein/internal/state/settings"
)

// A connection is a server with its credentials.
type connection struct {
	provider.Endpoint
	// keySource names where the credentials came from.
	keySource string
	// route, unless nil, leads a Messages client to a cloud.
	route func(*anthropic.Config)
}

// connection returns the way to a vendor. It runs nothing and asks no server. Only a cloud's depends on the model.
func (m *Models) connection(v vendor, id string) (c connection, err error) {
	switch env := m.setup.Env; {
	case v.name == bedrockName:
		c, err = m.toBedrock(v, id)
	case v.name == vertexName:
		c, err = m.toVertex(id)
	case v.name == anthropicName && env.IsSet("CLAUDE_CODE_USE_FOUNDRY"):
		err = errors.New("CLAUDE_CODE_USE_FOUNDRY is set, but rein cannot sign in there and will not send your code elsewhere instead: unset it")
	default:
		if c.Endpoint, err = m.setup.newEndpoint(v.url(env), cmp.Or(v.baseURLVar, "the baseURL of "+v.name), env); err == nil {
			err = m.addKey(v, &c)
		}
	}
	if err != nil {
		return c, err
	}
	return c, m.addHeaders(v, c.Header)
}

// addKey tries the environment, a helper and the stored keys.
func (m *Models) addKey(v vendor, c *connection) error {
	c.keySource = noKey
	if v.name == anthropicName {
		if err := m.readKey("ANTHROPIC_AUTH_TOKEN", &c.BearerToken, c); err != nil {
			return err
		}
	}
	if err := cmp.Or(m.readKey(v.otherKeyVar, v.keyField(c), c), m.readKey(v.keyVar, v.keyField(c), c)); err != nil || c.keySource != noKey {
		return err
	}
	if script, from := m.keyHelper(v); script != "" {
		c.keySource = string(settings.APIKeyHelper)
		return m.useKeyHelper(v, c, m.setup.shell(from), script)
	}
	return m.useStoredKey(v, c)
}

// readKey puts a variable's value, if it has one, into a field of c.
func (m *Models) readKey(variable string, field *string, c *connection) error {
	value := strings.TrimSpace(m.setup.Env.Get(variable))
	if value == "" || variable == "" {
		return nil
	} else if !httpguts.ValidHeaderFieldValue(value) {
		return fmt.Errorf("%s holds a line break or another control character: set it to the key alone", variable)
	}
	*field, c.keySource = value, variable
	return nil
}

func (v vendor) keyField(c *connection) *string {
	if v.protocol == messages && !v.isCloud() {
		return &c.APIKey
	}
	return &c.BearerToken
}

// noKey is the source of the key of a server that is sent none.
const noKey = "none"

var errOtherServer = errors.New("the stored key is for another server")

// useStoredKey is the last resort. It leads the connection to the key's own server, unless something names one.
func (m *Models) useStoredKey(v vendor, c *connection) error {
	s := m.setup
	file, err := s.readKeys()
	if err != nil {
		return err
	}
	stored, found := file.Keys[v.name]
	if twin, has := file.Keys[v.twin]; !found && has && twin.BaseURL == "" {
		stored, found = twin, true
	}
	// The process's environment is the user's own, which that of the settings may not be.
	home := provider.TrimURL(cmp.Or(stored.BaseURL, v.url(s.Flags.Env)), "")
	if v.own != nil {
		home = stored.BaseURL // Any settings file can give the name another server.
	} else if stored.BaseURL != "" && strings.TrimSpace(s.Env.Get(v.baseURLVar)) == "" {
		if c.Endpoint, err = s.newEndpoint(stored.BaseURL, "the baseURL in "+s.KeyFile(), s.Env); err != nil {
			return err
		}
	}
	switch {
	case found && home == c.BaseURL:
		*v.keyField(c), c.keySource = stored.Key, s.KeyFile()
	case v.local, v.own != nil && v.keyVar == "", v.own == nil && v.protocol != messages && c.BaseURL != v.baseURL: // These may need none.
	case found && v.own == nil:
		return fmt.Errorf("%w for %s at %s, since %w, %s: set %s, or unset %s",
			ErrNoKey, v.name, redacted(c.BaseURL), errOtherServer, redacted(home), v.keyVar, v.baseURLVar)
	case c.IsLoopback():
		return fmt.Errorf("%w for %s: set %s (to any text, if the server wants none), or run `rein auth login %[2]s`", ErrNoKey, v.name, v.keyVar)
	default:
		return fmt.Errorf("%w for %s: set %s, or run `rein auth login %[2]s`", ErrNoKey, v.name, v.keyVar)
	}
	return nil
}

// KeySource returns where a provider's key comes from. It runs nothing and asks
// no server. Without a key, the error wraps [ErrNoKey].
func (s *Setup) KeySource(providerName string) (string, error) {
	all, err := s.vendors()
	v, found := findVendor(all, providerName)
	if !found {
		return "", cmp.Or(err, fmt.Errorf("that is %w: choose one of %s", errNoProvider, vendorNames(all)))
	}
	if c, err := (&Models{setup: s}).connection(v, anyClaude); err != nil || c.keySource != noKey {
		return c.keySource, err
	}
	return "", fmt.Errorf("%w for %s at the server that its variables name", ErrNoKey, providerName)
}

func (m *Models) addHeaders(v vendor, header http.Header) error {
	if v.own != nil {
		return v.own.addHeaders(header, m.setup.Env)
	}
	if !v.servesClaude() {
		return nil
	}
	for _, beta := range m.Betas {
		header.Add("anthropic-beta", beta)
	}
	if v.name != m.setup.DefaultProvider() {
		return nil // The headers were meant for another server, and may hold its secrets.
	}
	for line := range strings.Lines(m.setup.Env.Get("ANTHROPIC_CUSTOM_HEADERS")) {
		name, value, ok := strings.Cut(strings.TrimSpace(line), ":")
		if name == "" && !ok {
			continue
		}
		if name = strings.TrimSpace(name); !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return errors.New(`ANTHROPIC_CUSTOM_HEADERS is malformed: write one "Name: value" to a line`)
		}
		if strings.EqualFold(name, "anthropic-beta") {
			header.Add(name, strings.TrimSpace(value))
		} else {
			header.Set(name, strings.TrimSpace(value))
		}
	}
	return nil
}

const maxKeyBytes = 64 << 10

// keyHelper returns the command that prints a vendor's key, if it has one, and the scope that set it.
func (m *Models) keyHelper(v vendor) (script string, from settings.Scope) {
	if v.own != nil {
		return v.own.APIKeyHelper, v.own.file.Scope
	}
	if entries := m.setup.Settings.Entries(settings.APIKeyHelper); v.name == anthropicName && entries != nil {
		return entries[0].Text(), entries[0].File.Scope
	}
	return "", ""
}

func (m *Models) useKeyHelper(v vendor, c *connection, shell bedrock.Shell, script string) error {
	ttl, err := m.setup.Env.Millis("CLAUDE_CODE_API_KEY_HELPER_TTL_MS", 5*time.Minute)
	c.HTTP.Transport = &provider.Signer[string]{Next: c.HTTP.Transport, Refusal: http.StatusUnauthorized,
		Fetch: func(ctx context.Context) (string, time.Time, error) {
			out, err := shell(ctx, script)
			key := strings.TrimSpace(string(out))
			if err == nil && (key == "" || !httpguts.ValidHeaderFieldValue(key)) {
				err = errors.New("it must print the key alone, on one line")
			}
			if err != nil {
				return "", time.Time{}, fmt.Errorf("apiKeyHelper failed: %w", err)
			}
			return key, time.Now().Add(ttl), nil
		},
		Sign: func(request *http.Request, key string) error {
			if request.Header.Set("Authorization", "Bearer "+key); v.protocol == messages {
				request.Header.Set("X-Api-Key", key)
			}
			return nil
		}}
	return err
}

// shell returns a way to run the commands with which a scope fetches credentials.
func (s *Setup) shell(from settings.Scope) bedrock.Shell {
	return func(ctx context.Context, script string) ([]byte, error) {
		path, err := s.Env.LookPath("sh")
		if err != nil {
			return nil, err
		}
		cmd := &exec.Cmd{Path: path, Args: []string{"sh", "-c", script}, Dir: s.Root, Env: s.ChildEnv()}
		if !from.OfProject() && !s.Trusted() {
			cmd.Dir = s.userHome() // So that an untrusted project cannot supply a script or module for it.
		}
		return proc.Output(ctx, cmd, maxKeyBytes)
	}
}
