// Package config reads the definitions of MCP servers, and the policy that says
// which of them may start. It starts none.
package config

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/message"
)

// The values of [Server.Type].
const (
	Stdio     = "stdio"
	HTTP      = "http"
	SSE       = "sse"
	WebSocket = "ws"
)

const maxNameBytes = 200

// A Server is one definition, with its variables expanded. Its fields may hold
// secrets: show [Server.Summary] instead.
type Server struct {
	// Name is plugin:<plugin>:<server> for a plugin's.
	Name, Type string

	Command string
	Args    []string
	// Env is to be laid over the environment of commands.
	Env map[string]string

	URL     string
	Headers map[string]string
	// HeadersHelper is a shell command that prints more headers as a JSON object.
	HeadersHelper string
	OAuth         OAuth

	// Timeout bounds a call of one of its tools. Zero leaves that to the session.
	Timeout time.Duration
	// AlwaysLoad keeps its tools from being deferred, and Channel lets it push messages.
	AlwaysLoad, Channel bool

	Origin extension.Origin
	// Entry is the definition as it was written, on one line and with its keys sorted.
	Entry json.RawMessage
	// Unset names the variables that were left as they are, for want of a value.
	Unset []string

	// Blocked says why it may not start, or is "".
	Blocked string
	// NeedsApproval means that only the user's approval is lacking. Blocked is set too.
	NeedsApproval bool
}

// OAuth is what an entry says about signing in. All of it is optional.
type OAuth struct {
	// ClientID and ClientSecret are those of a client that was registered beforehand.
	ClientID     string `json:"clientId,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty"`
	// ClientMetadataURL is the address of a document that describes the client, and is its id.
	ClientMetadataURL string `json:"clientMetadataUrl,omitempty"`
	// CallbackPort is the port of the redirect URI. Zero means any that is free.
	CallbackPort int `json:"callbackPort,omitempty"`
	// MetadataURL replaces the discovery of the authorization server.
	MetadataURL string `json:"authServerMetadataUrl,omitempty"`
	// Scopes, separated by spaces, replace those that the server asks for.
	Scopes string `json:"scopes,omitempty"`
	// Grant is "", "authorization_code" or [ClientCredentials].
	Grant string `json:"grantType,omitempty"`
	// PrivateKey is a PEM key with which the client proves itself, in place of a secret.
	PrivateKey string `json:"privateKey,omitempty"`
}

// SDK is the type of a server that is part of the program, or of the one that has started it.
const SDK = "sdk"

// ClientCredentials is the grant that needs no user and no browser.
const ClientCredentials = "client_credentials"

// An Entry is a server as files spell it.
type Entry struct {
	Type          string          `json:"type,omitempty"`
	Command       string          `json:"command,omitempty"`
	Args          []Word          `json:"args,omitempty"`
	Env           map[string]Word `json:"env,omitempty"`
	URL           string          `json:"url,omitempty"`
	Headers       map[string]Word `json:"headers,omitempty"`
	HeadersHelper string          `json:"headersHelper,omitempty"`
	OAuth         OAuth           `json:"oauth,omitzero"`
	TimeoutMillis json.Number     `json:"timeout,omitempty"`
	AlwaysLoad    bool            `json:"alwaysLoad,omitempty"`
	Disabled      bool            `json:"disabled,omitempty"`
}

// A Word is a string, which may be written as a number or as true or false.
type Word string

// UnmarshalJSON takes any scalar.
func (w *Word) UnmarshalJSON(data []byte) error {
	if bytes.ContainsAny(data[:1], `"[{n`) {
		return json.Unmarshal(data, (*string)(w))
	}
	*w = Word(data)
	return nil
}

// Parse reads one entry, and expands its variables from env and its plugin.
func Parse(name string, raw json.RawMessage, origin extension.Origin, env environ.Env) (Server, error) {
	s := Server{Name: name, Origin: origin, Entry: Canonical(raw)}
	if plugin := origin.Plugin; plugin != nil {
		s.Name, s.Channel = "plugin:"+plugin.Name+":"+name, slices.Contains(plugin.Channels, name)
	}
	if name == "" || len(name) > maxNameBytes || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return s, fmt.Errorf("the server %.40q needs a name of 1 to %d printable bytes", name, maxNameBytes)
	}
	// What runs is read from the very text that is shown and approved.
	var entry Entry
	err := (&jsonc.Document{Name: "entry", JSON: s.Entry}).Decode(&entry)
	if err != nil {
		err = errors.New(strings.Replace(strings.TrimPrefix(err.Error(), "entry: line 1: "), "the file", "its entry", 1))
	} else {
		s.fill(entry, env)
		err = s.check()
	}
	if err != nil {
		return s, fmt.Errorf("the server %q: %w", name, err)
	}
	return s, nil
}

