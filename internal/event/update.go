package event

import "strings"

// A PermissionUpdate is a change to the permissions. Its JSON is that of the
// updatedPermissions of a hook or of the Agent SDKs.
type PermissionUpdate struct {
	// Type is addRules, replaceRules, removeRules, setMode, addDirectories or removeDirectories.
	Type string `json:"type"`
	// Destination is session, cliArg, localSettings, projectSettings or userSettings.
	Destination string `json:"destination"`
	// Behavior is allow, ask or deny, and goes with Rules.
	Behavior    string           `json:"behavior,omitempty"`
	Rules       []PermissionRule `json:"rules,omitempty"`
	Mode        string           `json:"mode,omitempty"`
	Directories []string         `json:"directories,omitempty"`
}

// A PermissionRule is a rule in its two parts, such as "Bash" and "go test *".
type PermissionRule struct {
	Tool    string `json:"toolName"`
	Content string `json:"ruleContent,omitempty"`
}

// RuleTexts returns the rules of an update as the settings spell them.
func RuleTexts(u PermissionUpdate) (texts []string) {
	for _, rule := range u.Rules {
		if rule.Content != "" {
			rule.Tool += "(" + rule.Content + ")"
		}
		texts = append(texts, rule.Tool)
	}
	return texts
}

// Suggest returns the update that would keep a question's rules, or nil if it has none.
func Suggest(rules []string) []PermissionUpdate {
	if len(rules) == 0 {
		return nil
	}
	suggestion := PermissionUpdate{Type: "addRules", Destination: "localSettings", Behavior: "allow"}
	for _, text := range rules {
		name, content, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
		suggestion.Rules = append(suggestion.Rules, PermissionRule{name, content})
	}
	return []PermissionUpdate{suggestion}
}
