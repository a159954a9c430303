package oauth

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/state/jsonfile"
)

// format is the version of mcp-tokens.json.
const format = 1

// A Store is the file of tokens and client secrets, which only the user can read.
type Store struct{ Home home.Dir }

type file struct {
	Version int               `json:"version"`
	Servers map[string]record `json:"servers"`
}

type record struct {
	// Secret is the one that the user gave for the entry's client. It outlives a logout.
	Secret string `json:"clientSecret,omitempty"`
	// Wanted are the scopes that the server has asked for when it refused a request.
	Wanted []string `json:"wantedScopes,omitempty"`
	Grant  grant    `json:"grant,omitzero"`
	Token  token    `json:"token,omitzero"`
}

// A grant is all that it takes to ask for another token.
type grant struct {
	Issuer   string `json:"issuer"`
	TokenURL string `json:"tokenUrl"`
	Resource string `json:"resource"`
	ClientID string `json:"clientId"`
	// Secret is set only if the authorization server issued it, on registration.
	Secret     string   `json:"clientSecret,omitempty"`
	AuthMethod string   `json:"authMethod"`
	Scopes     []string `json:"scopes,omitempty"`
}

type token struct {
	Access  string    `json:"access"`
	Refresh string    `json:"refresh,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
}

// isFresh leaves time for a request to arrive.
func (t token) isFresh() bool {
	const margin = 30 * time.Second
	return t.Access != "" && (t.Expires.IsZero() || time.Until(t.Expires) > margin)
}

// key binds a record to all that decides where its secrets go, so that another
// entry of the same name gets none of them.
func key(s config.Server) string {
	return fmt.Sprintf("%s|%.16x", s.Name, sha256.Sum256(fmt.Appendf(nil, "%q %q %q", s.URL, s.OAuth.ClientID, s.OAuth.MetadataURL)))
}

// Path returns the store's file.
func (s Store) Path() string { return s.Home.Own("mcp-tokens.json") }

func (s Store) file() jsonfile.File {
	return jsonfile.File{Path: s.Path(), LockDir: s.Home.Own("locks"), Version: format, Secrets: "the stored tokens", Renew: "sign in again"}
}

func (s Store) read() (stored file, err error) {
	if err := s.file().Read(&stored, &stored.Version); err != nil {
		return file{}, err
	}
	if stored.Servers == nil {
		stored.Servers = map[string]record{}
	}
	return stored, nil
}

func (s Store) get(server config.Server) (record, error) {
	stored, err := s.read()
	return stored.Servers[key(server)], err
}

// update changes a record while no other goroutine or process can.
func (s Store) update(server config.Server, change func(*record) error) error {
	return s.file().Update(func() (any, error) {
		stored, err := s.read()
		if err != nil {
			return nil, err
		}
		r := stored.Servers[key(server)]
		if err := change(&r); err != nil {
			return nil, err
		}
		if stored.Servers[key(server)] = r; r.isEmpty() {
			delete(stored.Servers, key(server))
		}
		return stored, nil
	})
}

func (r record) isEmpty() bool { return r.Secret == "" && r.Wanted == nil && r.Grant.TokenURL == "" }

// SetSecret stores the secret of the client that a server's entry names.
func (s Store) SetSecret(server config.Server, secret string) error {
	return s.update(server, func(r *record) error { r.Secret = secret; return nil })
}

// Logout forgets a server's tokens, and reports whether it had any.
func (s Store) Logout(server config.Server) (found bool, err error) {
	if r, err := s.get(server); err != nil || r.isEmpty() {
		return false, err
	}
	err = s.update(server, func(r *record) error {
		found, *r = r.Token != token{}, record{Secret: r.Secret}
		return nil
	})
	return found, err
}

// Forget drops all that is stored for a server.
func (s Store) Forget(server config.Server) error {
	if r, err := s.get(server); err != nil || r.isEmpty() {
		return err
	}
	return s.update(server, func(r *record) error { *r = record{}; return nil })
}