func (s *Server) fill(e Entry, env environ.Env) {
	x := expander{env: env.With(s.Origin.Plugin.Env()...), plugin: s.Origin.Plugin}
	switch s.Type = strings.ToLower(strings.TrimSpace(e.Type)); s.Type {
	case "streamable-http", "streamable_http", "streamablehttp":
		s.Type = HTTP
	case "":
		s.Type = Stdio
	}
	s.Command, s.URL, s.Env, s.Headers = x.text(e.Command), strings.TrimSpace(x.text(e.URL)), x.table(e.Env), x.table(e.Headers)
	for _, arg := range e.Args {
		s.Args = append(s.Args, x.text(string(arg)))
	}
	for _, variable := range s.Origin.Plugin.Env() {
		name, value, _ := strings.Cut(variable, "=")
		s.Env[name] = cmp.Or(s.Env[name], value)
	}
	// The shell expands a helper's variables itself, so that no value is read as code.
	s.HeadersHelper, s.OAuth = e.HeadersHelper, e.OAuth
	for _, field := range []*string{&s.OAuth.ClientID, &s.OAuth.ClientSecret, &s.OAuth.ClientMetadataURL, &s.OAuth.MetadataURL, &s.OAuth.PrivateKey} {
		*field = x.text(*field)
	}
	millis, _ := e.TimeoutMillis.Float64() // It is zero if there is none.
	s.Timeout, s.AlwaysLoad = time.Duration(min(max(millis, 0), math.MaxInt32))*time.Millisecond, e.AlwaysLoad
	slices.Sort(x.unset)
	if s.Unset = slices.Compact(x.unset); e.Disabled {
		s.Blocked = `its entry has "disabled": true`
	}
}

// Restriction returns "deny", "ask" or "" for a tool, by the strictest of the entry's policies whose name
// matches. A policy that rein does not know asks. Other programs list plain names in "tools", which say nothing here.
func (s *Server) Restriction(matches func(name string) bool) (restriction string) {
	for _, tool := range gjson.GetBytes(s.Entry, "tools").Array() {
		if name := tool.Get("name"); name.Type != gjson.String || !matches(name.Str) {
			continue
		}
		for _, policy := range []gjson.Result{tool.Get("permission_policy"), tool.Get("org_max_permission")} {
			switch policy.String() {
			case "always_deny", "blocked":
				return "deny"
			case "", "always_allow", "allow":
			default:
				restriction = "ask"
			}
		}
	}
	return restriction
}

// check quotes no value, since any may be a secret.
func (s *Server) check() error {
	switch {
	case s.Type == Stdio && s.Command == "" && s.URL != "":
		return errors.New(`it has a "url" but no type that takes one: add "type": "http", "sse" or "ws"`)
	case s.Type == Stdio && strings.TrimSpace(s.Command) == "":
		return errors.New(`it has no "command": give one, or a "type" and a "url"`)
	case s.Type == Stdio, s.Type == SDK && s.Origin.Scope == "flag":
		return nil
	case s.Type != HTTP && s.Type != SSE && s.Type != WebSocket:
		return fmt.Errorf("its type %.40q is not one of stdio, http, sse, ws", s.Type)
	case strings.Contains(s.HeadersHelper, "${user_config."):
		return errors.New(`"headersHelper" is a shell command, and cannot hold ${user_config.KEY}: use $CLAUDE_PLUGIN_OPTION_KEY`)
	case s.OAuth.CallbackPort < 0 || s.OAuth.CallbackPort > 65535:
		return errors.New(`"oauth.callbackPort" must be from 1 to 65535`)
	case !slices.Contains([]string{"", "authorization_code", ClientCredentials}, s.OAuth.Grant):
		return errors.New(`"oauth.grantType" must be authorization_code or client_credentials`)
	case s.OAuth.Grant == ClientCredentials && s.OAuth.ClientID == "":
		return errors.New(`the grant client_credentials needs "oauth.clientId"`)
	}
	for name, value := range s.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("its header %.40q holds a character that HTTP does not allow, such as a line break", name)
		}
	}
	return s.checkURL()
}

// ErrUnset means that an entry is of no use until a variable has a value.
var ErrUnset = errors.New("set it, or give it a default as in ${NAME:-value}")

func (s *Server) checkURL() error {
	schemes := []string{"https", "http"}
	if s.Type == WebSocket {
		schemes = []string{"wss", "ws", "https", "http"}
	}
	if address, err := url.Parse(s.URL); err == nil && address.Hostname() != "" && slices.Contains(schemes, address.Scheme) {
		return nil
	}
	for _, name := range s.Unset {
		if strings.Contains(s.URL, "${"+name+"}") {
			return fmt.Errorf(`its "url" needs the variable %s: %w`, name, ErrUnset)
		}
	}
	return fmt.Errorf(`its "url" must be %s:// or %s:// and a host`, schemes[0], schemes[1])
}

// Canonical returns JSON on one line, with the keys sorted and each once. Text
// that is not JSON stays as it is.
func Canonical(raw json.RawMessage) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return raw
	}
	canonical, _ := message.Marshal(value) // It came from JSON.
	return canonical
}

// Fingerprint identifies a whole entry, however it is laid out.
func Fingerprint(entry json.RawMessage) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(Canonical(entry)))
}
