package setup

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/openai"
	"github.com/rein/rein/internal/state/settings"
)

// An ownProvider is a member of the setting providers.
type ownProvider struct {
	Protocol     protocol                   `json:"protocol"`
	BaseURL      string                     `json:"baseURL"`
	APIKeyEnv    string                     `json:"apiKeyEnv"`
	APIKeyHelper string                     `json:"apiKeyHelper"`
	Headers      map[string]string          `json:"headers"`
	Quirks       []string                   `json:"quirks"`
	Models       map[string]json.RawMessage `json:"models"`

	file settings.File
	// where starts an error about it.
	where string
}

// vendors returns those that are built in, and those of the settings. One of the
// latter replaces its namesake, so that a new release takes no name from a user.
func (s *Setup) vendors() ([]vendor, error) {
	all := vendors()
	for _, e := range s.Settings.Entries(settings.Providers) {
		own := &ownProvider{file: e.File, where: fmt.Sprintf("%s: line %d: the provider %.40q", e.File.Path, e.Line, e.Name)}
		v, err := own.read(e)
		if err != nil {
			return vendors(), fmt.Errorf("%s: %w", own.where, err)
		}
		switch i := slices.IndexFunc(all, func(other vendor) bool { return other.name == v.name }); {
		case i < 0:
			all = append(all, v)
		case all[i].servesClaude():
			return vendors(), fmt.Errorf("%s: that name cannot be redefined: choose another", own.where)
		case all[i].own == nil || all[i].own.file == e.File: // Within a file, the last counts.
			all[i] = v
		}
	}
	return all, nil
}

func (p *ownProvider) read(e settings.Entry) (v vendor, err error) {
	decoder := json.NewDecoder(strings.NewReader(e.Text()))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(p); err != nil {
		return v, explainOwn(err)
	}
	v = vendor{name: e.Name, title: e.Name, protocol: cmp.Or(p.Protocol, chat), baseURL: provider.TrimURL(p.BaseURL, ""), keyVar: p.APIKeyEnv, own: p}
	switch err := checkSavedURL(v.baseURL); {
	case !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$`).MatchString(v.name):
		return v, errors.New("a name is at most 40 letters, digits, dots, dashes and underscores: rename it")
	case !slices.Contains([]protocol{messages, chat, responses}, v.protocol):
		return v, fmt.Errorf(`"protocol" must be %s, %s or %s`, chat, responses, messages)
	case err != nil:
		return v, fmt.Errorf(`"baseURL" %w`, err)
	case v.keyVar != "" && !regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`).MatchString(v.keyVar): // It is not repeated, since it may be the key.
		return v, errors.New(`"apiKeyEnv" must be the name of a variable, in capitals, and not the key itself`)
	case v.protocol == messages && len(p.Quirks) > 0:
		return v, errors.New(`"quirks" apply only to chat and responses: remove them`)
	}
	if v.protocol == messages {
		v.baseURL = provider.TrimURL(v.baseURL, "/v1") // The client adds it.
	}
	for name := range p.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return v, fmt.Errorf("%.40q cannot be the name of a header: correct it", name)
		}
	}
	v.quirks, err = openai.ParseQuirks(p.Quirks)
	return v, err
}

// explainOwn puts a decoder's error in the terms of the settings.
func explainOwn(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return fmt.Errorf("%s: the fields are protocol, baseURL, apiKeyEnv, apiKeyHelper, headers, quirks and models", strings.TrimPrefix(err.Error(), "json: "))
	}
	field, _, _ := strings.Cut(wrong.Field, ".")
	if field == "" {
		return errors.New("it must be an object in { }")
	}
	shapes := map[string]string{"headers": "an object of strings", "quirks": "a list of strings", "models": "an object with a member for each id"}
	return fmt.Errorf("%q must be %s", field, cmp.Or(shapes[field], "a string in quotes"))
}

// expandVariables replaces each ${NAME} in a text.
func expandVariables(text string, value func(name string) string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return regexp.MustCompile(`\$\{\w+\}`).ReplaceAllStringFunc(text, func(match string) string { return value(match[2 : len(match)-1]) })
}

func (p *ownProvider) addHeaders(header http.Header, env environ.Env) (err error) {
	for name, template := range p.Headers {
		value := expandVariables(template, func(variable string) string {
			if env.Get(variable) == "" {
				err = fmt.Errorf("%s: %w for its header %s: set %s", p.where, ErrNoKey, name, variable)
			}
			return strings.TrimSpace(env.Get(variable))
		})
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("%s: its header %s holds a line break or another control character: remove that", p.where, name)
		}
		header.Set(name, value)
	}
	return err
}

// ownKeyVariables lists the variables in which the providers of the settings find secrets.
func (s *Setup) ownKeyVariables() (names []string) {
	for _, e := range s.Settings.Entries(settings.Providers) {
		var own ownProvider
		_ = json.Unmarshal([]byte(e.Text()), &own) // The key of a faulty provider is a secret all the same.
		if own.APIKeyEnv != "" {
			names = append(names, own.APIKeyEnv)
		}
		for _, template := range own.Headers {
			expandVariables(template, func(variable string) string {
				if looksSecret(variable) {
					names = append(names, variable)
				}
				return ""
			})
		}
	}
	return names
}

// withoutHeaders returns a provider's definition with the values of its headers hidden. Without headers it is unchanged.
func withoutHeaders(e settings.Entry) any {
	var fields map[string]any
	_ = json.Unmarshal([]byte(e.Text()), &fields) // What is no object has no headers.
	var hidden bool
	for field, value := range fields {
		if headers, ok := value.(map[string]any); ok && strings.EqualFold(field, "headers") {
			for name := range headers {
				headers[name], hidden = "(hidden)", true
			}
		}
	}
	if !hidden {
		return e.Value
	}
	text, _ := json.Marshal(fields) // It came from JSON.
	return settings.JSON(text)
}
