package role

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/safety/permission"
)

// ParseFlag reads the value of --agents: an object of agents by name, each with
// the keys of a file's header and a prompt. The path names it in definitions.
func ParseFlag(doc *jsonc.Document, path string) ([]*Role, error) {
	const example = `{"reviewer": {"description": "…", "prompt": "…"}}`
	all := gjson.ParseBytes(doc.JSON)
	if !all.IsObject() {
		return nil, errors.New("it must be an object like " + example)
	}
	var roles []*Role
	for name, value := range all.ForEach {
		if !value.IsObject() {
			return nil, fmt.Errorf("%.80q is not an agent: write them like %s", name.Str, example)
		}
		r, err := parseAgent(name.Str, value.Raw, path)
		if err != nil {
			return nil, fmt.Errorf("the agent %.80q: %w", name.Str, err)
		}
		roles = append([]*Role{r}, roles...) // Of two with one name, the last counts.
	}
	return roles, nil
}

func parseAgent(name, text, path string) (*Role, error) {
	var h header
	if err := json.Unmarshal([]byte(text), &h); err != nil {
		if typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("its %s cannot be a JSON %s", strings.ToLower(typeErr.Field), typeErr.Value)
		}
		return nil, err
	}
	if !gjson.Get(text, "prompt").Exists() {
		return nil, errors.New(`it has no "prompt": add its system prompt`)
	}
	return h.role(name, extension.Origin{Scope: Flag, Path: path})
}

// A scalar is a string, a number or a boolean, as text.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if value := gjson.ParseBytes(data); value.Type != gjson.JSON {
		*s = scalar(value.String())
		return nil
	}
	return json.Unmarshal(data, (*string)(s)) // For its error.
}

// words are a list of names, or one text of them.
type words []string

func (w *words) UnmarshalJSON(data []byte) error {
	var list []string
	if value := gjson.ParseBytes(data); value.Type == gjson.String {
		list = []string{value.Str}
	} else if err := json.Unmarshal(data, &list); err != nil || list == nil {
		return err
	}
	*w = append(words{}, permission.SplitList(list...)...)
	return nil
}
