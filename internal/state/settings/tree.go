package settings

import (
	"encoding/json"
	"slices"
	"strings"
)

// Tree returns entries, which come highest scope first, in the shape of a settings file.
func Tree(entries []Entry) map[string]any {
	root, byKey := map[string]any{}, map[Key]spec{}
	for _, spec := range specs() {
		byKey[spec.key] = spec
	}
	for _, e := range entries {
		spec, path := byKey[e.Key], strings.Split(string(e.Key), ".")
		if spec.kind == table || spec.kind == members {
			path = append(path, e.Name)
		}
		parent, name := root, path[len(path)-1]
		for _, step := range path[:len(path)-1] {
			if parent[step] == nil {
				parent[step] = map[string]any{}
			}
			parent = parent[step].(map[string]any)
		}
		if items, isList := spec.items(e); isList {
			earlier, _ := parent[name].([]any)
			parent[name] = append(earlier, items...)
		} else if parent[name] == nil {
			parent[name] = e.Value
		}
	}
	return root
}

// items returns what an entry adds to a list, if it is part of one.
func (s spec) items(e Entry) (items []any, isList bool) {
	switch {
	case s.kind == list || s.kind == wholeList:
		return []any{e.Value}, true
	case s.kind == records:
		return []any{map[string]any{s.field: e.Value}}, true
	case s.kind == verbatim || s.key == Hooks:
		err := json.Unmarshal([]byte(e.Text()), &items)
		return items, err == nil && len(items) > 0
	}
	return nil, false
}

// MayHoldSecret is true of variables, commands and addresses, and of JSON whose shape is left to others.
func (e Entry) MayHoldSecret() bool {
	_, isJSON := e.Value.(JSON)
	return isJSON && e.Key != EnabledPlugins ||
		slices.Contains([]Key{Env, APIKeyHelper, AWSCredentialExport, VerifyCommand, RemoteCommand, StatusLine, SearXNG}, e.Key)
}
